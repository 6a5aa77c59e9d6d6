"""Looking again at the proofs of finished tasks."""

from functools import cache, partial
from typing import Any, NamedTuple

from ..model.errors import Refused, quote
from ..model.event import Action
from ..model.proof import Proof
from ..model.task import Task
from . import queries
from .context import Context
from .queries import Filter
from .transactions import read, write
from .unit_of_work import UnitOfWork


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
    from . import checks, proofs

    project = context.project
    tasks = read(context, lambda uow: queries.page(uow, Filter("completed", plan=plan), order="age")).tasks
    names = {t.id: project.settings.check_for(t.check) or (t.proof and t.proof.check) for t in tasks}
    runner = checks.Checks(project, context.cancel)

    is_unmerged = cache(partial(git.is_unmerged, project.worktree))

    def judge(task: Task, proof: Proof) -> tuple[Proof, str]:
        try:
            found = proofs.look_up(project, Proof(proof.kind, proof.value))
        except Refused as refusal:
            if refusal.code == "git_failed":
                raise  # that says nothing about the proof
            on_another_host = context.engine.database.remote and isinstance(refusal, proofs.UnknownCommit)
            return proof if on_another_host else proof._replace(verdict="decayed"), refusal.message
        if not (check := names[task.id]):
            return found, ""
        if check not in project.settings.checks:
            return proof, f"Its check {quote(check)} is not in punchlist.toml, so it was not run."
        ran = runner.run(check, task)._replace(kind=found.kind, value=found.value)
        if ran.verdict == "checked":
            return ran, ""
        if (commit := found.value if found.kind == "commit" else proof.commit) and is_unmerged(commit):
            return proof, "Its check fails here, but its commit is not merged into this checkout."
        return ran, f"Its {checks.describe(ran, project)}."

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
