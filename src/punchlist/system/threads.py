"""Starting work in the background. Every thread of ours starts here, so that none can die unnoticed."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from ..model.errors import PunchlistError
from . import log

T = TypeVar("T")


def start(work: Callable[[], T]) -> Future[T]:
    """The thread does not keep the process alive. An exception goes to the future, and a crash also to the log."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            if not isinstance(error, PunchlistError | OSError):
                log.crash(error)
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return future


@contextlib.contextmanager
def repeating(
    work: Callable[[threading.Event], None], seconds: Callable[[], float]
) -> Iterator[Future[None]]:
    """Call `work` after each pause, until the block ends and sets the event that it is given. A crash is raised then."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds()):
            work(ended)

    future = start(repeat)
    try:
        yield future
    finally:
        ended.set()
        future.result()
