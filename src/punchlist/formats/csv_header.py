"""Finding the header of a CSV file, and what each of its columns holds."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..model.errors import Code, InvalidInput, invalid, quote, some, suggestion
from ..model.fields import PRIORITY_NAMES
from .states import status_of

# The names that a column can have. Where a file has several for one field, the earliest here counts.
_COLUMNS = {
    "title": "summary, title, task, task name, task title, card name, name, to do, item, subject, card",
    "key": "issue key, key, id, task id, card id, identifier, #, no, number, issue number",
    "number": "issue id",
    "status": "status, state, task status, stage, list name, list",
    "category": "status category",
    "resolution": "resolution, state reason",
    "done": "done, completed, complete, resolved, completed at, closed at",
    "cancelled": "canceled, cancelled, archived",
    "priority": "priority",
    "tags": "labels, label, tags, tag",
    "kind": "issue type, type",
    "description": "description, card description, task description, body, details",
    "acceptance": "acceptance criteria, acceptance",
    "notes": "notes, note, comment, comments",
    "paths": "paths, files",
    "assignee": "assignee, assigned to, owner",
    "parent": "parent key, parent, parent id, parent issue, parent task, epic link, parent summary",
    "blockers": "blocked by, depends on, dependencies, inward issue link (blocks), predecessors",
    "blocks": "blocks, blocking, outward issue link (blocks)",
    "created_at": "created, created at",
}
_REPEATING = ("tags", "notes", "blockers", "blocks", "parent", "cancelled", "done")
_WITHIN = 30  # rows
_ALSO_VALUES = ("task", "item", "card", "no")  # beside statuses, these may be a cell of data


class Header(NamedTuple):
    at: int  # the index of its row
    delimiter: str
    cells: list[str]
    columns: dict[str, list[int]]  # of each field


def name_key(name: str) -> str:
    name = re.sub(r"^custom field \((.*)\)$", r"\1", name.strip().casefold())
    return re.sub(r"[\W_]", "", name) or name


_FIELDS = {name_key(name): field for field, names in _COLUMNS.items() for name in names.split(", ")}


def find(text: str, named: Sequence[str], *, is_csv: bool) -> Header | None:
    """`named` has the person's words like `title=Aufgabe`. Text that may be no CSV needs two known columns."""
    given = dict(map(_given, named))
    fields = given | {name: field for name, field in _FIELDS.items() if name not in given}
    best = max(_candidates(text, fields, given), default=None, key=lambda each: each[0])
    if not best:
        if is_csv:
            raise _refusal([])
        return None
    _, at, delimiter, cells = best
    names = [name_key(cell) for cell in cells]
    if missing := [each for each in named if _given(each)[0] not in names]:
        raise invalid(f"It has no column for --column {missing[0]}. Its columns are {_listed(cells)}.")
    columns: dict[str, list[int]] = {field: [] for field in _COLUMNS}
    for known, field in fields.items():
        columns[field] += [index for index, name in enumerate(names) if name == known]
    columns = {field: its if field in _REPEATING else its[:1] for field, its in columns.items()}
    # An unknown column before the description may be the title, in another language.
    is_described = columns["description"] and all(
        n in fields for n in names[: columns["description"][0]] if n
    )
    has_titles = (columns["title"] or is_described) and (given or not _is_data(cells))
    if has_titles and (is_csv or sum(map(bool, columns.values())) > 1):
        return Header(at, delimiter, cells, columns)
    if is_csv:
        raise _refusal(cells)
    return None


def _given(option: str) -> tuple[str, str]:
    word, _, name = option.partition("=")
    if not name.strip():
        raise invalid(f"Write --column as FIELD=HEADER, like title=Aufgabe, and not {quote(option)}.")
    if not (field := word if word in _COLUMNS else _FIELDS.get(name_key(word))):
        raise invalid(f"{quote(word)} is no field.{suggestion(word, _COLUMNS)} Use {', '.join(_COLUMNS)}.")
    return name_key(name), field


def _candidates(
    text: str, fields: dict[str, str], given: dict[str, str]
) -> Iterator[tuple[tuple[int, ...], int, str, list[str]]]:
    """Each row that may be the header, with its rank, its index and its delimiter."""
    for preference, delimiter in enumerate("\t;,"):
        widest, is_after_gap = 0, False
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for at, row in enumerate(islice(rows, _WITHIN)):
            cells = [cell.strip() for cell in row]
            names, width = {name_key(cell) for cell in cells} & fields.keys(), sum(map(bool, cells))
            sure = {fields[name] for name in names if name in given or not _may_be_data(name)}
            # Under a row that is as wide, a header must be plainly one. A row of data is in that place too.
            is_plain = bool(sure) and len(names) > 1 and not _is_data(cells)
            is_first = width > widest and (widest < 2 or bool(sure))
            if width and (is_first or is_plain or names & given.keys() or (is_after_gap and widest == 1)):
                rank = len(names & given.keys()), len(sure), len(names) * (widest < 2), width, -at, preference
                yield rank, at, delimiter, cells
            widest, is_after_gap = max(widest, width), not width


def _may_be_data(name: str) -> bool:
    return name in _ALSO_VALUES or bool(status_of(name))


def _is_data(cells: list[str]) -> bool:
    """Whether no cell is surely a column's name, and one is a status, a priority or a number."""
    names = [name_key(cell) for cell in cells if cell]
    if any(name in _FIELDS and not _may_be_data(name) for name in names):
        return False
    unknown = (name for name in names if name not in _FIELDS)
    return "todo" in names[1:] or any(n in PRIORITY_NAMES or n.isdigit() or status_of(n) for n in unknown)


def _listed(cells: list[str]) -> str:
    return some([quote(cell) for cell in dict.fromkeys(cells) if cell], 12)


def _refusal(cells: list[str]) -> InvalidInput:
    import shlex

    example = shlex.quote(f"title={next(filter(None, cells), 'HEADER')[:60]}")
    advice = (
        "Its first row seems to be a task. Put a header above it."
        if _is_data(cells)
        else f"Its columns are {_listed(cells) or 'unnamed'}. Say which has the titles, as in `--column {example}`, "
        "and likewise for status, description, key, priority, tags, parent and blockers."
    )
    return InvalidInput(Code.INVALID_IMPORT, f"It has no column named Summary, Title, Task or Name. {advice}")
