"""The dispatcher's loop: start what can start, wait for a run to end, and go on until nothing is left."""

import os
import queue
import random
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..agents import settings as agent_settings
from ..agents import subprocess_runner
from ..agents.settings import Agent, Limits, within
from ..model import paths
from ..model.errors import Refused
from ..model.policy import DISPATCHER, SHORT_LEASE
from ..model.task import Task
from ..tracker import queries, runs, transactions
from ..tracker.context import Context
from ..tracker.leases import Heartbeat
from ..tracker.unit_of_work import UnitOfWork
from . import prompt
from .agent_pool import AgentPool
from .landing import Landing
from .outcome import close, judge, of_refusal
from .records import AgentResult, Candidate, DispatchRequest, Outcome, RunContext, Runner
from .scheduler import Scheduler
from .summary import Summary, entry
from .workdir import Checkout, Workdir
from .workers import WorkerLock

Emit = Callable[[dict[str, Any]], None]
_POLL = 0.25  # seconds between looks for others' changes
_FULL_LOOK = 2.0  # and between looks for what time alone changes: leases, deferrals
_LONGEST_BACKOFF = 60.0


class Options(NamedTuple):
    limits: Limits
    watch: bool = False
    max_cost: float | None = None
    lease: float = SHORT_LEASE
    into: str | None = None  # the landing branch, if tasks get worktrees
    external: Runner | None = None  # runs the agents that the settings do not name


class Dispatcher:
    def __init__(
        self, context: Context, order: DispatchRequest, options: Options, stop: threading.Event | None = None
    ) -> None:
        policy = DISPATCHER._replace(lease=options.lease)
        self._context = context.with_policy(policy._replace(hold="landing") if options.into else policy)
        self.stop = stop or threading.Event()
        self._context = self._context.with_cancel(self.stop)
        self._worker = WorkerLock(context.engine.lock)
        self._workdir: Workdir = (
            Landing(self._context, options.into, options.limits.setup, self.stop, self._worker.id)
            if options.into
            else Checkout(context)
        )
        self._order = order
        self._options = options
        self._limits = options.limits
        self._named = agent_settings.agents(context.project.settings)
        if options.external:  # then a bare name means a guest, even if a preset has it too
            declared = context.project.settings.agents
            ours = {*declared, *(self._named[name].fallback for name in declared)}
            self._named = {name: agent for name, agent in self._named.items() if name in ours}
        self._pool = AgentPool(self._named, self._limits.max_cooldown, Agent if options.external else None)
        if order.agent and not options.external:
            agent_settings.named(self._named, order.agent)
        self._scheduler = Scheduler(order, self._worker.id, self._pool.knows)
        self._running: dict[str, RunContext] = {}
        self._ended: queue.SimpleQueue[tuple[RunContext, Outcome, AgentResult] | BaseException | None] = (
            queue.SimpleQueue()
        )
        self._retry_at: dict[str, float] = {}
        self._errand_tries: dict[str, int] = {}
        self._budget = threading.Lock()
        self._listener: Emit = lambda _: None
        self.summary = Summary()

    def preview(self) -> dict[str, Any]:
        """Which agent would get which task now."""
        candidates, not_run = transactions.read(self._context, self._scheduler.candidates)
        return {
            "tasks": [entry(candidate.task, agent=candidate.agent) for candidate in candidates],
            "total": len(candidates),
            "not_run": [entry(task, reason=reason) for task, reason in not_run],
            "waiting": 0 if self._order.instruction else self._count("waiting"),
        }

    def progress(self) -> tuple[int, int]:
        """The tasks that this run has finished with, and those plus the ones that it may yet get to."""
        done = self.summary.finished
        ahead = self._count("pending") - (done if self._order.instruction else 0)
        return done, done + len(self._running) + max(ahead, 0)

    def _count(self, view: str) -> int:
        return transactions.read(
            self._context, lambda uow: queries.page(uow, self._order.wanted._replace(view=view), 1).total
        )

    def run(self, emit: Emit) -> Summary:
        self._listener = emit
        self.summary = Summary()
        if not self._options.watch and not transactions.read(self._context, UnitOfWork.revision):
            return self.summary  # and a project without tasks gets no store
        news = self._context.engine.database.watching(partial(self._ended.put, None))
        with self._worker.shown(), Heartbeat(self._context, self._options.lease), news:
            self._recover()
            self._workdir.open()
            self._work()
            self._workdir.close(self.summary)
        self.summary.stopped_agents = self._pool.stopped
        self.summary.waiting = self._count("waiting")
        return self.summary

    def _emit(self, event: dict[str, Any]) -> None:
        try:
            self._listener(event)
        except OSError:  # as under `| head`
            self.stop.set()

    def _work(self) -> None:
        try:
            while not self.stop.is_set():
                revision = transactions.read(self._context, UnitOfWork.revision)
                self._recover()
                for job in transactions.read(self._context.without_board(), self._lost):
                    job.stop.set()
                more_to_come = self._start_runs()
                if not (self._running or more_to_come or (self._options.watch and not self._over_budget())):
                    return
                self._wait(revision)
            self.summary.interrupted = True
        finally:
            self.stop.set()
            for job in self._running.values():
                job.stop.set()
            while self._running:
                self._take(self._ended.get())

    def _wait(self, revision: int) -> None:
        """Until a run ends, a retry falls due, or someone changes a task."""
        now = time.monotonic()
        deadline = min([now + _FULL_LOOK, *(at for at in self._retry_at.values() if at > now)])
        while not self.stop.is_set() and (left := deadline - time.monotonic()) > 0:
            try:
                self._take(self._ended.get(timeout=min(left, _POLL)))
            except queue.Empty:
                polls = not self._context.engine.database.remote  # a remote store sends word
                if (
                    polls
                    and self._has_room()
                    and transactions.read(self._context, UnitOfWork.revision) != revision
                ):
                    return
            else:
                while not self._ended.empty():
                    self._take(self._ended.get())
                return

    def _recover(self) -> None:
        for dispatcher in self._worker.dead():
            for space in transactions.read(self._context.without_board(), lambda uow: uow.spaces.names()):
                for task in transactions.write(
                    self._context.in_space(space), partial(runs.abandon, owner_suffix=f"#{dispatcher}")
                ):
                    self._emit({"event": "recovered", "task": task.id, "title": task.title})

    def _lost(self, uow: UnitOfWork) -> list[RunContext]:
        return [job for job in self._running.values() if runs.is_lost(uow, job.task, job.log)]

    def _has_room(self) -> bool:
        return within(len(self._running), self._limits.concurrency)

    def _over_budget(self) -> bool:
        return self._options.max_cost is not None and (self.summary.cost or 0) >= self._options.max_cost

    def _start_runs(self) -> bool:
        """Start what there is room for. True if some task only has to wait its turn."""
        if not self._has_room():
            return True
        candidates, not_run = transactions.read(self._context, self._scheduler.candidates)
        more_to_come = False
        for candidate in candidates:
            if candidate.task.id in self._running:
                continue
            if self._over_budget():
                not_run.append((candidate.task, "the cost limit was reached"))
            elif not self._pool.will_work(candidate.agent):
                not_run.append((candidate.task, f"its agent {candidate.agent} was stopped"))
            elif not self._has_room() or self.stop.is_set():
                return True
            elif objection := self._workdir.objection(candidate.task):
                not_run.append((candidate.task, objection))
            elif self._must_wait(candidate.task) or not (agent := self._pool.pick(candidate.agent)):
                more_to_come = True
            else:
                try:
                    more_to_come |= not self._start(candidate, agent)
                except Refused as refusal:
                    if refusal.code in ("already_claimed", "not_owner", "not_found"):
                        more_to_come = True  # another worker was first; look again
                    else:
                        not_run.append((candidate.task, refusal.message))
        self.summary.not_run = not_run
        return more_to_come

    def _must_wait(self, task: Task) -> bool:
        in_the_way = (paths.overlap(task.paths, job.task.paths) for job in self._running.values())
        return self._retry_at.get(task.id, 0) > time.monotonic() or any(in_the_way)

    def _start(self, candidate: Candidate, agent: Agent) -> bool:
        task = candidate.task
        owner = f"{agent.name}#{self._worker.id}"
        context = self._context.as_actor(owner)
        past = transactions.read(context.without_board(), lambda uow: runs.past(uow, task))
        if not candidate.once and not within(past.visits - 1, self._limits.stage_visits):
            reason = transactions.write(
                context, partial(runs.fail_for_bouncing, seen=task, visits=past.visits)
            ).blocked_reason
            self.summary.stopped_tasks.append((task, reason))
            self._emit({"event": "failed", "task": task.id, "title": task.title, "reason": reason})
            return False
        attempt = 1 + (self._errand_tries.get(task.id, 0) if candidate.once else past.tries)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{attempt}-{os.urandom(2).hex()}.log"
        log = os.path.join(context.project.folder, "logs", task.id, name)
        detail = {"agent": agent.name, "attempt": attempt, "log": log, "once": candidate.once}
        task = transactions.write(
            context, partial(runs.begin, seen=task, claims=candidate.claims, detail=detail)
        )
        job = RunContext(
            candidate, task, agent, owner, attempt, log, threading.Event(), context.project.worktree
        )
        threading.Thread(target=self._attend, args=(context.with_claim(task.token), job), daemon=True).start()
        self._running[task.id] = job
        self._pool.running[agent.name] += 1
        self._emit({"event": "started", **_about(job)})
        return True

    def _attend(self, context: Context, job: RunContext) -> None:
        """One run, in a thread of its own."""
        outcome, report = Outcome("interrupted"), AgentResult()
        try:
            os.makedirs(os.path.dirname(job.log), exist_ok=True)
            try:
                outcome, report = self._attempt(context, job)
            except Refused as refusal:
                outcome = of_refusal(refusal)
            if outcome.kind == "agent_stopped":
                report = report._replace(broken=outcome.reason)
            if outcome.kind == "retry" and not self._may_retry(job):
                outcome = outcome._replace(kind="failed")
            close(context, job, outcome, report)
        except BaseException as error:
            self._ended.put(error)
        finally:
            self._ended.put((job, outcome, report))

    def _attempt(self, context: Context, job: RunContext) -> tuple[Outcome, AgentResult]:
        job = self._workdir.prepare(job)
        if outcome := self._workdir.resume(context, job):
            return outcome, AgentResult()
        job = job._replace(
            prompt=transactions.read(
                context.without_board(), lambda uow: prompt.build(uow, job, self._order.instruction)
            )
        )
        runner = self._options.external if job.agent.name not in self._named else None
        report = (runner or partial(subprocess_runner.run_job, context, self._worker.id))(job, job.stop)
        return judge(context, job, report, self._workdir, interrupted=self.stop.is_set()), report

    def _may_retry(self, job: RunContext) -> bool:
        if job.candidate.once and not job.candidate.errand:
            return False
        with self._budget:
            allowed = within(job.attempt - 1, self._limits.task_retries) and within(
                self.summary.retries, self._limits.total_retries
            )
            self.summary.retries += allowed
        return allowed

    def _take(self, ended: tuple[RunContext, Outcome, AgentResult] | BaseException | None) -> None:
        if isinstance(ended, BaseException) and not self.stop.is_set():
            raise ended
        if not isinstance(ended, tuple):
            return
        job, outcome, report = ended
        name = job.agent.name
        del self._running[job.task.id]
        self._pool.running[name] -= 1
        self._scheduler.forget(job.candidate)
        self.summary.add(job, outcome, report)
        event = {"event": outcome.kind, **_about(job), "reason": outcome.reason}
        if outcome.kind == "retry":
            event["seconds"] = min(2 ** min(job.attempt - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
            self._retry_at[job.task.id] = time.monotonic() + event["seconds"]
            self._errand_tries[job.task.id] = job.attempt
        if report.limited is None:
            self._pool.worked(name)
        else:
            event["seconds"] = self._pool.cool(name, report.limited)
        if report.broken:
            event["event"] = "interrupted" if name in self._pool.stopped else event["event"]
            self._pool.stopped[name] = report.broken
        self._emit(event)


def _about(job: RunContext) -> dict[str, Any]:
    return {
        "task": job.task.id,
        "title": job.task.title,
        "agent": job.agent.name,
        "attempt": job.attempt,
        "log": job.log,
    }
