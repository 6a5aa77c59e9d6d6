"""One of our tables, held as the lines that were typed so that an untouched byte stays."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..model.errors import InvalidInput
from ..model.status import word_key
from . import cells, columns
from .columns import Kind


class Row:
    __slots__ = ("filler", "half_typed", "line", "subject", "text")

    def __init__(self, text: str, line: int | None = None, *, filler: bool = False) -> None:
        self.text = text  # with its carriage return, if it has one
        self.line = line
        self.filler = filler  # a blank line, an empty row or a remark between rows
        self.subject: str | None = None  # what it shows, once that is known
        self.half_typed: tuple[str | None, ...] = ()  # the fields whose cells stay as they are for now


def _bounds(pieces: list[str]) -> tuple[int, int]:
    """Where the cells start and stop among a line's pieces: the outer pipes are optional."""
    return int(not pieces[0].strip()), len(pieces) - (len(pieces) > 1 and not pieces[-1].strip())


def split(line: str) -> list[str]:
    pieces = cells.pieces(line)
    start, stop = _bounds(pieces)
    return [piece.strip() for piece in pieces[start:stop]]


def ends_in_first_cell(line: str) -> bool:
    return line.strip().rfind("|") == 0


def is_closed(line: str) -> bool:
    return not cells.pieces(line)[-1].strip()


def join(values: Iterable[str]) -> str:
    return "|" + "".join(f" {value} |" if value else " |" for value in values)


class Table:
    def __init__(self, kind: Kind, fields: list[str | None], header: str, delimiter: str) -> None:
        self.kind: Kind = kind
        self.fields = fields  # by column; None for a column that is not ours
        self.header = Row(header)
        self.delimiter = Row(delimiter)
        self.rows: list[Row] = []
        self.closed = is_closed(header)
        self.cr = "\r" if header.endswith("\r") else ""

    @classmethod
    def new(cls, kind: Kind, cr: str) -> "Table":
        fields = columns.FIRST_COLUMNS[kind]
        headers = [columns.COLUMNS[kind][field].header for field in fields]
        delimiter = "|" + "".join("-" * (len(header) + 2) + "|" for header in headers)
        return cls(kind, list(fields), join(headers) + cr, delimiter + cr)

    def entries(self) -> list[Row]:
        return [row for row in self.rows if not row.filler]

    def split(self, row: Row) -> list[str]:
        found = split(row.text)
        if not self.closed and len(found) == len(self.fields) - 1 and is_closed(row.text):
            found.append("")  # without outer pipes, a last pipe opens an empty cell
        return found

    def cells(self, row: Row) -> dict[str, str]:
        """The row's cells by field. A short row lacks the last ones."""
        return {field: cell for field, cell in zip(self.fields, self.split(row), strict=False) if field}

    def overflows(self, row: Row) -> bool:
        return any(self.split(row)[len(self.fields) :])

    def new_row(self, record: object) -> Row:
        values = (columns.write(self.kind, f, getattr(record, f)) if f else "" for f in self.fields)
        return Row(join(values) + self.cr)

    def show(self, row: Row, record: object) -> None:
        """Make the row show the record. A cell that already means the right thing stays as typed."""
        if self.overflows(row):
            row.text = row.text if row.half_typed else self.new_row(record).text
            return
        typed = self.cells(row)
        changes = {}
        for index, field in enumerate(self.fields):
            if field and field not in row.half_typed:
                value, cell = getattr(record, field), typed.get(field, "")
                written = columns.write(self.kind, field, value)
                if cell != written and not self._means(field, cell, value):
                    changes[index] = written
        if changes:
            self.put(row, changes)

    def _means(self, field: str, cell: str, value: Any) -> bool:
        try:
            read = columns.read(self.kind, field, cell)
        except InvalidInput:
            return False
        if columns.is_empty(value) or (field == "hold" and value not in columns.AWAITING):
            return not read and read != 0
        # Blockers are always shown by id, since a title can change; and a proof with its verdict.
        return field not in ("blocked_by", "proof", "hold") and bool(read == value)

    def put(self, row: Row, changes: Mapping[int, str]) -> None:
        """Replace cells by column number, keeping the width of those that a formatter padded."""
        body = row.text.removesuffix("\r")
        pieces = cells.pieces(body)
        start, stop = _bounds(pieces)
        inner = pieces[start:stop]
        padded = self.delimiter.text.count(" ") > 0 and len(body) == len(self.header.text.removesuffix("\r"))
        inner += [" "] * (max(changes) + 1 - len(inner))
        for index, cell in changes.items():
            inner[index] = (f" {cell} " if cell else " ").ljust(len(inner[index]) if padded else 0)
        before, after = pieces[:start], pieces[stop:]
        if not before and 0 in changes:
            before = [""]  # or an empty cell would vanish, and a leading # would make a heading
        if not after and not inner[-1].strip():
            after = [""]
        # A backslash at the end of a cell would escape the pipe after it.
        inner = [cell + " " * cell.endswith("\\") for cell in inner]
        row.text = "|".join([*before, *inner, *after]) + row.text[len(body) :]

    def add_column(self, field: str | None, header: str | None = None) -> None:
        index = len(self.fields)
        if header is None:
            header = columns.COLUMNS[self.kind][field or ""].header
            if word_key(header) in map(word_key, split(self.header.text)):
                header = columns.SPARE_HEADERS.get(field or "", header)
        whole = [row for row in self.entries() if row.subject and len(self.split(row)) == index]
        self.fields.append(field)
        for row in whole:
            self.put(row, {index: ""})
        self.put(self.header, {index: header})
        spaced = " " in self.delimiter.text
        self.put(self.delimiter, {index: "-" * len(header)})
        if not spaced:
            self.delimiter.text = self.delimiter.text.replace(" ", "-")

    def lines(self) -> list[str]:
        return [self.header.text, self.delimiter.text, *(row.text for row in self.rows)]
