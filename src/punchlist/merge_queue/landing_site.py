"""What the merge queue and the dispatcher share: the repository, the landing branch and the folders."""

from threading import Event

from ..git.repository import Repository
from ..model.faults import Faults
from ..model.task import Task
from ..tracker import sessions
from ..tracker.context import Context
from .base import Base
from .checking import Checker, CheckResult
from .folders import Folders
from .settings import queue_settings
from .target_branch import TargetBranch


class LandingSite:
    def __init__(self, context: Context, worker: str, branch: str, setup: str, machine: Faults) -> None:
        self.worker = worker
        self.setup = setup
        self.repository = Repository(context.project, sessions.workspaces(context))
        self.branch = TargetBranch(context.project, self.repository, branch)
        self.folders = Folders(context.project, self.repository, worker)
        self.checker = Checker(context.project, self.folders, branch, setup)
        self.faults = machine
        self.base = Base(
            self, machine, queue_settings(context.project.settings).reruns, context.cancel or Event()
        )
        self._known_commits: dict[str, bool] = {}

    def tip(self) -> str:
        return self.repository.tip(self.branch.name) or ""

    def has_passed(self, commit: str, check: str) -> bool:
        return self.checker.has_passed(commit, check)

    def run(self, commit: str, check: str, task: Task | None, cancel: Event) -> CheckResult:
        return self.checker.run(commit, check, task, cancel)

    def has_commit(self, commit: str) -> bool:
        if commit not in self._known_commits:
            self._known_commits[commit] = self.repository.has(commit)
        return self._known_commits[commit]

    def take_in(self, head: str, cancel: Event) -> bool:
        taken = self.branch.take_in(head, self.folders, self.checker, cancel)
        self.base.forget()
        return taken
