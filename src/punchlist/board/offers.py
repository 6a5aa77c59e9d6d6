"""Changes that a notice holds back, because they may come from an old copy, and applying them on request."""

from typing import Any

from ..model.errors import Code, NotFound, invalid
from ..model.event import PLAN, ROUTES
from ..model.notice import Notice
from ..model.routing import make_route
from ..tasks import deletion, plans, routes, transitions
from ..tasks.context import Context, program_for
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import columns, notices

# One of: {"delete": true}, {"restore": true}, {"value": …}, {"cell": text}, and {"branch": name}.
Offer = dict[str, Any]
PLAN_EDITS = {"title": plans.retitle, "spec": plans.set_spec, "status": plans.advance}
_OFFERS = "offers"


def post(uow: UnitOfWork, draft: Notice, offer: Offer) -> Notice:
    advice = f" If you mean it, run `{program_for(uow.space)} apply {uow.revision() + 1}`."
    notice = notices.post(uow, draft._replace(text=draft.text + advice))
    uow.readings.put(_OFFERS, str(notice.id), offer)
    return notice


def by_number(uow: UnitOfWork) -> dict[str, Offer]:
    return uow.readings.under(_OFFERS)


def apply(context: Context, numbers: list[int]) -> None:
    """Make the changes that these notices hold back. They are made together, or not at all."""
    offered = _offered(context, numbers)
    if edits := [(notice, offer) for notice, offer in offered if "branch" not in offer]:
        _apply(context, edits)
    if len(edits) < len(offered) and (board := context.board):
        board.take_branch()


@reads
def _offered(uow: UnitOfWork, numbers: list[int]) -> list[tuple[Notice, Offer]]:
    still_open, offers = {notice.id: notice for notice in uow.notices.all()}, by_number(uow)
    for number in numbers:
        if number not in still_open:
            raise NotFound(Code.NOT_FOUND, f"There is no notice {number}. `punchlist status` lists them.")
        if str(number) not in offers:
            raise invalid(f"Notice {number} has nothing to apply. Mend the cell on the board.")
    return [(still_open[number], offers[str(number)]) for number in sorted(set(numbers))]


@writes()
def _apply(uow: UnitOfWork, offered: list[tuple[Notice, Offer]]) -> None:
    def subjects(kind: str) -> list[str]:
        return [notice.subject for notice, offer in offered if kind in offer and notice.subject]

    deletions = {i: deleted for i in subjects("restore") if (deleted := deletion.deletion_of(uow, i))}
    for task_id in deletion.in_order_of_restoring(deletions):
        deletion.restore_from(uow, deletions[task_id])
    for notice, offer in offered:
        if "value" in offer or "cell" in offer:
            _set(uow, notice.subject or "", notice.field or "", offer)
        notices.dismiss(uow, notice)
    if going := subjects("delete"):
        deletion.delete(uow, going)


def _set(uow: UnitOfWork, subject: str, field: str, offer: Offer) -> None:
    value = columns.read("tasks", field, offer["cell"]) if "cell" in offer else offer["value"]
    if field == ROUTES:
        routes.replace(uow, [make_route(*route) for route in value])
    elif subject.startswith(PLAN):
        PLAN_EDITS[field](uow, subject.removeprefix(PLAN), value)
    else:
        transitions.change(uow, uow.get(subject), {field: value})
