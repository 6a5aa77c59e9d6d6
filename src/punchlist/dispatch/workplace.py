"""Where runs do their work, and what finishing means there."""

from typing import Protocol

from ..host import git
from ..model.task import Proof, Task
from ..tracker import actions, runs
from ..tracker.desk import Desk
from .job import Job, Outcome
from .summary import Summary


class Workplace(Protocol):
    def open(self) -> None:
        """Before the first run."""

    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""

    def prepare(self, job: Job) -> Job:
        """The job with the folder that it works in."""

    def resume(self, desk: Desk, job: Job) -> Outcome | None:
        """Finish work that an earlier run left complete, if there is any."""

    def finish(self, desk: Desk, job: Job, proof: Proof | None) -> Outcome:
        """Make the task done, or refuse."""

    def close(self, summary: Summary) -> None:
        """After the last run."""


class Checkout:
    """All runs share the caller's checkout, and a task is done when its check passes there."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def open(self) -> None:
        pass

    def objection(self, task: Task) -> str | None:
        project = self._desk.project
        if project.has_worktree(self._desk.space, task.id):
            return "it has work in a worktree; use --worktrees, or `punchlist clean`"
        landed = self._desk.snapshot(lambda unit: runs.landed_blockers(unit, task)) if task.blocked_by else {}
        for blocker, commit in landed.items():
            if git.is_unmerged(project.worktree, commit):
                return (
                    f"this checkout lacks the work of its blocker {blocker}; merge that, or use --worktrees"
                )
        return None

    def prepare(self, job: Job) -> Job:
        return job

    def resume(self, desk: Desk, job: Job) -> Outcome | None:
        return None

    def finish(self, desk: Desk, job: Job, proof: Proof | None) -> Outcome:
        done = actions.complete(desk, job.task.id, proof).task.proof
        return Outcome("done", done.verdict if done else "")

    def close(self, summary: Summary) -> None:
        pass
