"""One of the linked worktrees in which 0.1.0 kept a task's work: saving it as a commit, and removing it."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from ... import git
from ...config.git_layout import text_of
from ...git.repository import Repository
from ...system.files import remove_tree

BRANCHES = "refs/heads/punchlist/task/"
_GITLINK = "160000"


class Saved(NamedTuple):
    base: str
    head: str  # the base itself if nothing was changed
    files: tuple[str, ...]
    is_whole: bool  # false if the folder has something that no commit can hold


class Worktree:
    def __init__(self, repository: Repository, top: str) -> None:
        self._repository = repository
        self.top = top
        self.name = os.path.basename(top)
        # In a project that was moved or copied, `.git` names the old place, so only its last part is used.
        record = os.path.basename(text_of(top, ".git")) or self.name
        self._record = os.path.join(repository.git_folder, "worktrees", record)
        self._is_linked = os.path.basename(os.path.dirname(text_of(self._record, "gitdir"))) == self.name

    def save(self, tip: str) -> Saved | None:
        """Put its work under a ref, as one commit. None if git has nothing to compare its files with."""
        repository = self._repository
        checked_out = self._checked_out()
        start = git.commit_of(repository.root, BRANCHES + self.name) or checked_out
        if not start or not (base := git.ask(repository.root, "merge-base", tip, start)):
            return None
        tree, is_whole = f"{start}^{{tree}}", True
        if self.has_files:
            with tempfile.TemporaryDirectory() as scratch:
                tree, is_whole = self._tree(os.path.join(scratch, "index"), base, start)
        files = tuple(repository.changed_files(base, tree))
        head = self._commit(tree, base) if files else base
        if files:
            self._keep("work", head)
        for commit in {start, checked_out or start}:
            if not git.is_ancestor(repository.root, commit, tip):
                self._keep("dropped", commit)
        return Saved(base, head, files, is_whole)

    @property
    def has_files(self) -> bool:
        """0.1.0 wrote `.ready` before it let an agent in. An empty folder is not the deletion of every file."""
        return os.path.exists(f"{self.top}.ready") and os.path.isdir(self.top) and bool(os.listdir(self.top))

    def remove(self) -> None:
        self._repository.update_refs(f"delete {BRANCHES}{self.name}")
        if self._is_linked:
            remove_tree(self._record)
        remove_tree(self.top)
        remove_tree(f"{self.top}.ready")

    def _checked_out(self) -> str | None:
        head = text_of(self._record, "HEAD").removeprefix("ref: ") if self._is_linked else ""
        return git.commit_of(self._repository.root, head) if head else None

    def _tree(self, index: str, base: str, start: str) -> tuple[str, bool]:
        """Its files, less the boards and what `setup` made, and whether that is all of them."""
        env = {
            "GIT_DIR": self._repository.git_folder,
            "GIT_WORK_TREE": self.top,
            "GIT_INDEX_FILE": index,
            "GIT_LITERAL_PATHSPECS": "1",
        }

        def reset(commit: str, paths: Sequence[str]) -> None:
            if paths:
                options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
                git.run(self.top, "reset", *options, commit, env=env, given="\0".join(paths))

        # The agent's own index knows the ignored files that it added by force.
        if self._is_linked and os.path.exists(own := os.path.join(self._record, "index")):
            shutil.copy2(own, index)
        if not os.path.exists(index) or git.attempt(self.top, "ls-files", env=env).returncode:
            remove_tree(index)
            git.run(self.top, "read-tree", start, env=env)
        staged = git.attempt(self.top, "write-tree", env=env).stdout.strip()
        is_whole = not git.attempt(self.top, "add", "--all", "--ignore-errors", env=env).returncode

        entries = [entry.split("\t", 1) for entry in git.listed(self.top, "ls-files", "--stage", env=env)]
        changed = set(git.listed(self.top, "diff-index", "--cached", "--name-only", base, env=env))
        made = json.loads(text_of(f"{self.top}.ready") or "[]")
        inner = [path for about, path in entries if about.startswith(_GITLINK) and f"{path}/" not in made]
        unsettled = [path for path in inner if self._has_own_work(path, start)]
        reset(start, [*unsettled, *(path.rstrip("/") for path in made)])
        reset(base, [path for path in changed if self._repository.is_own(path)])
        tree = git.run(self.top, "write-tree", env=env)
        if staged and staged != tree and self._repository.changed_files(start, staged):
            self._keep("dropped", self._commit(staged, start))
        return tree, is_whole and not unsettled

    def _has_own_work(self, path: str, start: str) -> bool:
        """Whether a submodule, or another repository inside the folder, has what only this folder has."""
        inner = os.path.join(self.top, path)
        if not os.path.exists(os.path.join(inner, ".git")):
            return os.path.isdir(inner) and bool(os.listdir(inner))
        recorded = git.attempt(self._repository.top, "rev-parse", "-q", "--verify", f"{start}:{path}")
        unpublished = ("rev-list", "-1", "HEAD", "--branches", "--glob=refs/stash*", "--not", "--remotes")
        asked = (git.attempt(inner, *each) for each in (("status", "--porcelain"), unpublished))
        return bool(recorded.returncode) or any(each.returncode or each.stdout for each in asked)

    def _commit(self, tree: str, parent: str) -> str:
        """It has its parent's date, so that a second try after a crash makes the same commit."""
        root = self._repository.root
        date = git.run(root, "log", "-1", "--no-show-signature", "--format=%cI", parent)
        env = self._repository.identity | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return git.run(
            root, "commit-tree", "--no-gpg-sign", tree, "-p", parent, "-m", "Save the work so far", env=env
        )

    def _keep(self, kind: str, commit: str) -> None:
        self._repository.update_refs(f"update refs/punchlist/{kind}/{self.name}/{commit[:12]} {commit}")
