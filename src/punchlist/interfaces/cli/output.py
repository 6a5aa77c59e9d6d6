"""Printing tables and pages of tasks."""

from collections.abc import Sequence

from ...model.display import one_line
from ...model.policy import ClaimMode
from ...model.task import Task
from ...tasks.queries import Page
from .command import Call


def print_rows(call: Call, headers: Sequence[str], rows: Sequence[Sequence[str]], wide: str) -> None:
    """A table on a terminal, where the column `wide` gives way; piped, lines with tabs."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    if call.on_terminal and rows:
        from . import terminal

        terminal.table(headers, rows, wide)
    else:
        call.out.writelines("\t".join(row) + "\n" for row in rows)


def remark(call: Call, text: str) -> None:
    """Words for a person, which stay out of a pipe."""
    print(text, file=call.out if call.on_terminal else call.err)


def _row(task: Task, title: str) -> list[str]:
    flag: str = "stale" if task.stale else task.availability if task.state == "open" else ""
    flag = "review" if task.hold in (ClaimMode.REVIEW, ClaimMode.APPROVAL) else flag
    priority = "" if task.priority is None else str(task.priority)
    return [task.id, task.status, flag, priority, title, ", ".join(task.tags), task.owner or ""]


def print_page(call: Call, page: Page) -> None:
    """A tree on a terminal. Programs get the tasks in the page's own order."""
    if call.args.json:
        call.answer(page.to_json())
        return
    headers = ("ID", "Status", "Now", "Pri", "Task", "Tags", "Owner")
    if call.on_terminal and page.tasks:
        from ..text import tree
        from . import terminal

        branches, tasks = zip(*tree.in_tree_order(page.tasks), strict=True)
        rows = [[one_line(cell) for cell in _row(task, tree.title_with_progress(task))] for task in tasks]
        terminal.table(headers, rows, "Task", branches)
    else:
        print_rows(call, headers, [_row(task, task.title) for task in page.tasks], "Task")
    if page.total > len(page.tasks):
        remark(call, f"{len(page.tasks):,} of {page.total:,} shown; --limit 0 shows all.")
    elif not page.total:
        remark(call, "No tasks to show. `punchlist add TITLE` adds one; --view all includes finished ones.")
