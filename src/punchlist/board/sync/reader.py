"""Reading a board's edits into the store. Each goes through the same rules as any other change."""

from ...model import times
from ...model.event import NOTICES, Action
from ...model.task import as_id
from ...store.tasks import Where
from ...tasks.unit_of_work import UnitOfWork
from .. import notices as notice_records
from .. import render
from ..document import Document
from ..table import ends_in_first_cell
from . import branches, side_tables, unchanged
from .foreign_rows import ForeignRows
from .notices import NoticeCollector
from .own_rows import OwnRows
from .rows import Rows
from .three_way import ForeignBase, MergeBase, OwnBase, Reading, Save

_MOST_TYPED = 100  # rows in one save; more were not typed by hand


def read_edits(uow: UnitOfWork, document: Document, save: Save) -> Reading:
    """Apply the document's edits, and give its rows their subjects."""
    footer, last = document.footer, save.last
    document.unchanged = set()  # a transaction may be run again
    notices = NoticeCollector(uow, typing=save.age is not None, uncertain=bool(last and not footer))
    _drop_cut_row(document, notices, adopting=not last)
    ours = footer if footer and footer.store == save.store and footer.revision <= uow.revision() else None
    merge_base: MergeBase
    rows: Rows
    if base := ours or (None if footer else last):
        merge_base = OwnBase(uow, base.revision, footer, save)
        regions = [region for region in (last.regions if last else ()) if region.kind == "tasks"]
        order = [task_id for region in regions for task_id in region.task_ids()]
        if save.snapshot:
            unchanged.mark(uow, document, save.snapshot, merge_base, order)
        rows = OwnRows(uow, document, merge_base, notices, order)
    else:
        uow.origin = "another board" if footer else "the board"
        merge_base = ForeignBase(uow, footer, save.ancestry)
        rows = ForeignRows(uow, document, merge_base, notices)
    side_tables.read_routes(uow, document, merge_base, notices)
    side_tables.read_new_plans(uow, document, merge_base, notices)
    rows.read()
    side_tables.read_plan_edits(uow, document, merge_base, notices)
    if save.visited:
        branches.refuse_changes(uow)
    merge_base.close()
    if (hint := document.hint) and (hint[0] or not uow.tasks.count(Where())):
        notices.hint(*hint)
    notices.close(ours.revision if ours else 0, set(document.notices))

    changed = {event.subject for event in uow.events} - {NOTICES}
    typed = [subject for subject in changed | notices.half_typed_subjects if as_id(subject)]
    # A file that is met for the first time was brought here whole.
    if last and save.age is not None and len(typed) <= _MOST_TYPED:
        uow.tasks.mark_typed(typed, times.later(uow.now, -save.age))
    stored = uow.notices.all()
    placed = render.placed(document, stored)
    notice_records.move(uow, [notice for notice in placed if notice not in stored])
    # A pause in the middle of a name is no reason to rewrite the file under the cursor.
    owed = {n.id: n.line for n in placed if n.id in document.notices or not ends_in_first_cell(n.row or "")}
    shows_notices = document.notices == owed and document.shows_notices == bool(owed)
    up_to_date = isinstance(merge_base, OwnBase) and ours and not merge_base.behind
    repeated = any(event.action == Action.REPEATED for event in uow.events)
    behind = (
        not up_to_date
        or repeated
        or document.has_row_after_footer
        or rows.lacks_consequences()
        or rows.lacks_rows()
    )
    return Reading(notices.raised, notices.half_typed, bool(changed), behind, not shows_notices)


def _drop_cut_row(document: Document, notices: NoticeCollector, *, adopting: bool) -> None:
    for table in document.tables():
        row = document.unended
        if not row or not table.rows or table.rows[-1] is not row or not document.may_be_cut(table, row):
            continue
        # A file that was never ours is taken as its writer saved it, if its last row has an ending.
        if adopting and row.text.rstrip().endswith("|") == table.closed:
            continue
        table.rows.pop()
        notices.say(
            row.line,
            f"The last line may be cut off, so it was not read: {row.text.strip()}",
            field="last line",
        )
