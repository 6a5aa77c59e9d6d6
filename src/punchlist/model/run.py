"""A run, which is one attempt by one agent on one task; its transcript; and the worker that makes it."""

from enum import StrEnum
from typing import Any, NamedTuple

from .event import Action
from .status import FAILED, word_key
from .task import Task


class Outcome(StrEnum):
    RUNNING = "running"
    SUBMITTED = "submitted"  # the merge queue then makes it done, retry, failed or lost
    DONE = "done"
    TESTED = "tested"  # a tester's, after which the task waits for its worker
    MOVED = "moved"  # to another stage
    SPLIT = "split"  # into subtasks, for which the task now waits
    BLOCKED = "blocked"
    CANCELLED = "cancelled"
    ANSWERED = "answered"  # an errand's
    REJECTED = "rejected"  # by a person or the reviewer agent, which spends no retry
    LOST = "lost"  # someone else ended its claim
    RETRY = "retry"
    FAILED = "failed"
    LIMITED = "limited"  # its agent met a usage limit
    AGENT_STOPPED = "agent_stopped"
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"  # by a person


FAILURES = (Outcome.RETRY, Outcome.FAILED)
# These say nothing about the task, so the run does not count as an attempt.
UNCOUNTED = (Outcome.LIMITED, Outcome.AGENT_STOPPED, Outcome.INTERRUPTED)


class Blame(StrEnum):
    """Whose fault a failed run is."""

    TASK = "task"
    AGENT = "agent"
    BASE = "base"
    MACHINE = "machine"


class RunClaim(StrEnum):
    """What has become of a run's claim on its task."""

    HELD = "held"
    RELEASED = "released"
    SUBMITTED = "submitted"
    DONE = "done"
    MOVED = "moved"
    BLOCKED = "blocked"
    FAILED = "failed"
    CANCELLED = "cancelled"
    LOST = "lost"


class Delivery(StrEnum):
    """How a comment reaches an agent."""

    NOW = "now"  # the agent is interrupted, and goes on with it
    STEP = "next_step"
    TOOL = "next_tool_call"
    PROMPT = "next_prompt"


class Run(NamedTuple):
    id: int  # counts from 1 in each space
    task: str
    worker: str  # the dispatcher's id
    agent: str
    attempt: int
    log: str  # relative to .punchlist in the store; use cases give it as an absolute path
    started_at: str
    once: str | None = None  # the name under which the task gets this run only once
    errand: bool = False  # it answers a question, and the task then goes back to its stage
    claim: RunClaim | None = None  # None if it took no claim
    claim_reason: str | None = None  # the reason or the status with which the claim ended
    outcome: Outcome = Outcome.RUNNING
    ended_at: str | None = None
    reason: str | None = None
    blame: Blame | None = None
    spent: bool = False  # whether it counts against the task's retries at its present stage
    tokens: int | None = None
    cost: float | None = None  # in US dollars
    session: str | None = None  # the agent CLI's own id for the conversation
    finished_with: str | None = None  # the agent's note, once it has asked for its work to land
    lands: bool = False  # its work goes through the merge queue
    reviews: int | None = None  # the submission that this errand is to judge
    folder: str | None = None  # where it works, relative to the project
    step: str | None = None  # the latest entry of its transcript, in one line
    delivery: Delivery = Delivery.PROMPT  # of the comments that are added while it runs
    delivered: int = 0  # the last comment that it has been given
    interrupt_for: int = 0  # the last comment that must not wait
    stopped_by: str | None = None
    outdated: bool = False  # a person changed its task's text after it began
    is_tester: bool = False

    @property
    def role(self) -> str:
        return "reviewer" if self.reviews else "tester" if self.is_tester else "worker"

    def to_json(self) -> dict[str, Any]:
        always = ("id", "agent", "attempt", "log", "outcome", "blame", "role")
        if_known = ("ended_at", "reason", "once", "tokens", "cost", "session", "reviews", "step")
        return (
            {"at": self.started_at, **{name: getattr(self, name) for name in always}}
            | {name: value for name in if_known if (value := getattr(self, name)) is not None}
            | ({"errand": True} if self.errand else {})
        )


class Progress(NamedTuple):
    """The fields of a run that change while its agent works."""

    tokens: int | None = None
    cost: float | None = None
    session: str | None = None
    folder: str | None = None
    step: str | None = None


class Pause(NamedTuple):
    """While there is one, no dispatcher of the project starts a run."""

    actor: str
    at: str


class Attempts(NamedTuple):
    """What a task's earlier runs mean for its next."""

    failures: list[str]  # the reasons of the failed attempts since its work last passed
    tries: int  # failed attempts since the task came to its stage
    visits: int  # times that it was handed to its stage since a person last reopened it


class StageVisits(NamedTuple):
    task: str
    stage: str  # as `word_key` gives it
    visits: int


def stop_notice(actor: str) -> str:
    """How the reason begins with which a stopped run's task is blocked."""
    return f"{actor} stopped its run"


def ending_of_claim(after: Task, action: Action, *, forced: bool) -> RunClaim:
    """How a run's claim ended, given the change that ended it."""
    if forced or action == Action.CLAIMED:
        return RunClaim.LOST
    if word_key(after.status) == FAILED:
        return RunClaim.FAILED
    return RunClaim.DONE if action == Action.COMPLETED else RunClaim(action.value)


def typed_run(run: Run) -> Run:
    """A run that was read from SQL or JSON, with its enums and truth values."""
    return run._replace(
        errand=bool(run.errand),
        spent=bool(run.spent),
        lands=bool(run.lands),
        outdated=bool(run.outdated),
        is_tester=bool(run.is_tester),
        claim=run.claim and RunClaim(run.claim),
        outcome=Outcome(run.outcome),
        delivery=Delivery(run.delivery),
        blame=run.blame and Blame(run.blame),
    )


class EntryKind(StrEnum):
    SAID = "said"  # the agent's own words
    TOOL = "tool"  # a tool that it calls, and in short with what
    EDIT = "edit"  # the path of a file that it changes
    OUTPUT = "output"  # what a command printed
    REFUSED = "refused"  # something that it asked permission for, and did not get
    FAILED = "failed"  # a call of a tool that failed, with the error
    COMMENT = "comment"  # a comment that reached it in mid-run
    COST = "cost"  # what the run has used so far
    NOTE = "note"  # from the dispatcher, such as that a session was resumed


class TranscriptEntry(NamedTuple):
    number: int  # counts from 1 in each run, with a gap where a long transcript was cut
    at: str
    kind: EntryKind
    text: str

    @property
    def summary(self) -> str:
        """In one short line. Of a command's output, that is its last."""
        lines = [line for line in self.text.splitlines() if line.strip()] or [""]
        line = " ".join(lines[-1 if self.kind == EntryKind.OUTPUT else 0].split())[:200]
        return line if self.kind in (EntryKind.SAID, EntryKind.OUTPUT) else f"{self.kind}: {line}"

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Worker(NamedTuple):
    id: str
    host: str
    pid: int
    heartbeat_at: str = ""
    expires_at: str = ""  # without another heartbeat, it counts as dead from then on
    queue: str | None = None  # the branch whose queue it runs
    clone: str | None = None  # names the repository in which it lands work
    ended_by: str | None = None  # who has asked it to end

    def is_alive(self, now: str) -> bool:
        return self.expires_at > now
