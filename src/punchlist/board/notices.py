"""Notices: what was typed on the board and not taken."""

from collections.abc import Sequence

from ..model.errors import Code, NotFound
from ..model.event import NOTICES, Action
from ..model.notice import Notice
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork

# The start of the key of a notice about a row that stays on the board. Once dismissed, such a
# notice is remembered for as long as its row is there.
ABOUT_ROW = "row:"


def key_of(text: str) -> str:
    import hashlib

    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def post(uow: UnitOfWork, draft: Notice) -> Notice:
    notice = draft._replace(id=uow.revision() + 1)
    uow.notices.put(notice)
    uow.record(Action.NOTICED, NOTICES, line=notice.line, text=notice.text)
    return notice


def dismiss(uow: UnitOfWork, notice: Notice, *, remember: bool = True) -> None:
    if remember and notice.key.startswith(ABOUT_ROW):
        uow.notices.put(notice, dismissed=True)
    else:
        uow.notices.remove(notice)
    uow.record(Action.DISMISSED, NOTICES, notice=notice.id)


@writes()
def dismiss_numbered(uow: UnitOfWork, number: int) -> None:
    found = [notice for notice in uow.notices.all() if notice.id == number]
    if not found:
        raise NotFound(Code.NOT_FOUND, f"There is no notice {number}. It may have been dismissed.")
    dismiss(uow, found[0])


@reads
def listed(uow: UnitOfWork) -> list[Notice]:
    return uow.notices.all()


@writes()
def move(uow: UnitOfWork, moved: Sequence[Notice]) -> None:
    """Record the lines that open notices now point at. History does not record it."""
    still_open = {notice.id for notice in uow.notices.all()}
    for notice in moved:
        if notice.id in still_open:
            uow.notices.put(notice)
