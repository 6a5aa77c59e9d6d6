"""The git repository around a project."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event

from .. import git
from ..config.project import FOLDER, Project
from ..model.errors import Refused
from ..system import locks

_STAND_IN = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Punchlist"), ("EMAIL", "punchlist@localhost"))
}


class Repository:
    def __init__(self, project: Project, spaces: Sequence[str]) -> None:
        self.root = project.root
        self.folder = project.worktrees
        prefix = git.ask(self.root, "rev-parse", "--show-prefix")
        if prefix is None:
            raise Refused(
                "no_repository", f"{self.root} is not in a git repository. Run `git init`, and commit."
            )
        git.require_version(self.root)
        self.prefix = prefix
        boards = (
            os.path.relpath(project.board_path(space), self.root).replace(os.sep, "/") for space in spaces
        )
        self.own_paths = [prefix + path for path in (FOLDER, *boards)]
        has_identity = not any(
            git.attempt(self.root, "var", f"GIT_{role}_IDENT").returncode for role in ("COMMITTER", "AUTHOR")
        )
        # Were a worktree's .git lost, git would otherwise look upward and find the user's checkout.
        self.environment = {"GIT_CEILING_DIRECTORIES": self.folder, **({} if has_identity else _STAND_IN)}
        self.stop = Event()
        for name in self.names():
            self._relink(os.path.join(self.folder, name))

    def _relink(self, worktree: str) -> None:
        """In a project that was moved or copied, a worktree still points at the old place."""
        link = Path(worktree, ".git")
        if link.is_file():
            theirs = Path(worktree, os.fsdecode(link.read_bytes()).strip().removeprefix("gitdir: "))
            ours = Path(
                self.root, self.git("rev-parse", "--git-common-dir"), "worktrees", theirs.name
            ).resolve()
            if theirs.resolve() != ours:
                link.write_bytes(os.fsencode(f"gitdir: {ours}\n"))
                git.attempt(self.root, "worktree", "repair", worktree)

    def git(self, *arguments: str) -> str:
        return git.run(self.root, *arguments, env=self.environment)

    def tip(self, branch: str) -> str | None:
        return git.commit_of(self.root, f"refs/heads/{branch}")

    def tree(self, commit: str) -> str | None:
        return git.ask(
            self.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{tree}}"
        )

    def contains(self, tip: str, commit: str) -> bool:
        return git.is_ancestor(self.root, commit, tip)

    def commit(self, tree: str, message: str, *parents: str) -> str:
        return self.git("commit-tree", tree, "-m", message, *(part for p in parents for part in ("-p", p)))

    def checkout_of(self, branch: str) -> str | None:
        with self.locked("worktrees"):
            listing = self.git("worktree", "list", "--porcelain")
        entries = (entry.split("\n") for entry in listing.split("\n\n"))
        return next(
            (e[0].removeprefix("worktree ") for e in entries if f"branch refs/heads/{branch}" in e), None
        )

    def names(self) -> list[str]:
        return sorted(os.listdir(self.folder)) if os.path.isdir(self.folder) else []

    @contextlib.contextmanager
    def locked(self, purpose: str) -> Iterator[None]:
        """Take turns with this host's other threads and processes. Git does not, when it adds a worktree."""
        path = os.path.join(os.path.dirname(self.folder), f"{purpose}.lock")
        while (descriptor := locks.open_locked(path, 0)) is None:
            time.sleep(0.005)
            if self.stop.is_set() and purpose == "landing":  # the others are held only briefly
                raise Refused("stopped", "The dispatcher was stopped.")
        try:
            yield
        finally:
            os.close(descriptor)
