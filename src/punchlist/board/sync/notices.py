"""Collecting the notices for edits that one read of the board could not take."""

from ...model import fields
from ...model.notice import Notice
from ...tasks.unit_of_work import UnitOfWork
from .. import cells, columns, notices, offers
from ..offers import Offer
from ..render import notice_text
from ..table import Row
from .matching import Place

RULINGS = {
    "clash": "It was changed in the store too, and the store wins.",
    "undone": "The board had this value before, so it may come from an old copy.",
}


# Starts the key of a notice that comes from a file with no footer, which may be a save that is half-way.
_UNCERTAIN = "uncertain:"


class NoticeCollector:
    def __init__(self, uow: UnitOfWork, *, typing: bool, uncertain: bool) -> None:
        """While someone is `typing`, text that means nothing yet gets no notice."""
        self._uow = uow
        self.typing = typing
        self._uncertain = uncertain
        self._open = {notice.key: notice for notice in uow.notices.all()}
        self._dismissed = {notice.key: notice for notice in uow.notices.all(dismissed=True)}
        self._rows: set[str] = set()
        self._said: set[str] = set()
        self.raised: list[str] = []
        self.half_typed: list[str] = []
        self.half_typed_subjects: set[str] = set()
        self.new_unread_rows = False

    def say(
        self,
        line: int | None,
        text: str,
        subject: str | None = None,
        field: str | None = None,
        offer: Offer | None = None,
    ) -> None:
        """A notice about a field replaces an earlier one about the same."""
        key = _UNCERTAIN * self._uncertain + notices.key_of(text)
        if field and key not in self._open:
            self.mended(subject, field)
        self._post(Notice(0, key, line, text, None, subject, field), offer)

    def cell(
        self,
        place: Place,
        subject: str,
        name: str,
        field: str,
        why: str,
        *,
        may_grow: bool = False,
        offer: Offer | None = None,
    ) -> None:
        """A cell that was not taken. The board will show the store's value, so the notice has the text."""
        table, row, column = place
        typed = cells.unescape(table.cells(row).get(column, ""))
        header = columns.COLUMNS["tasks" if table.kind == "details" else table.kind][field].header
        what = (
            f'"{typed}" was not taken as the {header}'
            if typed
            else f"An empty cell was not taken as the {header}"
        )
        if may_grow and self.typing:
            row.half_typed += (column,)
            self.wait(row.line, f"{what} of {name}. {why}", subject)
        else:
            self.say(row.line, f"{what} of {name}. {why}", subject, field, offer)

    def wait(self, line: int | None, text: str, subject: str = "") -> None:
        """Hold a notice back until the typing has stopped."""
        self.half_typed.append(fields.tail(notice_text(Notice(0, "", line, text)), 2_000))
        self.half_typed_subjects.add(subject)

    def unread(self, row: Row, why: str) -> None:
        """A row that stays on the board as it was typed, for its writer to mend."""
        row.subject = None
        text = row.text.strip()
        self.new_unread_rows |= self._about_text(row.line, text, f"This row was not read. {why} Row: {text}")

    def hint(self, line_text: str | None, advice: str) -> None:
        self._about_text(None, line_text, advice)

    def mended(self, subject: str | None, field: str) -> None:
        for key, notice in list(self._open.items()):
            if (notice.subject, notice.field) == (subject, field) and key not in self._said:
                notices.dismiss(self._uow, self._open.pop(key))

    def close(self, shown_up_to: int, still_shown: set[int]) -> None:
        """Dismiss the notices that were deleted from the board, and those whose causes are gone."""
        for key, notice in self._open.items():
            mended = key.startswith(notices.ABOUT_ROW) and key not in self._rows
            # The save went on to its footer, and is a buffer that never showed the notice.
            completed = key.startswith(_UNCERTAIN) and 0 < shown_up_to < notice.id
            if mended or completed or (notice.id <= shown_up_to and notice.id not in still_shown):
                notices.dismiss(self._uow, notice, remember=not mended)
        for key, notice in self._dismissed.items():
            if key not in self._rows:
                self._uow.notices.remove(notice)

    def _about_text(self, line: int | None, line_text: str | None, text: str) -> bool:
        """A notice that lasts as long as its line is in the file. Returns whether it is new."""
        key = notices.ABOUT_ROW + notices.key_of(" ".join((line_text or text).replace("|", " ").split()))
        self._rows.add(key)
        is_new = key not in self._open and key not in self._dismissed
        if is_new and self.typing:
            self.wait(line, text)
        else:
            self._post(Notice(0, key, line, text, line_text))
        return is_new

    def _post(self, draft: Notice, offer: Offer | None = None) -> None:
        self._said.add(draft.key)
        if draft.key not in self._open and draft.key not in self._dismissed:
            draft = draft._replace(text=draft.text.replace("\0", ""))
            notice = offers.post(self._uow, draft, offer) if offer else notices.post(self._uow, draft)
            self._open[draft.key] = notice
            self.raised.append(fields.tail(notice_text(notice), 2_000))
