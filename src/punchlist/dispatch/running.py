"""The runs that one dispatcher has under way: starting each, and taking in how it ended."""

import os
import random
import threading

from ..agents.runner import delivery_to
from ..config.rules import within
from ..config.schema import Agent
from ..execution.executor import Host
from ..model import claim, faults
from ..model.dispatch import DispatchEvent, Step
from ..model.run import Blame, Outcome, Run, RunClaim
from ..tasks.checks import Site
from ..workers import runs
from . import attempt
from .agent_pool import AgentPool
from .records import RunContext, RunControl
from .run_socket import Answer
from .scheduling import Candidate, Scheduler
from .workdir import Workdir
from .worker import Worker

_CHECK_PASSED = (Outcome.DONE, Step.REVIEW, Outcome.REJECTED)


class Running:
    def __init__(
        self, worker: Worker, workdir: Workdir, agents: AgentPool, scheduler: Scheduler, answer: Answer
    ) -> None:
        self.jobs: dict[str, RunContext] = {}  # by task
        self.not_before: dict[str, float] = {}  # by task, when its retry may start
        self.has_succeeded = False  # whether some work has passed its check
        self._worker, self._workdir, self._agents = worker, workdir, agents
        self._scheduler, self._answer = scheduler, answer
        self._ending = threading.Event()  # tells the runs that the dispatch is over

    def start(self, candidate: Candidate, agent: Agent, instruction: str) -> bool:
        """False if the task has failed instead, for going to and fro between stages."""
        task, worker = candidate.task, self._worker
        context = self._workdir.context.as_actor(f"{agent.name}#{worker.id}")
        attempts = runs.attempts(context.without_board(), task, candidate.once)
        is_bouncing = not within(attempts.visits - 1, context.project.settings.dispatch.stage_visits)
        if is_bouncing and not (candidate.once or candidate.errand):
            reason = runs.fail_for_bouncing(context, task, attempts.visits).blocked_reason
            self.conclude(DispatchEvent(Outcome.FAILED, task, reason=reason))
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
        self.jobs[task.id] = job = RunContext(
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
        runner = self._agents.runner_of(agent)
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

    def end_all(self) -> None:
        self._ending.set()
        for job in self.jobs.values():
            job.control.end()

    def conclude(self, event: DispatchEvent) -> None:
        """Report how a run ended, or what the merge queue made of it."""
        self._worker.summary.add_event(event)
        run = event.run
        self.has_succeeded |= event.kind in _CHECK_PASSED and bool(run and not (run.once or run.reviews))
        if event.kind == Outcome.RETRY:
            is_own = run is not None and run.blame == Blame.TASK
            pause = faults.pause_after(run.attempt) * random.uniform(0.5, 1) if run and is_own else 0
            self.not_before[event.task.id] = self._worker.faults.clock() + pause
            event = event._replace(seconds=pause)
        self._worker.emit(event)

    def _take(self, job: RunContext, ended: attempt.Ended) -> None:
        run, judged, result, began, error = ended
        machine, agents = self._worker.faults, self._agents
        del self.jobs[run.task]
        agents.running[run.agent] -= 1
        self._scheduler.forget(job.candidate)
        if error and not self._ending.is_set():
            raise error
        self._worker.summary.add_run(run)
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
        self.conclude(event)
