"""A worker's jobs. Each runs in a thread, and its result is handed back to the worker's loop."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from threading import Event
from typing import Any, NamedTuple, TypeVar

from ..model.errors import PunchlistError
from ..model.faults import Faults
from ..system import threads
from ..system.log import logger

T = TypeVar("T")


class _Job(NamedTuple):
    future: Future[Any]
    cancel: Event
    then: Callable[[Any], None]
    subject: str | None
    began: float


class Pool:
    """Only the worker's loop calls this, so what `then` changes needs no lock."""

    def __init__(self, faults: Faults, wake: Callable[[], None]) -> None:
        self.faults = faults
        self._wake = wake
        self._jobs: dict[Hashable, _Job] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    def start(
        self,
        key: Hashable,
        work: Callable[[Event], T],
        then: Callable[[T | None], None] = lambda _: None,
        subject: str | None = None,
    ) -> None:
        """`work` gets the event that cancels it.

        If it meets a fault of the machine, its `subject` is paused and `then` gets None. Any other error ends the worker.
        """
        cancel, began = Event(), self.faults.clock()
        future = threads.start(lambda: work(cancel))
        self._jobs[key] = _Job(future, cancel, then, subject, began)
        future.add_done_callback(lambda _: self._wake())

    def cancel(self, key: Hashable) -> None:
        if job := self._jobs.get(key):
            job.cancel.set()

    def collect(self) -> None:
        for key in [key for key, job in self._jobs.items() if job.future.done()]:
            job = self._jobs.pop(key)
            error = job.future.exception()
            if not (job.subject and isinstance(error, PunchlistError | OSError)):
                job.then(job.future.result())
                continue
            if not job.cancel.is_set():
                logger.warning("%s failed: %s", job.subject, error)
                self.faults.add(job.subject, str(error), job.began)
            job.then(None)

    def close(self) -> None:
        """Cancel the jobs, and wait until each has cleaned up after itself."""
        for job in self._jobs.values():
            job.cancel.set()
        wait([job.future for job in self._jobs.values()])
        self.collect()
