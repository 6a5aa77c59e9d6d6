"""What the merge queue and the dispatcher share: the repository, the landing branch and the folders."""

from threading import Event

from ..execution.folders import Folders
from ..git import merged
from ..git.merged import Place
from ..git.remote import of_queue
from ..git.repository import Repository
from ..model.errors import Refused
from ..model.faults import Faults
from ..model.submission import SubmissionState
from ..model.task import Task
from ..tasks import sessions
from ..tasks.context import Context
from . import submissions
from .base import Base
from .checking import Checker, CheckResult
from .flagging import Flagger
from .hosts import Hosts
from .submissions import QueueEntry
from .target_branch import TargetBranch


class LandingSite:
    def __init__(self, context: Context, worker: str, branch: str, setup: str, machine: Faults) -> None:
        self._reader = context.without_board()
        self.worker = worker
        self.setup = setup
        self.repository = Repository(context.project, sessions.workspaces(context))
        remote = of_queue(context.project)
        self.branch = TargetBranch(context.project, self.repository, branch, remote)
        self.hosts = Hosts(context, self.repository, remote, branch)
        self.folders = Folders(context.project, self.repository, worker)
        self.checker = Checker(context.project, self.folders, branch, setup)
        self.faults = machine
        self.settings = context.project.settings.queue
        self.review = context.project.settings.review
        self.flagger = Flagger(
            self.repository, context.project.settings, self.review.tests, self.review.sensitive
        )
        self.base = Base(self, machine, self.settings.reruns, context.cancel or Event())
        self._known_commits: set[str] = set()
        self._warn = context.engine.warn
        self._present: set[str] = set()  # landed commits whose work the branch has
        self._absent: dict[str, str] = {}  # the others, each with the tip that lacks it

    def tip(self) -> str:
        return self.repository.tip(self.branch.name) or ""

    def has_passed(self, commit: str, check: str) -> bool:
        return self.checker.has_passed(commit, check)

    def run(self, commit: str, check: str, task: Task | None, cancel: Event) -> CheckResult:
        return self.checker.run(commit, check, task, cancel)

    def waiting(self, state: SubmissionState) -> list[QueueEntry]:
        return submissions.waiting(self._reader, self.branch.name, state)

    def has_commit(self, commit: str) -> bool:
        if commit not in self._known_commits and self.repository.has(commit):
            self._known_commits.add(commit)
        return commit in self._known_commits

    def fetch_if_missing(self, commit: str) -> None:
        if self.settings.remote and not self.repository.has(commit):
            self.branch.refresh()

    def lacks(self, task_id: str, commit: str) -> bool:
        """Whether the branch has the task's landed commit in no form: not squashed, rebased or replayed either."""
        if commit in self._present or not (tip := self.tip()):
            return False
        if self._absent.get(commit) == tip:
            return True
        root = self.repository.root
        if not self.has_commit(commit):
            return False  # it is yet to be fetched, or git has collected it after a squash
        if self.settings.remote and not self.repository.contains(tip, commit):
            try:  # the commit can be here before our copy of the branch has it
                self.branch.refresh()
            except Refused:
                return False  # the run's own fetch reports that
            tip = self.tip()
        if (
            self.repository.contains(tip, commit)
            or task_id in merged.tasks_named_in_history(root, tip)
            or merged.places(root, [commit], into=tip)[commit] == Place.MERGED
        ):
            self._present.add(commit)
            return False
        self._absent[commit] = tip
        return True

    def take_in(self, head: str, cancel: Event, *, is_persons: bool = True) -> bool:
        taken = self.branch.take_in(
            head, self.folders, self.checker, cancel, self._warn, is_persons=is_persons
        )
        self._present.clear()
        self.base.forget()
        return taken
