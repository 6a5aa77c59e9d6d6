"""Collecting the notices for edits that one read of the board could not take."""

import hashlib

from ..board import cells, columns
from ..board.render import notice_text
from ..board.table import Row, Table
from ..model import fields
from ..tracker import notices
from ..tracker.unit_of_work import UnitOfWork

RULINGS = {
    "clash": "It was changed in the store too, and the store wins.",
    "undone": "The board had this value before, so it may come from an old copy. Type it again if you mean it.",
}
OVERFLOW = "The row has more cells than the table has columns. Write a | in text as \\|."


class NoticeCollector:
    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow
        self._open = {notice.key: notice for notice in uow.notices.all()}
        self._dismissed = {notice.key: notice for notice in uow.notices.all(dismissed=True)}
        self._rows: set[str] = set()
        self.raised: list[str] = []
        self.new_unread_rows = False

    def say(self, line: int | None, text: str, key: str | None = None, row: str | None = None) -> None:
        key = key or _digest(text)
        if key not in self._open and key not in self._dismissed:
            self._open[key] = notices.post(self._uow, key, line, text.replace("\0", ""), row)
            self.raised.append(fields.tail(notice_text(self._open[key]), 2_000))

    def cell(self, table: Table, row: Row, name: str, field: str, why: str) -> None:
        """A cell that was not taken. The board will show the store's value, so the notice has the text."""
        typed = cells.unescape(table.cells(row).get(field, ""))
        header = columns.COLUMNS[table.kind][field].header
        what = f'"{typed}" was not taken as the {header}' if typed else f"The {header} was not cleared"
        self.say(row.line, f"{what} of {name}. {why}")

    def unread(self, row: Row, why: str) -> None:
        """A row that stays on the board as it was typed, for its writer to mend."""
        row.subject = None
        key = notices.ABOUT_ROW + _digest(" ".join(row.text.replace("|", " ").split()))
        self._rows.add(key)
        self.new_unread_rows |= key not in self._open and key not in self._dismissed
        self.say(row.line, f"This row was not read. {why} Row: {row.text.strip()}", key, row.text.strip())

    def close(self, shown_up_to: int, still_shown: set[int]) -> None:
        """Dismiss the notices that were deleted from the board, and those whose rows were mended."""
        for key, notice in self._open.items():
            mended = key.startswith(notices.ABOUT_ROW) and key not in self._rows
            if mended or (notice.id <= shown_up_to and notice.id not in still_shown):
                notices.dismiss(self._uow, notice, remember=not mended)
        for key, notice in self._dismissed.items():
            if key not in self._rows:
                self._uow.notices.remove(notice)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
