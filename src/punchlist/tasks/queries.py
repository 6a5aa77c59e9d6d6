"""The use cases that only look at tasks."""

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ..model import fields, lifecycle, times
from ..model.errors import NotFound, invalid, quote
from ..model.event import PLAN, Event
from ..model.plan import Plan
from ..model.status import state_of, word_key
from ..model.task import SEARCHED, TYPING, Task, stage_of
from ..store.tasks import VIEWS, Edges, Order, Where
from . import plans, subtasks
from .transactions import reads
from .unit_of_work import UnitOfWork

VIEW_NAMES = tuple(VIEWS)


class Filter(NamedTuple):
    """Which tasks. Every part that is given must hold."""

    view: str = "all"
    status: str | None = None
    plan: str | None = None
    assignee: str | None = None
    or_unassigned: bool = False
    tags: str | None = None
    grep: str | None = None  # a regular expression that matches in a `SEARCHED` field, in any letter case
    # Regular expressions for one field each.
    title: str | None = None
    status_pattern: str | None = None
    message: str | None = None
    words: str | None = None  # plain words, each in a `SEARCHED` field, in any letter case

    @property
    def where(self) -> Where:
        for name in ("status", "plan", "assignee", "words"):
            fields.name_or_none(name, getattr(self, name))
        return Where(
            self.view,
            self.status,
            self.plan,
            self.assignee,
            self.or_unassigned,
            tuple((self.words or "").split()[:20]),
            self._one_of_tags(),
        )

    def _one_of_tags(self) -> tuple[str, ...]:
        if not self.tags:
            return ()
        from ..model import tags

        return tags.one_of(self.tags)

    def test(self) -> Callable[[Task], bool] | None:
        """The part of the filter that SQL does not answer."""
        tests: list[Callable[[Task], bool]] = []
        if self.tags:
            from ..model import tags

            matches = tags.matcher(self.tags)
            tests.append(lambda task: matches(task.tags))
        if self.grep:
            tests.append(_searching(self.grep, SEARCHED, ignore_case=True))
        for field, pattern in (
            ("title", self.title),
            ("status", self.status_pattern),
            ("message", self.message),
        ):
            if pattern:
                tests.append(_searching(pattern, (field,)))
        return (lambda task: all(test(task) for test in tests)) if tests else None


def _searching(pattern: str, names: tuple[str, ...], *, ignore_case: bool = False) -> Callable[[Task], bool]:
    from . import patterns

    search = patterns.searcher(pattern, ignore_case=ignore_case)

    def matches(value: str | tuple[str, ...] | None) -> bool:
        return any(map(search, value)) if isinstance(value, tuple) else value is not None and search(value)

    return lambda task: any(matches(getattr(task, name)) for name in names)


def require_view(view: str) -> str:
    if view not in VIEWS:
        raise invalid(f"{quote(view)} is not a view. Use {', '.join(VIEWS)}.")
    return view


class Page(NamedTuple):
    """Some tasks, and how many match in all."""

    tasks: list[Task]
    total: int

    def to_json(self) -> dict[str, Any]:
        return {"tasks": [task.to_json() for task in self.tasks], "total": self.total}


def matching(uow: UnitOfWork, wanted: Filter, order: Order = "priority") -> Iterator[Task]:
    return filter(wanted.test(), uow.tasks.scan(wanted.where, order))


@reads
def require_valid(uow: UnitOfWork, wanted: Filter) -> None:
    wanted.test()
    if wanted.plan:
        plans.get(uow, wanted.plan)


@reads
def ids(uow: UnitOfWork, wanted: Filter) -> list[str]:
    """The ids of all that `page` would give, for a caller that loads a few tasks at a time."""
    if wanted.test():
        return [task.id for task in matching(uow, wanted, "availability")]
    return uow.tasks.ids(wanted.where)


@reads
def page(
    uow: UnitOfWork, wanted: Filter, limit: int | None = None, offset: int = 0, order: Order = "availability"
) -> Page:
    """The matching tasks: active first, then ready, waiting and finished, each by priority and age."""
    if (limit or 0) < 0 or offset < 0:
        raise invalid("A limit or an offset cannot be negative.")
    require_valid(uow, wanted)
    limit, offset = min(limit or 2**62, 2**62), min(offset, 2**62)
    if not wanted.test():
        return Page(uow.tasks.page(wanted.where, order, limit, offset), uow.tasks.count(wanted.where))
    tasks, total = [], 0
    for total, task in enumerate(matching(uow, wanted, order), 1):
        if offset < total <= offset + limit:
            tasks.append(task)
    return Page(tasks, total)


def stale(uow: UnitOfWork, wanted: Filter) -> list[Task]:
    """The stale claims that match and can be taken, going by the stage that each was taken from."""
    found = matching(uow, wanted._replace(view="retakeable", status=None))
    return [
        task for task in found if not wanted.status or word_key(stage_of(task)) == word_key(wanted.status)
    ]


@reads
def next_task(uow: UnitOfWork, wanted: Filter, *, lock: bool = False) -> Task | None:
    """The task that a claim would take: the most urgent of the ready and the stale that nobody is typing in."""
    where = wanted.where._replace(still_since=times.later(uow.now, -TYPING))
    if lock and not wanted.status and not wanted.test():
        candidates = uow.tasks.takeable(where)
    else:
        first = next(filter(wanted.test(), uow.tasks.scan(where._replace(view="ready"), "priority")), None)
        still = uow.tasks.many([task.id for task in stale(uow, wanted)], Where(still_since=where.still_since))
        candidates = still[:1] + ([first] if first else [])
    return min(candidates, key=lifecycle.urgency, default=None)


class Details(NamedTuple):
    """A task with its neighbours in the graph."""

    task: Task
    blockers: list[Task]
    dependents: list[Task]
    check: str | None  # its own, else the project's
    ancestors: list[Task]  # nearest first
    children: list[Task]
    plan: Plan | None

    @property
    def why_not_ready(self) -> str | None:
        return lifecycle.why_not_ready(self.task, self.blockers, self.ancestors)


@reads
def details(uow: UnitOfWork, reference: str) -> Details:
    task = uow.get(reference)
    neighbours = uow.tasks.many(task.blocked_by), uow.tasks.dependents(task.id)
    family = list(subtasks.ancestors(uow, task)), uow.tasks.children(task.id) if task.subtasks else []
    plan = uow.plans.get(task.plan) if task.plan else None
    return Details(task, *neighbours, uow.settings.check_for(task.check), *family, plan)


@reads
def get(uow: UnitOfWork, reference: str) -> Task:
    return uow.get(reference)


@reads
def by_ids(uow: UnitOfWork, task_ids: Sequence[str]) -> list[Task]:
    """Those of the tasks that exist."""
    return uow.tasks.many(task_ids)


@reads
def titled(uow: UnitOfWork, title: str) -> list[Task]:
    return uow.tasks.titled(title)


@reads
def revision(uow: UnitOfWork) -> int:
    return uow.revision()


@reads
def tags_in_use(uow: UnitOfWork) -> list[str]:
    """The tags of the 2,000 most urgent tasks."""
    return list({tag: None for task in uow.tasks.page(Where(), "priority", 2000) for tag in task.tags})


@reads
def counts(uow: UnitOfWork) -> dict[str, int]:
    return uow.tasks.counts(
        (
            "all",
            "completed",
            "cancelled",
            "active",
            "ready",
            "blocked",
            "deferred",
            "stale",
            "held",
            "decayed",
        )
    )


@reads
def statuses(uow: UnitOfWork) -> dict[str, int]:
    """The number of tasks with each status, in order of first use."""
    return dict(uow.tasks.statuses(Where()))


@reads
def stages(uow: UnitOfWork) -> list[str]:
    """The open statuses other than pending that tasks have or routes name."""
    routed = (stage for route in uow.routes.all() for stage in (route.status, route.next) if stage)
    named = (
        *(stage for stage in routed if state_of(stage) == "open"),
        *dict(uow.tasks.statuses(Where("staged"))),
    )
    return list({word_key(stage): stage for stage in named}.values())


@reads
def why_nothing(uow: UnitOfWork) -> str:
    """What to tell a worker for whom no task is ready."""
    count = counts(uow)
    if not count["all"]:
        return "There are no tasks. Add one first."
    still = uow.tasks.count(Where("ready", still_since=times.later(uow.now, -TYPING)))
    count |= {"ready": still, "typed": count["ready"] - still}
    words = {
        "typed": f"typed on the board in the last {TYPING:.0f} seconds",
        "ready": "ready but not matching",
        "active": "in progress",
        "blocked": "blocked or waiting",
        "deferred": "deferred",
    }
    rest = [f"{count[view]:,} {word}" for view, word in words.items() if count[view]]
    return f"No task is ready: {', '.join(rest)}." if rest else "No task is ready: all are finished."


@reads
def log(
    uow: UnitOfWork,
    reference: str | None,
    limit: int | None = None,
    since: int | str | datetime | None = None,
) -> list[Event]:
    """Events, oldest first: the last `limit`, or the first `limit` after `since`, a revision or a time."""
    if isinstance(since, str | datetime):
        since = uow.history.last_before(times.parse_past(since, uow.now))
    events = _events(uow, reference, limit, since)
    for event in events:
        if (log := event.detail.get("log")) and not os.path.isabs(log):
            event.detail["log"] = uow.project.in_folder(log)
    return events


def _events(uow: UnitOfWork, reference: str | None, limit: int | None, since: int | None) -> list[Event]:
    if reference:
        events = [
            event for event in uow.history.about(_subject(uow, reference)) if event.revision > (since or 0)
        ]
        return events[:limit] if since is not None else events[-(limit or 0) :]
    if since is None:
        since = uow.history.revision() - limit if limit else 0
    return uow.history.since(since, limit)


def _subject(uow: UnitOfWork, reference: str) -> str:
    if task := uow.find(reference):
        return task.id
    if plan := uow.plans.get(reference.removeprefix(PLAN)):
        return PLAN + plan.name
    from . import deletion

    try:
        return deletion.find_deletion(uow, reference).subject
    except NotFound:
        return uow.get(reference).id


@reads
def parents(uow: UnitOfWork, wanted: Filter) -> dict[str, str | None]:
    """The ids that `queries.ids` gives, in its order, each with its parent."""
    known = Edges(uow.sql, uow.space).parents()
    return {task_id: known.get(task_id) for task_id in ids(uow, wanted)}
