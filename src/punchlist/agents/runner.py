"""The protocol through which the dispatcher runs any kind of agent."""

from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from threading import Event
from typing import NamedTuple, Protocol

from ..config.schema import Agent
from ..execution.executor import Executor
from ..model.run import Delivery, EntryKind


class Invocation(NamedTuple):
    """What an agent is asked, and where."""

    agent: Agent
    prompt: str
    executor: Executor
    variables: Mapping[str, str] = {}
    folders: Sequence[str] = ()  # of ours, that it must reach
    sessions: str = ""  # where a sandbox keeps its conversations
    clone: str | None = None  # the project's folder on the host, if it is in a clone
    spent: float = 0  # the US dollars that this run's earlier turns have cost
    is_waiting: Callable[[], bool] = lambda: False  # for a check of ours, which has its own timeout
    title: str = ""
    claim: str | None = None  # the token under which its tool calls act
    server: Sequence[str] = ()  # our MCP server's command; none for a run that only answers a question
    tool_timeout: int = 0  # seconds that one of our tools may take
    session: str | None = None  # the conversation to go on with
    session_cost: float = 0  # what that has cost so far, by our records
    # Comments for the agent, as they come. Only the runner of an agent whose `delivery` is STEP gets any.
    messages: SimpleQueue[str] | None = None


class Output(NamedTuple):
    """What the agent printed, for the run's log."""

    data: bytes


class Usage(NamedTuple):
    """What this invocation has used so far, without what its session had used before."""

    tokens: int | None = None
    cost: float | None = None  # in US dollars


class Session(NamedTuple):
    """The id under which the agent's own program keeps this conversation."""

    id: str


class Activity(NamedTuple):
    """An entry for the run's transcript."""

    kind: EntryKind
    text: str


AgentEvent = Output | Usage | Session | Activity
Emit = Callable[[AgentEvent], None]


class AgentResult(NamedTuple):
    """How the run ended, by the agent's own account."""

    failure: str | None = None
    answer: str = ""
    # Causes that lie with the agent and not with the task.
    limited: float | None = None  # seconds until its usage limit resets; 0 if it does not say
    broken: str | None = None
    stalled: bool = False  # it was ended for printing nothing
    not_resumed: bool = False  # the session could not be taken up, and the agent did no work
    failed_call: str = ""  # its last call of a tool, if that failed


class Runner(Protocol):
    def run(self, invocation: Invocation, emit: Emit, cancel: Event) -> AgentResult:
        """Run the agent, and emit its events as they happen. Once `cancel` is set, end it and return."""


def delivery_to(agent: Agent) -> Delivery:
    """How a comment reaches it in mid-run."""
    return Delivery.STEP if agent.acp else Delivery.TOOL if agent.preset else Delivery.PROMPT
