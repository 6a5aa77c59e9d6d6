"""The tester's run: it writes a task's acceptance tests before the work, in a clone of which only those are kept."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from .. import git
from ..execution.folders import Folder
from ..landing import acceptance
from ..landing.checker import Part
from ..landing.file_kinds import FileKinds
from ..landing.landing_branch import LandingBranch
from ..model.acceptance import MAX_SIZE, AcceptanceFile, AcceptanceTests, brief_of
from ..model.check_run import Purpose
from ..model.errors import Code, Refused, counted, some
from ..model.evidence import Account
from ..model.outcomes import file_of
from ..model.run import Outcome
from ..system.masking import scrubbed
from ..tasks.checks import Site
from ..workers import runs
from . import outcome
from .records import RunContext, RunResult


class Tester:
    def __init__(self, job: RunContext, branch: LandingBranch) -> None:
        self._job, self._branch = job, branch
        self._kinds = FileKinds(branch.repository.prefix, job.context.project.settings.review)
        self._account = Account()

    @contextlib.contextmanager
    def entered(self) -> Iterator[RunContext]:
        job, branch = self._job, self._branch
        branch.refresh()
        self._base = branch.tip()
        with branch.folders.borrowed("review") as self._folder:
            folder = self._folder
            folder.check_out(self._base)
            folder.make_clone({f"punchlist/tests/{job.task.id}": self._base})
            if failure := folder.set_up(job.context.project.settings, job.control.cancel):
                raise Refused(Code.SETUP_FAILED, f"the {failure}")
            self._made = {path for paths in folder.checkout.status() for path in paths}
            try:
                about = "This clone has the project as it is before the work. Only your test files are kept."
                yield job._replace(
                    about_folder=about, site=Site(folder.executor(), folder.path, self._base, self._hear)
                )
            finally:
                folder.check_out(self._base)
                folder.make_clone({branch.name: self._base})

    def finish(self) -> RunResult:
        job, reason = self._job, scrubbed(self._account.no_test)
        files = self._files(self._folder)
        if not (files or reason):
            return outcome.failed_attempt(
                "The tester wrote no test file, and gave no reason why nothing can be tested."
            )
        if sum(len(each.after) for each in files) > MAX_SIZE:
            return outcome.failed_attempt("The tester's files are past the limit of 4 MB.")
        if files and (problem := self._why_useless(files)):
            return outcome.failed_attempt(problem)
        # What a program merely printed may be its tests, so only a note that it gave goes to the worker.
        note = scrubbed(runs.with_task(job.context, job.run)[0].finished_with or "") if files else ""
        acceptance.keep(
            job.context, AcceptanceTests(job.task.id, brief_of(job.task), job.agent.name, files, note)
        )
        return RunResult(
            Outcome.TESTED, counted(len(files), "file") if files else f"nothing can be tested: {reason}"
        )

    def _hear(self, account: Account, _cancel: Event) -> None:
        self._account = self._account.followed_by(account)

    def _files(self, folder: Folder) -> tuple[AcceptanceFile, ...]:
        """They are read from the disk. As git objects, any clone could read them."""
        changed, new, _ = folder.checkout.status()
        wholes = {path: os.path.join(folder.top, path) for path in (*changed, *new) if path not in self._made}
        paths = [
            path
            for path, whole in wholes.items()
            if self._kinds.is_test(path)
            and "__pycache__/" not in path
            and os.path.isfile(whole)
            and os.path.realpath(whole) == whole
        ]
        before = git.read_blobs(folder.repository.top, [f"{self._base}:{path}" for path in paths])
        return tuple(
            AcceptanceFile(path, old.decode("latin-1"), _start_of(wholes[path]).decode("latin-1"))
            for path, old in zip(paths, before, strict=True)
        )

    def _why_useless(self, files: tuple[AcceptanceFile, ...]) -> str | None:
        job, paths = self._job, [self._kinds.in_project(each.path) for each in files]
        check = job.context.project.settings.check_for(job.task.check) or ""
        ran = self._branch.checker.run(
            self._base, check, job.task, Purpose.GATE, job.control.cancel, part=Part(hidden=files)
        )
        if ran.could_not_start:
            raise Refused(Code.CANNOT_WORK, f"the {ran.failure}")
        if ran.failure and not (ran.tests and ran.tests.passed and not ran.tests.failed):
            return None
        has_run = not ran.tests or any(file_of(test) in paths for test in ran.tests.passed)
        how = (
            "pass without the work, so they would show nothing"
            if has_run
            else "are skipped, or the check does not run them"
        )
        return f"The tests in {some(paths)} {how}. They must fail until the task is done."


def _start_of(path: str) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(MAX_SIZE + 1)
