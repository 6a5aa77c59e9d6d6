"""Running the project's checks."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from threading import Event
from typing import NamedTuple

from .. import git
from ..config.project import Project, is_board
from ..execution import lanes
from ..execution.executor import Executor, Host, Program, from_settings, variables_of
from ..model.errors import CheckFailed, Code, Refused, quote
from ..model.evidence import Account
from ..model.proof import Proof
from ..model.task import Task, label
from ..system import process
from ..system.single_flight import SingleFlight

OUTPUT_KEPT = 4_000  # bytes
_RUNNING: SingleFlight[Proof] = SingleFlight()


class Site(NamedTuple):
    """Where a dispatch runs a task's checks."""

    executor: Executor
    clone: str | None = None  # the project's folder on the host, if it is in a clone
    base: str | None = None  # the commit that the work stands on
    on_finish: Callable[[Account, Event], None] | None = (
        None  # hears the run's own `done` first, and may refuse it
    )
    calls: list[object] | None = None  # has an entry for each call of the run's that waits for a check

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """An agent that is silent meanwhile has not stalled."""
        calls = [] if self.calls is None else self.calls
        calls.append(self)
        try:
            yield
        finally:
            calls.pop()


class Checks:
    """Runs checks in one checkout. A check runs for each task, unless it is declared `shared`."""

    def __init__(
        self, project: Project, cancel: Event | None = None, *, site: Site | None = None, reruns: int = 0
    ) -> None:
        self._site = site or Site(Host(project.worktree))
        self._reruns = reruns
        self._project = project
        self._cancel = cancel
        self._shared: dict[str, Proof] = {}

    def run(self, name: str, task: Task | None) -> Proof:
        """The result as a proof: `checked` if the check passed, else `decayed`.

        If this process is running the check for this task already, that run's result is awaited.
        """
        if name in self._shared:
            return self._shared[name]
        shared = self._project.settings.check_named(name).shared
        with self._site.waiting():
            if task:
                key = (self._site.clone or self._project.worktree, name, task.id, task.created_at)
                ran = _RUNNING.run(key, lambda: self._run(name, None if shared else task), self._cancel)
            else:
                ran = self._run(name, None)
        if shared:
            self._shared[name] = ran
        return ran

    def _run(self, name: str, task: Task | None) -> Proof:
        commit, dirty = self._checkout
        for failures in range(1 + self._reruns):
            if (
                ran := run(
                    self._project,
                    name,
                    task,
                    commit,
                    self._cancel,
                    self._site.executor,
                    self._site.base,
                )
            ).verdict == "checked":
                return ran._replace(dirty=dirty or None, flaky=bool(failures) or None)
        return ran._replace(dirty=dirty or None)

    @cached_property
    def _checkout(self) -> tuple[str | None, bool]:
        """Its commit, and whether it has other changes than to the boards."""
        project = self._project
        if self._site.clone or not (commit := git.commit_of(project.worktree)):
            return None, False
        changed = (
            entry[3:] for entry in git.listed(project.worktree, "status", "--porcelain", "--no-renames")
        )
        top = git.run(project.worktree, "rev-parse", "--show-toplevel")
        return commit, any(not is_board(os.path.join(top, path)) for path in changed)


def run(
    project: Project,
    name: str,
    task: Task | None,
    commit: str | None,
    cancel: Event | None,
    executor: Executor,
    base: str | None = None,
    prepare: Callable[[Program], Program] = lambda program: program,
) -> Proof:
    """Run a check once, where the executor has this commit. `base` is the last one known to be good."""
    check, output = project.settings.check_named(name), process.Tail(OUTPUT_KEPT)
    if cancel and cancel.is_set():
        raise _stopped(name)
    with lanes.taken(project, cancel) as lane:
        variables = variables_of(task) | lane | {"PUNCHLIST_BASE": base or commit or ""}
        ending = executor.run(
            program := prepare(from_settings(check.run, check.timeout, variables)), output.add, cancel
        )
    if ending == "stopped":
        raise _stopped(name)
    code = ending if isinstance(ending, int) else None
    said = output.text + (executor.advice(program, output.text) if code != 0 else "")
    return Proof("test", name, "checked" if code == 0 else "decayed", name, code, commit, said)


def _stopped(name: str) -> Refused:
    return Refused(Code.STOPPED, f"The check {quote(name)} was stopped.")


def describe(ran: Proof, project: Project) -> str:
    """Like: check 'tests' exited with 1"""
    ending: process.Ending = "timeout" if ran.exit_code is None else ran.exit_code
    timeout = project.settings.check_named(ran.check or "").timeout
    return f"check {quote(ran.check)} {process.describe(ending, timeout)}"


def failure(task: Task, ran: Proof, project: Project) -> CheckFailed:
    how, output = describe(ran, project), f"\n{ran.output}" if ran.output else ""
    error = CheckFailed(
        Code.CHECK_FAILED, f"{label(task)} is not done: its {how}. Fix that and try again.{output}"
    )
    error.cause, error.exit_code = f"The {how}.{output}", ran.exit_code
    return error
