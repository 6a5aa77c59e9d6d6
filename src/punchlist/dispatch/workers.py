"""Telling that a dispatcher on this host has died, without waiting for its leases to end."""

import contextlib
import os
from collections.abc import Iterator

from ..system import locks, process


class WorkerLock:
    """A file that its dispatcher keeps locked for as long as it lives."""

    def __init__(self, lock: locks.FolderLock) -> None:
        self._lock = lock
        self._folder = os.path.join(lock.folder, "dispatchers")
        self.id = os.urandom(3).hex()

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        """The file stays if we fail, so that the next dispatcher tidies up after us."""
        path = os.path.join(self._folder, self.id)
        with self._lock:
            os.makedirs(self._folder, exist_ok=True)
            descriptor = locks.open_locked(path, locks.TIMEOUT)
        assert descriptor is not None
        try:
            yield
        finally:
            os.close(descriptor)
        with contextlib.suppress(OSError):
            os.remove(path)

    def dead(self) -> Iterator[str]:
        """The ids of dispatchers that are gone. Each one's agents are ended before it is given."""
        with self._lock:  # or one that is starting could be seen before it has locked its file
            names = os.listdir(self._folder)
        for name in names:
            path = os.path.join(self._folder, name)
            if name == self.id or (descriptor := locks.open_locked(path, 0)) is None:
                continue
            try:
                process.end_tagged(name)
                yield name
            finally:
                os.close(descriptor)
            with contextlib.suppress(OSError):
                os.remove(path)
