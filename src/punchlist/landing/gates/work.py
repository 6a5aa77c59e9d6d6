"""What a gate is given."""

import os
import tempfile
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from threading import Event
from typing import NamedTuple

from ... import git
from ...git import history
from ...git.history import Change, File
from ...git.repository import Repository
from ...model.check_run import CheckRun, Purpose
from ...model.submission import Effect, Finding, Submission
from ...model.task import Task
from ...tasks.context import Context
from .. import submissions
from ..file_kinds import FileKinds
from ..target_branch import LandingBranch


class Work:
    """One submission, with its task and the settings that judge it."""

    def __init__(self, context: Context, repository: Repository, submission: Submission, task: Task) -> None:
        self.context = context.without_board()
        self.settings = context.project.settings
        self.repository = repository
        self.submission = submission  # a gate may give it another message
        self.task = task
        self.check = self.settings.check_for(task.check)
        self.kinds = FileKinds(repository.prefix, self.settings.review)

    @cached_property
    def changes(self) -> list[Change]:
        return (
            history.changes_between(self.repository.top, self.submission.base, self.submission.head)
            if self.submission.files
            else []
        )

    @cached_property
    def earlier(self) -> list[Submission]:
        """The task's submissions before this one, since its work last landed. The latest is first."""
        others = (
            each for each in submissions.of_task(self.context, self.task.id) if each.id != self.submission.id
        )
        return list(takewhile(lambda each: not each.commit, reversed(list(others))))

    def once_back(self, flag: str, text: str, advice: str) -> Finding:
        """A finding that goes back to the agent the first time, and waits for a person if it stays."""
        if any(flag in each.flags for each in self.earlier):
            return Finding(flag, text, Effect.HOLD)
        return Finding(flag, f"{text} {advice}", Effect.RETURN)

    def text(self, file: File) -> str | None:
        return self.repository.git("cat-file", "blob", file.blob) if file.exists else None

    def with_text(self, file: File, text: str) -> File:
        return file._replace(blob=self.repository.git("hash-object", "-w", "--stdin", given=text))

    def variant(self, commit: str, parent: str, files: Iterable[File]) -> str:
        """A commit on the parent, with the other commit's tree and these files in place of its own."""
        with tempfile.TemporaryDirectory(prefix="punchlist-") as folder:
            top, index = self.repository.top, {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
            given = "".join(f"{each.mode} {each.blob}\t{each.path}\0" for each in files)
            git.run(top, *whole, "read-tree", commit, env=index)
            git.run(top, *whole, "update-index", "-z", "--index-info", env=index, given=given)
            return self.repository.commit(git.run(top, *whole, "write-tree", env=index), "A trial", parent)


class Trial(NamedTuple):
    """The work as it would land on the branch's present tip."""

    branch: LandingBranch
    check: str | None
    task: Task
    parent: str
    commit: str
    cancel: Event

    def run(self, commit: str) -> CheckRun:
        """Run the task's check on a commit that will never land."""
        return self.branch.checker.run(
            commit, self.check or "", self.task, Purpose.GATE, self.cancel, base=self.parent
        )
