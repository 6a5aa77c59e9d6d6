"""Reading a board's edits into the store. Each goes through the same rules as any other change."""

from collections.abc import Callable

from ..board.document import Document
from ..board.file import SyncState
from ..tracker.unit_of_work import UnitOfWork
from . import side_tables
from .ancestry import Ancestry
from .foreign_base import ForeignBase, MergeBase
from .foreign_rows import ForeignRows
from .notices import NoticeCollector
from .own_rows import OwnRows
from .rows import Rows
from .three_way import OwnBase


def read_edits(
    uow: UnitOfWork,
    document: Document,
    identity: str,
    state: SyncState | None,
    committed: Callable[[], bool],
    copy: str = "",
    ancestry: Ancestry | None = None,
) -> list[str]:
    """Apply the document's edits and give its rows their subjects. Returns the new notices.

    `copy` tells this host's board from others of the same store, whose edits are none of its past.
    """
    footer = document.footer
    notices = NoticeCollector(uow)
    _drop_cut_row(document, notices, adopting=not state)
    ours = footer if footer and footer.store == identity and footer.revision <= uow.revision() else None
    merge_base: MergeBase
    rows: Rows
    if base := ours or (None if footer else state):
        merge_base = OwnBase(uow, base.revision, bool(ours), committed, copy)
        order = [task_id for region in (state.regions if state else ()) for task_id in region.task_ids()]
        rows = OwnRows(uow, document, merge_base, notices, order)
    else:
        uow.origin = "another board" if footer else "the board"
        merge_base = ForeignBase(uow, footer, ancestry)
        rows = ForeignRows(uow, document, merge_base, notices)
    side_tables.take_routes(uow, document, merge_base, notices)
    side_tables.take_new_plans(uow, document, merge_base, notices)
    rows.take()
    side_tables.take_plan_edits(uow, document, merge_base, notices)
    merge_base.close()
    notices.close(ours.revision if ours else 0, document.notices)
    return notices.raised


def _drop_cut_row(document: Document, notices: NoticeCollector, *, adopting: bool) -> None:
    for table in document.tables():
        row = document.unended
        if not row or not table.rows or table.rows[-1] is not row or not document.may_be_cut(table, row):
            continue
        # A file that was never ours is taken as its writer saved it, if its last row has an ending.
        if adopting and row.text.rstrip().endswith("|") == table.closed:
            continue
        table.rows.pop()
        notices.say(row.line, f"The last line may be cut off, so it was not read: {row.text.strip()}")
