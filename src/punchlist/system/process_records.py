"""A record of each program that we run, by which its processes are found where their environment cannot be read.

That is so on macOS. Each program is started with `setsid`, so all its processes have its pid as their POSIX session
id. Its record is a file named for that pid. The file holds the program's tags, and its time says when the program was
last seen running. Windows has no such ids, and no records.
"""

import contextlib
import os
import time
from collections.abc import Collection

from . import private_folders

_FOLDER = private_folders.RECORDS


def _folder() -> str:
    """One for each user, since a program's tags are inherited across projects. Raises OSError if there is none."""
    return private_folders.made(_FOLDER)


class Record:
    """A program runs all the same if its record cannot be written."""

    def __init__(self, pid: int, tags: str) -> None:
        self._path = ""
        with contextlib.suppress(OSError):
            self._path = os.path.join(_folder(), str(pid))
            with open(self._path, "w", encoding="utf-8") as file:
                file.write(tags)
        self.renew()

    def renew(self) -> None:
        now = time.time()  # the file system's own clock is coarser
        with contextlib.suppress(OSError):
            os.utime(self._path, (now, now))

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            os.remove(self._path)


def recorded(older: Collection[int] = ()) -> dict[int, tuple[list[str], list[int]]]:
    """The tags and the processes of each recorded program that still exists. The other records are removed.

    Processes that are `older` are passed over.
    """
    import psutil

    try:
        folder = _folder()
        ids = {int(name) for name in os.listdir(folder) if name.isdecimal()}.difference(older)
    except OSError:
        return {}
    members: dict[int, list[int]] = {leader: [] for leader in ids}
    for pid in set(psutil.pids()).difference(older) if ids else ():
        with contextlib.suppress(OSError, KeyError):
            members[os.getsid(pid)].append(pid)
    found = {}
    for leader, pids in members.items():
        path = os.path.join(folder, str(leader))
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            seen_at = os.fstat(file.fileno()).st_mtime
            # A pid is reused only after all these processes have ended, so another program's are all younger.
            if any(_started_by(pid, seen_at) for pid in pids):
                found[leader] = file.read().split(), pids
            elif not pids:
                os.remove(path)
    return found


def _started_by(pid: int, moment: float) -> bool:
    import psutil

    try:
        return psutil.Process(pid).create_time() <= moment
    except psutil.Error:
        return False
