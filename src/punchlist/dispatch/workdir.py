"""Where runs do their work, and what finishing means there."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from ..landing.base import Base
from ..model.dispatch import DispatchEvent, Summary
from ..model.submission import Submission
from ..model.task import Task
from .records import RunContext, RunResult


class Workdir(Protocol):
    base: Base

    def opened(self, summary: Summary) -> AbstractContextManager[None]:
        """Around the whole dispatch."""

    def save_abandoned(self) -> None:
        """Keep what the runs of a dead dispatcher had done."""

    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""

    def entered(self, job: RunContext) -> AbstractContextManager[RunContext]:
        """Around one run. Gives the run with the folder that it works in."""

    def finish(self, job: RunContext, last_words: str) -> RunResult:
        """The agent's work is complete: make the task done, or offer the work for landing."""

    def expect(self, submission: Submission, task: Task) -> None:
        """The offer is recorded, so `poll` is to report on it."""

    def poll(self) -> Iterator[DispatchEvent]:
        """What has become of work that was offered."""

    def awaits(self, task: Task) -> bool:
        """Whether `poll` has yet to report on this task."""

    def offered(self) -> Sequence[tuple[Task, str]]:
        """The tasks whose offered work is yet to be judged, each with its agent. Work that is held up is not."""

    @property
    def is_busy(self) -> bool:
        """Whether work that was offered still waits for its verdict."""
