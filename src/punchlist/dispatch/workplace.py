"""Where runs do their work, and what finishing means there."""

from threading import Event

from ..model.task import Proof, Task
from ..tracker import actions
from ..tracker.desk import Desk
from . import leftovers
from .job import Job, Outcome
from .summary import Summary


class Checkout:
    """All runs share the caller's checkout, and a task is done when its check passes there."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def open(self, stop: Event, family: str) -> None:
        """Before the first run."""

    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""
        kept = leftovers.exists(self._desk, task)
        return "it has work in a worktree; use --worktrees, or `punchlist clean`" if kept else None

    def prepare(self, job: Job) -> Job:
        """The job with the folder that it works in."""
        return job

    def resume(self, desk: Desk, job: Job) -> Outcome | None:
        """Finish work that an earlier run left complete, if there is any."""
        return None

    def finish(self, desk: Desk, job: Job, proof: Proof | None) -> Outcome:
        done = actions.complete(desk, job.task.id, proof).task.proof
        return Outcome("done", done.verdict if done else "")

    def close(self, summary: Summary) -> None:
        """After the last run."""
