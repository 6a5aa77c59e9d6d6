"""Letting threads that ask for the same work at the same time share one run of it."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from ..model.errors import Code, Refused

T = TypeVar("T")


class SingleFlight(Generic[T]):
    def __init__(self, shares: Callable[[T], bool] = lambda _: True) -> None:
        """`shares` says which results are also good for those that waited."""
        self._shares = shares
        self._changed = threading.Condition()
        self._running: dict[Hashable, list[T]] = {}  # each list gets its run's result

    def run(self, key: Hashable, work: Callable[[], T], cancel: threading.Event | None = None) -> T:
        """Do the work, or wait for the run with this key. If that leaves no result, a waiter takes its place."""
        with self._changed:
            while (awaited := self._running.get(key)) is not None:
                if cancel and cancel.is_set():
                    raise Refused(Code.STOPPED, "The call was stopped.")
                self._changed.wait(0.1)
                if awaited:
                    return awaited[0]
            results = self._running[key] = []
        try:
            result = work()
            if self._shares(result):
                results.append(result)
            return result
        finally:
            with self._changed:
                del self._running[key]
                self._changed.notify_all()

    def wait_until_idle(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._running, timeout)
