"""The log of Punchlist's own doings and crashes, in `.punchlist/`."""

import contextlib
import logging
import os
import time
from logging.handlers import RotatingFileHandler

NAME = "punchlist.log"
_KEPT = 2_000_000  # bytes, in this file and in the one before

logger = logging.getLogger("punchlist")
logger.addHandler(logging.NullHandler())


def to_folder(folder: str) -> str | None:
    """Have this process log there. Gives the file, or None where the folder is missing or read-only."""
    path = os.path.join(folder, NAME)
    if any(getattr(handler, "baseFilename", "") == path for handler in logger.handlers):
        return path
    with contextlib.suppress(OSError):
        handler = RotatingFileHandler(path, maxBytes=_KEPT, backupCount=1, encoding="utf-8", errors="replace")
        handler.formatter = logging.Formatter("%(asctime)sZ %(process)d %(levelname)s %(message)s")
        handler.formatter.converter = time.gmtime
        logging.raiseExceptions = False  # a full disk under the log must not fill the terminal
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        return path
    return None


def crash(error: BaseException) -> None:
    logger.error("Punchlist has a fault.", exc_info=error)
