"""Looking again at the proofs of finished tasks."""

from functools import cache, partial
from typing import Any, NamedTuple

from ..model.errors import Refused, quote
from ..model.event import Action
from ..model.proof import Proof
from ..model.task import Task
from ..tasks import queries
from ..tasks.context import Context
from ..tasks.queries import Filter
from ..tasks.transactions import read, write
from ..tasks.unit_of_work import UnitOfWork

TAKEN_OUT = "A later commit has taken its work out."


class Finding(NamedTuple):
    """A finished task with its proof as it now stands. `reason` says why it decayed or could not be judged."""

    task: Task
    reason: str = ""

    @property
    def decayed(self) -> bool:
        return bool(self.task.proof and self.task.proof.verdict == "decayed")

    def to_json(self) -> dict[str, Any]:
        return self.task.to_json() | {"reason": self.reason}


def verify(context: Context, plan: str | None = None) -> list[Finding]:
    """Run each finished task's check again, and look for its commit or file. No task is reopened."""
    from .. import git
    from ..git import merged
    from ..git.merged import Place
    from ..tasks import checks, proofs

    project = context.project
    tasks = read(context, lambda uow: queries.page(uow, Filter("completed", plan=plan), order="age")).tasks
    names = {t.id: project.settings.check_for(t.check) or (t.proof and t.proof.check) for t in tasks}
    runner = checks.Checks(project, context.cancel)

    commits = {t.id: t.proof.value if t.proof.kind == "commit" else t.proof.commit for t in tasks if t.proof}
    in_git = any(commits.values()) and git.is_repository(project.worktree)
    places = merged.places(project.worktree, list(filter(None, commits.values()))) if in_git else {}
    named_in_history = cache(partial(merged.tasks_named_in_history, project.worktree))

    def look_for(task: Task, proof: Proof) -> tuple[Proof, str]:
        """The proof as `found`, or else with the reason why it has decayed or cannot be judged."""
        place, bare = places.get(commits[task.id] or ""), Proof(proof.kind, proof.value)
        if place == Place.ELSEWHERE:
            return proof, "Its commit is not merged into this checkout."
        if place == Place.REVERTED and proof.kind == "commit":
            return proof._replace(verdict="decayed"), TAKEN_OUT
        if place == Place.UNKNOWN and task.id not in named_in_history():
            commit = quote(commits[task.id] or "")
            return proof, f"There is no commit {commit} in this repository. It may just not be fetched."
        if proof.kind == "commit" and place:
            if place != Place.DANGLING:
                return bare._replace(verdict="found"), ""
            return proof._replace(
                verdict="decayed"
            ), f"No branch or tag leads to the commit {proof.value[:12]}, and this checkout lacks its change."
        try:
            return bare if proof.kind == "commit" else proofs.look_up(project, bare), ""
        except Refused as refusal:
            return proof._replace(verdict="decayed"), refusal.message

    def judge(task: Task, proof: Proof) -> tuple[Proof, str]:
        found, reason = look_for(task, proof)
        if reason or not (check := names[task.id]):
            return found, reason
        if check not in project.settings.checks:
            return proof, f"Its check {quote(check)} is not in punchlist.toml, so it was not run."
        ran = runner.run(check, task)._replace(kind=found.kind, value=found.value)
        return ran, "" if ran.verdict == "checked" else f"Its {checks.describe(ran, project)}."

    judged = [(task, *judge(task, task.proof)) for task in tasks if task.proof]

    def record(uow: UnitOfWork) -> list[Finding]:
        findings = []
        for seen, proof, reason in judged:
            task = uow.tasks.get(seen.id)
            if task and task.proof and task.proof == seen.proof:
                if proof.verdict != task.proof.verdict:
                    task = uow.save(task, task._replace(proof=proof), Action.VERIFIED, reason=reason or None)
                findings.append(Finding(task, reason))
        return findings

    return write(context, record)
