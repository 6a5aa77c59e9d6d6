"""Finding the tasks of a large board that the reader and the writer can pass over.

A task is unchanged if its rows are as the snapshot has them, the store has no event about it since, and no other row
can be taken for its own. Nothing here rules on an edit: whatever is in doubt is left to the reader.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from ...model.event import NOTICES
from ...model.task import as_id, derive_id
from ...tasks.unit_of_work import UnitOfWork
from .. import cells
from ..document import Document
from ..file import Snapshot
from ..patch import NO_TASK, Region
from ..table import Row, Table
from .matching import Entry
from .three_way import BELOW, OwnBase

_MOST_CHANGED = 5_000  # events, or rows; past this, looking each one up saves little


def mark(
    uow: UnitOfWork, document: Document, snapshot: Snapshot, merge_base: OwnBase, order: Sequence[str]
) -> None:
    """Fill `document.unchanged`, and give those tasks' rows their subjects. `order` is that of the last save."""
    tables = [table for table in document.tables() if table.kind in ("tasks", "details")]
    footer = document.footer
    if not footer or footer.store != snapshot.store or snapshot.revision > uow.revision():
        return
    if [(t.kind, t.fields) for t in tables] != [(r.kind, r.fields) for r in snapshot.regions]:
        return
    if any(None in table.fields for table in tables):
        return  # somebody's own column may have numbers by which other rows name these
    if (changed := changed_since(uow, min(snapshot.revision, footer.revision))) is None:
        return
    for subject, read in merge_base.readings.items():
        changed.update([subject], read.get(BELOW, ()))
    for table, region in zip(tables, snapshot.regions, strict=True):
        changed |= _identify_rows(table, region, snapshot.lines)

    shown = [row.subject for table in document.tables("tasks") for row in table.entries()]
    unchanged = set(order).intersection(shown) - changed
    others = [(table, row) for table in tables for row in table.entries() if row.subject not in unchanged]
    if len(others) > _MOST_CHANGED:
        unchanged.clear()
    else:
        unchanged.difference_update(*(_named_by(uow, table, row) for table, row in others))
        unchanged -= _neighbours(shown, unchanged) | _neighbours(order, unchanged)
    for table in tables:
        for row in table.rows:
            if row.subject not in unchanged:
                row.subject = None
    document.unchanged = unchanged


def changed_since(uow: UnitOfWork, revision: int) -> set[str] | None:
    """The tasks with an event after this revision. None if any task may show otherwise, as when a plan is archived."""
    events = uow.history.since(revision, _MOST_CHANGED)
    subjects = {event.subject for event in events} - {NOTICES}
    return subjects if len(events) < _MOST_CHANGED and all(map(as_id, subjects)) else None


def _identify_rows(table: Table, region: Region, lines: Sequence[str]) -> set[str]:
    """Give a subject to each row that the snapshot has, but not to a copy of it. Returns the tasks that lost a row."""
    ids, start = region.row_ids(), region.header + 2
    places = dict(zip(lines[start : start + len(ids)], range(len(ids)), strict=True))
    last = None
    for row in table.rows:
        row.subject, at = None, places.pop(row.text, None)
        # A task's rows of details must still follow each other.
        if at is not None and ids[at] != NO_TASK and (at - 1 == last or at == 0 or ids[at - 1] != ids[at]):
            row.subject = ids[at]
        last = at
    return {ids[at] for at in places.values()}


def _named_by(uow: UnitOfWork, table: Table, row: Row) -> list[str | None]:
    """The tasks that this row could be matched to, by its id or by its name."""
    if table.kind == "details":
        name = cells.name(table.cells(row).get("task", ""))
        task_id = as_id(name)
    else:
        entry = Entry(table, row)
        name, task_id = entry.title, entry.id
    return [task_id, derive_id(name), *(task.id for task in uow.tasks.titled(name))]


def _neighbours(order: Sequence[str | None], unchanged: Collection[str]) -> set[str | None]:
    """The rows at the ends and beside a change. A renamed, removed or moved row is told by them."""
    return {
        subject
        for above, below in pairwise([None, *order, None])
        if above not in unchanged or below not in unchanged
        for subject in (above, below)
    }
