"""One worker's dispatch in one place: start runs on the tasks that are due, until nothing is left."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from ..agents.runner import Runner
from ..config.rules import within
from ..config.schema import Agent
from ..landing import reviews, submissions
from ..model import paths
from ..model.dispatch import DispatchEvent, ListedTask, Preview, Step
from ..model.errors import Code, Refused
from ..model.policy import SHORT_LEASE
from ..model.run import Outcome
from ..system import awake
from ..tasks import queries
from ..workers import alerts, retries
from . import steering, suspects
from .admission import Admission, Wait
from .agent_pool import AgentPool
from .reporter import base_alerts
from .run_socket import Answer
from .running import Running
from .scheduling import Candidate, Due, Scheduler
from .supervisor import Supervisor
from .workdir import Workdir
from .worker import Worker

_PAUSED_LOOK = 0.5  # seconds
_MOST_QUEUED = 256  # submissions. Further work would only grow stale while it waits
_FIRST_READ = 256  # tasks. More are read only if these leave a slot free
_OVER_BUDGET = "the cost limit was reached"


class Options(NamedTuple):
    watch: bool = False
    max_cost: float | None = None
    lease: float = SHORT_LEASE
    clones: bool | None = None  # whether runs get private clones. None leaves that to the settings
    into: str | None = None  # the landing branch
    external: Runner | None = None  # runs the agents that the settings do not name, in the checkout
    red_base: bool = False  # start agents although a shared check fails without their work


class DispatchLoop:
    def __init__(
        self,
        worker: Worker,
        workdir: Workdir,
        agents: AgentPool,
        scheduler: Scheduler,
        options: Options,
        answer: Answer,
    ) -> None:
        self.worker, self.workdir = worker, workdir
        self.running = Running(worker, workdir, agents, scheduler, answer)
        self._context, self._request = workdir.context, scheduler.request
        self._agents, self._scheduler, self._options = agents, scheduler, options
        self._supervisor = Supervisor(self._context, worker.id)
        self._is_paused = False
        self._read_further_at = 0.0  # so that such reads take a twentieth of the time, at most

    def preview(self) -> Preview:
        candidates, not_run, _ = self._scheduler.due(self._context)
        waiting = 0 if self._request.instruction else self._count("waiting")
        reason = (
            "dispatch is paused" if steering.paused(self._context) else _OVER_BUDGET * self._is_over_budget()
        )
        if reason:
            return Preview([], [*not_run, *(ListedTask(each.task, reason) for each in candidates)], waiting)
        starting: list[Candidate] = []
        for each in candidates:
            others = (
                other.task
                for other in starting
                if each.task.paths and paths.overlap(each.task.paths, other.task.paths)
            )
            if other := next(others, None):
                not_run.append(
                    ListedTask(
                        each.task, f"its paths overlap with those of {other.id}, so it starts after that"
                    )
                )
            else:
                starting.append(each)
        return Preview([(each.task, each.agent) for each in starting], not_run, waiting)

    def progress(self) -> tuple[int, int]:
        """The tasks that this dispatch has finished with, and those plus the ones that it may yet get to."""
        done = len(self.worker.summary.ended(Outcome.DONE)) + len(self.worker.summary.ended(Outcome.ANSWERED))
        ahead = self._count("pending") - (done if self._request.instruction else 0)
        return done, done + len(self.running.jobs) + max(ahead, 0)

    def run(self, beside: contextlib.AbstractContextManager[None], is_outdated: Callable[[], bool]) -> None:
        """Once it `is_outdated`, it starts no more runs."""
        worker, summary = self.worker, self.worker.summary
        with worker.registered(), awake.kept():
            self._recover()
            alerts.clear_old(self._context.without_board())
            retries.rearm_breaker(self._context.without_board(), worker.id)
            with beside, self.workdir.opened():
                worker.loop(lambda: self._step(is_outdated), self.running.end_all)
            summary.recount_failures(queries.by_ids(self._context, summary.failed_or_retried()))
            worker.reporter.close(
                self._agents.alerts() + self.workdir.alerts() + base_alerts(worker.faults, self.workdir.base)
            )
            summary.stopped_agents = self._agents.out_of_work()
            summary.waiting = self._count("waiting")

    def _count(self, view: str) -> int:
        return queries.page(self._context, self._request.wanted._replace(view=view), 1).total

    def _step(self, is_outdated: Callable[[], bool]) -> bool:
        """False once nothing is left to do or to wait for."""
        watch = self._options.watch
        self._recover()
        self._supervisor.look(self.running.jobs.values())
        for event in self.workdir.step():
            self.running.conclude(event)
        if is_outdated():
            return bool(self.running.jobs)
        streaks = retries.streaks(self._context.without_board())
        admission = Admission(
            self._context.project.settings,
            self._agents,
            self.workdir,
            self.worker.faults,
            streaks,
            self.running.jobs.values(),
            submissions.reservations(self._context.without_board()),
            self.running.not_before,
            self._options.red_base,
        )
        suspects.stop(self._context, admission, is_idle=False)
        is_busy = self._start_runs(admission) or bool(self.running.jobs) or self.workdir.is_busy
        if not is_busy and suspects.stop(self._context, admission, is_idle=True):
            is_busy = self._start_runs(admission) or bool(self.running.jobs)  # a fallback takes over
        on_trial = suspects.alerts(self._context, admission) if watch and not is_busy else []
        standing = (
            self._agents.alerts()
            + self.workdir.alerts()
            + on_trial
            + base_alerts(self.worker.faults, self.workdir.base)
        )
        self.worker.reporter.update(standing, aloud=watch)
        return is_busy or (watch and not self._is_over_budget())

    def _recover(self) -> None:
        for task in self.worker.presence.recover_others(self.workdir.save_abandoned):
            self.worker.emit(DispatchEvent(Step.RECOVERED, task))

    def _is_over_budget(self) -> bool:
        so_far = sum(job.control.progress.cost or 0 for job in self.running.jobs.values())
        return (
            self._options.max_cost is not None
            and (self.worker.summary.cost or 0) + so_far >= self._options.max_cost
        )

    def _waits_for_resume(self) -> bool:
        if (pause := steering.paused(self._context.without_board())) and not self._is_paused:
            self._context.engine.warn(
                f"Dispatch was paused by {pause.actor}. `punchlist resume` lets it go on."
            )
        self._is_paused = bool(pause)
        if pause:  # `resume` may be called in another workspace, whose changes do not wake us
            self.worker.look_again_within(_PAUSED_LOOK)
        return self._is_paused

    def _has_room(self, admission: Admission) -> bool:
        """Until a task has succeeded, work must not pile up unjudged, since all of it may be wasted."""
        limits, unjudged = admission.settings.dispatch, len(self.workdir.unjudged())
        is_cautious = limits.has_breaker and not (self.running.has_succeeded or self._options.red_base)
        return unjudged < _MOST_QUEUED and within(
            len(self.running.jobs) + unjudged * is_cautious, limits.concurrency
        )

    def _start_runs(self, admission: Admission) -> bool:
        """Start what there is room for. True if some task only has to wait its turn."""
        if not self._has_room(admission):
            return True
        most = _FIRST_READ
        while True:
            began, due = time.monotonic(), self._scheduler.due(self._context, most)
            if due.candidates and self._waits_for_resume():
                return True
            more_to_come = self._start_among(due, admission)
            if most > _FIRST_READ:
                self._read_further_at = began + (time.monotonic() - began) * 20
            if due.is_all:
                return more_to_come
            is_at_work = bool(self.running.jobs) or self.workdir.is_busy
            must_wait = most == _FIRST_READ and is_at_work and time.monotonic() < self._read_further_at
            if must_wait or not self._has_room(admission) or self.worker.stop.is_set():
                return True
            most *= 16

    def _start_among(self, due: Due, admission: Admission) -> bool:
        candidates, not_run, _ = due
        more_to_come = False
        for candidate in admission.ordered(candidates):
            task = candidate.task
            if task.id in self.running.jobs:
                continue
            if self.workdir.watches(task) and not candidate.submission:
                more_to_come = True  # its last work has only just come back
                continue
            if self._is_over_budget():
                not_run += self._pass_over(candidate, _OVER_BUDGET)
                continue
            if not self._has_room(admission) or self.worker.stop.is_set():
                return True
            match admission.decide(candidate):
                case Wait(seconds):
                    more_to_come = True
                    self.worker.look_again_within(seconds)
                case str(reason):
                    not_run += self._pass_over(candidate, reason)
                case Agent() as agent:
                    try:
                        more_to_come |= not self.running.start(candidate, agent, self._request.instruction)
                    except Refused as refusal:
                        if refusal.code in (
                            Code.ALREADY_CLAIMED,
                            Code.NOT_OWNER,
                            Code.NOT_FOUND,
                            Code.PAUSED,
                        ):
                            more_to_come = True  # another worker was first; look again
                        else:
                            not_run += self._pass_over(candidate, refusal.message)
        self.worker.summary.not_run = not_run
        return more_to_come or any(each.submission for each in candidates)

    def _pass_over(self, candidate: Candidate, reason: str) -> list[ListedTask]:
        """Work that the reviewer agent cannot get to goes to a person."""
        if not candidate.submission:
            return [ListedTask(candidate.task, reason)]
        reviews.leave_to_a_person(self._context, candidate.submission.id, f"No reviewer ran: {reason}.")
        return []
