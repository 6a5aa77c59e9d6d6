"""Running a check for a dispatch, and keeping each run as a row."""

import contextlib
import hashlib
import math
import os
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from itertools import count
from threading import Event
from typing import NamedTuple

from .. import git
from ..config.project import Project
from ..config.schema import Check
from ..execution import executors, installing
from ..execution.folders import Folders
from ..model import times
from ..model.acceptance import AcceptanceFile
from ..model.check_run import CheckRun, Purpose
from ..model.errors import quote
from ..model.outcomes import file_of
from ..model.task import Task
from ..system.log import logger
from ..tasks import checks
from ..tasks.context import Context
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import acceptance, reported_checks
from .evidence import blind_checks
from .file_kinds import FileKinds


def recipe_of(project: Project, check: str) -> str:
    """What decides a check's result besides the tree. A result on one host says little of another."""
    settings = project.settings
    parts = (
        socket.gethostname(),
        project.folder,
        settings.checks.get(check, Check())._replace(timeout=0, shared=False),
        settings.dispatch.setup,
        settings.sandbox,
        executors.is_sandboxed(project),
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


@writes()
def record(uow: UnitOfWork, run: CheckRun) -> CheckRun:
    before = uow.check_runs.latest(run.recipe, run.tree) if run.tree and not run.failure else None
    is_flaky = bool(
        before and before.failure and before.worker == run.worker and before.purpose == run.purpose
    )
    return uow.check_runs.add(run._replace(started_at=times.later(uow.now, -run.seconds), flaky=is_flaky))


@reads
def latest(uow: UnitOfWork, recipe: str, tree: str) -> CheckRun | None:
    return uow.check_runs.latest(recipe, tree)


@reads
def last_passed(uow: UnitOfWork, recipe: str) -> CheckRun | None:
    return uow.check_runs.last_passed(recipe)


@reads
def gives_outcomes(uow: UnitOfWork, recipe: str) -> bool:
    return uow.check_runs.gives_outcomes(recipe)


@reads
def _has_noticed_broken_source(uow: UnitOfWork, recipe: str) -> bool:
    return uow.check_runs.has_noticed_broken_source(recipe)


class Part(NamedTuple):
    """How a run differs from a whole one in a clean folder. It then says nothing of its tree."""

    selection: Collection[str] | None = None  # the files whose tests run
    seconds: float | None = None  # a shorter timeout
    keeps_builds: bool = False  # of the run before, so that a compiler need not start over
    hidden: Sequence[AcceptanceFile] = ()  # laid over the commit's files, and then the selection


_WHOLE = Part()


class Checker(ABC):
    def __init__(self, context: Context, worker: str) -> None:
        self.context = context.without_board()
        self.worker = worker

    @abstractmethod
    def tip(self) -> str:
        """The commit that new work stands on."""

    def run(
        self,
        commit: str,
        check: str,
        task: Task | None,
        purpose: Purpose,
        cancel: Event,
        *,
        afresh: bool = False,
        base: str | None = None,
        part: Part = _WHOLE,
    ) -> CheckRun:
        """A shared check gets no task, and a passing run of it is not repeated unless `afresh`.

        With no check's name, only `setup` runs. `base` is a commit under this one that is known to be good.
        """
        project, began = self.context.project, time.monotonic()
        task = None if project.settings.is_shared(check) else task
        command = project.settings.check_named(check).run if check else ""
        tree = self._tree(commit) if part == _WHOLE else ""
        draft = CheckRun(0, check, command, recipe_of(project, check), tree, commit, purpose)
        if draft.tree and not (task or afresh):
            known = latest(self.context, draft.recipe, draft.tree)
            if known and not (known.failure or known.task):
                return known._replace(check=check, commit=commit)
        draft = draft._replace(task=task and task.id, worker=self.worker, base=base or self._last_good(draft))
        ran = self._run(project, draft, task, cancel, part)
        logger.info("check %r on %s (%s): %s", check, commit[:12], purpose, ran.failure or "passed")
        return record(self.context, ran._replace(seconds=time.monotonic() - began))

    def run_until_passed(
        self,
        commit: str,
        check: str,
        task: Task | None,
        purpose: Purpose,
        cancel: Event,
        *,
        afresh: bool = False,
        base: str | None = None,
    ) -> CheckRun:
        """The first run that passes, or else the last of the reruns."""
        for _ in range(self.context.project.settings.queue.reruns):
            if not (ran := self.run(commit, check, task, purpose, cancel, afresh=afresh, base=base)).failure:
                return ran
        return self.run(commit, check, task, purpose, cancel, afresh=afresh, base=base)

    def known(self, commit: str, check: str) -> CheckRun | None:
        """The latest whole run on this commit's files, if there has been one."""
        return latest(self.context, recipe_of(self.context.project, check), self._tree(commit))

    def for_trials(
        self, check: str, task: Task, base: str, cancel: Event
    ) -> Callable[[str, Collection[str] | None, float | None], CheckRun]:
        """Runs the check on one commit after another, all made from one piece of work."""
        runs = count()

        def run(commit: str, selection: Collection[str] | None, seconds: float | None) -> CheckRun:
            part = Part(selection, seconds or math.inf, keeps_builds=next(runs) > 0)
            return self.run(commit, check, task, Purpose.GATE, cancel, base=base, part=part)

        return run

    def _last_good(self, draft: CheckRun) -> str | None:
        """The commit on which the check last passed, if this one stands on it."""
        passed = last_passed(self.context, draft.recipe) if draft.commit else None
        root = self.context.project.root
        return (
            passed.commit
            if passed and git.is_ancestor(root, passed.commit or "", draft.commit or "")
            else None
        )

    @abstractmethod
    def _tree(self, commit: str) -> str:
        """Empty if the files may differ from the commit's."""

    @abstractmethod
    def _run(
        self, project: Project, draft: CheckRun, task: Task | None, cancel: Event, part: Part
    ) -> CheckRun: ...


class CloneChecker(Checker):
    """Checks a commit in a clone that has nothing else but what `setup` makes."""

    def __init__(self, context: Context, worker: str, folders: Folders, branch: str) -> None:
        super().__init__(context, worker)
        self._folders = folders
        self._branch = branch

    def tip(self) -> str:
        return self._folders.repository.tip(self._branch) or ""

    def _tree(self, commit: str) -> str:
        return self._folders.repository.git("rev-parse", f"{commit}^{{tree}}")

    def _run(
        self, project: Project, draft: CheckRun, task: Task | None, cancel: Event, part: Part
    ) -> CheckRun:
        commit = draft.commit or ""
        with self._folders.borrowed("check") as folder, contextlib.ExitStack() as stack:
            folder.check_out(commit, clean=not part.keeps_builds)
            folder.make_clone({self._branch: commit})
            folder.is_persons_own = draft.purpose == Purpose.BASE and git.is_ancestor(
                project.worktree, commit, "HEAD"
            )
            if part.hidden:
                laid = (
                    os.path.join(folder.top, path) for path in acceptance.lay_over(folder.top, part.hidden)
                )
                part = part._replace(selection=[os.path.relpath(path, folder.path) for path in laid])
                stack.callback(folder.check_out, commit)
            if failure := folder.set_up(project.settings, cancel):
                return draft._replace(failure=failure, was_set_up=False)
            if not draft.check:
                return draft
            ran = reported_checks.run(project, draft, task, cancel, folder, part.selection, part.seconds)
        if draft.purpose not in (Purpose.BASE, Purpose.WORK):
            return ran
        if not ran.failure:
            return ran._replace(failure=self._why_not_believed(ran, cancel))
        if project.settings.dispatch.setup:
            return ran
        advice = installing.advice(
            self._folders.repository, commit, has_dependencies=executors.is_sandboxed(project)
        )
        return ran._replace(output=ran.output + advice)

    def _why_not_believed(self, ran: CheckRun, cancel: Event) -> str | None:
        """Why a run that passed is red all the same."""
        if ran.task:
            return None
        if not ran.tests:
            is_expected = (
                ran.purpose == Purpose.WORK and ran.base and gives_outcomes(self.context, ran.recipe)
            )
            # A check that tests only what has changed gives none on the base either.
            if (
                is_expected
                and self.run(
                    ran.base or "", ran.check, None, Purpose.BASE, cancel, afresh=True, base=ran.base
                ).tests
            ):
                return f"check {quote(ran.check)} exited with 0, and ran no tests"
            return None
        if _has_noticed_broken_source(self.context, ran.recipe):
            return None
        repository = self._folders.repository
        kinds = FileKinds(repository.prefix, self.context.project.settings.review)
        broken = blind_checks.with_source_broken(
            repository, kinds, ran.commit or "", set(map(file_of, ran.tests.passed))
        )
        if broken and not self.run(broken, ran.check, None, Purpose.BROKEN, cancel, base=ran.commit).failure:
            return (
                f"check {quote(ran.check)} also passes with the source broken, so it does not test the clone. "
                "Have it import the project's own files, or have `setup` build and install them"
            )
        return None


class CheckoutChecker(Checker):
    """Checks the caller's checkout as it is."""

    def tip(self) -> str:
        return git.commit_of(self.context.project.worktree) or ""

    def _tree(self, commit: str) -> str:
        return ""

    def _run(
        self, project: Project, draft: CheckRun, task: Task | None, cancel: Event, part: Part
    ) -> CheckRun:
        executor = executors.in_checkout(project, self.context.engine.clones, self.worker)
        ran = checks.run(project, draft.check, task, draft.commit, cancel, executor, draft.base)
        failure = None if ran.verdict == "checked" else checks.describe(ran, project)
        return draft._replace(exit_code=ran.exit_code, failure=failure, output=ran.output or "")
