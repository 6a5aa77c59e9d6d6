"""Taking out of a clone whatever could make git, outside the sandbox, run a program or reach beyond the folder.

Call it once nothing runs in the clone. It also protects a person who looks at kept work.
"""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from .. import git
from ..system.files import remove_tree
from . import clones
from .repository import Repository

_HARMLESS = (
    r"core\.(repositoryformatversion|filemode|symlinks|ignorecase|autocrlf|logallrefupdates)"
    r"|extensions\.objectformat|remote\..*\.fetch|branch\..*\.merge"
)
_LARGEST = 1 << 16  # bytes of a file that names a folder


def disarm(top: str, repository: Repository, objects: str, inner: Iterable[str] = ()) -> None:
    """`inner` are the folders that may hold further repositories. The clone borrows from `objects`."""
    own = os.path.join(top, ".git")
    if os.path.islink(own) or not os.path.isdir(own):
        remove_tree(own)
    else:
        _disarm_git_folder(own, top, repository)
        if os.path.isfile(os.path.join(own, "objects", "info", "alternates")):
            clones.write_settings(own, repository, objects)
    for start in (os.path.join(top, path) for path in inner):
        for folder, folders, files in os.walk(start) if os.path.realpath(start) == start.rstrip("/") else ():
            if ".git" in (*folders, *files):
                _disarm_entry(os.path.join(folder, ".git"), top, repository)


def _disarm_entry(path: str, top: str, repository: Repository) -> None:
    mode = os.lstat(path).st_mode
    if stat.S_ISDIR(mode):
        _disarm_git_folder(path, top, repository)
    elif (
        stat.S_ISREG(mode)
        and (target := _followed(path, top, repository, b"gitdir: "))
        and os.path.isdir(target)
    ):
        _disarm_git_folder(target, top, repository)
    else:
        remove_tree(path)


def _disarm_git_folder(start: str, top: str, repository: Repository) -> None:
    os.chmod(start, 0o700)
    for folder, folders, files in os.walk(start):
        for path in (os.path.join(folder, name) for name in (*folders, *files)):
            if stat.S_ISDIR(mode := os.lstat(path).st_mode):
                os.chmod(path, mode | 0o700)
            elif not stat.S_ISREG(mode):
                os.remove(path)
        if folder == start or (
            "HEAD" in files
            and "/logs" not in folder.removeprefix(start)
            and "/refs" not in folder.removeprefix(start)
        ):
            _disarm_files(Path(folder), top, repository)


def _disarm_files(folder: Path, top: str, repository: Repository) -> None:
    for name in ("hooks", "config.worktree", "objects/info/http-alternates"):
        remove_tree(str(folder / name))
    if (folder / "commondir").exists():
        remove_tree(str(folder / "commondir"))
        if folder.parent == Path(top, ".git", "worktrees"):
            (folder / "commondir").write_bytes(b"../..\n")
    if (folder / "gitdir").is_file() and not _followed(str(folder / "gitdir"), top, repository, b""):
        remove_tree(str(folder / "gitdir"))
    if (alternates := folder / "objects" / "info" / "alternates").is_file():
        lines = map(os.fsdecode, alternates.read_bytes()[:_LARGEST].split(b"\n"))
        kept = (line for line in lines if os.path.realpath(line) in repository.object_stores)
        _replace(alternates, os.fsencode("".join(f"{line}\n" for line in kept)))
    if (config := folder / "config").is_file():
        said = git.attempt(
            repository.top, "config", "--file", str(config), "--no-includes", "--list", "-z"
        ).stdout
        entries = (entry.partition("\n")[::2] for entry in said.split("\0"))
        _replace(config, clones.config_text(each for each in entries if re.fullmatch(_HARMLESS, each[0])))


def _followed(path: str, top: str, repository: Repository, prefix: bytes) -> str | None:
    """Where a file of git's points, if that is in the clone. A path that was written in the sandbox is corrected."""
    with open(path, "rb") as file:
        said = os.fsdecode(file.read(_LARGEST).strip().removeprefix(prefix)).replace("\0", "")
    if said.startswith(f"{repository.top}/") and not said.startswith(f"{top}/"):
        said = top + said.removeprefix(repository.top)
    target = os.path.realpath(os.path.join(os.path.dirname(path), said))
    if not Path(target).is_relative_to(top):
        return None
    _replace(Path(path), prefix + os.fsencode(os.path.relpath(target, os.path.dirname(path))) + b"\n")
    return target


def _replace(path: Path, content: bytes) -> None:
    path.unlink()
    path.write_bytes(content)
