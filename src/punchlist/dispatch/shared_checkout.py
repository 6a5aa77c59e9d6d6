"""Runs that all work in the caller's checkout. A task is done when its check passes there."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from .. import git
from ..execution.executor import Host
from ..landing.base import Base
from ..landing.checking import CheckResult
from ..model.dispatch import DispatchEvent, Summary
from ..model.errors import CheckFailed
from ..model.faults import Faults
from ..model.proof import NOT_STARTED, Proof
from ..model.run import Blame, Outcome
from ..model.submission import Submission
from ..model.task import Task
from ..tasks import actions, blocker_work, checks
from ..tasks.context import Context
from .records import RunContext, RunResult


class SharedCheckout:
    is_busy = False

    def __init__(self, context: Context, machine: Faults) -> None:
        self._context = context
        self._cancel = context.cancel or threading.Event()
        self._reruns = context.project.settings.queue.reruns
        self._tried_on_red: dict[str, str] = {}  # the check, by task
        self.base = Base(self, machine, self._reruns, self._cancel)

    def tip(self) -> str:
        return git.commit_of(self._context.project.worktree) or ""

    def has_passed(self, commit: str, check: str) -> bool:
        return False  # the files may differ from any commit's

    def run(self, commit: str, check: str, task: Task | None, cancel: threading.Event) -> CheckResult:
        project = self._context.project
        return CheckResult.of(
            checks.run(
                project, check, task, commit, cancel, Host(project.worktree, tag=self._context.process_tag)
            ),
            project,
        )

    @contextlib.contextmanager
    def opened(self, summary: Summary) -> Iterator[None]:
        try:
            yield
        finally:
            self._cancel.set()
            self.base.join()

    def save_abandoned(self) -> None:
        pass

    def objection(self, task: Task) -> str | None:
        if task.work or self._context.project.has_worktree(self._context.space, task.id):
            return "it has work that has not landed; use --worktrees, or `punchlist clean`"
        if self.base.red(self._tried_on_red.get(task.id)):
            return "its check failed before its work too, and waits to be mended"
        for blocker in blocker_work.missing_here(self._context, task):
            return f"this checkout lacks the work of its blocker {blocker}; merge that, or use --worktrees"
        return None

    def entered(self, job: RunContext) -> contextlib.AbstractContextManager[RunContext]:
        return contextlib.nullcontext(job)

    def finish(self, job: RunContext, last_words: str) -> RunResult:
        check = job.context.project.settings.check_for(job.task.check)
        proof = None if check else Proof("text", f"{job.agent.name} exited with 0")
        try:
            context = job.context.with_cancel(job.control.cancel)._replace(reruns=self._reruns)
            done = actions.complete(context, job.task.id, proof, last_words).task.proof
        except CheckFailed as failed:
            if check and self.base.red(check):
                self._tried_on_red[job.task.id] = check
                return RunResult(Outcome.RETRY, failed.cause, Blame.BASE, check=check)
            is_machines = failed.exit_code in NOT_STARTED and not self._was_changed(check or "")
            return RunResult(
                Outcome.RETRY, failed.cause, Blame.MACHINE if is_machines else Blame.TASK, check=check
            )
        if check:
            self.base.passed(check)
        return RunResult(Outcome.DONE, done.verdict if done else "", check=check)

    def _was_changed(self, check: str) -> bool:
        """Whether a file that the check names differs from the commit's. There is no clean copy to run it on."""
        project = self._context.project
        changed = (
            git.listed(project.worktree, "diff", "--name-only", "--relative", "HEAD") if self.tip() else []
        )
        return any(path in project.settings.check_named(check).run for path in changed)

    def expect(self, submission: Submission, task: Task) -> None:
        pass

    def awaits(self, task: Task) -> bool:
        return False

    def offered(self) -> Sequence[tuple[Task, str]]:
        return ()

    def poll(self) -> Iterator[DispatchEvent]:
        return iter(())
