"""Whether a task that is due can start now, must wait, or gets no run in this dispatch."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..config.schema import Agent, Settings
from ..model import faults, paths
from ..model.breaker import Streak, Suspect
from ..model.errors import quote
from ..model.faults import Faults
from ..model.submission import Reservation, must_wait
from ..model.task import Task
from .agent_pool import AgentPool
from .records import RunContext
from .scheduling import Candidate
from .workdir import Workdir


class Wait(NamedTuple):
    seconds: float = math.inf  # if time alone ends the wait


class Admission(NamedTuple):
    """What bears on that, as of one step of the dispatcher."""

    settings: Settings
    agents: AgentPool
    workdir: Workdir
    faults: Faults
    streaks: Mapping[Suspect, Streak]
    running: Collection[RunContext]
    reserved: Mapping[str, Reservation]
    not_before: Mapping[str, float]  # by task, when its retry may start
    red_base: bool  # start agents although a shared check fails without their work

    def ordered(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """While tasks fail alike, those that have not failed go first.

        Trials come from the end of the list, which has the least in common with the tasks that failed.
        """
        streaks = self.streaks.values()
        is_on_trial = any(each.refunded and not each.has_failed_its_trials for each in streaks)
        failed = {task for each in streaks for task in (*each.failed_tasks, *each.tried)}
        failed |= {task for each in streaks for task in each.hard} if failed else set()
        return sorted(
            reversed(candidates) if is_on_trial else candidates, key=lambda each: each.task.id in failed
        )

    def decide(self, candidate: Candidate) -> Agent | Wait | str:
        """The agent that is to start, a wait, or the reason for no run."""
        task, base = candidate.task, self.workdir.base
        check = None if candidate.errand else self.settings.check_for(task.check)
        subjects = (faults.RUNS, faults.QUEUE, faults.of_check(check))
        if not self.agents.will_work(candidate.agent):
            return f"its agent {candidate.agent} was stopped"
        if (pause := self.faults.pause_left(*subjects)) == math.inf:
            return next(f"{each} fails" for each in subjects if self.faults.pause_left(each) == math.inf)
        if not candidate.submission and (objection := self.workdir.objection(task)):
            return objection
        if pause:
            return Wait(pause)
        if not candidate.errand and self._shares_the_checkout(check):
            return Wait()
        if check in base.red and not self.red_base:
            return f"the check {quote(check)} fails without its work; mend that, or use --red-base"
        if check and self.settings.is_shared(check) and check not in base.red and not base.is_green(check):
            return Wait()
        if not (agent := self.agents.pick(candidate.agent)):
            return Wait()
        return agent if candidate.submission else self._unless_held_back(candidate, agent)

    def _shares_the_checkout(self, check: str | None) -> bool:
        """A shared check judges the whole checkout, so there it could fail one run for another's work."""
        others = [self.settings.check_for(job.task.check) for job in self.running if not job.run.errand]
        return (
            bool(others)
            and not self.workdir.branch_name
            and any(map(self.settings.is_shared, (check, *others)))
        )

    def _unless_held_back(self, candidate: Candidate, agent: Agent) -> Agent | Wait | str:
        task, on_trial = candidate.task, self._on_trial(candidate.task, agent.name)
        if any(failure.task == task.id for suspect in on_trial for failure in self.streaks[suspect].refunded):
            return "it failed like many others, and the cause is not known yet"
        if (pause := self.not_before.get(task.id, 0) - self.faults.clock()) > 0:
            return Wait(pause)
        if task.id in self.reserved and must_wait(task.id, self.reserved[task.id].paths, self.reserved):
            return Wait()
        in_flight = [(job.task, job.agent.name) for job in self.running if not job.run.reviews]
        if candidate.is_being_typed or any(paths.overlap(task.paths, other.paths) for other, _ in in_flight):
            return Wait()
        others = (*in_flight, *self.workdir.unjudged()) if on_trial else ()
        return Wait() if any(on_trial & self._on_trial(*other) for other in others) else agent

    def _on_trial(self, task: Task, agent: str) -> set[Suspect]:
        """Those of its agent and its check that have tripped the breaker. They get one task at a time."""
        suspects = Suspect("agent", agent), Suspect("check", self.settings.check_for(task.check) or "")
        return {each for each in suspects if self.streaks.get(each, Streak()).is_tripped}
