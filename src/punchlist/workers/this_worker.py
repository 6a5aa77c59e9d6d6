"""This process as a worker, and taking over from workers that have died."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterator

from ..model.run import Worker
from ..model.task import Task
from ..system import locks, process
from ..tasks.context import Context
from ..tasks.leases import Heartbeat
from . import registry


def dead_here(context: Context) -> set[str]:
    """The workers that have died on this host, and that nobody has recovered yet."""
    folder = context.project.in_folder(registry.FOLDER)
    if not (os.path.isdir(folder) and os.listdir(folder)):
        return set()
    with context.engine.lock:
        return {each for each in os.listdir(folder) if registry.has_died_here(context.project, each)}


class ThisWorker:
    """A worker has a record with a heartbeat. It also keeps a file locked, so its own host sees its death at once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._folder = context.project.in_folder(registry.FOLDER)
        self.id = os.urandom(3).hex()

    @contextlib.contextmanager
    def registered(self) -> Iterator[None]:
        """The record and the file stay if we fail, so that the next dispatcher recovers our runs."""
        context, lease = self._context.without_board(), self._context.policy.lease
        path, record = os.path.join(self._folder, self.id), Worker(self.id, socket.gethostname(), os.getpid())
        with context.engine.lock:
            os.makedirs(self._folder, exist_ok=True)
            descriptor = locks.open_locked(path, locks.TIMEOUT)
        assert descriptor is not None
        try:
            registry.heartbeat(context, record, lease)
            with Heartbeat(context, lease).beating(lambda: registry.heartbeat(context, record, lease)):
                yield
            registry.leave(context, self.id)
        finally:
            os.close(descriptor)
        with contextlib.suppress(OSError):
            os.remove(path)

    def recover_others(self, save_work: Callable[[], None] = lambda: None) -> Iterator[Task]:
        """End dead workers' processes, then `save_work`, then end their runs. Gives the released tasks."""
        with self._context.engine.lock:  # or one that is starting could be seen before it has locked its file
            local = set(os.listdir(self._folder))
        for worker_id in local - {self.id}:
            path = os.path.join(self._folder, worker_id)
            if (descriptor := locks.open_locked(path, 0)) is None:
                continue
            try:
                process.end_tagged(worker_id)
                save_work()
                yield from registry.recover(self._context, worker_id)
            finally:
                os.close(descriptor)
            with contextlib.suppress(OSError):
                os.remove(path)
        for worker_id in registry.silent(self._context.without_board()) - local:
            yield from registry.recover(self._context, worker_id)
