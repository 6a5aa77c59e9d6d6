"""Whether a check passes on the base, that is, without any task's work."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..model import faults
from ..model.errors import PunchlistError
from ..model.faults import Faults
from ..model.task import Task
from .checking import CheckResult, with_reruns

# A red check's cause may lie outside the tree, so after this many seconds it gets another run.
_RED_FOR = 900.0


class CheckTarget(Protocol):
    """Where the base is."""

    def tip(self) -> str: ...

    def has_passed(self, commit: str, check: str) -> bool:
        """Whether the check is known to have passed on that tree."""

    def run(self, commit: str, check: str, task: Task | None, cancel: threading.Event) -> CheckResult: ...


class Red(NamedTuple):
    commit: str
    text: str  # for a person
    until: float


class Base:
    """A check that has passed counts as green until `forget`, or until a task's failure makes us look again."""

    def __init__(self, place: CheckTarget, machine: Faults, reruns: int, cancel: threading.Event) -> None:
        self._place = place
        self._faults = machine
        self._reruns = reruns
        self._cancel = cancel
        self._known: dict[str, Red | None] = {}
        self._thread: threading.Thread | None = None

    def red(self, check: str | None) -> Red | None:
        """How the check failed on the present base, if it is known to."""
        red = self._known.get(check or "")
        return red if red and red.until > time.monotonic() and red.commit == self._place.tip() else None

    def all_red(self) -> dict[str, Red]:
        return {check: red for check in list(self._known) if (red := self.red(check))}

    def is_green(self, check: str) -> bool:
        return check in self._known and not self._known[check]

    def passed(self, check: str) -> None:
        self._known[check] = None
        self._faults.clear(faults.of_check(check))

    def forget(self) -> None:
        self._known = {check: red for check, red in self._known.items() if red}

    def look(self, check: str, ended: Callable[[], None]) -> None:
        """Find out in the background, unless that is going on for some check already."""

        def run() -> None:
            began = time.monotonic()
            try:
                if self._place.has_passed(tip := self._place.tip(), check):
                    self.passed(check)
                else:
                    self.run(check, tip, None, shared=True)
            except (PunchlistError, OSError) as error:
                if not self._cancel.is_set():
                    self._faults.add(faults.of_check(check), str(error), began)
            self._thread = None
            ended()

        if not self._thread:
            self._thread = threading.Thread(target=run, daemon=True)
            self._thread.start()

    def join(self) -> None:
        if thread := self._thread:
            thread.join()

    def run(self, check: str, commit: str, task: Task | None, *, shared: bool) -> CheckResult:
        """Only a shared check can be red, since any other is meant to fail until its task is done."""
        began = time.monotonic()
        result = with_reruns(lambda: self._place.run(commit, check, task, self._cancel), self._reruns)
        text = f"Without any task's work, the {result.failure}"
        if result.could_not_start:
            self._faults.add(faults.of_check(check), text, began)
            return result
        self._faults.clear(faults.of_check(check))
        if shared:
            until = time.monotonic() + _RED_FOR
            self._known[check] = Red(commit, text, until) if result.failure else None
        return result
