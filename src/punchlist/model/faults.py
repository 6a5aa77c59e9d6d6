"""Trouble that is no one task's: faults of the machine, which are waited out, and the alerts that tell of it."""

import math
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from .errors import quote

# What a fault holds up. A check's own name for this comes from `of_check`.
RUNS = "the setup of a run"
QUEUE = "the merge queue"
GATES = "checking work alone"
STORE = "the store"

TRIES = 3  # before a dispatch that does not watch gives up
_LONGEST_PAUSE = 60.0  # seconds


def of_check(name: str | None) -> str:
    """A task with no check is still tried with `setup`."""
    return f"check {quote(name)}" if name else "setup"


def pause_after(tries: int) -> float:
    return min(2.0 ** min(tries - 1, 10), _LONGEST_PAUSE)


class Fault(NamedTuple):
    text: str
    tries: int  # that failed in a row
    at: float
    until: float  # of the pause; infinite once it is given up


class Faults:
    """Any thread may use this."""

    def __init__(self, *, endless: bool, clock: Callable[[], float]) -> None:
        self.endless = endless
        self.clock = clock
        self._faults: dict[str, Fault] = {}

    def add(self, subject: str, text: str, began: float) -> None:
        """Tries that `began` before the last fault count as one with it."""
        last, now = self._faults.get(subject), self.clock()
        if last and (began < last.at or last.until == math.inf):
            return
        tries = 1 + (last.tries if last else 0)
        pause = pause_after(tries) if self.endless or tries < TRIES else math.inf
        self._faults[subject] = Fault(text, tries, now, now + pause)

    def give_up(self, subject: str, text: str) -> None:
        self._faults[subject] = Fault(text, TRIES, self.clock(), math.inf)

    def has_given_up(self, subject: str) -> bool:
        return self.pause_left(subject) == math.inf

    def clear(self, subject: str) -> None:
        if not self.has_given_up(subject):
            self._faults.pop(subject, None)

    def pause_left(self, *subjects: str) -> float:
        """Seconds until all of these may be tried: 0 for now, and infinite for never."""
        ends = [fault.until for subject in subjects if (fault := self._faults.get(subject))]
        return max(max(ends, default=0) - self.clock(), 0)

    def pauses(self) -> dict[str, float]:
        """When each subject may be tried again."""
        return {subject: fault.until for subject, fault in list(self._faults.items())}

    def lasting(self) -> dict[str, str]:
        """The text of each fault that has not passed within a few tries, by its subject."""
        return {subject: fault.text for subject, fault in list(self._faults.items()) if fault.tries >= TRIES}


class AlertKind(StrEnum):
    RESTING = "resting"  # an agent waits for a limit or an outage to pass
    AGENT = "agent"  # an agent was stopped
    BRANCH = "branch"  # a branch of the person's has lost work that it had merged
    BASE = "base"  # a check is red or was stopped, or the machine fails


class Alert(NamedTuple):
    kind: AlertKind
    name: str  # of the agent, or like: check 'tests'
    text: str
    worker: str = ""  # the one that met it
    until: str | None = None  # when a rest ends
