"""A diff in parts: a run of rows, and then the comments and the remarks of the evidence that belong there."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from ...model.comment import Comment
from ...model.errors import some
from ...model.outcomes import file_of, name_of
from ...reports.review import Review, ReviewedFile
from . import diff_rows
from .diff_rows import Row

_ROWS_ON_A_PAGE = 12_000  # a file that would begin past these gets a page of its own
_ROWS_IN_A_PART = 200  # a browser lays out only the parts that are in view


class Part(NamedTuple):
    rows: Markup
    comments: list[Comment]  # on the last of them
    remarks: list[str]  # on those that follow


def of_files(
    files: Sequence[ReviewedFile], review: Review, only: int
) -> Iterator[tuple[ReviewedFile, list[Part] | None]]:
    """Each file with its parts, or None if this page has no room for them."""
    room = _ROWS_ON_A_PAGE
    for number, file in enumerate(files, 1):
        if (only and number != only) or room <= 0:
            yield file, None
            continue
        rows = list(diff_rows.rows_of(file.diff))
        room -= len(rows) + 10
        yield file, list(_parts(file, rows, review))


def _parts(file: ReviewedFile, rows: list[Row], review: Review) -> Iterator[Part]:
    comments, remarks = defaultdict[int, list[Comment]](list), defaultdict[int, list[str]](list)
    for comment in (each for each in review.comments if each.path == file.diff.path):
        comments[next((at for at, row in enumerate(rows, 1) if _is_on(row, comment)), len(rows))].append(
            comment
        )
    for at, text in _remarks(file, rows, review.work.lost_tests if review.work else ()):
        remarks[at].append(text)
    marked, start = {line for lines in file.unnoticed.values() for line in lines}, 0
    for end in sorted({*range(_ROWS_IN_A_PART, len(rows), _ROWS_IN_A_PART), len(rows), *comments, *remarks}):
        yield Part(diff_rows.as_html(rows[start:end], marked), comments[end], remarks[end])
        start = end


def _is_on(row: Row, comment: Comment) -> bool:
    return (
        row.new == comment.line
        if comment.deleted is None
        else (row.role, row.old) == ("deleted", comment.line)
    )


def _remarks(file: ReviewedFile, rows: list[Row], lost_tests: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each with the index of the first row that it is about."""
    for name, lines in file.unnoticed.items():
        first = next((at for at, row in enumerate(rows) if row.new in lines), 0)
        yield first, f"No test notices if {name} is emptied."
    lost = defaultdict[int, list[str]](list)
    for name in (name_of(each) for each in lost_tests if f"/{file.diff.path}".endswith(f"/{file_of(each)}")):
        named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        lost[next((at for at, row in enumerate(rows) if row.line and named.search(row.text)), 0)].append(name)
    for first, names in lost.items():
        yield (
            first,
            f"{some(names, 3)} passed, and {'are' if names[1:] else 'is'} now gone, skipped or not run.",
        )
