"""Tables and colour, for a terminal. Users' text is always passed as `Text`, never as markup."""

from collections.abc import Sequence
from itertools import zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...model.display import one_line, visible
from ...model.status import state_of
from ...model.task import Task
from ..text import tree

STATE_STYLES = {"open": "", "active": "yellow", "blocked": "red", "done": "green", "cancelled": "dim"}
_NOW_STYLES = {"ready": "cyan", "stale": "bold red"}


def _style(header: str, cell: str) -> str:
    if header == "Status":
        return STATE_STYLES[state_of(cell)]
    if header == "Now":
        return _NOW_STYLES.get(cell, "dim")
    return {"ID": "bold", "Tags": "blue", "When": "dim", "#": "dim"}.get(header, "")


def _after(branch: str, cell: Text) -> Table:
    """The cell, which keeps its indent when it wraps."""
    grid = Table.grid()
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(Text(tree.shortened(branch)), cell)
    return grid


def table(
    headers: Sequence[str], rows: Sequence[Sequence[str]], wide: str, branches: Sequence[str] = ()
) -> None:
    """Print the rows, leaving out columns that are empty. `branches` go before the cells of the column `wide`."""
    used = [index for index in range(len(headers)) if any(row[index] for row in rows)]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index in used:
        gives_way = headers[index] == wide
        grid.add_column(
            headers[index],
            no_wrap=not gives_way,
            max_width=None if gives_way else 22,
            overflow="fold" if gives_way else "ellipsis",
        )
    for row, branch in zip_longest(rows, branches):
        cells = {headers[index]: Text(row[index], _style(headers[index], row[index])) for index in used}
        grid.add_row(
            *(_after(branch, cell) if branch and name == wide else cell for name, cell in cells.items())
        )
    Console().print(grid)


def sheet(task: Task, facts: Sequence[tuple[str, str]]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in facts:
        grid.add_row(name, Text(visible(value), STATE_STYLES[task.state] if name == "status" else ""))
    Console().print(Text.assemble((task.id, "bold cyan"), " ", (one_line(task.title), "bold")), grid)
