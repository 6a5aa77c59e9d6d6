"""What all requests to one server share."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from itertools import count
from typing import Self

from ...model.errors import PunchlistError
from ...system import log, threads
from ...tasks.context import Context
from .dispatches import Dispatches


class Site:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.dispatches = Dispatches()
        self.checks: dict[str, str] = {}  # the check that each request waits for, by the request's id
        self.warnings: deque[tuple[int, str]] = deque(maxlen=20)  # numbered, for every open page to show once
        self._numbers = count(1)
        self._cancels: set[threading.Event] = set()
        self._background: list[Future[None]] = []

    def __enter__(self) -> Self:
        self.context.engine.warn = self.warn
        return self

    def __exit__(self, *_: object) -> None:
        """End the checks that are running. Work that was queued stays so."""
        for cancel in list(self._cancels):
            cancel.set()
        wait(self._background)

    def warn(self, text: str) -> None:
        self.warnings.append((next(self._numbers), text))

    @contextmanager
    def cancellable(self, context: Context) -> Iterator[Context]:
        self._cancels.add(cancel := threading.Event())
        try:
            yield context.with_cancel(cancel)
        finally:
            self._cancels.discard(cancel)

    def in_background(self, context: Context, work: Callable[[Context], None]) -> None:
        def run() -> None:
            with self.cancellable(context) as own:
                try:
                    work(own)
                except (PunchlistError, OSError) as error:
                    self.warn(str(error))
                except Exception as error:
                    self.warn(log.crash(error))

        self._background = [*(each for each in self._background if not each.done()), threads.start(run)]
