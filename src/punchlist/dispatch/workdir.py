"""Where runs do their work, and what finishing means there."""

from typing import Protocol

from .. import git
from ..model.dispatch import Summary
from ..model.proof import Proof
from ..model.run import Outcome
from ..model.task import Task
from ..tracker import actions, landings
from ..tracker.context import Context
from .records import RunContext, Verdict


class Workdir(Protocol):
    def open(self) -> None:
        """Before the first run."""

    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""

    def prepare(self, job: RunContext) -> RunContext:
        """The job with the folder that it works in."""

    def resume(self, job: RunContext) -> Verdict | None:
        """Finish work that an earlier run left complete, if there is any."""

    def finish(self, job: RunContext, proof: Proof | None) -> Verdict:
        """Make the task done, or refuse."""

    def close(self, summary: Summary) -> None:
        """After the last run."""


class Checkout:
    """All runs share the caller's checkout, and a task is done when its check passes there."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def open(self) -> None:
        pass

    def objection(self, task: Task) -> str | None:
        project = self._context.project
        if project.has_worktree(self._context.space, task.id):
            return "it has work in a worktree; use --worktrees, or `punchlist clean`"
        landed = landings.landed_blockers(self._context.without_board(), task) if task.blocked_by else {}
        for blocker, commit in landed.items():
            if git.is_unmerged(project.worktree, commit):
                return (
                    f"this checkout lacks the work of its blocker {blocker}; merge that, or use --worktrees"
                )
        return None

    def prepare(self, job: RunContext) -> RunContext:
        return job

    def resume(self, job: RunContext) -> Verdict | None:
        return None

    def finish(self, job: RunContext, proof: Proof | None) -> Verdict:
        done = actions.complete(job.context, job.task.id, proof).task.proof
        return Verdict(Outcome.DONE, done.verdict if done else "")

    def close(self, summary: Summary) -> None:
        pass
