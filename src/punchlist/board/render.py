"""Bringing a whole document up to date with the store."""

from collections.abc import Collection, Mapping, Sequence

from ..model.event import PLAN
from ..model.notice import Notice
from ..model.plan import Plan
from ..model.routing import Route
from ..model.task import Task
from . import cells, columns
from .columns import Kind
from .document import NOTICES_HEADING, Document
from .footer import Footer
from .patch import NO_TASK, Region, detail_rows
from .table import Row, Table


def update(document: Document, tasks: Sequence[Task], routes: Sequence[Route], plans: Sequence[Plan]) -> None:
    """Make the tables show these records. Rows with no subject were not understood, and stay.

    So do the rows of `document.unchanged`, whose tasks are not among these.
    """
    fresh = not document.tables()
    if not document.blocks:
        document.blocks.append("# Agent Tasks" + document.cr)
    if document.unclosed:
        document.blocks.append(document.unclosed + document.cr)
        document.unclosed = ""
    if routes or fresh or document.tables("routes"):
        _show_routes(_tables(document, "routes"), routes)
    if plans or document.tables("plans"):
        _show(_tables(document, "plans"), {plan.name: plan for plan in plans})
    _show(_tables(document, "tasks"), {task.id: task for task in tasks}, document.unchanged)
    _show_details(document, tasks)


def _show_details(document: Document, tasks: Sequence[Task]) -> None:
    """A row's subject is its task's id. A task's rows stay together, and new tasks' rows go last."""
    fields = {
        row.subject: table.fields
        for table in document.tables("tasks")
        for row in document.rows_to_read(table)
    }
    wanted = {task.id: details for task in tasks if (details := columns.details_of(task, fields[task.id]))}
    if not wanted and not document.tables("details"):
        return
    tables = _tables(document, "details")
    for table in tables:
        rows, table.rows = table.rows, []
        of_task: dict[str | None, list[Row]] = {}
        for row in rows:
            of_task.setdefault(row.subject, []).append(row)
        for row in rows:
            if not row.subject:
                table.rows.append(row)
            elif its := of_task.pop(row.subject, None):
                stay = row.subject in document.unchanged
                table.rows += its if stay else detail_rows(table, its, wanted.pop(row.subject, {}))
    for details in wanted.values():
        tables[-1].rows += detail_rows(tables[-1], [], details)


def _tables(document: Document, kind: Kind) -> list[Table]:
    if not document.tables(kind):
        _end_paragraph(document.blocks, document.cr)
        document.blocks += [f"## {columns.HEADINGS[kind]}{document.cr}", Table.new(kind, document.cr)]
    return document.tables(kind)


def _end_paragraph(blocks: list[str | Table] | list[str], cr: str) -> None:
    if blocks and (isinstance(blocks[-1], Table) or blocks[-1].strip()):
        blocks.append(cr)


def _show(
    tables: list[Table], records: Mapping[str, Task] | Mapping[str, Plan], unchanged: Collection[str] = ()
) -> None:
    missing = dict(records.items())
    for table in tables:
        table.rows = [
            row for row in table.rows if not row.subject or row.subject in unchanged or row.subject in records
        ]
        shown = [
            (row, missing.pop(row.subject)) for row in table.rows if row.subject and row.subject in records
        ]
        added = list(missing.items()) if table is tables[-1] else []
        _widen(table, [record for _, record in (*shown, *added)])
        for row, record in shown:
            table.show(row, record)
        for subject, record in added:
            table.rows.append(table.new_row(record))
            table.rows[-1].subject = subject


def _widen(table: Table, records: Sequence[object]) -> None:
    wanted = list(table.fields)
    for record in records:
        if isinstance(record, Task):
            wanted += columns.needed(record, wanted)
        else:
            wanted += [f for f in columns.COLUMNS[table.kind] if f not in wanted and getattr(record, f)]
    for field in columns.COLUMNS[table.kind]:
        if field in wanted and field not in table.fields:
            table.add_column(field)


def route_subject(route: Route) -> str:
    return repr(tuple(route))


def _show_routes(tables: list[Table], routes: Sequence[Route]) -> None:
    subjects = [route_subject(route) for route in routes]
    rows = [row for table in tables for row in table.rows if row.subject]
    if [row.subject for row in rows] == subjects:
        return
    first = tables[0]
    _widen(first, routes)
    typed = {row.subject: row.text for row in first.rows}
    for table in tables:
        table.rows = [row for row in table.rows if not row.subject]
    first.rows[:0] = [
        Row(typed[subject]) if subject in typed else first.new_row(route)
        for subject, route in zip(subjects, routes, strict=True)
    ]


def body(document: Document) -> tuple[list[str], list[Region]]:
    """The document's lines, without the notices and the footer."""
    lines: list[str] = []
    regions = []
    for block in document.blocks:
        if isinstance(block, str):
            lines.append(block)
            continue
        if block.kind in ("tasks", "details"):
            ids = "".join(row.subject or NO_TASK for row in block.rows)
            regions.append(Region(len(lines), block.fields, ids, block.kind))
        lines += block.lines()
    return lines, regions


def placed(document: Document, notices: Sequence[Notice]) -> list[Notice]:
    """The notices, each with the line on which its row or its text now stands."""
    if not notices:
        return []
    by_text: dict[str, int] = {}
    by_cell: dict[tuple[str | None, str | None], int] = {}
    number = 0
    for block in document.blocks:
        if isinstance(block, str):
            by_text.setdefault(block.strip(), number := number + 1)
            continue
        number += 2
        for row in block.rows:
            number += 1
            if not row.subject:
                by_text.setdefault(row.text.strip(), number)
            elif block.kind == "details":
                by_cell[row.subject, columns.field_named(block.cells(row).get("field", ""))] = number
            else:
                by_cell[PLAN + row.subject if block.kind == "plans" else row.subject, None] = number

    def line(notice: Notice) -> int | None:
        if notice.subject:
            return by_cell.get((notice.subject, notice.field)) or by_cell.get((notice.subject, None))
        return by_text.get(notice.row, notice.line) if notice.row else notice.line

    return [notice._replace(line=line(notice)) for notice in notices]


def notice_text(notice: Notice) -> str:
    return f"Line {notice.line}: {notice.text}" if notice.line else notice.text


def finish(document: Document, lines: list[str], notices: Sequence[Notice], footer: Footer) -> bytes:
    """The file: these lines, then the notices and the footer."""
    cr = document.cr
    _end_paragraph(lines, cr)
    if notices:
        texts = (cells.escape(notice_text(notice)).replace("\\|", "|") for notice in notices)
        items = [f"- {text} <!-- notice {n.id} -->" for text, n in zip(texts, notices, strict=True)]
        lines += [line + cr for line in (NOTICES_HEADING, "", *items, "")]
    return "\n".join([*lines, footer.line() + cr, ""]).encode(document.encoding)
