"""The merge queue. Each task works in a worktree, and is done once it has landed and passed its check there."""

from threading import Event

from .. import git
from ..config.project import worktree_name
from ..git.worktree import SAVED, Worktree
from ..merge_queue import cleanup
from ..merge_queue.target_branch import TargetBranch
from ..model.dispatch import Summary
from ..model.errors import Refused, some
from ..model.proof import Proof
from ..model.run import Outcome
from ..model.task import Task
from ..tracker import landings
from ..tracker.context import Context
from .records import RunContext, Verdict

NO_CHANGE = "no change to land"


class Landing:
    def __init__(self, context: Context, branch: str, setup: str, stop: Event, tag: str) -> None:
        self._context = context
        self._repository = cleanup.repository_of(context)
        self._repository.stop = stop
        self._branch = TargetBranch(context.project, self._repository, branch, setup, tag)
        self._remarks: list[str] = []

    def open(self) -> None:
        with self._repository.locked("landing"):
            if not self._branch.take_in_head():
                self._remarks.append(
                    f"{self._branch.name} is your own branch, so the commits of HEAD were not merged into it."
                )
        own = (f":(top,literal,exclude){path}" for path in self._repository.own_paths)
        if git.ask(self._context.project.worktree, "status", "--porcelain", "--", ":/", *own):
            self._remarks.append("The agents did not see the changes that you have not committed.")

    def _worktree(self, task: Task) -> Worktree:
        return Worktree(self._repository, worktree_name(self._context.space, task.id))

    def objection(self, task: Task) -> str | None:
        return None

    def prepare(self, job: RunContext) -> RunContext:
        worktree = self._worktree(job.task)
        setting = (
            f"This git worktree is yours alone. Do not switch branches or push: when you finish, all that is here is "
            f"committed, merged into {self._branch.name} and checked again."
        )
        with self._repository.locked(cleanup.SWEEP):
            is_new = not worktree.is_ready
        if is_new:
            self._branch.start(worktree)
        if conflicts := worktree.take_in(self._branch.tip()):
            setting += f"\nOthers' work was merged in. Resolve the conflicts in: {some(conflicts, 50)}"
        return job._replace(folder=worktree.project_folder, about_folder=setting)

    def resume(self, job: RunContext) -> Verdict | None:
        queued = landings.queued(job.context.without_board(), job.task.id)
        if (
            queued is None
            or job.candidate.errand
            or not job.task.token
            or queued["branch"] != self._branch.name
        ):
            return None
        if (commit := queued.get("commit")) and self._repository.contains(self._branch.tip(), commit):
            with self._repository.locked("landing"):
                return self._complete(job, Proof("commit", commit), queued["note"], commit, None)
        if not self._worktree(job.task).has_work(self._branch.tip()):
            return None  # it was done on another host, or `clean` has removed it
        return self._land(job, queued["note"])

    def finish(self, job: RunContext, proof: Proof | None) -> Verdict:
        note = (
            f"{proof.kind}: {proof.value}"
            if proof and proof.value != proof.check and job.agent.is_model
            else ""
        )
        self._worktree(job.task).save(self._branch.tip())
        self._record(job.context, job.task, note, None)
        return self._land(job, note)

    def _record(self, context: Context, task: Task, note: str, commit: str | None) -> None:
        """From this event, the next run can tell how far the landing had come before a crash."""
        landings.record_queued(context, task.id, self._branch.name, note, commit)

    def _land(self, job: RunContext, note: str) -> Verdict:
        repository, task, worktree = self._repository, job.task, self._worktree(job.task)
        with repository.locked("landing"):
            while True:
                tip = self._branch.tip()
                tree = self._tree_on(tip, worktree)
                if tree == repository.tree(tip):
                    return self._complete(job, Proof("text", f"{NO_CHANGE} on {tip[:12]}"), note, tip, None)
                commit = repository.commit(tree, _message(task, worktree, tip), tip)
                self._record(job.context, task, note, commit)
                try:
                    return self._complete(job, Proof("commit", commit), note, commit, move_from=tip)
                except Refused as refusal:
                    if refusal.code != "git_failed" or self._branch.tip() == tip:
                        raise

    def _tree_on(self, tip: str, worktree: Worktree) -> str:
        if conflicts := worktree.take_in(tip):
            raise Refused(
                "merge_conflict",
                f"The work conflicts with {self._branch.name} in {some(conflicts, 50)}. The worktree is now on "
                "its new tip, with conflict markers to resolve.",
            )
        if nested := worktree.nested_repositories():
            raise Refused(
                "nested_repository",
                f"The files in {some(nested)} cannot land, since that is a git repository of its own. "
                "Remove its .git, or make it a submodule.",
            )
        return worktree.git("rev-parse", "HEAD^{tree}")

    def _complete(
        self, job: RunContext, proof: Proof, note: str, commit: str, move_from: str | None
    ) -> Verdict:
        """Check the commit, then move the branch within the transaction: only if the claim still stands."""

        def move() -> None:
            if move_from and self._branch.tip() != commit:
                self._branch.move(move_from, commit)

        with self._branch.fresh_copy(commit) as copy:
            project = job.context.project._replace(worktree=copy.project_folder)
            landings.complete(job.context, job.task.id, proof, note, project, move)
        with self._repository.locked(cleanup.SWEEP):
            self._worktree(job.task).remove()
        return Verdict(Outcome.DONE, f"landed as {commit[:12]}" if proof.kind == "commit" else NO_CHANGE)

    def close(self, summary: Summary) -> None:
        tip = self._repository.tip(self._branch.name)
        kept = cleanup.sweep(self._context, self._repository, tip) if tip else []
        head = git.commit_of(self._context.project.worktree) or ""
        ahead = int(self._repository.git("rev-list", "--count", tip, f"^{head}")) if tip and head else 0
        summary.landing = {
            "branch": self._branch.name,
            "tip": tip,
            "ahead": ahead,
            "kept": [leftover.to_json() for leftover in kept],
        }
        summary.remarks += self._remarks


def _message(task: Task, worktree: Worktree, tip: str) -> str:
    subjects = worktree.git("log", "--reverse", "--no-merges", "--format=%s", f"{tip}..HEAD").split("\n")
    body = "\n".join(f"- {subject[:200]}" for subject in subjects[:50] if subject and subject != SAVED)
    return "\n\n".join(filter(None, (" ".join(task.title.split())[:200], body, f"Punchlist-Task: {task.id}")))
