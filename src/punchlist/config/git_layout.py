"""Where a repository's checkouts are. This reads git's files, which is far quicker than running git."""

import contextlib
import os
from typing import NamedTuple

FOLDER = ".punchlist"
CLONE_STATE = ".state"  # ends the name of the folder, beside each clone, that has our own records of it
GUARD = "punchlist-guard"  # a folder of ours inside git's own


class Checkout(NamedTuple):
    top: str
    common: str  # git's own folder, which all the worktrees share
    linked: bool  # whether `git worktree add` made it


def upward(folder: str) -> list[str]:
    """The folder and its parents. `.punchlist` is left out, since it only poses as a repository."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return [folder for folder in folders if os.path.basename(folder) != FOLDER]


def text_of(*path: str) -> str:
    """A small file's text, or nothing if it cannot be read."""
    try:
        with open(os.path.join(*path), "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""


def checkout_of(folder: str) -> Checkout | None:
    """The checkout that the folder is in. Inside git's own folder, that folder stands for one."""
    for top in upward(folder):
        if not (os.access(f"{top}/.git", os.F_OK) or os.access(f"{top}/HEAD", os.F_OK)):
            continue  # each write comes here, and these two calls are the quickest way past a folder
        own = os.path.join(top, ".git")
        if os.path.isdir(own):
            return Checkout(top, own, False)
        if link := text_of(own):
            own = os.path.join(top, link.removeprefix("gitdir: "))
            common = text_of(own, "commondir")
            return Checkout(top, os.path.realpath(os.path.join(own, common)), bool(common))
        if all(os.path.exists(os.path.join(top, name)) for name in ("HEAD", "objects", "refs")):
            return Checkout(top, top, True)
    return None


def is_agents_folder(top: str) -> bool:
    """Whether this is a worktree that 0.1.0 made."""
    return top.split(os.sep)[-3:-1] == [FOLDER, "worktrees"]


def is_bare(common: str) -> bool:
    return _core_setting(common, "bare").lower() in ("true", "yes", "on", "1")


def main_worktree(common: str) -> str | None:
    """The first checkout of a repository that is not bare, if anything records its place."""
    if named := _core_setting(common, "worktree"):  # a submodule
        return os.path.realpath(os.path.join(common, named))
    if os.path.basename(common) == ".git":
        return os.path.dirname(common)
    noted = text_of(common, GUARD, "checkout")  # git keeps no note of it under --separate-git-dir
    return noted if noted and checkout_of(noted) == (noted, common, False) else None


def container(common: str) -> str | None:
    """The folder around a bare repository, if that is laid out to hold the worktrees."""
    parent = os.path.dirname(common)
    return parent if checkout_of(parent) == (parent, common, False) else None


def linked_worktrees(common: str) -> list[tuple[str, bool]]:
    """The people's worktrees and whether each is the default branch's. That comes first, then the oldest."""
    head, listed = text_of(common, "HEAD"), os.path.join(common, "worktrees")
    found = []
    for name in os.listdir(listed) if os.path.isdir(listed) else ():
        own = os.path.join(listed, name)
        link = os.path.realpath(os.path.join(own, text_of(own, "gitdir")))
        if os.path.isfile(link) and not is_agents_folder(top := os.path.dirname(link)):
            # The name still tells while a rebase has detached the worktree's HEAD.
            is_default = text_of(own, "HEAD") == head or head.endswith(f"/{name}")
            found.append((not is_default, os.path.getmtime(link), top))
    return [(top, not other) for other, _, top in sorted(found)]


def _core_setting(common: str, name: str) -> str:
    from configparser import Error, RawConfigParser

    text = f"{text_of(common, 'config')}\n{text_of(common, 'config.worktree')}"
    parser = RawConfigParser(strict=False, allow_no_value=True, delimiters="=")
    with contextlib.suppress(Error):  # it still has the lines that it understood
        parser.read_file(line.strip() for line in text.split("\n"))
    return (parser.get("core", name, fallback="") or "").strip('"').replace("\\\\", "\\")
