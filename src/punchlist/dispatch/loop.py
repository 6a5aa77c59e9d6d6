"""The dispatcher's loop: start what can start, wait for a run to end, and go on until nothing is left."""

import os
import queue
import random
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..model import paths
from ..model.errors import Refused
from ..model.policy import DISPATCHER, SHORT_LEASE
from ..model.task import Task
from ..tracker import queries, runs
from ..tracker.desk import Desk
from ..tracker.leases import Heartbeat
from ..tracker.unit import Unit
from . import agents, launch, prompt, verdict
from .agents import Agent, Limits, within
from .job import Job, Offer, Order, Outcome, Report, Runner
from .landing import Landing
from .presence import Presence
from .roster import Roster
from .selection import Selection
from .summary import Summary, entry
from .workplace import Checkout, Workplace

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
    guest: Runner | None = None  # runs the agents that the settings do not name


class Dispatcher:
    def __init__(
        self, desk: Desk, order: Order, options: Options, stop: threading.Event | None = None
    ) -> None:
        policy = DISPATCHER._replace(lease=options.lease)
        self._desk = desk.but(policy=policy._replace(hold="landing") if options.into else policy)
        self.stop = desk.office.stop = stop or threading.Event()
        self._presence = Presence(desk.office.lock)
        self._workplace: Workplace = (
            Landing(self._desk, options.into, options.limits.setup, self.stop, self._presence.id)
            if options.into
            else Checkout(desk)
        )
        self._order = order
        self._options = options
        self._limits = options.limits
        self._named = agents.agents(desk.project.settings)
        if options.guest:  # then a bare name means a guest, even if a preset has it too
            declared = desk.project.settings.agents
            ours = {*declared, *(self._named[name].fallback for name in declared)}
            self._named = {name: agent for name, agent in self._named.items() if name in ours}
        self._roster = Roster(self._named, self._limits.max_cooldown, Agent if options.guest else None)
        if order.agent and not options.guest:
            agents.named(self._named, order.agent)
        self._selection = Selection(order, self._presence.id, self._roster.knows)
        self._running: dict[str, Job] = {}
        self._ended: queue.SimpleQueue[tuple[Job, Outcome, Report] | BaseException | None] = (
            queue.SimpleQueue()
        )
        self._retry_at: dict[str, float] = {}
        self._errand_tries: dict[str, int] = {}
        self._budget = threading.Lock()
        self._listener: Emit = lambda _: None
        self.summary = Summary()

    def preview(self) -> dict[str, Any]:
        """Which agent would get which task now."""
        offers, not_run = self._desk.read(self._selection.offers)
        return {
            "tasks": [entry(offer.task, agent=offer.agent) for offer in offers],
            "total": len(offers),
            "not_run": [entry(task, reason=reason) for task, reason in not_run],
            "waiting": 0 if self._order.instruction else self._count("waiting"),
        }

    def progress(self) -> tuple[int, int]:
        """The tasks that this run has finished with, and those plus the ones that it may yet get to."""
        done = self.summary.finished
        ahead = self._count("pending") - (done if self._order.instruction else 0)
        return done, done + len(self._running) + max(ahead, 0)

    def _count(self, view: str) -> int:
        return self._desk.read(
            lambda unit: queries.page(unit, self._order.wanted._replace(view=view), 1).total
        )

    def run(self, emit: Emit) -> Summary:
        self._listener = emit
        self.summary = Summary()
        if not self._options.watch and not self._desk.read(Unit.revision):
            return self.summary  # and a project without tasks gets no store
        news = self._desk.office.database.watching(partial(self._ended.put, None))
        with self._presence.shown(), Heartbeat(self._desk, self._options.lease), news:
            self._recover()
            self._workplace.open()
            self._work()
            self._workplace.close(self.summary)
        self.summary.stopped_agents = self._roster.stopped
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
                revision = self._desk.read(Unit.revision)
                self._recover()
                for job in self._desk.glance(self._lost):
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
                polls = not self._desk.office.database.remote  # a remote store sends word
                if polls and self._has_room() and self._desk.read(Unit.revision) != revision:
                    return
            else:
                while not self._ended.empty():
                    self._take(self._ended.get())
                return

    def _recover(self) -> None:
        for dispatcher in self._presence.dead():
            for space in self._desk.glance(lambda unit: unit.shelf.space_names()):
                for task in self._desk.at(space).write(partial(runs.abandon, owner_suffix=f"#{dispatcher}")):
                    self._emit({"event": "recovered", "task": task.id, "title": task.title})

    def _lost(self, unit: Unit) -> list[Job]:
        return [job for job in self._running.values() if runs.is_lost(unit, job.task, job.log)]

    def _has_room(self) -> bool:
        return within(len(self._running), self._limits.concurrency)

    def _over_budget(self) -> bool:
        return self._options.max_cost is not None and (self.summary.cost or 0) >= self._options.max_cost

    def _start_runs(self) -> bool:
        """Start what there is room for. True if some task only has to wait its turn."""
        if not self._has_room():
            return True
        offers, not_run = self._desk.read(self._selection.offers)
        more_to_come = False
        for offer in offers:
            if offer.task.id in self._running:
                continue
            if self._over_budget():
                not_run.append((offer.task, "the cost limit was reached"))
            elif not self._roster.will_work(offer.agent):
                not_run.append((offer.task, f"its agent {offer.agent} was stopped"))
            elif not self._has_room() or self.stop.is_set():
                return True
            elif objection := self._workplace.objection(offer.task):
                not_run.append((offer.task, objection))
            elif self._must_wait(offer.task) or not (agent := self._roster.pick(offer.agent)):
                more_to_come = True
            else:
                try:
                    more_to_come |= not self._start(offer, agent)
                except Refused as refusal:
                    if refusal.code in ("already_claimed", "not_owner", "not_found"):
                        more_to_come = True  # another worker was first; look again
                    else:
                        not_run.append((offer.task, refusal.message))
        self.summary.not_run = not_run
        return more_to_come

    def _must_wait(self, task: Task) -> bool:
        in_the_way = (paths.overlap(task.paths, job.task.paths) for job in self._running.values())
        return self._retry_at.get(task.id, 0) > time.monotonic() or any(in_the_way)

    def _start(self, offer: Offer, agent: Agent) -> bool:
        task = offer.task
        owner = f"{agent.name}#{self._presence.id}"
        desk = self._desk.but(actor=owner)
        past = desk.snapshot(lambda unit: runs.past(unit, task))
        if not offer.once and not within(past.visits - 1, self._limits.stage_visits):
            reason = desk.write(partial(runs.fail_for_bouncing, seen=task, visits=past.visits)).blocked_reason
            self.summary.stopped_tasks.append((task, reason))
            self._emit({"event": "failed", "task": task.id, "title": task.title, "reason": reason})
            return False
        attempt = 1 + (self._errand_tries.get(task.id, 0) if offer.once else past.tries)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{attempt}-{os.urandom(2).hex()}.log"
        log = os.path.join(desk.project.folder, "logs", task.id, name)
        detail = {"agent": agent.name, "attempt": attempt, "log": log, "once": offer.once}
        task = desk.write(partial(runs.begin, seen=task, claims=offer.claims, detail=detail))
        job = Job(offer, task, agent, owner, attempt, log, threading.Event(), desk.project.worktree)
        threading.Thread(target=self._attend, args=(desk.but(claim=task.token), job), daemon=True).start()
        self._running[task.id] = job
        self._roster.running[agent.name] += 1
        self._emit({"event": "started", **_about(job)})
        return True

    def _attend(self, desk: Desk, job: Job) -> None:
        """One run, in a thread of its own."""
        outcome, report = Outcome("interrupted"), Report()
        try:
            os.makedirs(os.path.dirname(job.log), exist_ok=True)
            try:
                outcome, report = self._attempt(desk, job)
            except Refused as refusal:
                outcome = verdict.of_refusal(refusal)
            if outcome.kind == "agent_stopped":
                report = report._replace(broken=outcome.reason)
            if outcome.kind == "retry" and not self._may_retry(job):
                outcome = outcome._replace(kind="failed")
            verdict.close(desk, job, outcome, report)
        except BaseException as error:
            self._ended.put(error)
        finally:
            self._ended.put((job, outcome, report))

    def _attempt(self, desk: Desk, job: Job) -> tuple[Outcome, Report]:
        job = self._workplace.prepare(job)
        if outcome := self._workplace.resume(desk, job):
            return outcome, Report()
        job = job._replace(
            prompt=desk.snapshot(lambda unit: prompt.build(unit, job, self._order.instruction))
        )
        runner = self._options.guest if job.agent.name not in self._named else None
        report = (runner or partial(launch.run_job, desk, self._presence.id))(job, job.stop)
        return verdict.judge(desk, job, report, self._workplace, interrupted=self.stop.is_set()), report

    def _may_retry(self, job: Job) -> bool:
        if job.offer.once and not job.offer.errand:
            return False
        with self._budget:
            allowed = within(job.attempt - 1, self._limits.task_retries) and within(
                self.summary.retries, self._limits.total_retries
            )
            self.summary.retries += allowed
        return allowed

    def _take(self, ended: tuple[Job, Outcome, Report] | BaseException | None) -> None:
        if isinstance(ended, BaseException) and not self.stop.is_set():
            raise ended
        if not isinstance(ended, tuple):
            return
        job, outcome, report = ended
        name = job.agent.name
        del self._running[job.task.id]
        self._roster.running[name] -= 1
        self._selection.forget(job.offer)
        self.summary.add(job, outcome, report)
        event = {"event": outcome.kind, **_about(job), "reason": outcome.reason}
        if outcome.kind == "retry":
            event["seconds"] = min(2 ** min(job.attempt - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
            self._retry_at[job.task.id] = time.monotonic() + event["seconds"]
            self._errand_tries[job.task.id] = job.attempt
        if report.limited is None:
            self._roster.worked(name)
        else:
            event["seconds"] = self._roster.cool(name, report.limited)
        if report.broken:
            event["event"] = "interrupted" if name in self._roster.stopped else event["event"]
            self._roster.stopped[name] = report.broken
        self._emit(event)


def _about(job: Job) -> dict[str, Any]:
    return {
        "task": job.task.id,
        "title": job.task.title,
        "agent": job.agent.name,
        "attempt": job.attempt,
        "log": job.log,
    }
