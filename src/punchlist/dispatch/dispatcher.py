"""The dispatcher's loop: start what can start, wait for a change, and go on until nothing is left."""

import contextlib
import math
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from .. import git
from ..agents.runner import Runner, delivery_to
from ..config.rules import within
from ..config.schema import Agent
from ..execution.executor import Host
from ..forge import pull_request_records
from ..landing import review_stages
from ..landing.landing_site import LandingSite
from ..model import claim, faults
from ..model.dispatch import DispatchEvent, ListedTask, Preview, Step, Summary
from ..model.errors import Code, Refused, StoreError
from ..model.faults import Alert, Faults
from ..model.policy import DISPATCHER, SHORT_LEASE, ClaimMode
from ..model.run import Blame, Outcome, Progress, Run, RunClaim
from ..model.submission import DEFAULT_BRANCH
from ..tasks import queries
from ..tasks.context import Context
from ..tasks.feed import ChangeFeed
from ..tasks.routes import DispatchRequest
from ..workers import alerts, runs
from ..workers.this_worker import ThisWorker
from . import steering
from .admission import Admission, Wait
from .agent_pool import AgentPool
from .attempt import Ended, RunExecutor
from .breaker import Suspect
from .landing import Landing
from .records import RunContext, RunControl
from .reporter import Reporter, base_alerts
from .retries import Retries
from .scheduling import Candidate, Due, Scheduler
from .shared_checkout import SharedCheckout
from .supervisor import Supervisor
from .workdir import Workdir

Listener = Callable[[DispatchEvent], None]

_FULL_LOOK = 2.0  # seconds between looks for what time alone changes: leases, deferrals
_PAUSED_LOOK = 0.5
_MOST_QUEUED = 256  # submissions. Further work would only grow stale while it waits
_FIRST_READ = 256  # tasks. More are read only if these leave a slot free
_OVER_BUDGET = "the cost limit was reached"


class Options(NamedTuple):
    watch: bool = False
    max_cost: float | None = None
    lease: float = SHORT_LEASE
    into: str | None = None  # the landing branch, if runs get private clones
    external: Runner | None = None  # runs the agents that the settings do not name
    red_base: bool = False  # start agents although a shared check fails without their work


def _about_review(options: Options) -> str:
    if options.external:
        return "These agents work in your checkout, so [review] holds none of their work."
    if not options.into:
        raise Refused(
            Code.NO_REPOSITORY, "[review] can hold work only in a git repository. Run `git init`, and commit."
        )
    return "Each run had a private clone, as with --worktrees, since [review] needs that."


class Dispatcher:
    def __init__(self, context: Context, request: DispatchRequest, options: Options) -> None:
        """It stops once the context's `cancel` is set, which it then sets itself."""
        self.stop = context.cancel or threading.Event()
        self.summary = Summary()
        review = context.project.settings.review
        # Only work in a private clone can be held.
        self._needs_clones = context.project.settings.asks_for_review and not (
            options.into or request.instruction
        )
        if self._needs_clones and not options.external and git.is_repository(context.project.root):
            options = options._replace(into=DEFAULT_BRANCH)
        self._request, self._options, limits = request, options, context.project.settings.dispatch
        self._person = context.with_cancel(self.stop)
        mode = ClaimMode.LANDING if options.into else ClaimMode.RUN
        context = context.with_policy(DISPATCHER._replace(claim_mode=mode, lease=options.lease)).with_cancel(
            self.stop
        )
        self._worker = ThisWorker(context)
        self._context = context = context._replace(process_tag=self._worker.id)
        self._feed = ChangeFeed(lambda: [context], self.stop)
        self._faults = Faults(endless=options.watch)
        self._retries = Retries(context, limits, self.summary)
        self._reporter = Reporter(context, self._worker.id, self.summary)
        self._pool = AgentPool(context.project.settings, limits, options.external, endless=options.watch)
        for name in filter(None, (request.agent, review.agent)):
            self._pool.require_known(name)
        self._workdir: Workdir = SharedCheckout(context, self._faults)
        if options.into:
            site = LandingSite(context, self._worker.id, options.into, limits.setup, self._faults)
            self._workdir = Landing(
                context,
                site,
                self._retries.spend_retry,
                self._reporter.landed,
                self._feed.wake,
                8,
            )
        self._scheduler = Scheduler(request, self._worker.id, self._pool.knows, options.into)
        self._executor = RunExecutor(self._workdir, self._retries, request.instruction, watch=options.watch)
        self._running: dict[str, RunContext] = {}
        self._admission = Admission(
            context.project.settings, self._pool, self._workdir, self._retries, self._faults, self._running
        )
        self._ended: queue.SimpleQueue[Ended] = queue.SimpleQueue()
        self._supervisor = Supervisor(context, self._worker.id)
        self._is_paused = False
        self._next_look = _FULL_LOOK
        self._read_further_at = 0.0  # so that such reads take a twentieth of the time, at most
        self._is_idle = False
        self._listener: Listener = lambda _: None

    def preview(self) -> Preview:
        candidates, not_run, _ = self._scheduler.due(self._context)
        waiting = 0 if self._request.instruction else self._count("waiting")
        if reason := self._why_nothing_starts():
            return Preview([], [*not_run, *(ListedTask(each.task, reason) for each in candidates)], waiting)
        return Preview([(each.task, each.agent) for each in candidates], not_run, waiting)

    def _why_nothing_starts(self) -> str | None:
        if steering.paused(self._context):
            return "dispatch is paused"
        return _OVER_BUDGET if self._is_over_budget() else None

    def progress(self) -> tuple[int, int]:
        """The tasks that this dispatch has finished with, and those plus the ones that it may yet get to."""
        done = len(self.summary.ended(Outcome.DONE)) + len(self.summary.ended(Outcome.ANSWERED))
        ahead = self._count("pending") - (done if self._request.instruction else 0)
        return done, done + len(self._running) + max(ahead, 0)

    def steps(self) -> dict[str, Progress]:
        """How far each running task has got, by its id. Any thread may ask."""
        return {task_id: job.control.progress for task_id, job in list(self._running.items())}

    def run(self, listener: Listener) -> Summary:
        self._listener, began = listener, time.monotonic()
        if not self._options.watch and not queries.revision(self._context):
            return self.summary  # and a project without tasks gets no store
        if self._needs_clones:
            self.summary.remarks.append(_about_review(self._options))
        with self._worker.registered(), self._feed, self._reporter.opened():
            self._recover()
            if alerts.clear_old(self._context.without_board()):
                self._retries.recall_failures()
            with self._synced_with_forge(), self._workdir.opened(self.summary):
                self._work()
            self._retries.record()
            self._reporter.close(self._alerts())
            self.summary.stopped_agents = self._pool.out_of_work()
            self.summary.waiting = self._count("waiting")
            self.summary.seconds = time.monotonic() - began
        return self.summary

    def _synced_with_forge(self) -> contextlib.AbstractContextManager[None]:
        """`pr` may open one while we watch. Loading the client is slow, so a dispatch that needs none does not."""
        if not (self._options.watch or pull_request_records.open_ones(self._context.without_board())):
            return contextlib.nullcontext()
        from ..forge import syncing

        return syncing.beside_dispatch(self._person, watch=self._options.watch)

    def _count(self, view: str) -> int:
        return queries.page(self._context, self._request.wanted._replace(view=view), 1).total

    def _emit(self, event: DispatchEvent) -> None:
        try:
            self._listener(event)
        except OSError:  # as under `| head`
            self.stop.set()

    def _alerts(self) -> list[Alert]:
        on_trial = self._retries.alerts() if self._is_idle and self._options.watch else []
        return self._pool.alerts() + on_trial + base_alerts(self._faults, self._workdir.base.all_red())

    def _work(self) -> None:
        try:
            while not self.stop.is_set():
                began, self._next_look = time.monotonic(), _FULL_LOOK
                try:
                    if not self._step():
                        return
                    self._faults.clear(faults.STORE)
                    self._feed.wait(self._next_look)
                except (StoreError, OSError) as error:
                    self._executor.store_failed_at = time.monotonic()
                    self._faults.add(faults.STORE, str(error), began)
                    if (pause := self._faults.pause_left(faults.STORE)) == math.inf:
                        raise
                    self._context.engine.warn(f"{error} Trying again in {math.ceil(pause)} s.")
                    self.stop.wait(pause)
            self.summary.interrupted = True
        finally:
            self.stop.set()
            for job in self._running.values():
                job.control.end()
            while self._running:
                self._take(self._ended.get())

    def _step(self) -> bool:
        """False once nothing is left to do or to wait for."""
        while not self._ended.empty():
            self._take(self._ended.get())
        self._recover()
        self._supervisor.look(self._running.values())
        for event in self._workdir.poll():
            self._conclude(event, by_check=True, from_queue=True)
        self._retries.record()
        self._stop_suspects(is_idle=False)
        is_busy = self._start_runs() or bool(self._running) or self._workdir.is_busy
        if not is_busy and self._stop_suspects(is_idle=True):
            is_busy = self._start_runs() or bool(self._running)  # a fallback takes over
        self._is_idle = not is_busy
        self._reporter.update(self._alerts(), aloud=self._options.watch)
        return is_busy or (self._options.watch and not self._is_over_budget())

    def _recover(self) -> None:
        for task in self._worker.recover_others(self._workdir.save_abandoned):
            self._emit(DispatchEvent(Step.RECOVERED, task))

    def _stop_suspects(self, *, is_idle: bool) -> bool:
        def has_no_trial_left(suspect: Suspect) -> bool:
            """Under --watch, the next new task is its trial, unless a fallback can take over now."""
            has_fallback = suspect.kind == "agent" and self._pool.has_fallback(suspect.name)
            return is_idle and (has_fallback or not self._options.watch)

        stopped = list(self._retries.stop_suspects(has_no_trial_left))
        for suspect, why in stopped:
            if suspect.kind == "agent":
                self._pool.stopped[suspect.name] = why
            else:
                self._faults.give_up(faults.of_check(suspect.name), why)
        return bool(stopped)

    def _is_over_budget(self) -> bool:
        so_far = sum(job.control.progress.cost or 0 for job in self._running.values())
        return (
            self._options.max_cost is not None and (self.summary.cost or 0) + so_far >= self._options.max_cost
        )

    def _waits_for_resume(self) -> bool:
        if (pause := steering.paused(self._context.without_board())) and not self._is_paused:
            self._context.engine.warn(
                f"Dispatch was paused by {pause.actor}. `punchlist resume` lets it go on."
            )
        self._is_paused = bool(pause)
        # `resume` may be called in another workspace, whose changes do not wake us.
        self._next_look = min(self._next_look, _PAUSED_LOOK) if pause else self._next_look
        return self._is_paused

    def _has_room(self) -> bool:
        offered, under_way = len(self._workdir.offered()), len(self._running)
        if self._retries.awaits_first_success and not self._options.red_base:
            under_way += offered
        return offered < _MOST_QUEUED and within(
            under_way, self._context.project.settings.dispatch.concurrency
        )

    def _start_runs(self) -> bool:
        """Start what there is room for. True if some task only has to wait its turn."""
        if not self._has_room():
            return True
        most = _FIRST_READ
        while True:
            began, due = time.monotonic(), self._scheduler.due(self._context, most)
            if due.candidates and self._waits_for_resume():
                return True
            more_to_come = self._start_among(due)
            if most > _FIRST_READ:
                self._read_further_at = began + (time.monotonic() - began) * 20
            if due.is_all:
                return more_to_come
            is_at_work = bool(self._running) or self._workdir.is_busy
            must_wait = most == _FIRST_READ and is_at_work and time.monotonic() < self._read_further_at
            if must_wait or not self._has_room() or self.stop.is_set():
                return True
            most *= 16

    def _start_among(self, due: Due) -> bool:
        candidates, not_run, _ = due
        more_to_come = False
        for candidate in self._retries.ordered(candidates):
            task = candidate.task
            if task.id in self._running or (self._workdir.awaits(task) and not candidate.submission):
                continue
            if self._is_over_budget():
                not_run += self._pass_over(candidate, _OVER_BUDGET)
                continue
            if not self._has_room() or self.stop.is_set():
                return True
            match self._admission.decide(candidate, self._feed.wake, red_base=self._options.red_base):
                case Wait(seconds):
                    more_to_come, self._next_look = True, min(self._next_look, seconds)
                case str(reason):
                    not_run += self._pass_over(candidate, reason)
                case Agent() as agent:
                    try:
                        more_to_come |= not self._start(candidate, agent)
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
        self.summary.not_run = not_run
        return more_to_come or any(each.submission for each in candidates)

    def _pass_over(self, candidate: Candidate, reason: str) -> list[ListedTask]:
        """Work that the reviewer agent cannot get to goes to a person."""
        if not candidate.submission:
            return [ListedTask(candidate.task, reason)]
        review_stages.leave_to_a_person(self._context, candidate.submission.id, f"No reviewer ran: {reason}.")
        return []

    def _start(self, candidate: Candidate, agent: Agent) -> bool:
        task = candidate.task
        context = self._context.as_actor(f"{agent.name}#{self._worker.id}")
        attempts = runs.attempts(context.without_board(), task)
        if not (candidate.once or candidate.errand) and not within(
            attempts.visits - 1, self._context.project.settings.dispatch.stage_visits
        ):
            reason = runs.fail_for_bouncing(context, task, attempts.visits).blocked_reason
            self._conclude(DispatchEvent(Outcome.FAILED, task, reason=reason))
            return False
        attempt = 1 + (self._retries.last_attempt.get(task.id, 0) if candidate.once else attempts.tries)
        held = RunClaim.HELD if candidate.claims else None
        draft = Run(
            id=0,
            task=task.id,
            worker=self._worker.id,
            agent=agent.name,
            attempt=attempt,
            log="",
            started_at="",
            once=candidate.once,
            errand=candidate.errand,
            claim=held,
        )
        reviews = candidate.submission and candidate.submission.id
        task, run = runs.start(context, task, draft._replace(reviews=reviews, delivery=delivery_to(agent)))
        token = (held and task.token) or claim.make_unclaimed_token(
            task.id, os.urandom(8), reviews=bool(reviews)
        )
        job = RunContext(
            context.with_claim(token), candidate, task, run, agent, token, RunControl(), self.stop,
            context.project.worktree, Host(context.project.worktree, tag=self._worker.id),
        )  # fmt: skip

        def attend() -> None:
            self._ended.put(self._executor.make(job, self._pool.runner_of(agent)))
            self._feed.wake()

        threading.Thread(target=attend, daemon=True).start()
        self._running[task.id] = job
        self._pool.running[agent.name] += 1
        self._retries.started(task, run)
        self._emit(DispatchEvent(Step.STARTED, task, run))
        return True

    def _take(self, ended: Ended) -> None:
        job, run, run_result, result, began, error = ended
        del self._running[run.task]
        self._pool.running[run.agent] -= 1
        self._scheduler.forget(job.candidate)
        if error and not self.stop.is_set():
            raise error
        self.summary.add_run(run)
        if run_result.submission:
            self._workdir.expect(run_result.submission, job.task)
        event = DispatchEvent(run_result.outcome, job.task, run, run_result.reason)
        if run_result.blame == Blame.MACHINE:
            self._admission.machine_failed(run_result, began)
        elif run_result.outcome not in (Outcome.LOST, Outcome.INTERRUPTED, Outcome.STOPPED):
            self._admission.machine_worked(run_result)
        if result.limited is not None:
            event = event._replace(seconds=self._pool.rest(run.agent, result.limited, result.failure or ""))
        elif result.broken:
            event = event._replace(kind=Outcome.INTERRUPTED) if run.agent in self._pool.stopped else event
            self._pool.stopped[run.agent] = result.broken
        else:
            self._pool.worked(run.agent)
        self._conclude(event, by_check=run_result.check is not None)

    def _conclude(self, event: DispatchEvent, *, by_check: bool = False, from_queue: bool = False) -> None:
        """Report how a run ended, or what the merge queue made of it."""
        self.summary.add_event(event)
        event = event._replace(seconds=0) if event.kind == Outcome.RETRY else event
        self._emit(self._retries.ended(event, by_check=by_check, from_queue=from_queue))
