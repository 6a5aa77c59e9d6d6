"""The loop of a process that dispatches tasks or lands work: take what has ended, start what can, wait for a change."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable, Iterator

from ..config.schema import Settings
from ..execution.sandbox import support
from ..model import faults
from ..model.dispatch import DispatchEvent, Summary
from ..model.errors import StoreError
from ..model.faults import Faults
from ..system.log import logger
from ..tasks.context import Context
from ..tasks.feed import ChangeFeed
from ..workers import registry, retries
from ..workers.pool import Pool
from ..workers.this_worker import ThisWorker
from .reporter import Reporter

Listener = Callable[[DispatchEvent], None]

_FULL_LOOK = 2.0  # seconds between looks for what time alone changes: leases, deferrals
_END_LOOK = 1.0  # seconds
_LONGEST_REST = 0.2  # seconds between a step and the next that is already due


class Worker:
    def __init__(
        self, context: Context, summary: Summary, listener: Listener, *, watch: bool = False
    ) -> None:
        """It stops once the context's `cancel` is set."""
        self.stop = context.cancel or threading.Event()
        self.presence = ThisWorker(context)
        self.id = self.presence.id
        self.context = context = context.with_cancel(self.stop).with_settings(_with_lanes)
        self.summary = summary
        self.faults = Faults(endless=watch, clock=time.monotonic)
        self.reporter = Reporter(context, self.id, summary)
        self.store_failed_at = -math.inf
        self._feed = ChangeFeed(lambda: [context], self.stop)
        self.pool = Pool(self.faults, self._feed.wake)
        self._listener = listener
        self._next_look = _FULL_LOOK
        self._asked_at = time.monotonic()

    @contextlib.contextmanager
    def registered(self) -> Iterator[None]:
        with self.presence.registered(), self._feed, self.reporter.opened():
            retries.begin_budget(self.context.without_board(), self.id)
            yield

    def loop(self, step: Callable[[], bool], stopping: Callable[[], None] = lambda: None) -> None:
        """Call `step` after each change, until it gives False. A store that is down is waited for."""
        try:
            while not self.stop.is_set():
                began, self._next_look, used = self.faults.clock(), _FULL_LOOK, time.thread_time()
                try:
                    self.pool.collect()
                    self._end_if_asked()
                    if not step():
                        return
                    self.faults.clear(faults.STORE)
                    # A step reads all the work under way. The more there is, the more changes should share the next.
                    self.stop.wait(min(time.thread_time() - used, _LONGEST_REST))
                    self._feed.wait(self._next_look)
                except (StoreError, OSError) as error:
                    self.store_failed_at = self.faults.clock()
                    self.faults.add(faults.STORE, str(error), began)
                    if (pause := self.faults.pause_left(faults.STORE)) == math.inf:
                        raise
                    self.context.engine.warn(f"{error} Trying again in {math.ceil(pause)} s.")
                    self.stop.wait(pause)
            self.summary.interrupted = True
        finally:
            stopping()
            self.pool.close()

    def _end_if_asked(self) -> None:
        if (now := time.monotonic()) > self._asked_at + _END_LOOK:
            self._asked_at = now
            if registry.is_asked_to_end(self.context.without_board(), self.id):
                self.stop.set()

    def look_again_within(self, seconds: float) -> None:
        self._next_look = min(self._next_look, seconds)

    def emit(self, event: DispatchEvent) -> None:
        logger.info("%s %s", event.task.id, event.kind)
        try:
            self._listener(event)
        except OSError:  # as under `| head`
            self.stop.set()


def _with_lanes(settings: Settings) -> Settings:
    """Checks that cannot meet can run side by side."""
    if ("queue", "lanes") in settings.given or (lanes := (os.cpu_count() or 1) // 2) < 2:
        return settings
    is_apart = support.shares_nothing(settings.sandbox)
    return settings._replace(queue=settings.queue._replace(lanes=lanes)) if is_apart else settings
