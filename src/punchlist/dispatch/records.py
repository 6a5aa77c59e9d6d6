"""What goes into a run of an agent, and what comes out."""

from collections.abc import Callable
from threading import Event
from typing import Literal, NamedTuple

from ..agents.settings import Agent
from ..model.routing import Route
from ..model.task import Task
from ..tracker.queries import Filter


class DispatchRequest(NamedTuple):
    """What the user asked the dispatcher for."""

    wanted: Filter = Filter()
    agent: str | None = None
    instruction: str = ""  # makes every run an errand


class Candidate(NamedTuple):
    """A task that could be run now."""

    task: Task
    agent: str
    route: Route | None
    errand: bool  # the run answers a question, and the task then goes back to its stage
    once: str | None  # the name under which the task gets this run only once

    @property
    def claims(self) -> bool:
        return self.task.ready or self.task.stale or (self.task.state == "blocked" and not self.errand)


class RunContext(NamedTuple):
    candidate: Candidate
    task: Task  # as it is once claimed
    agent: Agent
    owner: str
    attempt: int
    log: str
    stop: Event  # set when the dispatcher stops, or the run loses its claim
    folder: str
    setting: str = ""  # what the agent should know of that folder
    prompt: str = ""


class AgentResult(NamedTuple):
    """What an agent's program says of its own run."""

    failure: str | None = None
    answer: str = ""
    # Causes that lie with the agent and not with the task.
    limited: float | None = None  # seconds until its usage limit resets; 0 if it does not say
    broken: str | None = None
    tokens: int | None = None
    cost: float | None = None  # in US dollars


Runner = Callable[[RunContext, Event], AgentResult]

Kind = Literal[
    "done", "moved", "blocked", "cancelled", "answered", "lost",
    "retry", "failed", "limited", "agent_stopped", "interrupted",
]  # fmt: skip


class Outcome(NamedTuple):
    kind: Kind
    reason: str = ""
