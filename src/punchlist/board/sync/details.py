"""Joining the rows of the table of details to the rows of their tasks."""

from collections.abc import Callable, Sequence

from ...model.errors import quote
from ...model.task import as_id, title_key
from .. import cells, columns
from ..document import Document
from ..table import Row
from .matching import Entry, Place
from .notices import OVERFLOW


def attach(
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


def mark_read(entries: Sequence[Entry]) -> None:
    """Once the entries have their tasks, so do their rows of details."""
    for entry in entries:
        for place in entry.details.values():
            place.row.subject = entry.row.subject
