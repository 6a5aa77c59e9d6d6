"""The dispatcher's loop: start what can start, wait for a change, and go on until nothing is left."""

import os
import queue
import random
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from ..agents.runner import AgentResult, Runner
from ..agents.settings import Agent, Limits, within
from ..merge_queue.landing_site import LandingSite
from ..model import claim, paths
from ..model.dispatch import DispatchEvent, Entry, Preview, Step, Summary
from ..model.errors import Refused
from ..model.policy import DISPATCHER, SHORT_LEASE, ClaimMode
from ..model.run import Blame, Outcome, Run, RunClaim
from ..model.task import Task
from ..tracker import queries, runs
from ..tracker.context import Context
from ..tracker.feed import ChangeFeed
from ..tracker.scheduling import Candidate, DispatchRequest, Scheduler
from ..tracker.this_worker import ThisWorker
from . import outcome, prompt
from .agent_pool import AgentPool
from .agent_run import AgentRun
from .landing import Landing
from .records import RunContext, Verdict
from .workdir import SharedCheckout, Workdir

Listener = Callable[[DispatchEvent], None]

_FULL_LOOK = 2.0  # seconds between looks for what time alone changes: leases, deferrals
_LONGEST_BACKOFF = 60.0
_TIME_TO_EXIT = 30.0  # seconds, for an agent that has said that it is done


class Options(NamedTuple):
    limits: Limits
    watch: bool = False
    max_cost: float | None = None
    lease: float = SHORT_LEASE
    into: str | None = None  # the landing branch, if tasks get worktrees
    external: Runner | None = None  # runs the agents that the settings do not name


class _Ended(NamedTuple):
    job: RunContext
    run: Run
    verdict: Verdict
    result: AgentResult
    error: BaseException | None


class Dispatcher:
    def __init__(self, context: Context, request: DispatchRequest, options: Options) -> None:
        """It stops once the context's `cancel` is set, which it then sets itself."""
        self.stop = context.cancel or threading.Event()
        mode = ClaimMode.LANDING if options.into else ClaimMode.RUN
        self._context = context.with_policy(
            DISPATCHER._replace(claim_mode=mode, lease=options.lease)
        ).with_cancel(self.stop)
        self._worker = ThisWorker(self._context)
        self._context = self._context._replace(process_tag=self._worker.id)
        self._feed = ChangeFeed(lambda: [self._context], self.stop)
        self._workdir: Workdir = SharedCheckout(context)
        if options.into:
            site = LandingSite(self._context, self._worker.id, options.into, options.limits.setup)
            self._workdir = Landing(
                self._context, site, self._may_retry, self._feed.wake, watch=options.watch
            )
        self._request = request
        self._options = options
        self._limits = options.limits
        self._pool = AgentPool(context.project.settings, self._limits.max_cooldown, options.external)
        if request.agent:
            self._pool.require_known(request.agent)
        self._scheduler = Scheduler(request, self._worker.id, self._pool.knows)
        self._exit_by: dict[int, float] = {}
        self._running: dict[str, RunContext] = {}
        self._ended: queue.SimpleQueue[_Ended] = queue.SimpleQueue()
        self._retry_at: dict[str, float] = {}
        self._errand_tries: dict[str, int] = {}
        self._budget = threading.Lock()
        self._listener: Listener = lambda _: None
        self.summary = Summary()

    def preview(self) -> Preview:
        candidates, not_run = self._scheduler.candidates(self._context)
        waiting = 0 if self._request.instruction else self._count("waiting")
        return Preview([(each.task, each.agent) for each in candidates], not_run, waiting)

    def progress(self) -> tuple[int, int]:
        """The tasks that this dispatch has finished with, and those plus the ones that it may yet get to."""
        done = len(self.summary.ended(Outcome.DONE)) + len(self.summary.ended(Outcome.ANSWERED))
        ahead = self._count("pending") - (done if self._request.instruction else 0)
        return done, done + len(self._running) + max(ahead, 0)

    def run(self, listener: Listener) -> Summary:
        self._listener, began = listener, time.monotonic()
        if not self._options.watch and not queries.revision(self._context):
            return self.summary  # and a project without tasks gets no store
        with self._worker.registered(), self._feed:
            self._recover()
            with self._workdir.opened(self.summary):
                self._work()
        self.summary.stopped_agents = self._pool.stopped
        self.summary.waiting = self._count("waiting")
        self.summary.seconds = time.monotonic() - began
        return self.summary

    def _count(self, view: str) -> int:
        return queries.page(self._context, self._request.wanted._replace(view=view), 1).total

    def _emit(self, event: DispatchEvent) -> None:
        try:
            self._listener(event)
        except OSError:  # as under `| head`
            self.stop.set()

    def _work(self) -> None:
        try:
            while not self.stop.is_set():
                while not self._ended.empty():
                    self._take(self._ended.get())
                self._recover()
                self._cancel_finished_runs()
                self._poll_workdir()
                more_to_come = self._start_runs()
                if not (
                    self._running
                    or (self._workdir.is_busy and not self.summary.halted)
                    or more_to_come
                    or self._keeps_watching()
                ):
                    return
                now = time.monotonic()
                self._feed.wait(min([_FULL_LOOK, *(at - now for at in self._retry_at.values() if at > now)]))
            self.summary.interrupted = True
        finally:
            self.stop.set()
            for job in self._running.values():
                job.cancel.set()
            while self._running:
                self._take(self._ended.get())

    def _recover(self) -> None:
        for task in self._worker.recover_others(self._workdir.save_abandoned):
            self._emit(DispatchEvent(Step.RECOVERED, task))

    def _cancel_finished_runs(self) -> None:
        """End the agents whose runs have lost their tasks, and those that said they were done and do not exit."""
        alive = {run.id: run for run in runs.in_progress(self._context) if run.claim != RunClaim.LOST}
        now = time.monotonic()
        for job in self._running.values():
            run = alive.get(job.run.id)
            is_done = run and (run.claim == RunClaim.DONE or run.finished_with is not None)
            if not run or (is_done and now > self._exit_by.setdefault(run.id, now + _TIME_TO_EXIT)):
                job.cancel.set()

    def _poll_workdir(self) -> None:
        try:
            for event in () if self.summary.halted else self._workdir.poll():
                self._conclude(event)
        except Refused as refusal:
            self.summary.halted = None if refusal.code == "stopped" else refusal.message

    def _keeps_watching(self) -> bool:
        return self._options.watch and not self._over_budget() and not self.summary.halted

    def _has_room(self) -> bool:
        return within(len(self._running), self._limits.concurrency)

    def _over_budget(self) -> bool:
        return self._options.max_cost is not None and (self.summary.cost or 0) >= self._options.max_cost

    def _start_runs(self) -> bool:
        """Start what there is room for. True if some task only has to wait its turn."""
        if self.summary.halted:
            return False
        if not self._has_room():
            return True
        candidates, not_run = self._scheduler.candidates(self._context)
        more_to_come = False
        for candidate in candidates:
            task = candidate.task
            if task.id in self._running or self._workdir.awaits(task):
                continue
            if self._over_budget():
                not_run.append(Entry(task, "the cost limit was reached"))
            elif not self._pool.will_work(candidate.agent):
                not_run.append(Entry(task, f"its agent {candidate.agent} was stopped"))
            elif not self._has_room() or self.stop.is_set():
                return True
            elif objection := self._workdir.objection(task):
                not_run.append(Entry(task, objection))
            elif (
                candidate.is_being_typed
                or self._must_wait(task)
                or not (agent := self._pool.pick(candidate.agent))
            ):
                more_to_come = True
            else:
                try:
                    more_to_come |= not self._start(candidate, agent)
                except Refused as refusal:
                    if refusal.code in ("already_claimed", "not_owner", "not_found"):
                        more_to_come = True  # another worker was first; look again
                    else:
                        not_run.append(Entry(task, refusal.message))
        self.summary.not_run = not_run
        return more_to_come

    def _must_wait(self, task: Task) -> bool:
        in_the_way = (paths.overlap(task.paths, job.task.paths) for job in self._running.values())
        return self._retry_at.get(task.id, 0) > time.monotonic() or any(in_the_way)

    def _start(self, candidate: Candidate, agent: Agent) -> bool:
        task = candidate.task
        context = self._context.as_actor(f"{agent.name}#{self._worker.id}")
        attempts = runs.attempts(context.without_board(), task)
        if not candidate.once and not within(attempts.visits - 1, self._limits.stage_visits):
            reason = runs.fail_for_bouncing(context, task, attempts.visits).blocked_reason
            self.summary.add_outcome(Outcome.FAILED, Entry(task, reason))
            self._emit(DispatchEvent(Outcome.FAILED, task, reason=reason))
            return False
        attempt = 1 + (self._errand_tries.get(task.id, 0) if candidate.once else attempts.tries)
        held = RunClaim.HELD if candidate.claims else None
        draft = Run(
            0, task.id, self._worker.id, agent.name, attempt, "", "", candidate.once, candidate.errand, held
        )
        task, run = runs.start(context, task, draft)
        token = task.token if held and task.token else claim.make_token(task.id, None, os.urandom(8))
        job = RunContext(
            context.with_claim(token),
            candidate,
            task,
            run,
            agent,
            token,
            threading.Event(),
            context.project.worktree,
        )
        threading.Thread(target=self._attend, args=(job,), daemon=True).start()
        self._running[task.id] = job
        self._pool.running[agent.name] += 1
        self._emit(DispatchEvent(Step.STARTED, task, run))
        return True

    def _attend(self, job: RunContext) -> None:
        """One run, in a thread of its own."""
        run, verdict, result, failure = job.run, Verdict(Outcome.INTERRUPTED), AgentResult(), None
        agent_run = AgentRun()
        try:
            try:
                with self._workdir.entered(job) as placed:
                    text = prompt.build(placed, self._request.instruction)
                    result = agent_run.run(self._pool.runner_of(job.agent), placed, text)
                    verdict = outcome.judge(placed, result, self._workdir, interrupted=self.stop.is_set())
            except Refused as refusal:
                verdict = outcome.of_refusal(job, refusal)
            if verdict.outcome == Outcome.RETRY and not self._may_retry(run):
                verdict = verdict._replace(outcome=Outcome.FAILED)
            run = run._replace(
                tokens=agent_run.usage.tokens, cost=agent_run.usage.cost, session=agent_run.session
            )
            run, verdict = outcome.record(job, run, verdict, result)
        except BaseException as error:
            failure = error
        finally:
            self._ended.put(_Ended(job, run, verdict, result, failure))
            self._feed.wake()

    def _may_retry(self, run: Run) -> bool:
        if run.once and not run.errand:
            return False
        with self._budget:
            allowed = within(run.attempt - 1, self._limits.task_retries) and within(
                self.summary.retries, self._limits.total_retries
            )
            self.summary.retries += allowed
        return allowed

    def _take(self, ended: _Ended) -> None:
        job, run, verdict, result, error = ended
        del self._running[run.task]
        self._pool.running[run.agent] -= 1
        if error and not self.stop.is_set():
            raise error
        self._scheduler.forget(job.candidate)
        self.summary.add_run(run)
        self._exit_by.pop(run.id, None)
        if verdict.submission:
            self._workdir.expect(verdict.submission, job.task)
        event = DispatchEvent(verdict.outcome, job.task, run, verdict.reason)
        if result.limited is None:
            self._pool.worked(run.agent)
        else:
            event = event._replace(seconds=self._pool.cool(run.agent, result.limited))
        if why := verdict.reason if verdict.outcome == Outcome.AGENT_STOPPED else result.broken:
            if run.agent in self._pool.stopped:
                event = event._replace(kind=Outcome.INTERRUPTED)
            self._pool.stopped[run.agent] = why
        self._conclude(event)

    def _conclude(self, event: DispatchEvent) -> None:
        """Report how a run ended, or what the merge queue made of it."""
        run = event.run
        self.summary.add_outcome(Outcome(event.kind), Entry(event.task, event.reason or "", run and run.log))
        if event.kind == Outcome.RETRY and run and run.blame == Blame.TASK:
            pause = min(2 ** min(run.attempt - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
            event = event._replace(seconds=pause)
            self._retry_at[run.task] = time.monotonic() + pause
            self._errand_tries[run.task] = run.attempt
        self._emit(
            event._replace(seconds=0) if event.kind == Outcome.RETRY and event.seconds is None else event
        )
