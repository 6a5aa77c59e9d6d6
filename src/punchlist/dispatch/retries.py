"""What follows a failed run: a retry after a pause, a failed task, or a refund from the circuit breaker."""

import random
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from ..config.rules import UNLIMITED, within
from ..config.schema import Dispatch as Limits
from ..model import failure, faults
from ..model.dispatch import DispatchEvent, ListedTask, Step, Summary
from ..model.errors import counted
from ..model.faults import Alert, AlertKind
from ..model.run import FAILURES, Blame, Outcome, Run
from ..model.task import Task
from ..tasks.context import Context
from ..workers import runs
from .breaker import TRIALS, Breaker, Streak, Suspect
from .scheduling import Candidate

_AGENT_WORKED = (Outcome.SUBMITTED, Outcome.DONE, Outcome.MOVED, Outcome.SPLIT, Outcome.BLOCKED)
_CHECK_PASSED = (Outcome.DONE, Step.REVIEW, Outcome.REJECTED)
_FREE_STALLS = 2  # of one task. After that, it is likely the task that makes its agent hang


class Retries:
    def __init__(self, context: Context, limits: Limits, summary: Summary) -> None:
        self._context = context
        self._limits = limits
        self._summary = summary
        self._breaker = Breaker(UNLIMITED if limits.task_retries == UNLIMITED else limits.failure_streak)
        self._budget = threading.Lock()
        self._spent = 0
        self._stalls: Counter[str] = Counter()
        self._failed: dict[str, Task] = {}  # tasks that have had a failed run, for whatever cause
        self._not_before: dict[str, float] = {}
        self._unrecorded: deque[Callable[[], None]] = deque()  # so that none is lost while the store is down
        self._has_succeeded = False
        self._failed_before: set[str] = set()  # in a dispatch that ended with an alert
        self.last_attempt: dict[str, int] = {}

    def spend_retry(self, run: Run) -> bool:
        """Whether a task whose own fault failed this run gets another. Any thread may ask."""
        if run.once and not run.errand:
            return False
        with self._budget:
            allowed = within(run.attempt - 1, self._limits.task_retries) and within(
                self._spent, self._limits.total_retries
            )
            self._spent += allowed
        return allowed

    def recall_failures(self) -> None:
        """Start with other tasks than last time, or hard ones could keep the rest from ever being tried."""
        if self._breaker.is_on:
            self._failed_before = runs.tasks_with_refunds(self._context.without_board())

    def count_stall(self, run: Run) -> Blame:
        self._stalls[run.task] += 1
        return Blame.AGENT if self._stalls[run.task] <= _FREE_STALLS else Blame.TASK

    @property
    def awaits_first_success(self) -> bool:
        """Until a task has succeeded, work must not pile up unjudged, since all of it may be wasted."""
        return self._breaker.is_on and not self._has_succeeded

    def ordered(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Trials come from the end of the list, which has the least in common with the tasks that failed."""
        listed = list(reversed(candidates) if self._breaker.tripped() else candidates)
        if not self._has_succeeded:
            listed.sort(key=lambda each: each.task.id in self._failed_before)
        if self._breaker.is_building:
            listed.sort(key=lambda each: each.task.id in self._failed)
        return listed

    def pause_left(self, task: Task) -> float:
        return max(self._not_before.get(task.id, 0) - time.monotonic(), 0)

    def is_refunded(self, task: Task, agent: str) -> bool:
        """Whether it waits to hear what a trial shows."""
        streaks = self._breaker.tripped(self._suspects(task, agent)).values()
        return any(run.task == task.id for streak in streaks for run in streak.refunded)

    def waits_for_trial(self, task: Task, agent: str, in_flight: Collection[tuple[Task, str]]) -> bool:
        """A suspect on trial gets one task at a time."""
        tripped = self._breaker.tripped(self._suspects(task, agent))
        return bool(tripped) and any(
            each in tripped for other in in_flight for each in self._suspects(*other)
        )

    def started(self, task: Task, run: Run) -> None:
        self._breaker.started(run, self._suspects(task, run.agent))

    def ended(self, event: DispatchEvent, *, by_check: bool, from_queue: bool) -> DispatchEvent:
        """Gives the event with the pause before the retry."""
        task, run = event.task, event.run
        if run and not (run.once or run.reviews):
            agent, check = self._suspects(task, run.agent)
            # The queue's verdict comes late, and says nothing of how the agent is now.
            if not from_queue and (event.kind in _AGENT_WORKED or by_check):
                self._succeeded(agent)
            if event.kind in _CHECK_PASSED:
                self._has_succeeded = True
                self._breaker.hard |= self._failed_before
                self._succeeded(check)
            elif event.kind in FAILURES:
                self._failed[task.id] = task
                if run.blame == Blame.TASK:
                    self._refund(self._breaker.failed(run, check if by_check else agent), by_check)
        if event.kind != Outcome.RETRY or not run or run.blame != Blame.TASK:
            return event
        pause = faults.pause_after(run.attempt) * random.uniform(0.5, 1)
        self._not_before[task.id], self.last_attempt[task.id] = time.monotonic() + pause, run.attempt
        return event._replace(seconds=pause)

    def record(self) -> None:
        """Store what the breaker has decided."""
        while self._unrecorded:
            self._unrecorded[0]()
            self._unrecorded.popleft()

    def stop_suspects(self, has_no_trial_left: Callable[[Suspect], bool]) -> Iterator[tuple[Suspect, str]]:
        """Those whose trials have failed, or that have no task left to try, each with the message."""
        for suspect, streak in self._breaker.tripped().items():
            if has_no_trial_left(suspect) or streak.failed_trials >= TRIALS:
                streak.stopped = True
                yield suspect, _why_stopped(streak)

    def alerts(self) -> list[Alert]:
        """For the suspects that are on trial."""
        return [
            Alert(AlertKind.AGENT, name, _why_stopped(streak))
            if kind == "agent"
            else Alert(AlertKind.BASE, faults.of_check(name), _why_stopped(streak))
            for (kind, name), streak in self._breaker.tripped().items()
        ]

    def _suspects(self, task: Task, agent: str) -> tuple[Suspect, Suspect]:
        check = self._context.project.settings.check_for(task.check)
        return Suspect("agent", agent), Suspect("check", check or "")

    def _refund(self, refunded: Sequence[Run], by_check: bool) -> None:
        for run in refunded:
            self._unrecorded.append(
                partial(runs.refund, self._context, run, Blame.BASE if by_check else Blame.AGENT)
            )
            self._recount(run, Outcome.RETRY, -1)

    def _succeeded(self, suspect: Suspect) -> None:
        for run in self._breaker.succeeded(suspect):
            self._unrecorded.append(partial(runs.charge_again, self._context, run))
            self._recount(run, run.outcome, 1)

    def _recount(self, run: Run, outcome: Outcome, change: int) -> None:
        self._summary.add_outcome(outcome, ListedTask(self._failed[run.task], run.reason or "", run.log))
        with self._budget:
            self._spent += change if run.outcome == Outcome.RETRY else 0


def _why_stopped(streak: Streak) -> str:
    tasks = counted(len({run.task for run in streak.refunded}), "task")
    cause = failure.cause(streak.refunded[-1].reason or "")
    return (
        f"{tasks} failed alike with no success between them, and keep their retries. If the fault is theirs, "
        f"set failure_streak = -1 under [dispatch].\n{cause}"
    )
