"""Making a call again, after a pause, while its error is one that may pass."""

import itertools
from collections.abc import Callable
from threading import Event
from typing import TypeVar

T = TypeVar("T")
E = TypeVar("E", bound=Exception)


def retrying(
    call: Callable[[], T], kind: type[E], pause: Callable[[E, int], float | None], stop: Event | None = None
) -> T:
    """`pause` gets the error and the number of failed tries. It gives the seconds to wait, or None to raise it."""
    stop = Event() if stop is None else stop
    for tries in itertools.count(1):
        try:
            return call()
        except kind as error:
            seconds = None if stop.is_set() else pause(error, tries)
            if seconds is None or stop.wait(seconds):
                raise
    raise AssertionError
