"""One reading of a board: each edit in it goes through the same rules as any other door's."""

from collections.abc import Callable

from ...board.document import Document
from ...board.file import Mark
from ..unit import Unit
from . import side_tables
from .foreign_rows import ForeignRows
from .judges import ForeignJudge, Judge, OwnJudge
from .noticing import Noticing
from .own_rows import OwnRows
from .rows import Rows


def take_in(
    unit: Unit,
    document: Document,
    identity: str,
    mark: Mark | None,
    committed: Callable[[], bool],
    copy: str = "",
) -> list[str]:
    """Apply the document's edits and give its rows their subjects. Returns the new notices.

    `copy` tells this host's board from others of the same store, whose edits are none of its past.
    """
    stamp = document.stamp
    noticing = Noticing(unit)
    _drop_cut_row(document, noticing, adopting=not mark)
    ours = stamp if stamp and stamp.store == identity and stamp.revision <= unit.revision() else None
    judge: Judge
    rows: Rows
    if base := ours or (None if stamp else mark):
        judge = OwnJudge(unit, base.revision, bool(ours), committed, copy)
        order = [task_id for region in (mark.regions if mark else ()) for task_id in region.task_ids()]
        rows = OwnRows(unit, document, judge, noticing, order)
    else:
        unit.origin = "another board" if stamp else "the board"
        judge = ForeignJudge(unit, stamp)
        rows = ForeignRows(unit, document, judge, noticing)
    side_tables.take_routes(unit, document, judge, noticing)
    side_tables.take_new_plans(unit, document, judge, noticing)
    rows.take()
    side_tables.take_plan_edits(unit, document, judge, noticing)
    judge.close()
    noticing.close(ours.revision if ours else 0, document.notices)
    return noticing.raised


def _drop_cut_row(document: Document, noticing: Noticing, *, adopting: bool) -> None:
    for table in document.tables():
        row = document.unended
        if not row or not table.rows or table.rows[-1] is not row or not document.may_be_cut(table, row):
            continue
        # A file that was never ours is taken as its writer saved it, if its last row has an ending.
        if adopting and row.text.rstrip().endswith("|") == table.closed:
            continue
        table.rows.pop()
        noticing.say(row.line, f"The last line may be cut off, so it was not read: {row.text.strip()}")
