"""Our own export: JSON Lines with a header, then the plans, tasks, notices and events of each space."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..model import fields, graph
from ..model.errors import InvalidInput, invalid
from ..model.records import Event, Notice, Plan
from ..model.task import Task, as_id, patched, plain

VERSION = 1
_LEFT_OUT = ("waiting", "read_at", "token")
_BLANK = Task("", "")


class Space(NamedTuple):
    plans: list[Plan]
    tasks: list[Task]
    notices: list[Notice]
    events: list[Event]


def lines(spaces: Mapping[str, Space]) -> Iterator[str]:
    count = sum(len(records) for space in spaces.values() for records in space)
    yield json.dumps({"punchlist": VERSION, "records": count}) + "\n"
    for name, space in spaces.items():
        for kinds, records in space._asdict().items():
            for record in records:
                values = {n: plain(v) for n, v in record._asdict().items() if n not in _LEFT_OUT}
                yield json.dumps({"type": kinds.removesuffix("s"), "space": name, **values}) + "\n"


def read(header: Mapping[str, Any], records: Iterable[dict[str, Any]]) -> dict[str, Space]:
    if header["punchlist"] > VERSION:
        raise InvalidInput("store_too_new", "It was exported by a newer Punchlist. Upgrade Punchlist.")
    spaces: dict[str, Space] = {}
    count = 0
    for record in records:
        kind, name = record.pop("type"), fields.required("space", record.pop("space"))
        space = spaces.get(name) or spaces.setdefault(name, Space([], [], [], []))
        count += 1
        if kind == "task":
            space.tasks.append(_task(record))
        elif kind == "plan":
            space.plans.append(Plan(**record))
        elif kind == "notice":
            space.notices.append(Notice(**record))
        else:
            space.events.append(Event(**record))
    if count != header["records"]:
        raise invalid(f"It has {count:,} of its {header['records']:,} records, so it was cut off or edited.")
    for space in spaces.values():
        _require_whole_graph(space.tasks)
    return spaces


def _task(record: dict[str, Any]) -> Task:
    task = patched(_BLANK, record)
    fields.clean(
        {name: getattr(task, name) for name in fields.NAMES if name in Task._fields}, task.created_at
    )
    if as_id(task.id) != task.id:
        raise invalid(f"{task.id} is not a task's id.")
    return task


def _require_whole_graph(tasks: Sequence[Task]) -> None:
    blockers = {task.id: task.blocked_by for task in tasks}
    if len(blockers) < len(tasks) or any(b not in blockers for task in tasks for b in task.blocked_by):
        raise invalid("It repeats a task, or lacks one that another waits for.")
    if stuck := graph.in_order(blockers)[1]:
        raise graph.cycle_error(graph.cycle_among(blockers, stuck))
