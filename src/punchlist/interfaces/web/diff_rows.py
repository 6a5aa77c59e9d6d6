"""A file's patch as numbered rows, and their colours. Colouring is slow, so a page asks for it file by file."""

import re
from collections.abc import Container, Iterator, Sequence
from html import escape
from typing import Literal, NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from ...model.diff import FileDiff
from ..text import diffs

_LONGEST_COLOURED = 2_000  # characters in a line; some lexers take far longer than linear time


class Row(NamedTuple):
    role: Literal["plain", "added", "deleted", "hunk", "remark", "heading", "flag"]
    old: int | None
    new: int | None
    text: str

    @property
    def line(self) -> int:
        """What a comment on this row is about. That of a deleted row counts in the old file."""
        return self.new or self.old or 0


def rows_of(file: FileDiff) -> Iterator[Row]:
    old = new = 0
    for role, text in diffs.patch(file):
        if role == "hunk" and (start := re.match(r"@@ -(\d+)\S* \+(\d+)", text)):
            old, new = int(start[1]), int(start[2])
        if role in ("plain", "added", "deleted") and text[:1] in " +-":
            yield Row(role, None if role == "added" else old, None if role == "deleted" else new, text[1:])
            old, new = old + (role != "added"), new + (role != "deleted")
        elif role != "heading" or re.match("(old|new) mode ", text):
            yield Row("hunk" if role == "hunk" else "remark", None, None, text)


def as_html(rows: Sequence[Row], marked: Container[int | None]) -> Markup:
    """Written out here, since a template takes several times as long over thousands of rows."""
    return Markup(
        "".join(
            f'<div class="row {role}{" marked" * (new in marked)}" data-old="{old or ""}" data-new="{new or ""}" '
            f'data-line="{new or old or 0}">'
            f"<code>{escape(text)}</code></div>"
            for role, old, new, text in rows
        )
    )


def coloured(file: FileDiff) -> list[str | None]:
    """Each row's text as HTML. The old and the new side are read apart, so that each is whole code."""
    rows = list(rows_of(file))
    result: list[str | None] = [None] * len(rows)
    try:
        lexer = get_lexer_for_filename(file.path, stripnl=False, ensurenl=True)
    except ClassNotFound:
        return result
    for side in ("deleted", "added") if file.deleted else ("added",):
        its = [
            i
            for i, row in enumerate(rows)
            if row.role in (side, "plain") and len(row.text) <= _LONGEST_COLOURED
        ]
        code = "".join(f"{rows[index].text}\n" for index in its)
        lines = highlight(code, lexer, HtmlFormatter(nowrap=True)).split("\n")
        for index, line in zip(its, lines, strict=False):
            result[index] = line
    return result
