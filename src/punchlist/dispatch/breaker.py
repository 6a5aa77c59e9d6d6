"""The circuit breaker. When many tasks fail alike, it finds out whether the fault is theirs or a shared one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..config.rules import UNLIMITED
from ..model.run import Run

TRIALS = 3  # other tasks that are tried once it has tripped


class Suspect(NamedTuple):
    """What many tasks have in common, and may be broken."""

    kind: Literal["agent", "check"]
    name: str


@dataclass
class Streak:
    """One suspect's failed runs since its last success."""

    by_way: dict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))
    refunded: list[Run] = field(default_factory=list)  # none until the breaker trips
    trials: set[int] = field(default_factory=set)  # the runs that began after that
    stopped: bool = False

    @property
    def failed_trials(self) -> int:
        return sum(run.id in self.trials for run in self.refunded)


class Breaker:
    def __init__(self, streak: int) -> None:
        self._length = streak
        self._streaks: dict[Suspect, Streak] = {}
        self.hard: set[str] = set()  # tasks that failed while others succeeded, and so prove nothing

    @property
    def is_on(self) -> bool:
        return self._length != UNLIMITED

    @property
    def is_building(self) -> bool:
        return any(
            self._telling(runs) for streak in self._streaks.values() for runs in streak.by_way.values()
        )

    def tripped(self, among: Iterable[Suspect] | None = None) -> dict[Suspect, Streak]:
        """The suspects that are on trial."""
        streaks = {each: self._streaks.get(each) for each in (self._streaks if among is None else among)}
        return {
            each: streak
            for each, streak in streaks.items()
            if streak and streak.refunded and not streak.stopped
        }

    def started(self, run: Run, suspects: Iterable[Suspect]) -> None:
        for streak in self.tripped(suspects).values():
            streak.trials.add(run.id)

    def failed(self, run: Run, suspect: Suspect) -> list[Run]:
        """Count a run that was blamed on its task. Gives the runs that are now to be refunded."""
        if not self.is_on:
            return []
        streak = self._streaks.setdefault(suspect, Streak())
        alike = streak.by_way[_way(run) if suspect.kind == "agent" else ""]
        alike.append(run)
        refunds = [run] if streak.refunded else [*alike] if len(self._telling(alike)) >= self._length else []
        streak.refunded += refunds
        return refunds

    def succeeded(self, suspect: Suspect) -> list[Run]:
        """Gives the refunded runs that were their tasks' fault after all."""
        if not (streak := self._streaks.get(suspect)) or streak.stopped:
            return []
        del self._streaks[suspect]
        self.hard.update(run.task for runs in streak.by_way.values() for run in runs)
        return streak.refunded

    def _telling(self, runs: Iterable[Run]) -> set[str]:
        return {run.task for run in runs} - self.hard


def _way(run: Run) -> str:
    """The first sentence of its failure, less any numbers."""
    return re.sub(r"\d+", "", re.split(r"\.\s|\n", run.reason or "", maxsplit=1)[0]).rstrip(".")
