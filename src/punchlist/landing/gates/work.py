"""What a gate is given."""

import os
import posixpath
import tempfile
from collections.abc import Iterable
from functools import cached_property
from threading import Event
from typing import NamedTuple

from ... import git
from ...git.repository import Repository
from ...model.check_run import CheckRun, Purpose
from ...model.submission import Submission
from ...model.task import Task
from ...tasks.context import Context
from ..file_kinds import FileKinds
from ..target_branch import LandingBranch

ABSENT = "000000"


class File(NamedTuple):
    """A file in a tree, or its absence."""

    mode: str
    blob: str
    path: str  # from the top of the repository

    @property
    def exists(self) -> bool:
        return self.mode != ABSENT

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


class Work:
    """One submission, with its task and the settings that judge it."""

    def __init__(self, context: Context, repository: Repository, submission: Submission, task: Task) -> None:
        self.context = context.without_board()
        self.settings = context.project.settings
        self.repository = repository
        self.submission = submission
        self.task = task
        self.check = self.settings.check_for(task.check)
        self.kinds = FileKinds(repository.prefix, self.settings.review)

    @cached_property
    def changes(self) -> list[tuple[File, File]]:
        return (
            self.changes_between(self.submission.base, self.submission.head) if self.submission.files else []
        )

    def changes_between(self, parent: str, commit: str) -> list[tuple[File, File]]:
        """Each file that differs, before and after."""
        words = git.listed(self.repository.top, "diff-tree", "-r", "--ignore-submodules=none", parent, commit)
        entries = zip((line.removeprefix(":").split() for line in words[::2]), words[1::2], strict=True)
        return [(File(about[0], about[2], path), File(about[1], about[3], path)) for about, path in entries]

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
        return self.branch.checker.run(commit, self.check or "", self.task, Purpose.GATE, self.cancel)
