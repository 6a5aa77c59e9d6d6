"""One of our git worktrees: making it, saving its work, and putting that on a new tip."""

import contextlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from .. import git
from ..model.errors import Refused
from .repository import Repository

SAVED = "Save the work so far"
# The end of a conflict that `Worktree.take_in` left, which names the commit in full.
_OUR_MARKER = "^>>>>>>> [0-9a-f]{40}"


class Worktree:
    def __init__(self, repository: Repository, name: str) -> None:
        self._repository = repository
        self.name = name
        self.path = os.path.join(repository.folder, name)
        self.project_folder = os.path.normpath(os.path.join(self.path, repository.prefix))
        self.branch = f"punchlist/task/{name}"
        # Written once the worktree is ready, with the files that setting it up made.
        self._mark = f"{self.path}.ready"

    def git(self, *arguments: str) -> str:
        return git.run(self.path, *arguments, env=self._repository.environment)

    def _paths(self, *arguments: str) -> list[str]:
        return list(filter(None, self.git(arguments[0], "-z", *arguments[1:]).split("\0")))

    @property
    def is_ready(self) -> bool:
        return os.path.exists(self._mark) and os.path.exists(os.path.join(self.path, ".git"))

    def create(self, start: str, set_up: Callable[[str], None], *, on_branch: bool) -> None:
        """Replace whatever a crash left. A branch that outlived its folder is taken up again."""
        repository = self._repository
        if on_branch and not repository.tip(self.branch):
            repository.git("update-ref", f"refs/heads/{self.branch}", start, "")
        with repository.locked("worktrees"):
            self._remove_folder()
            what = [self.branch] if on_branch else ["--detach", start]
            repository.git("worktree", "add", "--quiet", "--force", "--force", self.path, *what)
        os.makedirs(self.project_folder, exist_ok=True)
        set_up(self.project_folder)
        made = self._paths("ls-files", "--others", "--exclude-standard")
        with open(self._mark, "w", encoding="utf-8") as mark:
            json.dump(made, mark)

    def save(self, tip: str) -> str:
        """Commit all that is here to the branch, less the boards, the store and what setting up made."""
        repository = self._repository
        with contextlib.suppress(
            FileNotFoundError
        ):  # an agent may have been ended in the middle of a git command
            os.remove(os.path.join(self.path, self.git("rev-parse", "--git-path", "index.lock")))
        head = self.git("rev-parse", "HEAD")
        parents = [head, *filter(None, [git.commit_of(self.path, "MERGE_HEAD")])]
        self.git(
            "add",
            "--all",
            "--",
            ".",
            *(f":(exclude,literal){path}" for path in self._untracked_repositories()),
        )
        base = self.git("merge-base", tip, *parents)
        left_out = [*repository.own_paths, *self._made_by_setup(), *self._stray_links(base)]
        for start in range(0, len(left_out), 200):
            self.git("--literal-pathspecs", "reset", "--quiet", base, "--", *left_out[start : start + 200])
        tree = self.git("write-tree")
        if len(parents) > 1 or tree != repository.tree(head):
            head = repository.commit(tree, SAVED, *parents)
        self.git("update-ref", f"refs/heads/{self.branch}", head)
        self.git("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")
        self.git("reset", "--quiet", "--hard")
        self.git("--literal-pathspecs", "clean", "--quiet", "--force", "--", *repository.own_paths)
        return head

    def _made_by_setup(self) -> list[str]:
        with open(self._mark, encoding="utf-8") as mark:
            made: list[str] = json.load(mark)
        return made

    def _untracked_repositories(self) -> list[str]:
        return [
            path for path in self._paths("ls-files", "--others", "--exclude-standard") if path.endswith("/")
        ]

    def _stray_links(self, base: str) -> list[str]:
        """Repositories that were staged without being made submodules: git would keep none of their files."""
        added = self._paths("diff", "--cached", "--raw", "--no-renames", "--diff-filter=A", base)
        links = [path for modes, path in zip(added[::2], added[1::2], strict=True) if " 160000 " in modes]
        declared = links and git.ask(self.path, "config", "--file", ".gitmodules", "--get-regexp", r"\.path$")
        return [path for path in links if f".path {path}\n" not in f"{declared}\n"]

    def nested_repositories(self) -> list[str]:
        """The work that `save` had to leave out."""
        return sorted({*self._untracked_repositories()} - {*self._made_by_setup()})

    def merge(self, other: str) -> list[str]:
        """Merge a commit in without committing, and give the files that conflict."""
        options = ("--no-commit", "--no-ff", "--no-verify-signatures", "--no-autostash")
        result = git.attempt(self.path, "merge", *options, other, env=self._repository.environment)
        conflicts = self._paths("diff", "--name-only", "--diff-filter=U") if result.returncode else []
        if result.returncode and not conflicts:
            raise Refused("git_failed", f"git merge failed: {result.stderr.strip()}")
        return conflicts

    def take_in(self, tip: str) -> list[str]:
        """Save the work and put it on top of the tip. Conflicts stay as markers, and their files are given."""
        conflicts = []
        if not self._repository.contains(self.save(tip), tip):
            conflicts = self.merge(tip)
            for path in conflicts:
                self._mark_conflict(Path(self.path, path), tip)
            self.save(tip)
        return sorted({*conflicts, *self._paths("diff", "--name-only", f"-G{_OUR_MARKER}", tip, "HEAD")})

    def _mark_conflict(self, path: Path, tip: str) -> None:
        """Git puts no markers in a binary or deleted file, and one side would win unseen."""
        if not path.is_file() or f">>>>>>> {tip}".encode() not in path.read_bytes():
            advice = f"Both sides changed or deleted {path.name}. Put that file right, then delete this one."
            path.parent.mkdir(parents=True, exist_ok=True)
            Path(f"{path}.conflict").write_bytes(os.fsencode(f"<<<<<<< HEAD\n{advice}\n>>>>>>> {tip}\n"))

    def has_work(self, tip: str, landed: str | None = None) -> bool:
        """Save the work, and tell whether any of it is in neither the tip nor the commit `landed`."""
        repository = self._repository
        try:
            head = self.save(tip) if self.is_ready else repository.tip(self.branch)
            if self.is_ready and self.nested_repositories():
                return True
        except Refused:  # what cannot be looked at is kept
            return True
        if not head:
            return False
        known = filter(None, (repository.git("merge-base", tip, head), landed))
        return repository.tree(head) not in map(repository.tree, known)

    def remove(self) -> None:
        """The folder goes last, since it is what a sweep finds after a crash."""
        self._unmark()
        self._repository.git("update-ref", "-d", f"refs/heads/{self.branch}")
        with self._repository.locked("worktrees"):
            self._remove_folder()

    def _unmark(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.remove(self._mark)

    def _remove_folder(self) -> None:
        self._unmark()
        shutil.rmtree(self.path, ignore_errors=True)
        git.attempt(self._repository.root, "worktree", "remove", "--force", "--force", self.path)
