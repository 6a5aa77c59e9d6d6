"""Notices, within a transaction: what was typed on the board and not taken."""

from ..model.errors import NotFound
from ..model.records import NOTICES, Notice
from .unit import Unit

# The start of the key of a notice about a row that stays on the board. Once dismissed, such a
# notice is remembered for as long as its row is there.
ABOUT_ROW = "row:"


def post(unit: Unit, key: str, line: int | None, text: str) -> Notice:
    notice = Notice(unit.revision() + 1, key, line, text)
    unit.shelf.put_notice(notice)
    unit.record("noticed", NOTICES, line=line, text=text)
    return notice


def dismiss(unit: Unit, notice: Notice, *, remember: bool = True) -> None:
    if remember and notice.key.startswith(ABOUT_ROW):
        unit.shelf.put_notice(notice, dismissed=True)
    else:
        unit.shelf.remove_notice(notice)
    unit.record("dismissed", NOTICES, notice=notice.id)


def dismiss_numbered(unit: Unit, number: int) -> None:
    found = [notice for notice in unit.shelf.notices() if notice.id == number]
    if not found:
        raise NotFound("not_found", f"There is no notice {number}. It may have been dismissed.")
    dismiss(unit, found[0])
