"""Our own view of a folder's files.

It has an index and a HEAD that no agent uses, and writes objects straight to the person's repository. So whatever an
agent does to the folder's own `.git`, we can read what the folder holds.
"""

import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import git
from ..model.errors import Code, Refused
from ..system.files import remove_tree
from . import changelogs, checklists, clones
from .history import PLAIN_MODES
from .repository import Repository

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.bare": "false",
    "core.fsmonitor": "",
    "core.splitIndex": "false",
    "core.ignoreStat": "false",
    "core.logAllRefUpdates": "false",
    "core.safecrlf": "false",
    "submodule.recurse": "false",
    "rerere.enabled": "false",
}
_VERBATIM = b"\n* -text -filter -ident -working-tree-encoding\n"
_SUBMODULE_MODE = (0o160000).to_bytes(4, "big")  # as the index stores it


class Status(NamedTuple):
    """A repository inside the folder, or a folder that is ignored whole, is one entry that ends in a slash."""

    changed: list[str]  # the tracked files that differ from HEAD
    new: list[str]
    ignored: list[str]


class Merged(NamedTuple):
    conflicts: list[str]
    kept_both: list[str]  # the files whose conflicts were settled by keeping both sides

    @property
    def disputed_changelogs(self) -> set[str]:
        return set(filter(changelogs.is_changelog, self.kept_both))


class Checkout:
    def __init__(self, repository: Repository, top: str, git_folder: str, *, verbatim: bool = False) -> None:
        """With `verbatim`, each file is exactly its blob. That is all that a merge needs, and no file then looks changed."""
        self._verbatim = verbatim
        self._repository = repository
        self.top = top
        self.index = os.path.join(git_folder, "index")
        self._git_folder = git_folder
        self._environment = {
            "GIT_DIR": git_folder,
            "GIT_WORK_TREE": top,
            "GIT_OBJECT_DIRECTORY": repository.objects,
            "GIT_LITERAL_PATHSPECS": "1",
            **repository.identity,
        }

    def open(self) -> None:
        """Make what is missing, and clear the locks that a crash left."""
        os.makedirs(self.top, exist_ok=True)
        clones.write_git_folder(
            self._git_folder,
            self._repository,
            (*self._repository.clone_settings, *self._repository.drivers, *_SETTINGS.items()),
            self._repository.objects,
        )
        if self._verbatim:
            theirs = Path(self._repository.git_folder, "info", "attributes")
            Path(self._git_folder, "info", "attributes").write_bytes(
                (theirs.read_bytes() if theirs.is_file() else b"") + _VERBATIM
            )
        for lock in Path(self._git_folder).glob("*.lock"):
            lock.unlink()
        if not (head := Path(self._git_folder, "HEAD")).exists():
            head.write_bytes(b"ref: refs/heads/checkout\n")

    def git(self, *arguments: str, given: str = "") -> str:
        return git.run(self.top, *arguments, env=self._environment, given=given)

    def listed(self, *arguments: str) -> list[str]:
        return git.listed(self.top, *arguments, env=self._environment)

    def reset(self, commit: str) -> None:
        """Make the tracked files those of the commit."""
        try:
            self.git("reset", "--quiet", "--hard", commit, "--")
        except Refused:  # a read-only folder is in the way, or the index is damaged
            self.start_afresh(commit)

    def start_afresh(self, commit: str) -> None:
        """Remove everything, also what is not tracked, and check the commit out."""
        remove_tree(self.top)
        remove_tree(self._git_folder)
        self.open()
        self.git("reset", "--quiet", "--hard", commit, "--")

    def apply(self, commit: str) -> Merged:
        """Merge in what the commit changed from its first parent."""
        return self._merge_by("cherry-pick", "--no-commit", "--mainline=1", commit)

    def undo(self, commit: str) -> Merged:
        return self._merge_by("revert", "--no-commit", "--mainline=1", commit)

    def merge(self, commit: str) -> Merged:
        return self._merge_by(
            "merge", "--no-commit", "--no-ff", "--no-verify-signatures", "--no-autostash", commit
        )

    def _merge_by(self, *arguments: str) -> Merged:
        result = git.attempt(self.top, *arguments, env=self._environment)
        if not result.returncode:
            return Merged([], [])
        entries = [entry.partition("\t") for entry in self.listed("ls-files", "--unmerged")]
        if stages := {(path, int(about.split()[2])): about.split() for about, _, path in entries}:
            paths = sorted({path for path, _ in stages})
            settled = [path for path in paths if self._keep_both(path, stages)]
            return Merged([path for path in paths if path not in settled], settled)
        raise Refused(Code.GIT_FAILED, f"git {arguments[0]} failed: {result.stderr.strip()}")

    def _keep_both(self, path: str, stages: dict[tuple[str, int], list[str]]) -> bool:
        """Settle a conflict over lines that both sides added at one place in a changelog, or over ticks in boxes."""
        base, ours, theirs = (stages.get((path, stage)) for stage in (1, 2, 3))
        if not (ours and theirs and {ours[0], theirs[0]} <= set(PLAIN_MODES)):
            return False
        top, merged = self._repository.top, None
        if changelogs.is_changelog(path):
            merged = changelogs.with_both(top, ours[1], base[1] if base else "none", theirs[1])
        elif base and checklists.is_checklist(path):
            merged = checklists.with_both(top, ours[1], base[1], theirs[1])
        if merged is not None:
            Path(self.top, path).write_bytes(merged)
            self.stage([path])
        return merged is not None

    def status(self) -> Status:
        options = (
            "--porcelain",
            "--untracked-files=all",
            "--ignored=matching",
            "--no-renames",
            "--ignore-submodules=all",
        )
        found = Status([], [], [])
        for entry in self.listed("status", *options):
            {"??": found.new, "!!": found.ignored}.get(entry[:2], found.changed).append(entry[3:])
        return found

    def untracked(self) -> list[str]:
        """All that is not tracked, also what is ignored. A folder with no tracked file is one entry."""
        return self.listed("ls-files", "--others", "--directory")

    def submodules(self) -> dict[str, str]:
        """Their commits, by path. Most indexes have none, which shows without a call to git."""
        if not os.path.exists(self.index) or _SUBMODULE_MODE not in Path(self.index).read_bytes():
            return {}
        return clones.gitlinks(self.listed("ls-files", "--stage"))

    def is_reached_directly(self, path: str) -> bool:
        """False if a folder on the way to it has become a link, which could lead anywhere."""
        return not any(Path(self.top, folder).is_symlink() for folder in Path(path).parents[:-1])

    def store_file(self, path: str) -> str:
        """The blob of a plain file as it is now, or nothing if there is no such file."""
        whole = os.path.join(self.top, path)
        is_plain = os.path.isfile(whole) and not os.path.islink(whole) and self.is_reached_directly(path)
        return self.git("hash-object", "-w", "--", path) if is_plain else ""

    def stage(self, paths: Sequence[str], *, remove: bool = False) -> None:
        for path in paths:
            whole = os.path.join(self.top, path)
            is_unreadable = (
                os.path.isfile(whole) and not os.path.islink(whole) and not os.access(whole, os.R_OK)
            )
            if is_unreadable and self.is_reached_directly(path):
                os.chmod(whole, os.stat(whole).st_mode | stat.S_IRUSR)
        if paths:
            options = ("--force-remove",) if remove else ("--add", "--remove", "--replace")
            self.git("update-index", *options, "-z", "--stdin", given="".join(f"{path}\0" for path in paths))

    def stage_objects(self, entries: Iterable[tuple[str, str, str]]) -> None:
        """Each entry is a mode, an object and a path."""
        if lines := "".join(f"{mode} {name}\t{path}\0" for mode, name, path in entries):
            self.git("update-index", "-z", "--index-info", given=lines)

    def tree(self) -> str:
        return self.git("write-tree")
