"""The file lock that a host's writers queue on. The system frees it when its holder dies."""

import os
import sys
import threading
from collections.abc import Callable
from types import TracebackType

from ..model.errors import Code, StoreError

TIMEOUT = 120.0  # seconds

if sys.platform == "win32":
    import errno
    import msvcrt
    import time

    def _acquire(descriptor: int, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except OSError as error:
                if error.errno not in (errno.EACCES, 0):  # Wine gives 0 for a file that is locked
                    raise
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.005)
            else:
                return True

else:
    import fcntl

    def _acquire(descriptor: int, timeout: float) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not timeout:
                return False
            from concurrent.futures import wait

            from . import threads

            # Waiting in the kernel keeps our place in the queue, but has no time limit.
            return bool(wait([threads.start(lambda: fcntl.flock(descriptor, fcntl.LOCK_EX))], timeout).done)
        return True


def open_locked(path: str, timeout: float) -> int | None:
    """A descriptor that holds the file's lock until it is closed, or None if another holds it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    locked = False
    try:
        locked = _acquire(descriptor, timeout)
    finally:
        if not locked:
            os.close(descriptor)
    return descriptor if locked else None


def make_folder(folder: str) -> None:
    """Make `.punchlist`, and have git ignore what is in it."""
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, ".gitignore"), "w", encoding="utf-8") as ignore:
        ignore.write("*\n")


class FolderLock:
    """Excludes other processes and threads from `.punchlist`, which it makes. It can be nested."""

    def __init__(self, folder: str, *, prepare: Callable[[str], None] | None = None) -> None:
        """`prepare` is given the folder each time before the lock is taken."""
        self._prepare = prepare
        self.folder = folder
        self._path = os.path.join(folder, "lock")
        self._threads = threading.RLock()
        self._depth = 0
        self._descriptor = -1

    def __enter__(self) -> None:
        self._threads.__enter__()
        try:
            if not self._depth:
                self._descriptor = self._open()
        except BaseException:
            self._threads.__exit__(None, None, None)
            raise
        self._depth += 1

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._depth -= 1
        if not self._depth:
            os.close(self._descriptor)
        self._threads.__exit__(None, None, None)

    def _open(self) -> int:
        try:
            if not os.path.exists(self._path):
                make_folder(self.folder)
            if self._prepare:
                self._prepare(self.folder)
            descriptor = open_locked(self._path, TIMEOUT)
        except OSError as error:
            raise file_error(error, self.folder) from error
        if descriptor is None:
            raise StoreError(
                Code.STORE_BUSY,
                f"Another process has held {self._path} for {TIMEOUT:.0f} seconds. "
                "If it is paused, resume or end it.",
            )
        return descriptor


def file_error(error: OSError, path: str) -> StoreError:
    import errno

    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return StoreError(Code.DISK_FULL, f"The disk that holds {path} is full. Free some space.")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return StoreError(Code.READ_ONLY, f"{path} is read-only ({error.strerror}). Make it writable.")
    return StoreError(Code.STORE_UNAVAILABLE, f"{path} cannot be used: {error.strerror}.")
