"""Where runs do their work, and what finishing means there."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from ..model.dispatch import DispatchEvent, Summary
from ..model.proof import Proof
from ..model.run import Outcome
from ..model.submission import Submission
from ..model.task import Task
from ..tracker import actions, blocker_work
from ..tracker.context import Context
from .records import RunContext, Verdict


class Workdir(Protocol):
    def opened(self, summary: Summary) -> AbstractContextManager[None]:
        """Around the whole dispatch."""

    def save_abandoned(self) -> None:
        """Keep what the runs of a dead dispatcher had done."""

    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""

    def entered(self, job: RunContext) -> AbstractContextManager[RunContext]:
        """Around one run. Gives the run with the folder that it works in."""

    def finish(self, job: RunContext, last_words: str) -> Verdict:
        """The agent's work is complete: make the task done, or offer the work for landing."""

    def expect(self, submission: Submission, task: Task) -> None:
        """The offer is recorded, so `poll` is to report on it."""

    def poll(self) -> Iterator[DispatchEvent]:
        """What has become of work that was offered."""

    def awaits(self, task: Task) -> bool:
        """Whether `poll` has yet to report on this task."""

    @property
    def is_busy(self) -> bool:
        """Whether work that was offered still waits for its verdict."""


class SharedCheckout:
    """All runs share the caller's checkout, and a task is done when its check passes there."""

    is_busy = False

    def __init__(self, context: Context) -> None:
        self._context = context

    def opened(self, summary: Summary) -> AbstractContextManager[None]:
        return nullcontext()

    def save_abandoned(self) -> None:
        pass

    def objection(self, task: Task) -> str | None:
        if task.work or self._context.project.has_worktree(self._context.space, task.id):
            return "it has work that has not landed; use --worktrees, or `punchlist clean`"
        for blocker in blocker_work.missing_here(self._context, task):
            return f"this checkout lacks the work of its blocker {blocker}; merge that, or use --worktrees"
        return None

    def entered(self, job: RunContext) -> AbstractContextManager[RunContext]:
        return nullcontext(job)

    def finish(self, job: RunContext, last_words: str) -> Verdict:
        has_check = job.context.project.settings.check_for(job.task.check)
        proof = None if has_check else Proof("text", f"{job.agent.name} exited with 0")
        done = actions.complete(job.context, job.task.id, proof, last_words).task.proof
        return Verdict(Outcome.DONE, done.verdict if done else "")

    def expect(self, submission: Submission, task: Task) -> None:
        pass

    def awaits(self, task: Task) -> bool:
        return False

    def poll(self) -> Iterator[DispatchEvent]:
        return iter(())
