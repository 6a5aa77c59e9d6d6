"""The lanes of one host. A run of a check takes one, whichever process makes it."""

import contextlib
import os
from collections.abc import Iterator
from threading import Event

from ..config.project import Project
from ..model.errors import Code, Refused
from ..system import locks

_VARIABLE = "PUNCHLIST_LANE"
_LOOK = 0.03  # seconds


@contextlib.contextmanager
def taken(project: Project, cancel: Event | None) -> Iterator[dict[str, str]]:
    """Wait for a free lane. Gives the variables by which a check that calls us is known to have one."""
    folder = project.in_folder("lanes")
    if os.environ.get(_VARIABLE) == folder or not os.access(project.folder, os.W_OK):
        yield {}
        return
    os.makedirs(folder, exist_ok=True)
    paths = [os.path.join(folder, str(number)) for number in range(min(project.settings.queue.lanes, 1024))]
    while (lock := next((each for each in map(_take, paths) if each is not None), None)) is None:
        if (cancel or Event()).wait(_LOOK):
            raise Refused(Code.STOPPED, "The check was stopped before it began.")
    try:
        yield {_VARIABLE: folder}
    finally:
        os.close(lock)


def _take(path: str) -> int | None:
    """A process that was suspended, as by Ctrl-Z, loses its lane. Otherwise it would stop every check on the host."""
    import psutil

    if (lock := locks.open_locked(path, 0)) is not None:
        os.write(lock, f"{os.getpid():<12}".encode())
        return lock
    with contextlib.suppress(psutil.Error, OSError, ValueError), open(path, "rb") as file:
        if psutil.Process(int(file.read())).status() == psutil.STATUS_STOPPED:
            os.remove(path)
    return None
