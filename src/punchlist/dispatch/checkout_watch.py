"""Noticing that the person's checkout changed while an agent with no sandbox was to work in a clone."""

import contextlib
import os
from collections.abc import Iterator

from .. import git
from ..git.repository import Repository

State = dict[str, object]


def state_of(repository: Repository) -> State:
    entries = git.listed(repository.top, "status", "--porcelain", "--no-renames", "--ignore-submodules=all")
    paths = [
        os.path.join(repository.top, entry[3:])
        for entry in entries
        if not repository.is_own(entry[3:].rstrip("/"))
    ]
    paths += [os.path.join(repository.git_folder, "config"), *_hooks(repository)]
    return {os.path.relpath(path, repository.top): _stamp(path) for path in paths}


def changed_since(repository: Repository, before: State) -> list[str]:
    """A file that is clean again was committed or restored, which is the person's own kind of change."""
    return sorted(path for path, stamp in state_of(repository).items() if before.get(path, "clean") != stamp)


def _hooks(repository: Repository) -> Iterator[str]:
    with contextlib.suppress(OSError):
        yield from (os.path.join(repository.hooks, name) for name in os.listdir(repository.hooks))


def _stamp(path: str) -> object:
    with contextlib.suppress(OSError):
        return os.lstat(path).st_mtime_ns
    return None
