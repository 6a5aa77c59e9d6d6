"""Where runs do their work, and what finishing means there."""

from typing import Protocol

from .. import git
from ..model.task import Proof, Task
from ..tracker import actions, runs, transactions
from ..tracker.context import Context
from .records import Outcome, RunContext
from .summary import Summary


class Workdir(Protocol):
    def open(self) -> None:
        """Before the first run."""

    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""

    def prepare(self, job: RunContext) -> RunContext:
        """The job with the folder that it works in."""

    def resume(self, context: Context, job: RunContext) -> Outcome | None:
        """Finish work that an earlier run left complete, if there is any."""

    def finish(self, context: Context, job: RunContext, proof: Proof | None) -> Outcome:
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
        landed = (
            transactions.read(self._context.without_board(), lambda uow: runs.landed_blockers(uow, task))
            if task.blocked_by
            else {}
        )
        for blocker, commit in landed.items():
            if git.is_unmerged(project.worktree, commit):
                return (
                    f"this checkout lacks the work of its blocker {blocker}; merge that, or use --worktrees"
                )
        return None

    def prepare(self, job: RunContext) -> RunContext:
        return job

    def resume(self, context: Context, job: RunContext) -> Outcome | None:
        return None

    def finish(self, context: Context, job: RunContext, proof: Proof | None) -> Outcome:
        done = actions.complete(context, job.task.id, proof).task.proof
        return Outcome("done", done.verdict if done else "")

    def close(self, summary: Summary) -> None:
        pass
