"""The circuit breaker. When many tasks fail alike, it finds out whether the fault is theirs or a shared one.

It trips after a streak of failures, and refunds them. Other tasks are then tried, one at a time. If one of these
trials succeeds, the failures were the tasks' own after all. If several fail, the suspect is stopped.
"""

import re
from typing import Literal, NamedTuple

from .run import Run

TRIALS = 3


class Suspect(NamedTuple):
    """What many tasks have in common, and may be broken."""

    kind: Literal["agent", "check"]
    name: str


class Failure(NamedTuple):
    run: int
    task: str
    way: str  # equal for runs that failed alike
    is_refunded: bool = False


class Streak(NamedTuple):
    """One suspect's failed runs since its last success."""

    failures: tuple[Failure, ...] = ()
    tripped_at: int | None = None  # the last run that had begun when it tripped. Later ones are trials
    hard: tuple[str, ...] = ()  # tasks that failed while others succeeded, so their failures say nothing
    tried: tuple[str, ...] = ()  # tasks whose failures an earlier dispatch refunded

    @property
    def is_tripped(self) -> bool:
        return self.tripped_at is not None

    @property
    def refunded(self) -> list[Failure]:
        return [failure for failure in self.failures if failure.is_refunded]

    @property
    def has_failed_its_trials(self) -> bool:
        return (
            self.tripped_at is not None
            and sum(each.run > self.tripped_at for each in self.refunded) >= TRIALS
        )

    @property
    def failed_tasks(self) -> set[str]:
        return {failure.task for failure in self.failures}.difference(self.hard)


def failed(
    streak: Streak, suspect: Suspect, run: Run, last_run: int, length: int
) -> tuple[Streak, list[int]]:
    """Count a run that was blamed on its task. Also gives the runs that are now to be refunded."""
    new = Failure(run.id, run.task, _way(run) if suspect.kind == "agent" else "", streak.is_tripped)
    failures = (*streak.failures, new)
    if streak.is_tripped:
        return streak._replace(failures=failures), [run.id]
    alike = [failure for failure in failures if failure.way == new.way]
    if len({failure.task for failure in alike}.difference(streak.hard)) < length:
        return streak._replace(failures=failures), []
    failures = tuple(failure._replace(is_refunded=failure.way == new.way) for failure in failures)
    return streak._replace(failures=failures, tripped_at=last_run), [failure.run for failure in alike]


def succeeded(streak: Streak) -> tuple[Streak, list[int]]:
    """Also gives the refunded runs that were their tasks' fault after all."""
    if streak.has_failed_its_trials:
        return streak, []
    hard = dict.fromkeys((*streak.hard, *streak.tried, *(failure.task for failure in streak.failures)))
    return Streak(hard=tuple(hard)), [failure.run for failure in streak.refunded]


def rearmed(streak: Streak, last_run: int) -> Streak:
    """For a new dispatch. The person may have mended the suspect, so the refunds stand and it gets new trials."""
    if not streak.is_tripped:
        return Streak()
    tried = dict.fromkeys((*streak.tried, *(failure.task for failure in streak.refunded)))
    return Streak(tripped_at=last_run, tried=tuple(tried))


def _way(run: Run) -> str:
    """The first sentence of its failure, less any numbers."""
    return re.sub(r"\d+", "", re.split(r"\.\s|\n", run.reason or "", maxsplit=1)[0]).rstrip(".")
