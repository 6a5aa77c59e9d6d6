"""Reading CSV from Jira, Linear, GitHub, Trello or a spreadsheet."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..model.fields import split_paths
from ..model.status import CANCELLED, DONE, state_of
from . import csv_header
from .checklist_text import title_and_rest
from .source import Item, Source, paragraphs
from .states import arrival, is_stage, priority_of, status_of

_YES = ("true", "yes", "y", "x", "1", "✓", "✔", "✅", "☑", "done")
_NO = ("false", "no", "n", "0", "0%", "☐")
_DATE = r"\d[-/. ]\w{1,9}[-/. ]\d|\d,? \d{4}"
_COLOUR = r" \((?:green|yellow|orange|red|purple|blue|sky|lime|pink|black)(?:_\w+)?\)"  # of a label in Trello
_NOTHING = ("", "-", "\u2013", "\u2014", "none", "n/a")

_Row = dict[str, list[str]]  # the cells of each field that are not empty


def read(text: str, named: Sequence[str] = (), *, is_csv: bool = True) -> Source | None:
    """The rows as tasks. `named` has words like `title=Aufgabe`. None if text that may be no CSV is none."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if not (found := csv_header.find(text, named, is_csv=is_csv)):
        return None
    lines = _lines(text, found.delimiter)
    above, header = lines[: found.at], lines[found.at]
    names = [csv_header.name_key(name) for name in header]
    name = (
        "Jira" if "issuekey" in names else "Linear" if {"id", "team", "cyclenumber"} <= set(names) else "CSV"
    )
    source = Source(name, unique_keys=name != "CSV")
    for line in above:
        if any(line) and not line[0].startswith("sep="):
            source.lose_many("A row above the header.")
    _add_all(
        source,
        [_row(found, line) for line in lines[found.at + 1 :] if any(line) and line not in (header, ["```"])],
    )
    return source


def _row(header: csv_header.Header, line: list[str]) -> _Row:
    """Cells that are not understood join the description. With no column of titles, its first line is the title."""
    row = {
        field: [line[i] for i in its if i < len(line) and line[i]] for field, its in header.columns.items()
    }
    description = _first(row, "description")
    if description and not header.columns["title"]:
        first, _, more = description.partition("\n")
        title, rest = title_and_rest(first.strip())
        row["title"], description = [title], paragraphs(rest, more.strip())
    known = {index for its in header.columns.values() for index in its}
    names = [*header.cells, *[""] * len(line)]
    others = (
        f"{names[i] or f'Column {i + 1}'}: {cell}" for i, cell in enumerate(line) if cell and i not in known
    )
    return row | {"description": [paragraphs(description, "\n".join(others))]}


def _lines(text: str, delimiter: str) -> list[list[str]]:
    # Strict reading refuses a quote that is never closed, which would swallow the rows after it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines, start = [], 1
    try:
        for line in reader:
            lines.append([cell.strip() for cell in line])
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"in the row at line {start}: {error}") from None
    return lines


def _first(row: _Row, field: str) -> str:
    return next(iter(row[field]), "")


def _add_all(source: Source, rows: list[_Row]) -> None:
    keys = [_first(row, "key") or _first(row, "number") or _first(row, "title") for row in rows]
    named: dict[str, str] = {}
    for field in ("key", "number", "title"):
        for key, row in zip(keys, rows, strict=True):
            named.setdefault(_first(row, field).casefold(), key)

    def keys_in(cells: list[str]) -> list[str]:
        """A cell names one row, or several with commas or semicolons between them."""
        parts = (p.strip() for c in cells for p in ([c] if c.casefold() in named else re.split(r"[,;\n]", c)))
        return [
            named.get(part.casefold()) or named.get(part.removeprefix("#")) or part
            for part in parts
            if part.casefold() not in _NOTHING
        ]

    blockers: dict[str, list[str]] = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        for blocked in keys_in(row["blocks"]):
            blockers[blocked].append(key)
            if blocked.casefold() not in named:
                source.lose_of(key, f"that it blocks {blocked}, which is not in the file.")
    for key, row in zip(keys, rows, strict=True):
        if not row["title"]:
            source.lose_many("A row with no title.")
            continue
        parents = [
            named.get(cell.casefold(), cell) for cell in row["parent"] if cell.casefold() not in _NOTHING
        ]
        after = (*keys_in(row["blockers"]), *blockers[key])
        source.add(Item(key, _fields(source, key, row), after, next(iter(parents), None)))


def _fields(source: Source, key: str, row: _Row) -> dict[str, Any]:
    kind = _first(row, "kind").lower()
    tags = [tag for cell in row["tags"] for tag in re.sub(_COLOUR, "", cell).split(";")]
    created = _moment(_first(row, "created_at"))
    if row["created_at"] and not created:
        source.lose_of(key, "the date of its creation, which is not written like 2027-03-01.")
    return arrival(source, key, _status(row)) | {
        **{field: _first(row, field) for field in ("title", "description", "acceptance", "assignee")},
        "source_id": _first(row, "key") or _first(row, "number"),
        "priority": priority_of(_first(row, "priority")),
        "tags": tags if kind in ("", "task", "sub-task", "subtask") else [*tags, kind],
        "paths": [path for cell in row["paths"] for path in split_paths(cell)],
        "notes": paragraphs(*row["notes"]),
        "created_at": created,
        "completed_at": _moment(_first(row, "done")),
    }


def _status(row: _Row) -> str:
    """The status column's word, unless another column says that the work is finished, or says what the word means."""
    word, resolution = _first(row, "status"), status_of(_first(row, "resolution"))
    ours = status_of(word)
    if resolution == CANCELLED:
        return CANCELLED
    if state_of(ours or word) in ("done", "cancelled"):
        return word
    if resolution == DONE or status_of(_first(row, "category")) == DONE or any(map(_is_marked, row["done"])):
        return DONE
    if any(map(_is_marked, row["cancelled"])):
        return CANCELLED
    if word.casefold() in _NOTHING:
        done = _first(row, "done")
        return "" if done.casefold() in (*_NO, *_NOTHING) else done
    return word if ours or is_stage(word) or _first(row, "category") != "In Progress" else "In Progress"


def _is_marked(cell: str) -> bool:
    """Whether the cell has a tick or a date."""
    return cell.casefold() in (*_YES, "100%") or bool(re.search(_DATE, cell))


def _moment(cell: str) -> str | None:
    """An ISO date, or one as Jira writes it. Other forms can be read in two ways."""
    with suppress(ValueError):
        return datetime.fromisoformat(cell).isoformat()
    with suppress(ValueError):
        return datetime.strptime(cell, "%d/%b/%y %I:%M %p").isoformat()
    return None
