"""Matching each row of a board, and its rows of details, to its task."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...model.errors import InvalidInput, quote
from ...model.task import Task, as_id, derive_id, title_key
from .. import cells, columns
from ..document import Document
from ..table import Row, Table
from .three_way import OwnBase

OVERFLOW = "The row has more cells than the table has columns. Write a | in text as \\|."


class Place(NamedTuple):
    """Where a cell is."""

    table: Table
    row: Row
    column: str


class Entry:
    """A row of a tasks table, with the cells that the table of details has for it."""

    __slots__ = ("cells", "details", "id", "row", "table", "title")

    def __init__(self, table: Table, row: Row) -> None:
        self.table = table
        self.row = row
        self.cells = table.cells(row)
        self.title = title_key(cells.name(self.cells.get("title", "")).strip())
        try:
            self.id: str | None = self.value("id")
        except InvalidInput:
            self.id = None
        self.details: dict[str, Place] = {}
        row.subject = None

    def place_of(self, field: str) -> Place:
        return self.details.get(field) or Place(self.table, self.row, field)

    def value(self, field: str) -> Any:
        return columns.read("tasks", field, self.cells.get(field, ""))


Known = Mapping[str, tuple[str, str | None, str | None]]  # title, plan and parent, by id


def known_now(tasks: Iterable[Task]) -> Known:
    return {task.id: (title_key(task.title), task.plan, task.parent) for task in tasks}


def known_in_base(merge_base: OwnBase, tasks: Mapping[str, Task]) -> Known:
    """The rows that the file had when it was last read, as far as the base and the readings tell."""
    known = dict(known_now(task for task in tasks.values() if merge_base.is_quiet(task.id)))
    for subject in merge_base.was.keys() | merge_base.readings.keys():
        if subject.startswith("T-"):
            now = tasks.get(subject)
            title, plan, parent = (
                merge_base.values(subject, f, json.dumps(getattr(now, f, None)))[-1]
                for f in ("title", "plan", "parent")
            )
            if title.startswith('"'):
                known[subject] = (
                    title_key(json.loads(title)),
                    json.loads(plan) if plan.startswith('"') else None,
                    json.loads(parent) if parent.startswith('"') else None,
                )
    return known


class Matching:
    """Gives each row its task. A task gets one row at most."""

    def __init__(self, entries: Sequence[Entry], parent_of: Callable[[Entry], object]) -> None:
        self._entries = entries
        self._parent_of = parent_of
        self.taken: dict[str, Entry] = {}

    def unmatched(self) -> list[Entry]:
        return [entry for entry in self._entries if not entry.row.subject]

    def pair(self, entry: Entry, task_id: str) -> None:
        if task_id not in self.taken and not entry.row.subject:
            entry.row.subject = task_id
            self.taken[task_id] = entry

    def by_id(self, known: Known) -> None:
        # Where a row was copied with its id, the one that kept the title is the original.
        for same_title in (True, False):
            for entry in self.unmatched():
                if entry.id and entry.id in known and (not same_title or known[entry.id][0] == entry.title):
                    self.pair(entry, entry.id)

    def by_title(self, known: Known) -> None:
        ids: dict[str, list[str]] = {}
        for task_id, (title, *_) in known.items():
            if task_id not in self.taken:
                ids.setdefault(title, []).append(task_id)
        for same_plan, same_parent in ((True, True), (False, True), (True, False), (False, False)):
            for entry in self.unmatched():
                if entry.id and entry.id not in self.taken:
                    continue  # a task of its own, from elsewhere
                if not (namesakes := ids.get(entry.title)):
                    continue
                plan, parent = cells.name(entry.cells.get("plan", "")) or None, self._parent_of(entry)
                for task_id in namesakes:
                    _, its_plan, its_parent = known[task_id]
                    if (not same_plan or its_plan == plan) and (not same_parent or its_parent == parent):
                        self.pair(entry, task_id)

    def by_first_title(self, known: Known) -> None:
        """Match rows that have no id and still bear the title that their task was added with."""
        for entry in self.unmatched():
            if not entry.id and (task_id := derive_id(entry.title)) in known:
                self.pair(entry, task_id)

    def by_place(self, order: Sequence[str], known: Known, alike: Callable[[Entry, str], bool]) -> None:
        """Match a row whose name alone changed to the task that is missing from the same place."""
        missing: dict[str | None, list[str]] = {}
        last = None
        for task_id in order:
            if task_id in self.taken:
                last = task_id
            elif task_id in known:
                missing.setdefault(last, []).append(task_id)
        for gap in missing.values():
            gap.reverse()
        listed, last = set(order), None
        for entry in self._entries:
            if entry.row.subject:
                last = entry.row.subject if entry.row.subject in listed else last
            elif "id" not in entry.table.fields:
                gap = missing.get(last, [])
                # Only the next few are tried, which keeps a wholly rewritten board linear.
                for depth, task_id in enumerate(gap[:-9:-1], 1):
                    if alike(entry, task_id):
                        self.pair(entry, task_id)
                        del gap[-depth:]
                        break

    def by_growth(self, entries: Sequence[Entry], recent: Sequence[Task]) -> list[tuple[Entry, Task]]:
        """Match new rows to tasks that were typed a moment ago and are gone, where one title goes on from the other."""
        grown = []
        for task in recent:
            for entry in entries:
                if (
                    task.id not in self.taken
                    and not entry.row.subject
                    and not entry.id
                    and _go_together(entry.title, task.title)
                ):
                    self.pair(entry, task.id)
                    grown.append((entry, task))
        return grown


def _go_together(one: str, other: str) -> bool:
    """Whether typing on, or going back over a slip of up to three letters, leads from one title to the other."""
    shorter, longer = sorted((title.strip("` ").casefold() for title in (one, other)), key=len)
    shared = next((i for i, letter in enumerate(shorter) if letter != longer[i]), len(shorter))
    return shared == len(shorter) or (shared >= max(len(shorter) - 3, 2) and len(longer) > len(shorter) + 3)


def attach_details(
    document: Document,
    entries: Sequence[Entry],
    was_task: Callable[[str], object] = bool,
    unread: Callable[[Row, str], None] = lambda _row, _why: None,
) -> None:
    """Give each entry the cells that the details have for it. A column's own cell wins, unless it is empty."""
    if not (tables := document.tables("details")):
        return
    by_id = {entry.id: entry for entry in reversed(entries)}
    by_title = {entry.title: entry for entry in reversed(entries)}
    for table in tables:
        for row in document.rows_to_read(table):
            typed = table.cells(row)
            name, header = (cells.name(typed.get(column, "")) for column in ("task", "field"))
            task_id, field = as_id(name), columns.field_named(header)
            entry = by_id.get(task_id) if task_id else by_title.get(title_key(name))
            if table.overflows(row):
                unread(row, OVERFLOW)
            elif not field:
                unread(row, f"A task has no field {quote(header)}. A new task is a row of the tasks table.")
            elif not entry and task_id and was_task(task_id):
                row.subject = task_id  # the task's own row was removed
            elif not entry:
                unread(row, f"No row of the tasks table has the id or the name {quote(name)}.")
            elif field in entry.details:
                unread(row, f"Another row has this task's {header}.")
            elif "value" in typed:
                entry.details[field] = Place(table, row, "value")
                entry.cells[field] = entry.cells.get(field) or typed["value"]


def mark_details_read(entries: Sequence[Entry]) -> None:
    """Once the entries have their tasks, so do their rows of details."""
    for entry in entries:
        for place in entry.details.values():
            place.row.subject = entry.row.subject
