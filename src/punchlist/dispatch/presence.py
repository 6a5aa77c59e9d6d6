"""Telling that a dispatcher on this host has died, without waiting for its leases to end."""

import contextlib
import os
from collections.abc import Iterator

from ..host import locks, process


class Presence:
    """A file that its dispatcher keeps locked for as long as it lives."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.id = os.urandom(3).hex()
        self._descriptor: int | None = None

    def __enter__(self) -> "Presence":
        os.makedirs(self._folder, exist_ok=True)
        self._descriptor = locks.open_locked(os.path.join(self._folder, self.id), locks.PATIENCE)
        return self

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def dead(self) -> Iterator[str]:
        """The ids of dispatchers that are gone. Each one's agents are ended before it is given."""
        for name in os.listdir(self._folder):
            path = os.path.join(self._folder, name)
            if name == self.id or (descriptor := locks.open_locked(path, 0)) is None:
                continue
            try:
                process.end_family(name)
                yield name
            finally:
                os.close(descriptor)
            with contextlib.suppress(OSError):
                os.remove(path)
