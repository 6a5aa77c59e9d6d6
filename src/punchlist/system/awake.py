"""Keeping the machine from going to sleep."""

import contextlib
import threading
from collections.abc import Iterator

from . import threads

_AFTER = 20.0  # seconds. No machine sleeps sooner, so a short dispatch need not load the library


@contextlib.contextmanager
def kept() -> Iterator[None]:
    """Where the system offers no way, as on a server, this does nothing."""
    ended = threading.Event()

    def hold() -> None:
        if not ended.wait(_AFTER):
            from wakepy import keep

            with keep.running(on_fail="pass"):
                ended.wait()

    holding = threads.start(hold)
    try:
        yield
    finally:
        ended.set()
        holding.exception()  # on some systems, a helper process must be ended
