"""Merging two boards by row and cell, for git."""

from collections import Counter
from collections.abc import Callable

from ..model.errors import InvalidInput
from ..model.proof import Proof
from ..model.status import word_key
from ..model.task import derive_id, title_key
from . import columns, footer, render
from .document import Document
from .table import Row, Table, join, split

Cells = dict[str, str]  # by field, or by header for a column that is not ours
MergeText = Callable[[str, str, str], tuple[str, bool]]  # (base, ours, theirs) to (text, clean)


def merge(base: Document, ours: Document, theirs: Document, merge_text: MergeText) -> tuple[bytes, bool]:
    """The merged file, and whether it is free of conflicts. Prose goes through `merge_text`."""
    sides = [_named_tables(document) for document in (base, ours, theirs)]
    skeletons = list(map(_skeleton, (base, ours, theirs), sides))
    appended = _take_appended(skeletons, sides[0])
    prose, clean = merge_text(*skeletons)
    prose += appended
    lines = []
    for line in prose.split("\n")[:-1]:
        if line in sides[1] or line in sides[2]:
            table, settled = _merge_table(*(side.get(line) for side in sides))
            lines += table
            clean &= settled
        else:
            lines.append(line)
    lines = [line.removesuffix("\r") + ours.cr for line in lines]
    return render.finish(ours, lines, (), footer.MERGED), clean


def _named_tables(document: Document) -> dict[str, Table]:
    kinds = {table.kind for table in document.tables()}
    return {f"<!-- {k} table {n} -->": t for k in kinds for n, t in enumerate(document.tables(k))}


def _skeleton(document: Document, tables: dict[str, Table]) -> str:
    """The prose, with one line in place of each table."""
    names = {id(table): name for name, table in tables.items()}
    lines = (b.removesuffix("\r") if isinstance(b, str) else names[id(b)] for b in document.blocks)
    return "\n".join(lines).rstrip("\n") + "\n"


def _take_appended(skeletons: list[str], in_base: dict[str, Table]) -> str:
    """Take out the tables that either side gained at its end. As prose, two different ones would conflict."""
    names = {f"<!-- {kind} table 0 -->": heading for kind, heading in columns.HEADINGS.items()}
    sections = [f"\n## {heading}\n{name}\n" for name, heading in names.items() if name not in in_base]
    taken = set()
    for side in (1, 2):
        while section := next((each for each in sections if skeletons[side].endswith(each)), None):
            skeletons[side] = skeletons[side].removesuffix(section)
            taken.add(section)
    return "".join(s for s in sections if s in taken and not any(s in skeleton for skeleton in skeletons))


def _column_keys(table: Table) -> list[str]:
    headers = split(table.header.text)
    return [f or f"other:{word_key(header)}" for f, header in zip(table.fields, headers, strict=True)]


def _meaning(table: Table, column: str, cell: str) -> object:
    try:
        value = cell if column.startswith("other:") else columns.read(table.kind, column, cell)
    except InvalidInput:
        return cell
    return value[:2] if isinstance(value, Proof) else value


def _keyed_rows(table: Table | None) -> dict[str, tuple[Row, Cells]]:
    if not table:
        return {}
    rows = {}
    seen: Counter[str] = Counter()
    keys = _column_keys(table)
    for row in table.rows:
        cells = {} if row.filler or table.overflows(row) else dict(zip(keys, table.split(row), strict=False))
        if not cells:
            key = row.text.strip()
        elif table.kind == "tasks":
            title = str(_meaning(table, "title", cells.get("title", "")))
            key = str(_meaning(table, "id", cells.get("id", "")) or derive_id(title_key(title)))
            cells["id"] = key
        else:
            named_by = {"routes": ("status", "tags"), "details": ("task", "field")}.get(table.kind, ("name",))
            key = repr([_meaning(table, column, cells.get(column, "")) for column in named_by])
        seen[key] += 1
        rows[f"{key}#{seen[key]}"] = (row, cells)
    return rows


def _merge_table(base: Table | None, ours: Table | None, theirs: Table | None) -> tuple[list[str], bool]:
    table = ours or theirs
    assert table
    old, mine, other = map(_keyed_rows, (base, ours, theirs))
    if ours and theirs:
        for row, cells in mine.values():
            row.subject = "merged" if cells else None
        for key, field, header in zip(
            _column_keys(theirs), theirs.fields, split(theirs.header.text), strict=True
        ):
            if key not in _column_keys(ours):
                ours.add_column(field, header)
    keys = _column_keys(table)

    def differs(a: Cells, b: Cells, column: str) -> bool:
        cell_a, cell_b = a.get(column, ""), b.get(column, "")
        return cell_a != cell_b and _meaning(table, column, cell_a) != _meaning(table, column, cell_b)

    def line(row: Row, cells: Cells) -> str:
        return join(cells.get(key, "") for key in keys) if cells else row.text

    lines, clean = [table.header.text, table.delimiter.text], True
    for key in _order(list(old), list(mine), list(other)):
        was = old[key][1] if key in old else {}
        clash = None
        if key in mine and key in other:
            (row, a), (their_row, b) = mine[key], other[key]
            theirs_changed = [k for k in keys if k != "id" and differs(b, was, k) and differs(a, b, k)]
            taken = {k: b.get(k, "") for k in theirs_changed if not differs(a, was, k)}
            if a and "id" in keys and not table.cells(row).get("id"):
                taken["id"] = a["id"]
            if taken:
                table.put(row, {keys.index(k): cell for k, cell in taken.items()})
            if disputed := {k: b.get(k, "") for k in theirs_changed if k not in taken}:
                clash = [row.text], [line(their_row, a | taken | disputed)]
            kept = [row.text]
        else:
            row, cells = mine.get(key) or other[key]
            kept = [row.text if key in mine else line(row, cells)]
            if key in old and any(differs(cells, was, k) for k in keys):
                clash = (kept, []) if key in mine else ([], kept)
            elif key in old:
                kept = []
        if clash:
            kept, clean = ["<<<<<<< ours", *clash[0], "=======", *clash[1], ">>>>>>> theirs"], False
        lines += kept
    return lines, clean


def _order(old: list[str], mine: list[str], other: list[str]) -> list[str]:
    """Their order if we left ours as it was; else ours, with each of their new rows after its neighbour."""
    lead, follow = (other, mine) if mine == old else (mine, other)
    known = set(lead)
    after: dict[str | None, list[str]] = {}
    last = None
    for key in follow:
        if key in known:
            last = key
        else:
            after.setdefault(last, []).append(key)
    ordered, pending = [], after.get(None, [])
    shared = set(follow)
    for key in lead:
        if key in shared:
            ordered += pending
            pending = after.get(key, [])
        ordered.append(key)
    return ordered + pending
