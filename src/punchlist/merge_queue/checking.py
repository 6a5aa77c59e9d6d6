"""Running a check on one commit, in a folder that has nothing else but what `setup` makes."""

from threading import Event
from typing import NamedTuple

from ..config.project import Project
from ..model.proof import Proof
from ..model.task import Task
from ..tracker import checks
from .folders import Folders


class CheckResult(NamedTuple):
    proof: Proof | None = None  # None if `setup` failed, so that the check did not run
    failure: str | None = None  # like: check 'tests' exited with 1. Its output follows on further lines


class Checker:
    def __init__(self, project: Project, folders: Folders, branch: str, setup: str) -> None:
        self._project = project
        self._folders = folders
        self._branch = branch
        self._setup = setup

    def run(self, commit: str, check: str, task: Task | None, cancel: Event) -> CheckResult:
        """A shared check gets no task."""
        with self._folders.borrowed("check") as folder:
            folder.check_out(commit)
            folder.make_clone({self._branch: commit})
            if failure := folder.set_up(self._setup, cancel):
                return CheckResult(None, failure)
            project = self._project._replace(worktree=folder.path)
            its_task = None if project.settings.check_named(check).shared else task
            ran = checks.run(
                project, check, its_task, commit, cancel, tag=folder.tag, variables=folder.environment
            )
        if ran.verdict == "checked":
            return CheckResult(ran)
        return CheckResult(ran, f"{checks.describe(ran, project)}.\n{ran.output}".strip())
