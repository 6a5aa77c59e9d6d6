"""What needs a person, and what has happened while they were away."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model import spending, times
from ..model.dispatch import ListedTask
from ..model.evidence import Level
from ..model.failure import cause
from ..model.faults import AlertKind
from ..model.need import Need
from ..model.policy import SUBMITTED_MODES, ClaimMode
from ..model.run import Pause, Run
from ..model.spending import Spending
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from ..store.tasks import Where
from ..tasks.context import Context, program_for
from ..tasks.transactions import read
from ..tasks.unit_of_work import UnitOfWork
from ..workers import alerts, registry, runs
from . import needs

if TYPE_CHECKING:
    from .unmerged import Unmerged

_MOST = 500  # tasks in each list


class Rest(NamedTuple):
    """An agent that waits for a limit or an outage to pass."""

    agent: str
    until: str | None
    text: str


class Flagged(NamedTuple):
    task: Task
    flags: tuple[str, ...]
    state: str  # the submission's

    def to_json(self) -> dict[str, Any]:
        return {"id": self.task.id, "title": self.task.title, "flags": list(self.flags), "state": self.state}


class Record(NamedTuple):
    """What one agent has landed."""

    landed: int = 0
    proven: int = 0

    def cost_of_each(self, spent: Spending) -> float | None:
        return spent.cost / self.landed if spent.cost is not None and self.landed else None


class Status(NamedTuple):
    """Where the work stands. A long list is cut short, and `totals` has its full length."""

    since: str | None  # None for all time
    needs_you: list[Need]
    done: list[Task]  # latest first
    added: list[Task]  # by runs, latest first
    running: list[Task]
    queued: list[Task]  # in the merge queue
    totals: dict[str, int]  # by the list's name
    resting: list[Rest]
    flaky: dict[str, int]  # by check, the number of tasks for which it passed only when it was run again
    by_agent: dict[str, Spending]
    records: dict[str, Record]  # by agent
    runs: list[Run]  # in progress, each with its latest step and its cost so far
    paused: Pause | None
    flagged: list[Flagged]  # the work with flags that has landed in that time, or is on its way
    left_ready: int  # the ready tasks, if there has been a dispatch and none is running
    sent_back: list[ListedTask]  # work that a person approved, and that then did not land
    program: str  # the start of a command that acts in this workspace
    unmerged: Sequence["Unmerged"] = ()  # landed work that the checkout lacks, the least proven first

    @property
    def cost(self) -> float | None:
        return spending.total(self.by_agent.values()).cost

    @property
    def tokens(self) -> int | None:
        return spending.total(self.by_agent.values()).tokens

    def record_of(self, agent: str) -> Record:
        return self.records.get(agent, Record())

    def to_json(self) -> dict[str, Any]:
        flags = {each.task.id: list(each.flags) for each in self.flagged}
        return {
            "since": self.since,
            **{
                name: [each.to_json() for each in getattr(self, name)]
                for name in ("needs_you", "added", "running")
            },
            **{
                name: [task.to_json() | {"flags": flags.get(task.id, [])} for task in getattr(self, name)]
                for name in ("done", "queued")
            },
            "unmerged": [each.to_json() for each in self.unmerged],
            "sent_back": [each.to_json() for each in self.sent_back],
            "flagged": [each.to_json() for each in self.flagged],
            "runs": [{"task": run.task, **run.to_json()} for run in self.runs],
            "paused": self.paused and self.paused._asdict(),
            "totals": self.totals,
            "resting": [rest._asdict() for rest in self.resting],
            "flaky": [{"check": check, "tasks": tasks} for check, tasks in self.flaky.items()],
            **spending.total(self.by_agent.values()).to_json(),
            "by_agent": [
                {
                    "agent": agent,
                    "runs": spent.runs,
                    **spent.to_json(),
                    **self.record_of(agent)._asdict(),
                    "cost_per_landed": self.record_of(agent).cost_of_each(spent),
                }
                for agent, spent in self.by_agent.items()
            ],
        }


def _start_of_latest_dispatch(uow: UnitOfWork) -> str | None:
    """Dispatchers whose runs overlap count as one dispatch."""
    start = uow.activity.latest_start()
    while start:
        earliest = min([start, *map(uow.activity.first_start, uow.activity.workers_after(start))])
        if earliest == start:
            break
        start = earliest
    return start


def _running(uow: UnitOfWork, active: list[Task]) -> list[Task]:
    """The tasks that someone holds, and those that a live dispatcher runs an agent on without a claim."""
    alive = {worker.id for worker in registry.alive(uow)}
    run_on = uow.tasks.many([run.task for run in uow.runs.in_progress() if run.worker in alive])
    found = {task.id: task for task in (*(t for t in active if not t.stale), *run_on)}
    return [task for task in found.values() if task.hold not in SUBMITTED_MODES]


def _flagged(uow: UnitOfWork, since: str) -> list[Flagged]:
    under_way = (
        *uow.submissions.open(SubmissionState.CHECKING),
        *uow.submissions.open(SubmissionState.QUEUED),
    )
    found = {
        each.task: each for each in (*uow.submissions.landed_with_findings(since), *under_way) if each.flags
    }
    tasks = uow.tasks.many(list(reversed(found))[:_MOST])
    return [Flagged(task, found[task.id].flags, found[task.id].state) for task in tasks]


def _sent_back(uow: UnitOfWork, since: str) -> list[ListedTask]:
    approved = (each for each in uow.submissions.returned_since(since) if each.judge and not each.judge_run)
    reasons = {each.task: each.reason or "" for each in approved if each == uow.submissions.latest(each.task)}
    return [
        ListedTask(task, cause(reasons[task.id])) for task in uow.tasks.many(list(reasons), Where("current"))
    ]


def _records(landed: list[Submission]) -> dict[str, Record]:
    proven = Counter(each.agent for each in landed if each.level == Level.PROVEN)
    return {
        agent: Record(count, proven[agent]) for agent, count in Counter(each.agent for each in landed).items()
    }


def status(context: Context, since: str | datetime | None = None) -> Status:
    """Without `since`, this covers the latest dispatch, or all time if there has been none."""
    found, last = read(context, lambda uow: (_stored(uow, since), uow.submissions.last_landed()))
    if not last:
        return found
    from . import unmerged  # which loads what talks to git

    unmerged.catch_up(context, last[0])
    return found._replace(unmerged=unmerged.of(context, last[0]))


def _stored(uow: UnitOfWork, since: str | datetime | None) -> Status:
    start = _start_of_latest_dispatch(uow) if since is None else times.parse_past(since, uow.now)
    done, all_done = uow.activity.completed(start or "", _MOST)
    added, all_added = uow.activity.found(start or "", _MOST)
    active = uow.tasks.page(Where("active"), "priority")
    running, queued = _running(uow, active), [task for task in active if task.hold == ClaimMode.QUEUE]
    return Status(
        since=start,
        program=program_for(uow.space),
        needs_you=needs.needs(uow),
        done=uow.tasks.many(done),
        added=uow.tasks.many(added),
        running=running[:_MOST],
        queued=queued[:_MOST],
        totals={
            "needs_you": needs.count(uow),
            "done": all_done,
            "added": all_added,
            "running": len(running),
            "queued": len(queued),
        },
        resting=[Rest(a.name, a.until, a.text) for a in alerts.current(uow) if a.kind == AlertKind.RESTING],
        flaky=uow.activity.flaky_checks(start or ""),
        by_agent=uow.activity.spending_by_agent(start or ""),
        records=_records(uow.submissions.landed_since(start or "") if uow.activity.latest_start() else []),
        runs=[run for run in runs.in_progress(uow) if run.task in {task.id for task in running}],
        paused=uow.workers.pause(),
        flagged=_flagged(uow, start or ""),
        sent_back=_sent_back(uow, start or ""),
        left_ready=uow.tasks.count(Where("ready"))
        if uow.activity.latest_start() and not registry.alive(uow)
        else 0,
    )
