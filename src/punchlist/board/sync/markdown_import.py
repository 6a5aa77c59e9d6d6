"""Reading any Markdown file as tasks to import: its tables, or its boxes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...formats import checklist, checklist_boxes, plan_text
from ...formats.checklist_text import heading_status
from ...formats.importing import as_source
from ...formats.source import Source
from ...formats.states import priority_of, status_of
from ...model.errors import Code, InvalidInput, counted, past_limit, quote
from ...model.status import CANCELLED, IN_PROGRESS, PENDING, state_of, word_key
from ...store.tasks import Where
from ...tasks import routes, transactions
from ...tasks.context import Context
from ...tasks.unit_of_work import UnitOfWork
from .. import cells, columns
from ..document import Document
from ..table import Row, Table, split
from .reader import read_edits
from .three_way import Save


def read_markdown(context: Context, text: str, path: str) -> Source:
    """A board is read as a board. Of another file, the boxes are read, unless its tables list more tasks."""
    name = os.path.basename(path)
    boxes = checklist_boxes.count(text)
    if ("|" not in text or boxes > checklist_boxes.MAX_BOXES) and (source := checklist.read(text, path)):
        return source
    if re.search(r"(?m)^[ \t]*+(?:#|```)[^\n|]{2000}", text):
        raise past_limit(f"{name} has a heading or a code fence of over 2,000 characters. Shorten it.")
    document = Document(text, name, any_table=True)
    is_board = _is_board(document)
    rows = _listed_rows(document)
    source = None if is_board or 0 < boxes < rows else checklist.read(text, path)
    if source and (boxes or len(source.items) > rows):
        return source
    if not document.tables():
        quoted = " Its boxes are all in code blocks or comments." if boxes else ""
        raise InvalidInput(
            Code.INVALID_IMPORT,
            f"{name} has no table with a column named Task, Title or Name, and no list of boxes like "
            f"`- [ ] text`.{quoted} `punchlist plan draft` turns a document into tasks.",
        )
    losses = [] if is_board else _translate(document)
    source = transactions.in_scratch_store(context, lambda scratch: _adopt(scratch, document, is_board))
    prose = "" if is_board or source.plans else _prose(document)
    if plan_text.has_prose(re.sub(r"(?m)^\W*\[.?\].*", "", prose)):
        plan_text.add_plan(source, Path(os.path.abspath(path)), "", prose)
    if boxes:
        losses.append(f"{counted(boxes, 'box', 'boxes')}, since the tables were read as the tasks.")
    if document.other_tables:
        losses.append(f"{counted(document.other_tables, 'table')} with no column named Task, Title or Name.")
    for loss in losses:
        source.lose(loss)
    return source


def _prose(document: Document) -> str:
    """The text outside the tables of tasks."""
    lines = (
        [block] if isinstance(block, str) else [row.text for row in block.rows if row.filler]
        for block in document.blocks
    )
    return "\n".join(line.rstrip("\r\n") for its in lines for line in its).strip()


def _is_board(document: Document) -> bool:
    """Whether it has a board's footer or headings. On a board, a word like `merged` may be a stage."""
    ours = {word_key(title) for title in columns.HEADINGS.values()}
    lines = (block for block in document.blocks if isinstance(block, str) and block.startswith("#"))
    return bool(document.footer or (document.tables() and any(word_key(line) in ours for line in lines)))


def _is_list_of_tasks(table: Table) -> bool:
    """A summary of phases or files has names too, but seldom a status."""
    title = split(table.header.text)[table.fields.index("title")]
    return "status" in table.fields or word_key(title) != "name"


def _listed_rows(document: Document) -> int:
    return sum(len(table.entries()) for table in document.tables("tasks") if _is_list_of_tasks(table))


def _rows_with_headings(document: Document) -> Iterator[tuple[Table, Row, str | None]]:
    """Each row of tasks, and the status that the nearest heading with one gives."""
    statuses: dict[int, str | None] = {}
    in_code = False
    for block in document.blocks:
        for row in [Row(block, filler=True)] if isinstance(block, str) else block.rows:
            if not row.filler:
                if isinstance(block, Table) and block.kind == "tasks":
                    yield block, row, next(filter(None, reversed(statuses.values())), None)
            elif row.text.lstrip().startswith(("```", "~~~")):
                in_code = not in_code
            elif not in_code and (found := re.match(r" {0,3}(?:(#{1,6})\s|\*\*[^*]+\*\*:?\s*$)", row.text)):
                level = len(found[1] or "#######")
                statuses = {k: v for k, v in statuses.items() if k < level} | {
                    level: heading_status(row.text)
                }


def _translate(document: Document) -> list[str]:
    """Write our words for statuses and priorities into the rows, and give what that loses."""
    started = 0
    for table, row, above in list(_rows_with_headings(document)):
        if table.overflows(row) or document.may_be_cut(table, row):
            continue
        typed = table.cells(row)
        word = cells.name(typed.get("status", ""))
        status = status_of(word) if word else above
        if status is None and word and above and state_of(above) not in ("open", "active"):
            status = above
        if re.fullmatch(r"~~.+~~", typed.get("title", "")) and state_of(status or PENDING) != "done":
            status = CANCELLED
        if status == IN_PROGRESS:
            started, status = started + 1, PENDING
        if status and not (word and state_of(word) == state_of(status) != "open"):
            _put(table, row, "status", status)
        if isinstance(level := priority_of(cells.name(typed.get("priority", ""))), int):
            _put(table, row, "priority", str(level))
        columns_here = zip(table.fields, split(table.header.text), table.split(row), strict=False)
        if others := [f"{name}: {cell}" for field, name, cell in columns_here if cell and not field]:
            _put(table, row, "description", "<br>".join(filter(None, (typed.get("description"), *others))))
    if not started:
        return []
    return [
        f"The state of {counted(started, 'task')} in progress. Nobody holds them here, so they are pending."
    ]


def _put(table: Table, row: Row, field: str, cell: str) -> None:
    if field not in table.fields:
        for long in filter(table.overflows, table.entries()):
            # Its extra cell must not pass for one of the new column, so it stays a cell too long.
            table.put(long, {len(table.split(long)): "-"})
        table.fields.append(field)
        table.put(table.header, {len(table.fields) - 1: columns.COLUMNS["tasks"][field].header})
    table.put(row, {table.fields.index(field): cell})


def _adopt(scratch: UnitOfWork, document: Document, is_board: bool) -> Source:
    """Adopt the file in an empty store, so that it is read just as a board is."""
    hint = document.hint
    notices = read_edits(scratch, document, Save("")).notices
    tasks = scratch.tasks.page(Where(), "age")
    # Only the agent of that name would be given a task with an assignee, and these are people.
    assigned = [] if is_board else [task for task in tasks if task.assignee]
    source = as_source("Markdown", tasks if is_board else [task._replace(assignee=None) for task in tasks])
    source.plans, source.routes = scratch.plans.all(), routes.current(scratch)
    for notice in notices:
        if not (hint and hint[1][:40] in notice):  # the boxes are counted instead
            source.lose(notice)
    if assigned:
        source.lose(f"The assignee of {counted(len(assigned), 'task')}, so that any agent can take them.")
    for table in document.tables():
        for field, header in zip(table.fields, split(table.header.text), strict=True):
            if not field and (is_board or table.kind != "tasks"):
                source.lose(f"The column {quote(header)}.")
    return source
