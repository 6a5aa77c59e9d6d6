"""Whether a task that is due can start now, must wait, or gets no run in this dispatch."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..config.schema import Agent, Settings
from ..model import faults, paths
from ..model.errors import quote
from ..model.faults import Faults
from .agent_pool import AgentPool
from .records import RunContext, RunResult
from .retries import Retries
from .scheduling import Candidate
from .workdir import Workdir


class Wait(NamedTuple):
    seconds: float = math.inf  # if time alone ends the wait


class Admission:
    def __init__(
        self,
        settings: Settings,
        pool: AgentPool,
        workdir: Workdir,
        retries: Retries,
        machine: Faults,
        running: Mapping[str, RunContext],
    ) -> None:
        self._settings = settings
        self._pool = pool
        self._workdir = workdir
        self._retries = retries
        self._faults = machine
        self._running = running

    def decide(self, candidate: Candidate, wake: Callable[[], None], *, red_base: bool) -> Agent | Wait | str:
        """The agent that is to start, a wait, or the reason for no run. `wake` is called when a wait may be over."""
        task = candidate.task
        check = None if candidate.errand else self._settings.check_for(task.check)
        subjects = (faults.RUNS, faults.QUEUE, faults.of_check(check))
        if not self._pool.will_work(candidate.agent):
            return f"its agent {candidate.agent} was stopped"
        if (pause := self._faults.pause_left(*subjects)) == math.inf:
            return next(f"{each} fails" for each in subjects if self._faults.pause_left(each) == math.inf)
        if not candidate.submission and (objection := self._workdir.objection(task)):
            return objection
        if pause:
            return Wait(pause)
        if check and self._settings.check_named(check).shared:
            base = self._workdir.base
            if (red := base.red(check)) and not red_base:
                return f"the check {quote(check)} fails without its work; mend that, or use --red-base"
            if not red and not base.is_green(check):
                base.look(check, wake)
                return Wait()
        return self._agent_for(candidate)

    def machine_failed(self, run_result: RunResult, began: float) -> None:
        self._faults.add(
            faults.of_check(run_result.check) if run_result.check else faults.RUNS, run_result.reason, began
        )

    def machine_worked(self, run_result: RunResult) -> None:
        self._faults.clear(faults.RUNS)
        if run_result.check:
            self._faults.clear(faults.of_check(run_result.check))

    def _agent_for(self, candidate: Candidate) -> Agent | Wait | str:
        task = candidate.task
        if not (agent := self._pool.pick(candidate.agent)):
            return Wait()
        if candidate.submission:
            return agent
        if self._retries.is_refunded(task, agent.name):
            return "it failed like many others, and the cause is not known yet"
        if pause := self._retries.pause_left(task):
            return Wait(pause)
        in_flight = [(job.task, job.agent.name) for job in self._running.values() if not job.run.reviews]
        if candidate.is_being_typed or any(paths.overlap(task.paths, other.paths) for other, _ in in_flight):
            return Wait()
        return (
            Wait()
            if self._retries.waits_for_trial(task, agent.name, [*in_flight, *self._workdir.offered()])
            else agent
        )
