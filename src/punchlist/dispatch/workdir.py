"""Where runs do their work, and what finishing means there."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from .. import git
from ..agents.runner import AgentResult
from ..execution import executors
from ..landing import checker
from ..landing.base import Base
from ..landing.checker import CheckoutChecker
from ..model.check_run import CheckRun
from ..model.dispatch import DispatchEvent
from ..model.errors import CheckFailed
from ..model.faults import Alert
from ..model.proof import NOT_STARTED, Proof
from ..model.run import Blame, Outcome
from ..model.submission import Submission
from ..model.task import Task
from ..tasks import actions, blocker_work
from ..tasks.checks import Site
from ..tasks.context import Context
from .records import RunContext, RunResult
from .worker import Worker


class Workdir(ABC):
    base: Base
    context: Context  # has the settings that hold for its work
    branch_name: str | None = None  # where the work lands
    is_busy = False  # whether work that was offered still waits for its verdict

    @abstractmethod
    def objection(self, task: Task) -> str | None:
        """Why the task cannot be worked on here."""

    @abstractmethod
    def finish(self, job: RunContext, last_words: str) -> RunResult:
        """The agent's work is complete: make the task done, or offer the work for landing."""

    @abstractmethod
    def step(self) -> Iterator[DispatchEvent]:
        """What has become of work that was offered."""

    def opened(self) -> AbstractContextManager[None]:
        """Around the whole dispatch."""
        return contextlib.nullcontext()

    @abstractmethod
    def entered(self, job: RunContext) -> AbstractContextManager[RunContext]:
        """Around one run. Gives the run with the place where it works."""

    def explained(self, job: RunContext, result: AgentResult) -> AgentResult:
        """The agent's result, with what this place knows of why it failed."""
        return result

    def is_left_as_refused(self, job: RunContext) -> bool:
        """Whether the run's `done` was refused, and it has neither answered that nor changed anything since."""
        return False

    def save_abandoned(self) -> None:  # noqa: B027
        """Keep what the runs of a dead dispatcher had done."""

    def watch(self, submission: Submission, task: Task) -> None:  # noqa: B027
        """The offer is recorded, so `step` is to report on it."""

    def alerts(self) -> list[Alert]:
        return []

    def watches(self, task: Task) -> bool:
        """Whether `step` has yet to report on this task."""
        return False

    def unjudged(self) -> Sequence[tuple[Task, str]]:
        """The tasks whose offered work is yet to be judged, each with its agent. Work that is held up is not."""
        return ()


class SharedCheckout(Workdir):
    """Runs that all work in the caller's checkout. A task is done when its check passes there."""

    def __init__(self, worker: Worker) -> None:
        self.context = worker.context
        self._checker = CheckoutChecker(worker.context, worker.id)
        self._tried_on_red: dict[str, str] = {}  # the check, by task
        self.base = Base(self._checker, worker.pool)

    def step(self) -> Iterator[DispatchEvent]:
        self.base.refresh()
        return iter(())

    def entered(self, job: RunContext) -> AbstractContextManager[RunContext]:
        executor = executors.in_checkout(
            job.context.project, self.context.engine.clones, self._checker.worker
        )
        return contextlib.nullcontext(job._replace(site=Site(executor)))

    def objection(self, task: Task) -> str | None:
        if task.work:
            return "it has work that has not landed; use --worktrees, or `punchlist clean`"
        if self._tried_on_red.get(task.id) in self.base.red:
            return "its check failed before its work too, and waits to be mended"
        for blocker in blocker_work.missing_here(self.context, task):
            return f"this checkout lacks the work of its blocker {blocker}; merge that, or use --worktrees"
        return None

    def finish(self, job: RunContext, last_words: str) -> RunResult:
        settings = job.context.project.settings
        check = settings.check_for(job.task.check)
        proof = None if check else Proof("text", f"{job.agent.name} exited with 0")
        try:
            context = job.context.with_cancel(job.control.cancel)._replace(
                reruns=settings.queue.reruns, site=job.site
            )
            done = actions.complete(context, job.task.id, proof, last_words).task.proof
        except CheckFailed as failed:
            if check and check in self.base.red:
                self._tried_on_red[job.task.id] = check
                return RunResult(Outcome.RETRY, failed.cause, Blame.BASE, check=check)
            is_machines = failed.exit_code in NOT_STARTED and not self._was_changed(check or "")
            return RunResult(
                Outcome.RETRY, failed.cause, Blame.MACHINE if is_machines else Blame.TASK, check=check
            )
        if check and settings.is_shared(check):
            recipe = checker.recipe_of(job.context.project, check)
            ran = CheckRun(check=check, command=settings.checks[check].run, recipe=recipe, exit_code=0)
            self.base.passed(checker.record(self._checker.context, ran))
        return RunResult(Outcome.DONE, done.verdict if done else "", check=check)

    def _was_changed(self, check: str) -> bool:
        """Whether a file that the check names differs from the commit's. There is no clean copy to run it on."""
        project, has_commit = self.context.project, self._checker.tip()
        changed = (
            git.listed(project.worktree, "diff", "--name-only", "--relative", "HEAD") if has_commit else []
        )
        return any(path in project.settings.check_named(check).run for path in changed)
