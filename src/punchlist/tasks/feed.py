"""Waiting for the store or a board to change. The dispatcher, the terminal UI and the editor all use this."""

import contextlib
import queue
import time
from collections.abc import Callable, Sequence
from threading import Event
from typing import Self

from ..model.errors import PunchlistError
from . import queries
from .context import Context

_POLL = 0.2  # seconds


class ChangeFeed:
    """Looks at each space's revision, which also takes in its board's edits."""

    def __init__(self, contexts: Callable[[], Sequence[Context]], cancel: Event | None = None) -> None:
        self._cancel = cancel
        self._contexts = contexts
        self._wakes: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._subscriptions = contextlib.ExitStack()
        self._seen: object = None
        self._announced_at = float("-inf")

    def __enter__(self) -> Self:
        """While it is entered, a database that announces changes wakes it at once."""
        self._subscriptions.enter_context(self._contexts()[0].engine.database.watching(self._announced))
        return self

    def __exit__(self, *_: object) -> None:
        self._subscriptions.close()
        self.wake()

    def wake(self) -> None:
        """End the current wait, or the next. Any thread and any signal handler may call this."""
        self._wakes.put(None)

    def _announced(self) -> None:
        """In a burst of changes, the next look finds the later ones together."""
        before, self._announced_at = self._announced_at, time.monotonic()
        if self._announced_at > before + _POLL:
            self.wake()

    def wait(self, seconds: float) -> None:
        """Return once something has changed since the last return, or on a `wake`, `cancel` or timeout."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                self._wakes.get(timeout=min(left, _POLL))
                while not self._wakes.empty():
                    self._wakes.get()
                return
            if self._cancel and self._cancel.is_set():
                return
            if (version := self._version()) != self._seen:
                self._seen = version
                return

    def _version(self) -> object:
        try:
            return [(each.project, each.space, queries.revision(each)) for each in self._contexts()]
        except (PunchlistError, OSError) as error:  # the caller's own read reports it
            return str(error)
