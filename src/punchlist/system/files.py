"""Writing a file so that it is whole or unchanged, and reading the end of one."""

import os
from collections.abc import Callable, Iterable

from ..model import fields


def write_atomically(
    path: str, chunks: Iterable[bytes], still_wanted: Callable[[], bool] = lambda: True
) -> bool:
    """Write a temporary file, sync it, and rename it over the file that `path` leads to, keeping its mode.

    `still_wanted` is asked just before the rename. Returns whether the file was replaced.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name}.punchlist-tmp")
    try:
        _remove(draft)  # left by a crash
        with open(draft, "xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            os.chmod(draft, os.stat(target).st_mode)
        if not still_wanted():
            return False
        os.replace(draft, target)
        return True
    finally:
        _remove(draft)


def _remove(path: str) -> None:
    if os.path.lexists(path):
        os.remove(path)


def tail(path: str, size: int) -> str:
    """The last bytes of a file, as text."""
    with open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - size - 1, 0))
        return fields.tail(file.read().decode(errors="replace"), size).strip()
