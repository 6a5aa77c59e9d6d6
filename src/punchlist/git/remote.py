"""A git remote: pushing by compare-and-swap, and keeping a copy of the refs that Punchlist has there."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from threading import Event

from ..config.project import Project
from ..model.errors import Code, Refused, quote
from ..system import locks, process
from . import commands

OURS = "refs/punchlist/"
SHARED = (f"{OURS}work/", f"{OURS}landing/")
_COPIES = f"{OURS}remote/"
_TIMEOUT = 600.0  # seconds for one push or fetch
_SILENCE = 60.0  # seconds without a sign of progress, after which the network counts as cut
_OUTPUT_KEPT = 200_000  # bytes
# How git says that a ref was not at the value that we expected: before it sends the push, and on the server.
_LOST_RACE = (
    r"\(stale info\)|cannot lock ref .*(but expected|unable to resolve|already exists)|incorrect old value"
)
_CONTENDED = rf"{_LOST_RACE}|cannot lock ref"  # another host writes the same ref, as when both prune it
# Without a terminal, Git LFS shows no progress, and a long transfer would count as a cut network.
_LFS = ("-c", "lfs.forceProgress=true", "-c", "lfs.allowIncompletePush=true", "lfs")
_RACES = 3  # that one push may lose


def of_queue(project: Project) -> "Remote | None":
    """Its calls cannot be cancelled, since a queue that is stopped still has to settle its push."""
    name = project.settings.queue.remote
    return Remote(project, name) if name else None


def copy_of(ref: str) -> str:
    """Where `fetch` keeps what the remote has under this name."""
    return _COPIES + ref.removeprefix("refs/")


class Remote:
    def __init__(self, project: Project, name: str, cancel: Event | None = None) -> None:
        self.name = name
        self._project = project
        self._cancel = cancel
        self._whole: set[str] = set()  # commits whose large files are here

    def require_known(self) -> None:
        if self.name not in commands.run(self._project.root, "remote").split("\n"):
            raise Refused(
                Code.NO_REMOTE,
                f"This repository has no remote {quote(self.name)}. `git remote add` makes it.",
            )

    def fetch(self, branch: str) -> str | None:
        """Copy the branch and our refs, and give the branch's tip. The person's remote-tracking refs stay as they are."""
        # A pattern that matches nothing is no error, as a missing name would be.
        patterns = (f"refs/heads/{branch}*", *(f"{prefix}*" for prefix in SHARED))
        options = (
            "--prune",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-auto-gc",
            "--no-recurse-submodules",
            "--refmap=",
        )
        os.makedirs(self._project.folder, exist_ok=True)
        if (lock := locks.open_locked(self._project.in_folder("fetch.lock"), _TIMEOUT)) is None:
            raise Refused(Code.GIT_FAILED, f"Another fetch from {self.name} does not end.")
        try:
            self._require(
                *self._git(
                    "fetch", "--progress", *options, self.name, *(f"+{p}:{copy_of(p)}" for p in patterns)
                )
            )
            tip = commands.commit_of(self._project.root, copy_of(f"refs/heads/{branch}"))
        finally:
            os.close(lock)
        if self._wants_large_files:
            self._fetch_large_files(copy_of(f"refs/heads/{branch}"), copy_of(SHARED[0]))
        return tip

    def copy(self, branch: str) -> str | None:
        """The tip of a branch, as of the last fetch of a name that it starts with."""
        return commands.commit_of(self._project.root, copy_of(f"refs/heads/{branch}"))

    @cached_property
    def _wants_large_files(self) -> bool:
        smudge = commands.ask(self._project.root, "config", "filter.lfs.smudge")
        return bool(smudge and "--skip" not in smudge)

    def _fetch_large_files(self, *refs: str) -> None:
        """In our folders, Git LFS would ask another remote, or not find one that is a path.

        A file that cannot be had is left to the checkout that needs it, which says so.
        """
        root = self._project.root
        new = set(commands.run(root, "for-each-ref", "--format=%(objectname)", *refs).split()) - self._whole
        if not new:
            return
        search = (
            "grep",
            "--name-only",
            "--no-color",
            "filter=lfs",
            *new,
            "--",
            ":(top,glob)**/.gitattributes",
        )
        using = {line.partition(":")[0] for line in commands.attempt(root, *search).stdout.splitlines()}
        self._whole |= {
            each for each in new if each not in using or self._git(*_LFS, "fetch", self.name, each)[0] == 0
        }

    def push(self, updates: Mapping[str, str | None], expected: Mapping[str, str | None] = {}) -> bool:
        """Set these refs, or delete those that map to None. False, with no change, if one is not as `expected`."""
        self._push_large_files([commit for commit in updates.values() if commit])
        leases = [f"--force-with-lease={ref}:{old or ''}" for ref, old in expected.items()]
        specs = [
            f"{'+' * bool(new and ref not in expected)}{new or ''}:{ref}" for ref, new in updates.items()
        ]
        # The person's pre-push hook is for their own pushes.
        options = ("--progress", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        atomic = ["--atomic"] if len(expected) > 1 else []
        for _ in range(_RACES):
            ending, output = self._git("push", *options, *atomic, *leases, self.name, *specs)
            if ending != 0 and expected and re.search(_LOST_RACE, output):
                return False
            if ending == 0 or not re.search(_CONTENDED, output):
                break
        self._require(ending, output)
        return True

    def _push_large_files(self, commits: Sequence[str]) -> None:
        """Git LFS does this in the hook that we pass over. A file that this host lacks came from the remote."""
        root = self._project.root
        if commits and os.path.isdir(
            os.path.join(root, commands.run(root, "rev-parse", "--git-path", "lfs/objects"))
        ):
            self._require(*self._git(*_LFS, "push", self.name, *dict.fromkeys(commits)))

    def _git(self, *arguments: str) -> tuple[process.Ending, str]:
        output = process.Tail(_OUTPUT_KEPT)
        ending = process.run(
            ["git", *arguments],
            cwd=self._project.root,
            env={**commands.own_environment(), "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"},
            output=output.add,
            timeout=_TIMEOUT,
            stall_timeout=_SILENCE,
            cancel=self._cancel,
            may_leave_daemons=True,  # a cache of credentials, a shared SSH connection, or a local remote's gc
        )
        return ending, output.text

    def _require(self, ending: process.Ending, output: str) -> None:
        if ending == "stopped":
            raise Refused(Code.STOPPED, f"The call to {self.name} was stopped.")
        if ending != 0:
            lines = (
                line.strip()
                for line in output.splitlines()
                if not re.search(r"\d+% \(|objects: \d|Total \d|^error: failed to push some", line)
            )
            # An alert shows the last line, so the remote's own reason goes there.
            ordered = sorted(filter(None, lines), key=lambda line: line.startswith("remote:"))
            said = re.sub(r"(?<=://)[^/@\s]+@", "", "\n".join(ordered))  # an address may hold a token
            how = process.describe(ending, _SILENCE if ending == "stalled" else _TIMEOUT)
            raise Refused(
                Code.GIT_FAILED, f"The remote {self.name} cannot be used: git {how}.\n{said[-2000:]}".strip()
            )
