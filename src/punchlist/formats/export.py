"""Our own export: JSON Lines with a header, and then each space's records."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..model import fields, graph
from ..model.comment import Comment
from ..model.errors import Code, InvalidInput, invalid, quote
from ..model.event import ROUTES, Event
from ..model.forge import Issue, PullRequest, with_tuples
from ..model.imported import ImportedTask
from ..model.notice import Notice
from ..model.plan import Plan
from ..model.routing import Route, make_route
from ..model.run import Run, StageVisits, typed_run
from ..model.submission import Submission, typed_submission
from ..model.task import Task, as_id, patched, plain
from ..store.migrations import VERSION, format_3
from .records import require_sound

OPENING = '{"punchlist":'
_LEFT_OUT = ("waiting", "read_at", "token")
_BLANK = Task("", "")


class Space(NamedTuple):
    plans: list[Plan]
    tasks: list[Task]
    notices: list[Notice]
    events: list[Event]
    routes: list[Route]
    runs: list[Run]
    visits: list[StageVisits]
    comments: list[Comment]
    imports: list[ImportedTask]
    submissions: list[Submission]
    pull_requests: list[PullRequest]
    issues: list[Issue]


class Export(NamedTuple):
    version: int
    spaces: dict[str, Space]


def lines(spaces: Mapping[str, Space]) -> Iterator[str]:
    count = sum(len(records) for space in spaces.values() for records in space)
    yield json.dumps({"punchlist": VERSION, "records": count}) + "\n"
    for name, space in spaces.items():
        for kinds, records in space._asdict().items():
            for record in records:
                values = {n: plain(v) for n, v in record._asdict().items() if n not in _LEFT_OUT}
                yield json.dumps({"type": kinds.removesuffix("s"), "space": name, **values}) + "\n"


def read(header: Mapping[str, Any], records: Iterable[dict[str, Any]]) -> Export:
    if type(header["punchlist"]) is not int or header["punchlist"] < 1:
        raise invalid("Its first line names no format.")
    if header["punchlist"] > VERSION:
        raise InvalidInput(Code.STORE_TOO_NEW, "It was exported by a newer Punchlist. Upgrade Punchlist.")
    spaces: dict[str, Space] = {}
    count = 0
    for record in records:
        kind, name = record.pop("type"), fields.required("space", record.pop("space"))
        space = spaces.get(name) or spaces.setdefault(name, Space._make([] for _ in Space._fields))
        count += 1
        if kind not in _READERS:
            raise invalid(f"It has a record of the unknown type {quote(kind)}.")
        if header["punchlist"] < 3:
            format_3.upgraded(kind, record)
        getattr(space, f"{kind}s").append(require_sound(_READERS[kind](record)))
    if count != header["records"]:
        raise invalid(f"It has {count:,} of its {header['records']:,} records, so it was cut off or edited.")
    for space in spaces.values():
        _require_whole_graph(space.tasks)
        _require_unique(space)
        if header["punchlist"] == 1 and (
            tables := [e.after[ROUTES] for e in space.events if e.subject == ROUTES]
        ):
            space.routes.extend(_route(Route(*row)) for row in tables[-1])
    return Export(header["punchlist"], spaces)


def _task(record: dict[str, Any]) -> Task:
    task = require_sound(patched(_BLANK, record))
    fields.clean(
        {name: getattr(task, name) for name in fields.NAMES if name in Task._fields}, task.created_at
    )
    if as_id(task.id) != task.id:
        raise invalid(f"{task.id} is not a task's id.")
    return task


def _plan(record: dict[str, Any]) -> Plan:
    plan = Plan(**record)
    fields.text("spec", plan.spec, fields.MAX_SPEC)
    return plan


def _event(record: dict[str, Any]) -> Event:
    event = require_sound(Event(**record))
    if as_id(event.subject):  # `restore` and a board's merge make tasks from these
        for side in (event.before, event.after):
            require_sound(patched(_BLANK, side))
    return event


def _route(route: Route) -> Route:
    make_route(*require_sound(route))
    return route


_READERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "plan": _plan,
    "task": _task,
    "notice": lambda record: Notice(**record),
    "event": _event,
    "route": lambda record: _route(Route(**record)),
    "run": lambda record: typed_run(Run(**record)),
    "visit": lambda record: StageVisits(**record),
    "comment": lambda record: Comment(**record),
    "import": lambda record: ImportedTask(**record),
    "submission": typed_submission,
    "pull_request": lambda record: PullRequest(**with_tuples(record)),
    "issue": lambda record: Issue(**with_tuples(record)),
}


def _require_unique(space: Space) -> None:
    keys: dict[str, list[object]] = {
        "plan": [plan.name for plan in space.plans],
        "notice": [notice.id for notice in space.notices],
        "revision": [event.revision for event in space.events],
        "run": [run.id for run in space.runs],
        "count of visits": [(visits.task, visits.stage) for visits in space.visits],
        "comment": [comment.id for comment in space.comments],
        "imported item": [item.identity for item in space.imports],
        "submission": [submission.id for submission in space.submissions],
        "position": [task.position for task in space.tasks],
    }
    for name, found in keys.items():
        if len(set(found)) < len(found):
            raise invalid(f"It repeats a {name}.")


def _require_whole_graph(tasks: Sequence[Task]) -> None:
    blockers = {task.id: task.blocked_by for task in tasks}
    if len(blockers) < len(tasks) or any(b not in blockers for task in tasks for b in task.blocked_by):
        raise invalid("It repeats a task, or lacks one that another waits for.")
    parents = {task.id: task.parent for task in tasks if task.parent}
    if any(parent not in blockers for parent in parents.values()):
        raise invalid("It lacks the parent of a subtask.")
    if any(len(graph.ancestors(task, parents)) > fields.MAX_DEPTH for task in parents):
        raise invalid(f"Its subtasks go more than {fields.MAX_DEPTH} deep.")
    waits = graph.with_subtasks(blockers, parents)
    if stuck := graph.in_order(waits)[1]:
        raise graph.cycle_error(graph.cycle_among(waits, stuck))
