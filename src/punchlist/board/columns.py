"""The board's kinds of table: their headings, their columns, and each cell's format."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..model import fields
from ..model.errors import invalid, quote
from ..model.policy import ClaimMode
from ..model.proof import Proof
from ..model.status import PENDING, word_key
from ..model.task import FIELDS, Task, as_id, derive_id
from . import cells

Kind = Literal["tasks", "details", "routes", "plans"]
# The only holds that a board shows: those that a person has to end.
AWAITING = {ClaimMode.REVIEW: "finished work", ClaimMode.APPROVAL: "new task"}


class Column(NamedTuple):
    header: str
    synonyms: tuple[str, ...] = ()
    write: Callable[[Any], str] = cells.escape
    read: Callable[[str], Any] = cells.unescape


def _read_paths(cell: str) -> list[str]:
    return [path for part in cells.names(cell) for path in fields.split_paths(part)]


def _write_proof(proof: Proof) -> str:
    return f"{proof.kind}: {cells.escape(proof.value)} ({proof.standing})"


def _read_proof(cell: str) -> str:
    bare = re.sub(r" \((?:checked|found|attested|decayed)(?:, [a-z ]+)?\)$", "", cell)
    kind, colon, value = bare.partition(": ")
    return kind + colon + cells.name(value) if colon and kind.isalpha() else cells.name(bare)


def _read_id(cell: str) -> str | None:
    given = cells.name(cell)
    if given and not as_id(given):
        raise invalid(f"{quote(given)} is not a task id. Leave the cell empty to get one.")
    return as_id(given)


def _read_number(cell: str) -> int | None:
    found = re.fullmatch(r"task-(\d{1,9})", cells.name(cell))
    return int(found[1]) if found else None


def _named(header: str, *synonyms: str) -> Column:
    return Column(header, synonyms, read=cells.name)


_CELLS: dict[str, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    "text": (cells.escape, cells.unescape),
    "tags": (lambda tags: cells.as_code(", ".join(tags)), cells.names),
    "paths": (lambda paths: cells.as_code(fields.join_paths(paths)), _read_paths),
    "references": (", ".join, cells.names),
    "proof": (_write_proof, _read_proof),
}
# A field's header is its name in title case, unless it is listed here. Synonyms follow the header.
_HEADERS = {
    "tags": ("Tags", "Tag", "Labels", "Label"),
    "message": ("Message", "Notes", "Note", "Comments", "Comment"),
    "blocked_by": ("Blocked By", "Depends On", "Dependencies", "Blockers", "Deps", "After"),
    "source_id": ("Source ID",),
    "assignee": ("Assignee", "Assigned To"),
    "acceptance": ("Acceptance", "Acceptance Criteria"),
    "notes": ("Handoff Notes", "Notes"),
}


def _column(name: str) -> Column:
    header, *synonyms = _HEADERS.get(name) or [fields.label(name).title()]
    return Column(header, tuple(synonyms), *_CELLS.get(FIELDS[name].kind, (cells.escape, cells.name)))


COLUMNS: dict[Kind, dict[str, Column]] = {
    "tasks": {
        "title": Column("Task Name", ("Task", "Title", "Name"), cells.as_code, cells.name),
        "priority": Column("Priority", ("Prio", "Pri"), str, cells.name),
        "status": Column("Status", ("State", "Stage"), read=lambda cell: cells.name(cell) or PENDING),
        "id": Column("ID", ("Punchlist ID",), str, _read_id),
        "hold": Column("Awaiting Approval", (), lambda hold: AWAITING.get(hold, "")),
        "number": Column("Plan ID", (), "task-{}".format, _read_number),
        # In the order of a task's rows of details.
        **{
            name: _column(name)
            for name in fields.declared(
                "source_id", "assignee", "paths", without=("title", "priority", "status")
            )
        },
    },
    "details": {
        "task": Column("Task ID", (), str, cells.name),
        "field": Column("Field", (), str, cells.name),
        "value": Column("Value", (), str, str),  # a cell of the column that `field` names
    },
    "routes": {
        "status": _named("Status", "State", "Stage"),
        "tags": _named("Tags Condition", "Tags", "Condition", "Labels"),
        "agent": _named("Agent"),
        "next": _named("Next", "Next Stage", "Next Status"),
    },
    "plans": {
        "name": Column("Plan", ("Name",), cells.as_code, cells.name),
        "title": Column("Title"),
        "status": _named("Status"),
        "spec": Column("Spec"),
    },
}
HEADINGS: dict[Kind, str] = {
    "routes": "Routing Table",
    "plans": "Plans Table",
    "tasks": "Tasks Table",
    "details": "Task Details",
}
FIRST_COLUMNS: dict[Kind, tuple[str, ...]] = {
    "tasks": ("title", "priority", "status", "tags", "message"),
    "details": ("task", "field", "value"),
    "routes": ("status", "tags", "agent"),
    "plans": ("name", "title", "status"),
}
KEY: dict[Kind, str] = {"tasks": "title", "details": "field", "routes": "agent", "plans": "name"}
# A table of tasks gains these columns as tasks need them. The other fields are long or rare, so unless the table
# has their columns they go to the table of details, one row each.
SHORT = (*FIRST_COLUMNS["tasks"], "id", "parent", "blocked_by", "owner", "hold", "plan", "check")
# For a table that has a column of its own under the usual header.
SPARE_HEADERS = {"id": "Punchlist ID", "parent": "Subtask Of"}


def recognise(headers: Sequence[str], heading: str | None) -> tuple[Kind, list[str | None]] | None:
    """Which of our tables this is, if any, and the field in each of its columns."""
    keys = [word_key(header) for header in headers]
    kinds: list[Kind] = [
        kind
        for kind, title in HEADINGS.items()
        if heading and word_key(title) == word_key(heading) and kind != "details"
    ]
    if {"taskname", "status"} <= set(keys):
        kinds.insert(0, "tasks")
    elif {"taskid", "field", "value"} <= set(keys):
        kinds.insert(0, "details")
    elif {"tagscondition", "agent"} <= set(keys):
        kinds.insert(0, "routes")
    if not kinds:
        return None
    columns = COLUMNS[kinds[0]]
    found: list[str | None] = [None] * len(keys)
    wanted = [(field, header) for field, header in SPARE_HEADERS.items() if field in columns]
    wanted += [(field, column.header) for field, column in columns.items()]
    wanted += [(field, word) for field, column in columns.items() for word in column.synonyms]
    for field, word in wanted:
        if field not in found and word_key(word) in keys and not found[keys.index(word_key(word))]:
            found[keys.index(word_key(word))] = field
    return (kinds[0], found) if KEY[kinds[0]] in found else None


def is_empty(value: object) -> bool:
    return value is None or value == "" or value == ()


def write(kind: Kind, field: str, value: object) -> str:
    return "" if is_empty(value) else COLUMNS[kind][field].write(value)


def read(kind: Kind, field: str, cell: str) -> Any:
    """The value in a cell, or `InvalidInput`. Blockers and parents come as they were typed."""
    fields.text("cell", cell if len(cell) > 8 * fields.MAX_TEXT else "")  # before any pattern sees it
    value = COLUMNS[kind][field].read(cell)
    if kind != "tasks" or field in ("id", "number", "blocked_by", "hold"):
        return value
    return fields.clean_value(field, value)


def needed(task: Task, present: Sequence[str | None], *, same_title: bool = False) -> list[str]:
    """The columns that a table lacks, and that a fresh clone needs to get this task back."""
    lacking = [f for f in SHORT if f not in present and f != "id" and write("tasks", f, getattr(task, f))]
    if "id" not in present and (
        task.blocked_by
        or task.parent
        or task.hold in AWAITING
        or details_of(task, present)
        or (not same_title and task.id != derive_id(task.title))
    ):
        lacking.append("id")
    return lacking


class Detail(NamedTuple):
    """A row of the table of details."""

    task: str
    field: str  # as a column's header
    value: str  # as a cell


LONG = [field for field in COLUMNS["tasks"] if field not in SHORT]


def details_of(task: Task, present: Sequence[str | None]) -> dict[str, Detail]:
    """The rows for the task's fields that have a value and no column, by field."""
    return {
        field: Detail(task.id, COLUMNS["tasks"][field].header, write("tasks", field, value))
        for field in LONG
        if field not in present and not is_empty(value := getattr(task, field))
    }


@lru_cache(maxsize=64)
def field_named(header: str) -> str | None:
    """The field that a row of details with this name in it is about."""
    key = word_key(header)
    names = (
        (f, name)
        for f in (*LONG, *SHORT)
        for name in (COLUMNS["tasks"][f].header, *COLUMNS["tasks"][f].synonyms)
    )
    return next(
        (field for field, name in names if word_key(name) == key and field not in ("id", "title", "hold")),
        None,
    )
