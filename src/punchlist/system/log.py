"""The log of Punchlist's crashes, in `.punchlist/`. Nothing is loaded or opened until there is one."""

import contextlib
import os
import time

NAME = "punchlist.log"
_KEPT = 2_000_000  # bytes, in this file and in the one before

_folder: str | None = None
_latest: BaseException | None = None  # a crash that passes from a thread to its caller is logged once


def to_folder(folder: str | None) -> None:
    """Have this process log there."""
    global _folder  # noqa: PLW0603
    _folder = folder


def crash(error: BaseException) -> str:
    """Log the traceback, and give the message for the user."""
    global _latest
    advice = "PUNCHLIST_DEBUG=1 shows where."
    if _folder:
        with contextlib.suppress(OSError):  # the folder is read-only, or the disk is full
            if error is not _latest:
                _append(_folder, error)
            _latest, advice = error, f"The traceback is in {os.path.join(_folder, NAME)}."
    return f"Punchlist has a fault: {error!r}. {advice}"


def _append(folder: str, error: BaseException) -> None:
    import traceback

    from .locks import make_folder

    make_folder(folder)
    path = os.path.join(folder, NAME)
    with contextlib.suppress(OSError):
        if os.path.getsize(path) > _KEPT:
            os.replace(path, f"{path}.1")
    heading = f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} Process {os.getpid()} has a fault.\n"
    with open(path, "ab") as file:  # in one write, since other processes share the file
        file.write("".join([heading, *traceback.format_exception(error)]).encode(errors="replace"))
