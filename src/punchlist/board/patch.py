"""Changing a few rows of a board that we wrote, without parsing or rendering the others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..model.task import Task
from . import columns
from .footer import Footer
from .table import Row, Table

NO_TASK = "........"  # as wide as an id
_WIDTH = len(NO_TASK)


class Region(NamedTuple):
    """The position of a table of tasks in a file, so that one row can be found without parsing."""

    header: int  # the index of its first line
    fields: list[str | None]
    ids: str  # of each following line's task, run together

    def task_ids(self) -> list[str]:
        each = (self.ids[start : start + _WIDTH] for start in range(0, len(self.ids), _WIDTH))
        return [task_id for task_id in each if task_id != NO_TASK]


def patch_rows(
    data: bytes, regions: Sequence[Region], changed: Mapping[str, Task | None], footer: Footer
) -> tuple[bytes, list[Region]] | None:
    """The file with these tasks' rows replaced, added or (for None) removed.

    Gives None when a task needs a column that its table lacks.
    """
    lines = data.split(b"\n")
    regions = list(regions)
    for task_id, task in changed.items():
        # "T-" stands only at the start of an id, so a match is always a whole one.
        at = next((i for i, region in enumerate(regions) if task_id in region.ids), len(regions) - 1)
        header, fields, ids = regions[at]
        place = ids.find(task_id)
        index = header + 2 + (len(ids) if place < 0 else place) // _WIDTH
        table = Table("tasks", fields, lines[header].decode(), lines[header + 1].decode())
        row = Row(lines[index].decode()) if place >= 0 else None
        if task:
            # A row that keeps its title needs no ID column that it lacks, and deriving an id is slow.
            same_title = row and table.cells(row).get("title") == columns.write("tasks", "title", task.title)
            if columns.needed(task, fields, same_title=bool(same_title)):
                return None
        if task and row:
            table.show(row, task)
            lines[index] = row.text.encode()
        elif task:
            lines.insert(index, table.new_row(task).text.encode())
            _resize(regions, at, ids + task_id)
        elif place >= 0:
            del lines[index]
            _resize(regions, at, ids[:place] + ids[place + _WIDTH :])
    lines[-2] = footer.line().encode() + b"\r" * lines[-2].endswith(b"\r")
    return b"\n".join(lines), regions


def _resize(regions: list[Region], at: int, ids: str) -> None:
    growth = (len(ids) - len(regions[at].ids)) // _WIDTH
    regions[at] = regions[at]._replace(ids=ids)
    regions[at + 1 :] = [region._replace(header=region.header + growth) for region in regions[at + 1 :]]
