"""The log of Punchlist's own doings and crashes, in `.punchlist/`."""

import contextlib
import logging
import os
import time

from .locks import make_folder

NAME = "punchlist.log"
_KEPT = 2_000_000  # bytes, in this file and in the one before


class _File(logging.Handler):
    """Opens the file for each record, since other processes share it and any of them may rotate it."""

    folder: str | None = None
    latest_crash: BaseException | None = None  # that was written

    def emit(self, record: logging.LogRecord) -> None:
        if not self.folder:
            return
        path, error = os.path.join(self.folder, NAME), record.exc_info[1] if record.exc_info else None
        with contextlib.suppress(OSError):
            if os.path.getsize(path) > _KEPT:
                os.replace(path, f"{path}.1")
        with contextlib.suppress(OSError):  # the folder is missing or read-only, or the disk is full
            if error and not os.path.isdir(self.folder):
                make_folder(self.folder)
            with open(path, "ab") as file:
                file.write(f"{self.format(record)}\n".encode(errors="replace"))
            self.latest_crash = error or self.latest_crash


_file = _File()
_file.formatter = logging.Formatter("%(asctime)sZ %(process)d %(levelname)s %(message)s")
_file.formatter.converter = time.gmtime
logger = logging.getLogger("punchlist")
logger.addHandler(_file)


def to_folder(folder: str | None) -> None:
    """Have this process log there, and not on the terminal of a library that sets up logging for itself."""
    _file.folder, logger.propagate = folder, False
    logger.setLevel(logging.INFO)


def crash(error: BaseException) -> str:
    """Log the traceback, and give the message for the user."""
    if error is not _file.latest_crash:  # a thread's crash is raised again in its caller
        logger.error("Punchlist has a fault.", exc_info=error)
    if _file.folder and error is _file.latest_crash:
        return f"Punchlist has a fault: {error!r}. The traceback is in {os.path.join(_file.folder, NAME)}."
    return f"Punchlist has a fault: {error!r}. PUNCHLIST_DEBUG=1 shows where."
