"""Taking out of a clone whatever could make git, outside the sandbox, run a program or reach beyond the folder.

Call it once nothing runs in the clone. It also protects a person who looks at kept work.
"""

import contextlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import git
from ..config.git_layout import text_of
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
            with contextlib.suppress(OSError):  # git then says that the clone is damaged
                clones.write_settings(own, repository, objects)
    # Until its path is corrected, a worktree that was added in the sandbox looks like a plain folder.
    links = (
        os.path.normpath(path.parent / text_of(str(path))) for path in Path(own).glob("worktrees/*/gitdir")
    )
    for start in (*map(os.path.dirname, links), *(os.path.join(top, path).rstrip("/") for path in inner)):
        if start.startswith(f"{top}/") and os.path.realpath(start) == start and os.path.isdir(start):
            for folder, names in _walk(start):
                if ".git" in names:
                    _disarm_entry(os.path.join(folder, ".git"), top, repository)


def _walk(start: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder with the names in it. Git can use a folder that cannot be listed, so none is passed over."""
    folders = [start]
    for folder in folders:
        if os.path.isdir(folder) and not os.path.islink(folder):
            os.chmod(folder, os.stat(folder).st_mode | 0o700)
            yield folder, (names := os.listdir(folder))
            folders += [os.path.join(folder, name) for name in names]


def _disarm_entry(path: str, top: str, repository: Repository) -> None:
    """One that is no repository goes, since git would pass it over and take whatever it finds next."""
    mode = os.lstat(path).st_mode
    target = _followed(path, top, repository, b"gitdir: ") if stat.S_ISREG(mode) else None
    if folder := path if stat.S_ISDIR(mode) else target:
        _disarm_git_folder(folder, top, repository)
    if not folder or git.attempt(repository.top, "rev-parse", "--resolve-git-dir", path).returncode:
        remove_tree(path)


def _disarm_git_folder(start: str, top: str, repository: Repository) -> None:
    found = []
    for folder, names in _walk(start):
        for path in (os.path.join(folder, name) for name in names):
            if stat.S_IFMT(os.lstat(path).st_mode) not in (stat.S_IFDIR, stat.S_IFREG):
                os.remove(path)
        parts = Path(folder).relative_to(start).parts
        is_worktree = len(parts) == 2 and parts[0] == "worktrees"
        if not parts or is_worktree or ("HEAD" in names and {"logs", "refs"}.isdisjoint(parts)):
            found.append(Path(folder))
    for each in found:  # only now is there no link on the way to any of its files
        _disarm_files(each, top, repository)


def _disarm_files(folder: Path, top: str, repository: Repository) -> None:
    for name in (".git", "hooks", "config.worktree", "objects/info/http-alternates"):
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
    os.chmod(path, 0o600)
    with open(path, "rb") as file:
        said = os.fsdecode(file.read(_LARGEST).strip().removeprefix(prefix)).replace("\0", "")
    if said.startswith(f"{repository.top}/") and not said.startswith(f"{top}/"):
        said = top + said.removeprefix(repository.top)
    target = os.path.realpath(os.path.join(os.path.dirname(path), said))
    if not target.startswith(f"{top}/"):
        return None
    _replace(Path(path), prefix + os.fsencode(os.path.relpath(target, os.path.dirname(path))) + b"\n")
    return target


def _replace(path: Path, content: bytes) -> None:
    path.unlink()
    path.write_bytes(content)
