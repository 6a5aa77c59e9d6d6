"""A dispatch: start runs on the tasks that are due, and go on until nothing is left."""

import contextlib
import os
import random
import threading
import time
from typing import NamedTuple

from .. import git
from ..agents.runner import Runner, delivery_to
from ..config.rules import within
from ..config.schema import Agent
from ..execution.executor import Host
from ..execution.sandbox import support
from ..landing import reviews, submissions
from ..model import claim, faults, paths
from ..model.dispatch import DispatchEvent, ListedTask, Preview, Step, Summary
from ..model.errors import Code, Refused
from ..model.policy import DISPATCHER, SHORT_LEASE, ClaimMode
from ..model.run import Blame, Outcome, Progress, Run, RunClaim
from ..system import awake
from ..tasks import queries
from ..tasks.checks import Site
from ..tasks.context import Context
from ..tasks.routes import DispatchRequest
from ..workers import alerts, retries, runs
from . import attempt, steering, suspects
from .admission import Admission, Wait
from .agent_pool import AgentPool
from .clones import Clones
from .records import RunContext, RunControl
from .reporter import base_alerts
from .run_socket import Answer
from .scheduling import Candidate, Due, Scheduler
from .supervisor import Supervisor
from .workdir import SharedCheckout, Workdir
from .worker import Listener, Worker

_PAUSED_LOOK = 0.5  # seconds
_MOST_QUEUED = 256  # submissions. Further work would only grow stale while it waits
_FIRST_READ = 256  # tasks. More are read only if these leave a slot free
_OVER_BUDGET = "the cost limit was reached"
_CHECK_PASSED = (Outcome.DONE, Step.REVIEW, Outcome.REJECTED)


class Options(NamedTuple):
    watch: bool = False
    max_cost: float | None = None
    lease: float = SHORT_LEASE
    clones: bool | None = None  # whether runs get private clones. None leaves that to the settings
    into: str | None = None  # the landing branch
    external: Runner | None = None  # runs the agents that the settings do not name, in the checkout
    red_base: bool = False  # start agents although a shared check fails without their work


class Dispatcher:
    def __init__(self, context: Context, request: DispatchRequest, options: Options, answer: Answer) -> None:
        """It stops once the context's `cancel` is set. `answer` runs the commands that its agents give."""
        self._answer = answer
        self.stop = context.cancel or threading.Event()
        self.summary = Summary()
        self._person = context.with_cancel(self.stop)
        self._request, self._options = request, options
        self._listener: Listener = lambda _: None
        self._running: dict[str, RunContext] = {}
        self._not_before: dict[str, float] = {}  # by task, when its retry may start
        self._ending = threading.Event()  # tells the runs that the dispatch is over
        self._is_externals_turn = bool(options.external and self._is_external(request.agent or ""))
        self._is_paused = self._has_succeeded = False
        self._read_further_at = 0.0  # so that such reads take a twentieth of the time, at most
        self._set_up()

    def _set_up(self) -> None:
        options, clones = self._options, self._wants_clones()
        policy = DISPATCHER._replace(
            claim_mode=ClaimMode.LANDING if clones else ClaimMode.RUN, lease=options.lease
        )
        self._worker = worker = Worker(
            self._person.with_policy(policy),
            self.summary,
            self._tell,
            watch=options.watch,
        )
        self._workdir: Workdir = Clones(worker, options.into) if clones else SharedCheckout(worker)
        self._context = context = self._workdir.context
        external = None if clones else options.external
        self._agents = AgentPool(lambda: context.project.settings, external, endless=options.watch)
        knows = (
            self._is_external if self._is_externals_turn and self._asks_for_clones() else self._agents.knows
        )
        self._scheduler = Scheduler(self._request, worker.id, knows, self._workdir.branch_name)
        self._supervisor = Supervisor(context, worker.id)
        review = worker.context.project.settings.review
        for name in filter(None, (self._request.agent, review.agent, review.tester)):
            self._agents.require_known(name, worker.context.project.settings)

    def _tell(self, event: DispatchEvent) -> None:
        self._listener(event)

    def _wants_clones(self) -> bool:
        return self._asks_for_clones() and not self._is_externals_turn

    def _asks_for_clones(self) -> bool:
        options, project = self._options, self._person.project
        if options.clones is not None or options.into:
            return bool(options.clones or options.into)
        return (
            not self._request.instruction
            and project.settings.wants_clones
            and git.is_repository(project.root)
        )

    def _is_external(self, agent: str) -> bool:
        return bool(agent) and agent not in self._person.project.settings.agent_names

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
        self._remark_on_review()
        if remark := support.remark(self._context.project.settings.sandbox):
            self._context.engine.warn(remark)
        self._dispatch(began)
        if self._must_move_to_clones() and not self.stop.is_set():
            self._dispatch_again(began)
        if self._options.external and self._workdir.branch_name:
            self._take_turns(began)
        return self.summary

    def _dispatch_again(self, began: float) -> None:
        self._ending.clear()
        self._set_up()
        self._dispatch(began)

    def _take_turns(self, began: float) -> None:
        """External agents cannot work in clones, so they and the others take turns while either gets a task on."""
        externals = Scheduler(self._request, self._worker.id, self._is_external, None)
        while not self.stop.is_set() and externals.due(self._context).candidates:
            for turn in (True, False):
                self._is_externals_turn, runs_before = turn, self.summary.runs
                if not self.stop.is_set():
                    self._dispatch_again(began)
                    self._remark_on_review()
            if self.summary.runs == runs_before:
                return

    def _remark_on_review(self) -> None:
        if (
            self._workdir.branch_name
            or self._request.instruction
            or not self._person.project.settings.asks_for_review
        ):
            return
        if not self._options.external and self._options.clones is None:
            raise Refused(
                Code.NO_REPOSITORY,
                "[review] can hold work only in a git repository. Run `git init`, and commit.",
            )
        who = "The editor's own agents" if self._is_externals_turn else "These agents"
        if (
            remark := f"{who} work in your checkout, so [review] holds none of their work."
        ) not in self.summary.remarks:
            self.summary.remarks.append(remark)

    def _dispatch(self, began: float) -> None:
        worker, summary = self._worker, self.summary
        with worker.registered(), awake.kept():
            self._recover()
            alerts.clear_old(self._context.without_board())
            retries.rearm_breaker(self._context.without_board(), worker.id)
            with self._synced_with_forge(), self._workdir.opened():
                worker.loop(self._step, self._end_runs)
            summary.recount_failures(queries.by_ids(self._context, summary.failed_or_retried()))
            worker.reporter.close(
                self._agents.alerts()
                + self._workdir.alerts()
                + base_alerts(worker.faults, self._workdir.base)
            )
            summary.stopped_agents = self._agents.out_of_work()
            summary.waiting = self._count("waiting")
            summary.seconds = time.monotonic() - began

    def _synced_with_forge(self) -> contextlib.AbstractContextManager[None]:
        """`pr` may open one while we watch. Loading the client is slow, so a dispatch that needs none does not."""
        from ..forge import pull_request_records

        if not (self._options.watch or pull_request_records.open_ones(self._context.without_board())):
            return contextlib.nullcontext()
        from ..forge import syncing

        return syncing.beside_dispatch(self._person, watch=self._options.watch)

    def _count(self, view: str) -> int:
        return queries.page(self._context, self._request.wanted._replace(view=view), 1).total

    def _must_move_to_clones(self) -> bool:
        """Whether the settings have come to ask for clones while runs work in the checkout."""
        return not self._workdir.branch_name and self._wants_clones()

    def _step(self) -> bool:
        """False once nothing is left to do or to wait for."""
        watch = self._options.watch
        self._recover()
        self._supervisor.look(self._running.values())
        for event in self._workdir.step():
            self._conclude(event)
        if self._must_move_to_clones():
            return bool(self._running)
        streaks = retries.streaks(self._context.without_board())
        admission = Admission(
            self._context.project.settings,
            self._agents,
            self._workdir,
            self._worker.faults,
            streaks,
            self._running.values(),
            submissions.reservations(self._context.without_board()),
            self._not_before,
            self._options.red_base,
        )
        suspects.stop(self._context, admission, is_idle=False)
        is_busy = self._start_runs(admission) or bool(self._running) or self._workdir.is_busy
        if not is_busy and suspects.stop(self._context, admission, is_idle=True):
            is_busy = self._start_runs(admission) or bool(self._running)  # a fallback takes over
        on_trial = suspects.alerts(self._context, admission) if watch and not is_busy else []
        standing = (
            self._agents.alerts()
            + self._workdir.alerts()
            + on_trial
            + base_alerts(self._worker.faults, self._workdir.base)
        )
        self._worker.reporter.update(standing, aloud=watch)
        return is_busy or (watch and not self._is_over_budget())

    def _end_runs(self) -> None:
        self._ending.set()
        for job in self._running.values():
            job.control.end()

    def _recover(self) -> None:
        for task in self._worker.presence.recover_others(self._workdir.save_abandoned):
            self._worker.emit(DispatchEvent(Step.RECOVERED, task))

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
        if pause:  # `resume` may be called in another workspace, whose changes do not wake us
            self._worker.look_again_within(_PAUSED_LOOK)
        return self._is_paused

    def _has_room(self, admission: Admission) -> bool:
        """Until a task has succeeded, work must not pile up unjudged, since all of it may be wasted."""
        limits, unjudged = admission.settings.dispatch, len(self._workdir.unjudged())
        is_cautious = limits.has_breaker and not (self._has_succeeded or self._options.red_base)
        return unjudged < _MOST_QUEUED and within(
            len(self._running) + unjudged * is_cautious, limits.concurrency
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
            is_at_work = bool(self._running) or self._workdir.is_busy
            must_wait = most == _FIRST_READ and is_at_work and time.monotonic() < self._read_further_at
            if must_wait or not self._has_room(admission) or self.stop.is_set():
                return True
            most *= 16

    def _start_among(self, due: Due, admission: Admission) -> bool:
        candidates, not_run, _ = due
        more_to_come = False
        for candidate in admission.ordered(candidates):
            task = candidate.task
            if task.id in self._running:
                continue
            if self._workdir.watches(task) and not candidate.submission:
                more_to_come = True  # its last work has only just come back
                continue
            if self._is_over_budget():
                not_run += self._pass_over(candidate, _OVER_BUDGET)
                continue
            if not self._has_room(admission) or self.stop.is_set():
                return True
            match admission.decide(candidate):
                case Wait(seconds):
                    more_to_come = True
                    self._worker.look_again_within(seconds)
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
        reviews.leave_to_a_person(self._context, candidate.submission.id, f"No reviewer ran: {reason}.")
        return []

    def _start(self, candidate: Candidate, agent: Agent) -> bool:
        task, worker = candidate.task, self._worker
        context = self._context.as_actor(f"{agent.name}#{worker.id}")
        attempts = runs.attempts(context.without_board(), task, candidate.once)
        is_bouncing = not within(attempts.visits - 1, context.project.settings.dispatch.stage_visits)
        if is_bouncing and not (candidate.once or candidate.errand):
            reason = runs.fail_for_bouncing(context, task, attempts.visits).blocked_reason
            self._conclude(DispatchEvent(Outcome.FAILED, task, reason=reason))
            return False
        draft = Run(
            id=0,
            task=task.id,
            worker=worker.id,
            agent=agent.name,
            attempt=1 + attempts.tries,
            log="",
            started_at="",
            once=candidate.once,
            errand=candidate.errand,
            claim=RunClaim.HELD if candidate.claims else None,
            reviews=candidate.submission and candidate.submission.id,
            delivery=delivery_to(agent),
            is_tester=candidate.is_tester,
        )
        task, run = runs.start(context, task, draft)
        token = (run.claim and task.token) or claim.make_unclaimed_token(
            task.id, os.urandom(8), reviews=bool(run.reviews)
        )
        self._running[task.id] = job = RunContext(
            context.with_claim(token),
            candidate,
            task,
            run,
            agent,
            token,
            RunControl(),
            self._ending,
            Site(Host(context.project.worktree)),
        )
        self._agents.running[agent.name] += 1
        runner, instruction = self._agents.runner_of(agent), self._request.instruction
        worker.pool.start(
            ("run", run.id),
            lambda _: attempt.make(worker, self._workdir, job, runner, instruction, self._answer),
            lambda ended: self._take(job, ended) if ended else None,
        )
        worker.emit(
            DispatchEvent(
                Step.STARTED,
                task,
                run,
                "rework" if task.work and run.attempt == 1 and run.role == "worker" else None,
            )
        )
        return True

    def _take(self, job: RunContext, ended: attempt.Ended) -> None:
        run, judged, result, began, error = ended
        machine, agents = self._worker.faults, self._agents
        del self._running[run.task]
        agents.running[run.agent] -= 1
        self._scheduler.forget(job.candidate)
        if error and not self._ending.is_set():
            raise error
        self.summary.add_run(run)
        if judged.submission:
            self._workdir.watch(judged.submission, job.task)
        event = DispatchEvent(judged.outcome if error else run.outcome, job.task, run, judged.reason)
        if judged.blame == Blame.MACHINE:
            machine.add(faults.of_check(judged.check) if judged.check else faults.RUNS, judged.reason, began)
        elif judged.outcome not in (Outcome.LOST, Outcome.INTERRUPTED, Outcome.STOPPED):
            for subject in (faults.RUNS, *([faults.of_check(judged.check)] if judged.check else ())):
                machine.clear(subject)
        if result.limited is not None:
            event = event._replace(seconds=agents.rest(run.agent, result.limited, result.failure or ""))
        elif result.broken:
            event = event._replace(kind=Outcome.INTERRUPTED) if run.agent in agents.stopped else event
            agents.stopped[run.agent] = result.broken
        else:
            agents.worked(run.agent)
        self._conclude(event)

    def _conclude(self, event: DispatchEvent) -> None:
        """Report how a run ended, or what the merge queue made of it."""
        self.summary.add_event(event)
        run = event.run
        self._has_succeeded |= event.kind in _CHECK_PASSED and bool(run and not (run.once or run.reviews))
        if event.kind == Outcome.RETRY:
            is_own = run is not None and run.blame == Blame.TASK
            pause = faults.pause_after(run.attempt) * random.uniform(0.5, 1) if run and is_own else 0
            self._not_before[event.task.id] = self._worker.faults.clock() + pause
            event = event._replace(seconds=pause)
        self._worker.emit(event)
