"""Running a check on one commit, in a folder that has nothing else but what `setup` makes."""

import hashlib
import os
from collections.abc import Callable
from threading import Event
from typing import NamedTuple

from .. import git
from ..config.git_layout import text_of
from ..config.project import Project
from ..execution.folders import Folders
from ..model.proof import NOT_STARTED, Proof
from ..model.task import Task
from ..system.files import write_atomically
from ..tasks import checks

_PASSED = "passed"  # a folder with the tree on which each shared check last passed


class CheckResult(NamedTuple):
    proof: Proof | None = None  # None if no check ran, as when `setup` failed
    failure: str | None = None  # like: check 'tests' exited with 1. Its output follows on further lines

    @classmethod
    def of(cls, ran: Proof, project: Project) -> "CheckResult":
        return cls(
            ran,
            None if ran.verdict == "checked" else f"{checks.describe(ran, project)}.\n{ran.output}".strip(),
        )

    @property
    def could_not_start(self) -> bool:
        return bool(self.failure) and (not self.proof or self.proof.exit_code in NOT_STARTED)


def with_reruns(run: Callable[[], CheckResult], reruns: int) -> CheckResult:
    """The first result that passes, or else the last."""
    for _ in range(reruns):
        if not (result := run()).failure:
            return result
    return run()


class Checker:
    def __init__(self, project: Project, folders: Folders, branch: str, setup: str) -> None:
        self._project = project
        self._folders = folders
        self._branch = branch
        self.setup = setup

    def run(
        self, commit: str, check: str, task: Task | None, cancel: Event, *, may_land: bool = True
    ) -> CheckResult:
        """A shared check gets no task. With no check's name, only `setup` runs."""
        with self._folders.borrowed("check") as folder:
            folder.check_out(commit)
            folder.make_clone({self._branch: commit})
            if failure := folder.set_up(self.setup, cancel):
                return CheckResult(None, failure)
            if not check:
                return CheckResult()
            project = self._project._replace(worktree=folder.path)
            its_task = None if project.settings.check_named(check).shared else task
            ran = checks.run(project, check, its_task, commit, cancel, folder.executor())
        if ran.verdict == "checked" and may_land and not its_task:
            os.makedirs(self._project.in_folder(_PASSED), exist_ok=True)
            write_atomically(self._record_of(check), [self._tree_of(commit).encode()])
        return CheckResult.of(ran, project)

    def has_passed(self, commit: str, check: str) -> bool:
        """Whether this is the last tree on which the shared check passed, in this dispatch or an earlier one."""
        return text_of(self._record_of(check)) == self._tree_of(commit)

    def _record_of(self, check: str) -> str:
        lines = f"{self.setup}\0{self._project.settings.check_named(check).run}"
        return os.path.join(self._project.in_folder(_PASSED), hashlib.sha256(lines.encode()).hexdigest()[:16])

    def _tree_of(self, commit: str) -> str:
        return git.run(self._project.root, "rev-parse", f"{commit}^{{tree}}")
