"""Commits with their messages and the files that they change."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .. import git

ABSENT = "000000"
PLAIN_MODES = ("100644", "100755")
LINK = "120000"


class File(NamedTuple):
    """A file in a tree, or its absence."""

    mode: str
    blob: str
    path: str  # from the top of the repository

    @property
    def exists(self) -> bool:
        return self.mode != ABSENT

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Change(NamedTuple):
    old: File
    new: File


class Commit(NamedTuple):
    id: str
    parents: list[str]
    message: str
    changes: list[Change]  # none for a merge


def changes_between(top: str, old: str, new: str) -> list[Change]:
    words = git.listed(top, "diff-tree", "-r", "--no-renames", "--ignore-submodules=none", old, new)
    return [_change(about, path) for about, path in zip(words[::2], words[1::2], strict=True)]


def log(folder: str, revisions: Iterable[str], *options: str) -> list[Commit]:
    """Children come before their parents."""
    form = (
        "--format=%x01%H %P%n%B",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--root",
        "--diff-merges=off",
        "-z",
    )
    plain = (
        "--topo-order",
        "--no-show-signature",
        "--no-relative",
        "--encoding=UTF-8",
        "--ignore-submodules=none",
    )
    given = "".join(f"{each}\n" for each in revisions)
    words: Iterator[str] = iter(
        git.run(folder, "log", *form, *plain, *options, "--stdin", given=given).split("\0")
    )
    commits: list[Commit] = []
    for word in words:
        if word.lstrip("\n").startswith(":"):
            commits[-1].changes.append(_change(word.strip(), next(words)))
        elif word.strip():
            heading, _, message = word.lstrip("\n\x01").partition("\n")
            commits.append(Commit(heading.split()[0], heading.split()[1:], message, []))
    return commits


def _change(about: str, path: str) -> Change:
    old_mode, new_mode, old_blob, new_blob, _ = about.removeprefix(":").split()
    return Change(File(old_mode, old_blob, path), File(new_mode, new_blob, path))
