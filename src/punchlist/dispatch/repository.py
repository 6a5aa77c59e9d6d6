"""The git repository around a project, and the worktrees that we keep in it."""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from threading import Event

from ..host import git, locks
from ..host.project import FOLDER, Project
from ..model.errors import Refused

SAVED = "Save the work so far"
_STAND_IN = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Punchlist"), ("EMAIL", "punchlist@localhost"))
}
# The end of a conflict that `Worktree.take_in` left, which names the commit in full.
_OUR_MARKER = "^>>>>>>> [0-9a-f]{40}"


class Repository:
    def __init__(self, project: Project, spaces: Sequence[str]) -> None:
        self.root = project.root
        self.folder = os.path.join(project.folder, "worktrees")
        prefix = git.ask(self.root, "rev-parse", "--show-prefix")
        if prefix is None:
            raise Refused(
                "no_repository", f"{self.root} is not in a git repository. Run `git init`, and commit."
            )
        self.prefix = prefix
        boards = (
            os.path.relpath(project.board_path(space), self.root).replace(os.sep, "/") for space in spaces
        )
        self.own_paths = [prefix + path for path in (FOLDER, *boards)]
        has_identity = git.ask(self.root, "var", "GIT_COMMITTER_IDENT") and git.ask(
            self.root, "var", "GIT_AUTHOR_IDENT"
        )
        # Were a worktree's .git lost, git would otherwise look upward and find the user's checkout.
        self.environment = {"GIT_CEILING_DIRECTORIES": self.folder, **({} if has_identity else _STAND_IN)}
        self.stop = Event()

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
        self.git("add", "--all")
        with open(self._mark, encoding="utf-8") as mark:
            left_out = [*repository.own_paths, *json.load(mark)]
        base = self.git("merge-base", tip, *parents)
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
            self.save(tip)
        return sorted({*conflicts, *self._paths("diff", "--name-only", f"-G{_OUR_MARKER}", tip, "HEAD")})

    def has_work(self, tip: str, landed: str | None = None) -> bool:
        """Whether there is anything here that neither the tip nor the commit `landed` has."""
        repository = self._repository
        head = self.save(tip) if self.is_ready else repository.tip(self.branch)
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
