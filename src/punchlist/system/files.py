"""Writing a file so that it is whole or unchanged, linking to one, and reading the end of one."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable

from ..model import fields

_HERE = -100  # AT_FDCWD
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def draft_of(path: str) -> str:
    """The file that is there while `path` is written."""
    name = os.path.basename(path)
    return f"{path.removesuffix(name)}.{name}.punchlist-tmp"


def write_atomically(
    path: str,
    chunks: Iterable[bytes],
    still_wanted: Callable[[], bool] = lambda: True,
    keep_as: str | None = None,
) -> bool:
    """Write a temporary file, sync it, and rename it over the file that `path` leads to, keeping its mode.

    `still_wanted` is asked just before the rename. Returns whether the file was replaced.
    The file that it replaces gets the name `keep_as`, so that what someone saved at that moment can be read.
    """
    target = os.path.realpath(path)
    draft = draft_of(target)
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
        # In this order, the last event that a watcher gets is the arrival of `target`. In the other it is
        # a move away, after which VS Code does not reload the file.
        if keep_as and _exchange(target, draft):
            _move(draft, keep_as)
            return True
        if keep_as:
            with contextlib.suppress(OSError):  # there is no such file, or its file system has no links
                os.link(target, keep_as)
        os.replace(draft, target)
        return True
    finally:
        _remove(draft)


def _exchange(one: str, other: str) -> bool:
    """Swap two files in one step, where the system can. After a plain rename, a file that an editor had just
    renamed into place would be gone for good."""
    if sys.platform == "win32":
        return False
    import ctypes

    library, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if sys.platform == "darwin":
        return not library.renamex_np(first, second, _SWAP)
    return hasattr(library, "renameat2") and not library.renameat2(_HERE, first, _HERE, second, _SWAP)


def _move(source: str, target: str) -> None:
    try:
        os.rename(source, target)
    except OSError:  # to another file system
        import shutil

        shutil.copyfile(source, target)


def _remove(path: str) -> None:
    if os.path.lexists(path):
        os.remove(path)


def link(target: str, name: str) -> None:
    """Give a file or a folder a second name. Where no link can be made, as to another drive, it is copied."""
    import shutil

    try:
        _link(target, name)
    except OSError:
        if os.path.isdir(target):
            shutil.copytree(target, name, dirs_exist_ok=True)  # a junction that failed leaves a folder
        else:
            shutil.copy(target, name)


def _link(target: str, name: str) -> None:
    if sys.platform != "win32":
        os.symlink(target, name)
    elif os.path.isdir(target):  # Windows allows symbolic links only to administrators, and in Developer Mode
        import _winapi

        _winapi.CreateJunction(target, name)
    else:
        os.link(target, name)


def tail(path: str, size: int) -> str:
    """The last bytes of a file, as text."""
    with open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - size - 1, 0))
        return fields.tail(file.read().decode(errors="replace"), size).strip()


def remove_tree(path: str) -> None:
    """Remove a file or a folder if it is there, also where a tool such as Go's has made folders read-only."""
    import shutil

    if os.path.islink(path) or not os.path.isdir(path):
        return _remove(path)
    try:
        shutil.rmtree(path)
    except PermissionError:
        os.chmod(path, 0o700)
        for folder, folders, names in os.walk(path):
            for name in (*folders, *names):
                if not os.path.islink(inner := os.path.join(folder, name)):
                    os.chmod(inner, 0o700)
        shutil.rmtree(path)
