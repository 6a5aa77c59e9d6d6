"""A copy of the project's files, for an agent that may read them and must change nothing."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from itertools import islice

from ..execution.executor import Executor, Host
from ..git import commands as git

_MOST_FILES = 50_000
_LARGEST_FILE = 1 << 20  # bytes
_SETTINGS = "punchlist.toml"  # empty in the copy, since it may name a database


@contextlib.contextmanager
def made(source: str) -> Iterator[Executor]:
    """Runs programs in the copy, where `punchlist` reaches a store that is dropped with it."""
    with tempfile.TemporaryDirectory(prefix="punchlist-", ignore_cleanup_errors=True) as scratch:
        folder = os.path.join(os.path.realpath(scratch), "project")
        os.mkdir(folder)
        for path in islice(_files(source), _MOST_FILES):
            with contextlib.suppress(OSError):  # it was deleted, or cannot be read
                _copy(path, source, folder)
        open(os.path.join(folder, _SETTINGS), "wb").close()
        kept = {
            name: value for name, value in git.own_environment().items() if not name.startswith("PUNCHLIST_")
        }
        yield Host(folder, {"PUNCHLIST_ROOT": folder}, base=kept)


def _files(folder: str) -> Iterator[str]:
    """What git does not ignore, also in submodules. Without git, all outside hidden folders and node_modules."""
    if git.is_repository(folder):
        for name in git.listed(folder, "ls-files", "--cached", "--others", "--exclude-standard"):
            path = os.path.join(folder, name)
            if os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path):
                yield from _files(path)
            else:
                yield path
        return
    for inner, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (os.path.join(inner, name) for name in names)


def _copy(path: str, source: str, folder: str) -> None:
    """A link to a file becomes a file, since a write through it would reach the original."""
    if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE:
        target = os.path.join(folder, os.path.relpath(path, source))
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy(path, target)
