"""The landing branch. It moves only to commits that were checked in a fresh copy, or that are the user's own."""

import contextlib
from collections.abc import Iterator
from functools import partial

from .. import git
from ..config.project import Project
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..model.errors import Refused, invalid, quote, some
from ..system import process
from ..tracker import checks

DEFAULT_BRANCH = "punchlist/landed"
_QUEUE = "queue"  # the worktree in which a landing is checked


class TargetBranch:
    def __init__(self, project: Project, repository: Repository, name: str, setup: str, tag: str) -> None:
        self.name = name
        self._project = project
        self._repository = repository
        self._setup = setup
        self._tag = tag
        if not git.commit_of(project.worktree):
            raise Refused(
                "no_commits", "The repository has no commit to start from. Commit the project first."
            )
        if git.attempt(project.root, "check-ref-format", "--branch", name).stdout != f"{name}\n":
            raise invalid(f"{quote(name)} cannot name a branch.")

    def tip(self) -> str:
        if tip := self._repository.tip(self.name):
            return tip
        raise Refused("cannot_work", f"the branch {self.name} was deleted. Run the dispatcher again.")

    def move(self, old: str, new: str) -> None:
        """Compare and swap."""
        self._require_not_checked_out("cannot_work")
        self._repository.git(
            "update-ref", "--create-reflog", "-m", "punchlist", f"refs/heads/{self.name}", new, old
        )

    def _require_not_checked_out(self, code: str) -> None:
        if folder := self._repository.checkout_of(self.name):
            raise Refused(
                code,
                f"{self.name} is checked out in {folder}. Switch to another branch there, or use --into.",
            )

    def take_in_head(self) -> bool:
        """Start the branch at HEAD, or merge HEAD into it. False if it is the user's own, and was left alone."""
        self._require_not_checked_out("branch_checked_out")
        repository, ours = self._repository, f"refs/punchlist/started/{self.name}"
        head = git.run(self._project.worktree, "rev-parse", "HEAD")
        if not (tip := repository.tip(self.name)):
            repository.git("update-ref", ours, head)
            self.move("", head)
        elif not repository.contains(tip, head):
            if self.name != DEFAULT_BRANCH and not git.commit_of(repository.root, ours):
                return False
            try:
                self.move(tip, head if repository.contains(head, tip) else self._checked_merge(tip, head))
            except Refused as refusal:
                raise Refused(
                    "cannot_take_in",
                    f"Your new commits cannot be taken into {self.name}. Run `git merge {self.name}`, mend the "
                    f"result, and dispatch again. {refusal}",
                ) from None
        return True

    def _checked_merge(self, tip: str, head: str) -> str:
        with self.fresh_copy(tip) as copy:
            if conflicts := copy.merge(head):
                raise Refused("merge_conflict", f"They conflict in {some(conflicts)}.")
            merged = self._repository.commit(
                copy.git("write-tree"), f"Merge {head[:12]} into {self.name}", tip, head
            )
        if check := self._project.settings.check_for(None):
            with self.fresh_copy(merged) as copy:
                project = self._project._replace(worktree=copy.project_folder)
                ran = checks.Checks(project, cancel=self._repository.stop).run(check, None)
            if ran.verdict != "checked":
                raise Refused(
                    "check_failed", f"After the merge, the {checks.describe(ran, project)}.\n{ran.output}"
                )
        return merged

    def start(self, worktree: Worktree) -> None:
        """Make a task's worktree at the tip."""
        worktree.create(self.tip(), partial(self._set_up, "cannot_work"), on_branch=True)

    @contextlib.contextmanager
    def fresh_copy(self, commit: str) -> Iterator[Worktree]:
        """Exactly this commit, without the agent's ignored files. Needs the landing lock."""
        copy = Worktree(self._repository, _QUEUE)
        try:
            copy.create(commit, partial(self._set_up, "setup_failed"), on_branch=False)
            yield copy
        finally:
            copy.remove()

    def _set_up(self, code: str, folder: str) -> None:
        if not self._setup:
            return
        timeout = self._project.settings.check_timeout
        output = process.Tail(2000)
        ending = process.run(
            self._setup,
            cwd=folder,
            env=checks.environment(None) | {"PUNCHLIST_MAIN": self._repository.root},
            output=output.add,
            timeout=timeout,
            cancel=self._repository.stop,
            tag=self._tag,
        )
        if ending != 0:
            said = f"the setup command {process.describe(ending, timeout)}: {output.text}"
            raise Refused("stopped" if ending == "stopped" else code, said)
