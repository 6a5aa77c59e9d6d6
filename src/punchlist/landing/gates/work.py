"""What a gate is given."""

from collections.abc import Collection
from functools import cached_property
from itertools import takewhile
from threading import Event
from typing import NamedTuple

from ...git.history import Change, File
from ...git.repository import Repository
from ...model.acceptance import AcceptanceTests
from ...model.check_run import CheckRun, Purpose
from ...model.submission import Effect, Finding, Flag, Submission
from ...model.task import Task
from ...tasks.context import Context
from .. import acceptance, checker, submissions
from ..evidence.changes import Changes
from ..file_kinds import FileKinds
from ..landing_branch import LandingBranch


class Work:
    """One submission, with its task and the settings that judge it."""

    def __init__(self, context: Context, repository: Repository, submission: Submission, task: Task) -> None:
        self.context = context.without_board()
        self.settings = context.project.settings
        self.repository = repository
        self.submission = submission  # a gate may add to it
        self.task = task
        self.check = self.settings.check_for(task.check)
        self.kinds = FileKinds(repository.prefix, self.settings.review)

    @property
    def changes(self) -> list[Change]:
        return self._own_changes.every

    @cached_property
    def earlier(self) -> list[Submission]:
        """The task's submissions before this one, since its work last landed. The latest is first."""
        others = (
            each for each in submissions.of_task(self.context, self.task.id) if each.id != self.submission.id
        )
        return list(takewhile(lambda each: not each.commit, reversed(list(others))))

    def was_flagged(self, flag: Flag) -> bool:
        return any(flag in each.flags for each in self.earlier)

    def return_then_hold(self, flag: Flag, text: str, advice: str) -> Finding:
        """A finding that goes back to the agent the first time, and waits for a person if it stays."""
        if self.was_flagged(flag):
            return Finding(flag, text, Effect.HOLD)
        return Finding(flag, f"{text} {advice}", Effect.RETURN)

    def how_to_say(self, name: str) -> str:
        """How its agent gives this argument as it finishes."""
        agent = self.settings.agents.get(self.submission.agent)
        is_command = agent and not agent.is_coding_cli
        return (
            f"`punchlist done {self.task.id} --{name.replace('_', '-')} WHY`"
            if is_command
            else f"{name} in complete_task"
        )

    def text(self, file: File) -> str | None:
        return self.repository.git("cat-file", "blob", file.blob) if file.exists else None

    @cached_property
    def classified_changes(self) -> Changes:
        """A gate may put others in their place, as when a tester's tests join the work."""
        return self._own_changes

    @cached_property
    def _own_changes(self) -> Changes:
        return Changes(self.repository, self.kinds, self.submission.base, self.submission.head)

    @cached_property
    def acceptance_tests(self) -> AcceptanceTests | None:
        found = acceptance.of_task(self.context, self.task)
        return found if found and found.files else None

    @cached_property
    def gives_outcomes(self) -> bool:
        """Whether its check is known to give each test's."""
        if self.submission.has_outcomes:
            return bool(self.check)
        return bool(self.check) and checker.gives_outcomes(
            self.context, checker.recipe_of(self.context.project, self.check or "")
        )


class Trial(NamedTuple):
    """The work as it would land on the branch's present tip."""

    branch: LandingBranch
    check: str | None
    task: Task
    parent: str
    commit: str
    cancel: Event

    good: str | None  # the parent, unless the check is known to fail on it
    whole_runs: list[CheckRun]

    def whole_run(self) -> CheckRun:
        """The task's check on the work. It runs once, whichever gate asks."""
        if not self.whole_runs:
            self.whole_runs.append(
                self.branch.checker.run_until_passed(
                    self.commit, self.check or "", self.task, Purpose.WORK, self.cancel, base=self.good
                )
            )
        return self.whole_runs[0]

    def run(self, commit: str, selection: Collection[str] | None = None) -> CheckRun:
        """Run the task's check on a commit that will never land."""
        return self.branch.checker.run(
            commit,
            self.check or "",
            self.task,
            Purpose.GATE,
            self.cancel,
            base=self.parent,
            part=checker.Part(selection),
        )
