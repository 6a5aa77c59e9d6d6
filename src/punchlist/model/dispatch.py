"""What a dispatcher reports: its events as they happen, and its summary."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from .evidence import Evidence
from .failure import has_failed
from .need import Need
from .run import FAILURES, Outcome, Run
from .task import Task


class Step(StrEnum):
    """The dispatcher's events, besides how a run ended."""

    STARTED = "started"
    RECOVERED = "recovered"  # from a dispatcher that died
    REVIEW = "review"  # the work has passed its check, and waits for a person
    REVERTED = "reverted"
    NOT_REVERTED = "not_reverted"


class DispatchEvent(NamedTuple):
    kind: Step | Outcome
    task: Task
    run: Run | None = None
    reason: str | None = None
    seconds: float | None = None  # until the retry, or of the agent's rest
    flags: tuple[str, ...] = ()  # of the submission that it is about
    evidence: Evidence | None = None

    def to_json(self) -> dict[str, Any]:
        run = {"agent": self.run.agent, "attempt": self.run.attempt, "log": self.run.log} if self.run else {}
        run |= {"blame": self.run.blame} if self.run and self.run.blame else {}
        more = {name: value for name in ("reason", "seconds") if (value := getattr(self, name)) is not None}
        more |= {"flags": list(self.flags)} if self.flags else {}
        more |= {"level": self.evidence.level} if self.evidence else {}
        return {"event": self.kind, "task": self.task.id, "title": self.task.title, **run, **more}


NO_ROUTE = "no route matches"


class ListedTask(NamedTuple):
    """A task in a summary."""

    task: Task
    reason: str
    log: str | None = None
    flags: tuple[str, ...] = ()
    evidence: Evidence | None = None

    @property
    def lacks_route(self) -> bool:
        return self.reason.startswith(NO_ROUTE)

    def to_json(self) -> dict[str, Any]:
        more = {name: value for name, value in (("log", self.log), ("flags", list(self.flags))) if value}
        more |= {"level": self.evidence.level} if self.evidence else {}
        return {"id": self.task.id, "title": self.task.title, "reason": self.reason, **more}


class Preview(NamedTuple):
    """What a dispatcher would do now."""

    runs: list[tuple[Task, str]]  # each task with its agent
    not_run: list[ListedTask]
    waiting: int  # tasks that may start as their blockers finish

    def to_json(self) -> dict[str, Any]:
        return {
            "tasks": [{"id": task.id, "title": task.title, "agent": agent} for task, agent in self.runs],
            "total": len(self.runs),
            "not_run": [entry.to_json() for entry in self.not_run],
            "waiting": self.waiting,
        }


class KeptWork(NamedTuple):
    """A task's work that has not landed, and that no run has."""

    task: str
    title: str
    path: str | None  # the folder that still shows it
    ref: str | None
    commit: str | None

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.task,
            "title": self.title,
            "path": self.path,
            "branch": self.ref,
            "commit": self.commit,
            "unlanded": True,
        }


class Landed(NamedTuple):
    """The landing branch, at the end of a dispatch."""

    branch: str
    tip: str | None
    ahead: int  # of the person's checkout, in commits
    kept: list[KeptWork]
    switch_to: str | None = None  # the branch that it is for, unless that is checked out

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"kept": [each.to_json() for each in self.kept]}


class Summary:
    """What a dispatch has come to so far."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[Step | Outcome, ListedTask]] = {}  # by task id
        self._breakable: set[str] = set()  # the tasks whose runs the circuit breaker counts
        self.runs = 0
        self.retries = 0
        self.seconds = 0.0
        self.tokens: int | None = None
        self.cost: float | None = None
        self.not_run: list[ListedTask] = []
        self.stopped_agents: dict[str, str] = {}  # why, by name
        self.remarks: list[str] = []
        self.landing: Landed | None = None
        self.halted: str | None = None  # why no more work could be done
        self.needs_you: list[Need] = []
        self.waiting = 0
        self.queued = 0  # submissions that were left in the merge queue
        self.unreviewed = 0  # those that were left for the reviewer agent
        self.interrupted = False

    def add_run(self, run: Run) -> None:
        self.runs += 1
        if run.tokens is not None:
            self.tokens = (self.tokens or 0) + run.tokens
        if run.cost is not None:
            self.cost = (self.cost or 0) + run.cost

    def add_outcome(self, outcome: Step | Outcome, entry: ListedTask) -> None:
        """An errand's answer does not hide what else became of the task."""
        if outcome != Outcome.ANSWERED or entry.task.id not in self._last:
            self._last[entry.task.id] = outcome, entry

    def add_event(self, event: DispatchEvent) -> None:
        """For an event that says how a run ended, or what the merge queue made of it."""
        if not (event.run and event.run.reviews):
            log = event.run and event.run.log
            if event.run and not event.run.once:
                self._breakable.add(event.task.id)
            self.add_outcome(
                event.kind, ListedTask(event.task, event.reason or "", log, event.flags, event.evidence)
            )
        self.retries += event.kind == Outcome.RETRY

    def failed_or_retried(self) -> list[str]:
        return [
            task_id
            for task_id, (last, _) in self._last.items()
            if last in FAILURES and task_id in self._breakable
        ]

    def recount_failures(self, tasks: Iterable[Task]) -> None:
        """The circuit breaker may have refunded a run that failed its task, or charged it again."""
        for task in tasks:
            self._last[task.id] = (
                Outcome.FAILED if has_failed(task) else Outcome.RETRY,
                self._last[task.id][1],
            )

    def ended(self, outcome: Step | Outcome) -> list[ListedTask]:
        """The tasks that last had this outcome."""
        return [entry for last, entry in self._last.values() if last == outcome]

    @property
    def exit_code(self) -> int:
        return (
            130
            if self.interrupted
            else int(bool(self.ended(Outcome.FAILED) or self.stopped_agents or self.halted))
        )

    def to_json(self) -> dict[str, Any]:
        listed = (Outcome.DONE, Outcome.ANSWERED, Outcome.FAILED, Outcome.BLOCKED, Step.REVIEW)
        return {
            **{outcome: [entry.to_json() for entry in self.ended(outcome)] for outcome in listed},
            "not_run": [entry.to_json() for entry in self.not_run],
            "stopped_agents": self.stopped_agents,
            "halted": self.halted,
            "needs_you": [need.to_json() for need in self.needs_you],
            "waiting": self.waiting,
            "runs": self.runs,
            "retries": self.retries,
            "seconds": round(self.seconds, 2),
            "tokens": self.tokens,
            "cost": self.cost and round(self.cost, 4),
            "interrupted": self.interrupted,
            "landing": self.landing and self.landing.to_json(),
            "remarks": self.remarks,
        }
