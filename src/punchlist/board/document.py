"""A Markdown file as prose lines and our tables, which gives back every byte that it was given."""

import re
from collections.abc import Collection
from itertools import compress

from ..config.project import FOOTER_OPENING
from ..model.errors import Code, StoreError
from ..model.status import word_key
from ..model.task import as_id, title_key
from . import cells, columns, footer
from .columns import Kind
from .footer import Footer
from .table import Row, Table, is_closed, split

NOTICES_HEADING = "## Notices"
_FENCE = r"\s*+(`{3,}+(?!.*`)|~{3,})"
_HEADING = r" {0,3}#{1,6}\s++(.*[^\s#:]|)[\s#:]*+$"
_CHECKLIST_ITEM = r"\s*(?:[-*+]|\d+[.)])\s+\[[ xX]?\]\s*\S"
_NOTICE = r"<!-- notice (\d{1,18}) -->\s*$"
_CONTENT = re.compile(r"[^\s|:\u2014\u2013-]")


class Document:
    """The footer and the notices are taken out, since every write makes them anew."""

    def __init__(
        self,
        text: str,
        name: str = "The board",
        *,
        any_table: bool = False,
        parent_columns: Collection[int] = (),
    ) -> None:
        """With `any_table`, every table that has a column of names is taken for one of tasks.

        `parent_columns` has the numbers of the columns that held parents when the file was last read or written.
        """
        self._any_table = any_table
        self.encoding = "utf-8"  # in which it is written back
        lines = text.split("\n")
        self.cr = "\r" if lines[0].endswith("\r") else ""
        self.blocks: list[str | Table] = []
        self.footer: Footer | None = None
        self.notices: dict[int, int | None] = {}  # the line that each says it is about, by id
        self.unended: Row | None = None  # a last row with no line end
        self.unclosed = ""  # what would close a code fence or comment that the file leaves open
        self.shows_notices = False  # whether it has our heading for them
        self.other_tables = 0
        self.has_row_after_footer = False
        self.unchanged: set[str] = set()  # the tasks whose rows are known to show what the store has
        self._name = name
        self._checklist: set[str] = set()
        self._heading: str | None = None
        self._table: Table | None = None  # the one that a stray row would belong to
        self._has_line_end = not lines[-1]
        if self._has_line_end:
            lines.pop()
        elif lines[-1].strip() and not footer.parse(lines[-1]) and _is_cut_footer(lines[-1]):
            lines.pop()
            self._has_line_end = True
        else:
            lines[-1] = lines[-1].removesuffix("\r") + self.cr
        self._lines = lines
        index = 0
        while index < len(lines):
            index = self._take(index)
        self._drop_notices_heading()
        for table in self.tables("tasks"):
            _disown_foreign_ids(table)
            if "parent" in table.fields and table.fields.index("parent") not in parent_columns:
                self._disown_foreign_parents(table)

    def tables(self, kind: Kind | None = None) -> list[Table]:
        return [b for b in self.blocks if isinstance(b, Table) and kind in (None, b.kind)]

    def rows_to_read(self, table: Table) -> list[Row]:
        return [row for row in table.entries() if row.subject not in self.unchanged]

    @property
    def is_board(self) -> bool:
        return bool(self.footer or self.tables())

    @property
    def hint(self) -> tuple[str | None, str] | None:
        """What someone may have meant for tasks, and that is not read: its line's text, and advice."""
        tables = self.tables("tasks")
        below = self.blocks[self.blocks.index(tables[0]) :] if tables else self.blocks
        lines = (
            text
            for b in below
            for text in ([b] if isinstance(b, str) else [r.text for r in b.rows if r.filler])
        )
        if (
            tables
            and self._checklist
            and (item := next((line for line in lines if line in self._checklist), None))
        ):
            return (
                item.strip(),
                f"A checklist item is not a task. Write it as a row of the table, like | Its name |. Item: {item.strip()}",
            )
        if (self.other_tables or self._checklist) and not any(table.entries() for table in tables):
            what = "table" if self.other_tables else "checklist"
            return None, (
                f"The {what} in this file is not read as tasks. A table is read if it has the columns Task Name and "
                'Status, or stands under the heading "## Tasks Table".'
            )
        return None

    def _disown_foreign_parents(self, table: Table) -> None:
        """A Parent column is somebody's own if it has no task's id, and has text that names no row."""
        index = table.fields.index("parent")
        typed = {cells.name(table.cells(row).get("parent", "")) for row in table.entries()} - {""}
        if word_key(split(table.header.text)[index]) != "parent" or not typed or any(map(as_id, typed)):
            return
        if not {title_key(name.lstrip("#")) for name in typed} <= self._row_names():
            table.fields[index] = None

    def _row_names(self) -> set[str]:
        """The titles, the source ids and the numbers that the rows of tasks have."""
        names = []
        for table in self.tables("tasks"):
            headers = map(word_key, split(table.header.text))
            naming = [
                field in ("title", "source_id") or header in ("id", "#")
                for field, header in zip(table.fields, headers, strict=True)
            ]
            names += [cell for row in table.entries() for cell in compress(table.split(row), naming)]
        for table in self.tables("details"):
            for typed in map(table.cells, table.entries()):
                if columns.field_named(typed.get("field", "")) == "source_id":
                    names.append(typed.get("value", ""))
        return {title_key(cells.name(name).lstrip("#")) for name in names}

    def _take(self, index: int) -> int:
        """Read the construct that starts at this line, and give the line after it."""
        line = self._lines[index]
        bare = line.strip()
        if fence := re.match(_FENCE, line):
            return self._verbatim(index, index + 1, rf"^\s*{fence[1]}{fence[1][0]}*\s*$", fence[1])
        if line.startswith("<<<<<<< "):
            return self._conflict(index)
        if found := footer.parse(line):
            self.footer = found if self.footer in (None, found) else footer.MERGED
        elif notice := re.search(_NOTICE, line):
            about = re.match(r"- Line (\d{1,18}): ", line)
            self.notices[int(notice[1])] = int(about[1]) if about else None
        elif bare.startswith("<!--") and "-->" not in bare:
            return self._verbatim(index, index, "-->", "-->")
        elif heading := re.match(_HEADING, line):
            self._heading = heading[1]
            if bare == NOTICES_HEADING or (self._table and self._table.kind != "tasks"):
                self._table = None
            self.blocks.append(line)
        elif self._starts_table(index):
            return self._whole_table(index)
        elif not self._stray_row(index):
            self.blocks.append(line)
            if re.match(_CHECKLIST_ITEM, line):
                self._checklist.add(line)
        return index + 1

    def _verbatim(self, start: int, search_from: int, closing: str, closer: str) -> int:
        ends = (i for i in range(search_from, len(self._lines)) if re.search(closing, self._lines[i]))
        stop = next(ends, None)
        if stop is None:
            stop, self.unclosed = len(self._lines), closer
        self.blocks += self._lines[start : stop + 1]
        self._table = None
        return stop + 1

    def _conflict(self, start: int) -> int:
        for index in range(start + 1, len(self._lines)):
            line = self._lines[index]
            if line.startswith(">>>>>>> "):
                self.footer = footer.MERGED
                return index + 1
            if line.strip() and not footer.parse(line) and not line.startswith(("=======", "|||||||")):
                break
        raise StoreError(
            Code.BOARD_UNREADABLE, f"{self._name} has git conflict markers at line {start + 1}. Resolve them."
        )

    def _starts_table(self, index: int) -> bool:
        line = self._lines[index]
        if "|" not in line or index + 1 == len(self._lines) or line.startswith(("    ", "\t", ">")):
            return False
        following = self._lines[index + 1]
        if _is_delimiter(following):
            return True
        # The line of dashes is easy to forget, and the original's column names leave no doubt.
        return "|" in following and "name" in line.lower() and bool(columns.recognise(split(line), None))

    def _whole_table(self, start: int) -> int:
        header = self._lines[start]
        ours = columns.recognise(split(header), self._heading)
        if self._any_table and not ours:
            ours = columns.recognise(split(header), columns.HEADINGS["tasks"])
        index = start + 1
        delimiter = "|" + "---|" * len(split(header)) + self.cr
        if _is_delimiter(self._lines[index]):
            delimiter = self._lines[index]
            index += 1
        table = Table(*ours, header, delimiter) if ours else None
        while index < len(self._lines) and self._continues_table(index):
            if table:
                table.rows.append(self._row(index))
            index += 1
        self.other_tables += not table
        self.blocks += [table] if table else self._lines[start:index]
        self._heading, self._table = None, table
        return index

    def _continues_table(self, index: int) -> bool:
        line = self._lines[index]
        if line.startswith("|"):
            return True
        return len(cells.pieces(line)) > 1 and not re.match(rf"{_HEADING}|<<<<<<< |\s*<!--|{_FENCE}", line)

    def _row(self, index: int) -> Row:
        line = self._lines[index]
        row = Row(line, index + 1, filler=not _CONTENT.search(line))
        if index == len(self._lines) - 1 and not self._has_line_end:
            self.unended = row
        return row

    def _stray_row(self, index: int) -> bool:
        """Take a row that a blank line, a remark or a subheading has parted from its table, or one appended."""
        line = self._lines[index]
        table = self.tables("tasks")[-1] if self.footer and self.tables("tasks") else self._table
        if not table or "|" not in line:
            return False
        if not line.lstrip().startswith("|") and (table.closed or len(split(line)) < len(table.fields) - 1):
            return False
        if not self.footer:
            if self._heading and len(split(line)) < min(len(table.fields), 3):
                return False  # a new section's prose
            self._heading = None
            while self.blocks[-1] is not table:
                between = self.blocks.pop(self.blocks.index(table) + 1)
                table.rows.append(Row(str(between), filler=True))
        table.rows.append(self._row(index))
        self.has_row_after_footer |= bool(self.footer)
        return True

    def _drop_notices_heading(self) -> None:
        if not (self.footer or self.notices):
            return
        texts = [block.strip() if isinstance(block, str) else "|" for block in self.blocks]
        for start in reversed([i for i, text in enumerate(texts) if text == NOTICES_HEADING]):
            stop = next((i for i in range(start + 1, len(texts)) if texts[i]), len(texts))
            if self.notices or stop == len(texts):
                del self.blocks[start:stop]
                self.shows_notices = True
                return

    def may_be_cut(self, table: Table, row: Row) -> bool:
        """Whether this is a last row that nothing shows to be whole."""
        whole = table.closed and is_closed(row.text) and len(split(row.text)) >= len(table.fields)
        return row is self.unended and not self.footer and not whole


def _is_delimiter(line: str) -> bool:
    return "|" in line and "-" in line and not re.search(r"[^\s|:-]", line)


def _is_cut_footer(line: str) -> bool:
    return line.startswith(FOOTER_OPENING) or FOOTER_OPENING.startswith(line)


def _disown_foreign_ids(table: Table) -> None:
    """An ID column full of somebody's own numbers is theirs."""
    if "id" in table.fields and columns.SPARE_HEADERS["id"] not in table.header.text:
        typed = (cells.name(table.cells(row).get("id", "")) for row in table.entries())
        seen = False
        for cell in filter(None, typed):
            if as_id(cell):
                return
            seen = True
        if seen:
            table.fields[table.fields.index("id")] = None
