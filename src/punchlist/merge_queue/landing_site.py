"""What the merge queue and the dispatcher share: the repository, the landing branch and the folders."""

from threading import Event

from ..git.repository import Repository
from ..tracker import sessions
from ..tracker.context import Context
from .checking import Checker
from .folders import Folders
from .target_branch import TargetBranch


class LandingSite:
    def __init__(self, context: Context, worker: str, branch: str, setup: str) -> None:
        self.worker = worker
        self.setup = setup
        self.repository = Repository(context.project, sessions.workspaces(context))
        self.branch = TargetBranch(context.project, self.repository, branch)
        self.folders = Folders(context.project, self.repository, worker)
        self.checker = Checker(context.project, self.folders, branch, setup)
        self._known_commits: dict[str, bool] = {}

    def has_commit(self, commit: str) -> bool:
        if commit not in self._known_commits:
            self._known_commits[commit] = self.repository.has(commit)
        return self._known_commits[commit]

    def take_in(self, head: str, cancel: Event) -> bool:
        return self.branch.take_in(head, self.folders, self.checker, cancel)
