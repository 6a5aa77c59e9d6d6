"""Moving the clones that 0.2.0 kept in `.punchlist` out of the checkout.

The record of a clone's work is the last thing to reach the new place, and the first to leave the old one. A folder
with no record is spare, so an upgrade that is killed loses nothing.
"""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from ...config.git_layout import CLONE_STATE, text_of
from ...git import clones
from ...git.repository import Repository
from ...system import locks, process
from ...system.files import remove_tree, write_atomically

_RECORD = "occupant.json"


def take_over(top: str, repository: Repository, root: str) -> None:
    """Move it into `root` if it has an agent's work, and otherwise remove it. One that is in use stays."""
    state = top + CLONE_STATE
    with _locked(state) as is_ours:
        if is_ours and (tag := text_of(state, "tag")):
            process.end_tagged(tag)
        if not is_ours or process.is_in_use(top):
            return
        record = text_of(state, _RECORD)
        is_moved = any(text_of(str(path)) == record for path in Path(root).glob(f"*{CLONE_STATE}/{_RECORD}"))
        if record not in ("", "null") and os.path.isdir(top) and not is_moved:
            with _free_place(root) as new:
                _copy(top, new, repository)
                write_atomically(os.path.join(new + CLONE_STATE, _RECORD), [os.fsencode(record)])
        remove_tree(os.path.join(state, _RECORD))
        remove_tree(top)
    remove_tree(state)


@contextlib.contextmanager
def _locked(state: str) -> Iterator[bool]:
    os.makedirs(state, exist_ok=True)
    lock = locks.open_locked(os.path.join(state, "lock"), 0)
    try:
        yield lock is not None
    finally:
        if lock is not None:
            os.close(lock)


@contextlib.contextmanager
def _free_place(root: str) -> Iterator[str]:
    for top in (os.path.join(root, f"run-{number}") for number in count(1)):
        with _locked(top + CLONE_STATE) as is_ours:
            if is_ours and not os.path.exists(top):
                try:
                    yield top
                except OSError:  # as on a full disk, which each further try would fill again
                    remove_tree(top)
                    raise
                return


def _copy(old: str, new: str, repository: Repository) -> None:
    """What `setup` made is forgotten, since it names the old place. So the next clean start removes it."""
    state = new + CLONE_STATE
    for name in {*os.listdir(state)} - {"lock"}:
        remove_tree(os.path.join(state, name))
    for source, target in ((old, new), (os.path.join(old + CLONE_STATE, "git"), os.path.join(state, "git"))):
        if os.path.isdir(source):
            shutil.copytree(source, target, symlinks=True, copy_function=_link_or_copy)
    Path(state, "checkout").write_bytes(os.fsencode(repository.top))
    objects = clones.link_objects(os.path.dirname(new), repository)
    for path in _pointers(new):
        lines = os.fsdecode(path.read_bytes()).replace(f"{old}/", f"{new}/").splitlines()
        if path.name == "alternates":
            lines = [clones.borrowed_as(line, repository, objects) for line in lines]
        path.unlink()  # the old folder shares the file
        path.write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))
    if Path(new, ".git", "objects", "info", "alternates").is_file():
        clones.write_settings(os.path.join(new, ".git"), repository, objects)  # the old ones had credentials


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        if stat.S_ISREG(os.lstat(source).st_mode):
            shutil.copy2(source, target)


def _pointers(top: str) -> Iterator[Path]:
    """The files in which git keeps the path of another of its folders."""
    for folder, _, names in os.walk(top):
        is_gits = ".git" in Path(folder).relative_to(top).parts
        wanted = {"alternates", "gitdir"} if is_gits else {".git"}
        yield from (
            path for name in wanted.intersection(names) if not (path := Path(folder, name)).is_symlink()
        )
