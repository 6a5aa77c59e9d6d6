"""The home page: what needs a person, and what has happened since they left."""

import contextlib
from urllib.parse import unquote

from ....board import notices
from ....landing import reviews
from ....model import spending
from ....model.errors import InvalidInput
from ....model.need import first_of_each_kind
from ....reports import status
from ....tasks import queries
from ....tasks.queries import Filter
from .. import templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_NEEDS_SHOWN = 50


@ROUTES.page("/")
def inbox(visit: Visit) -> str:
    found = _status(visit)
    needs = found.needs_you if "all" in visit.query else first_of_each_kind(found.needs_you, _NEEDS_SHOWN)
    held = reviews.open_submissions(
        visit.context.without_board(), [need.key for need in needs if need.kind == "review"]
    )
    tasks = queries.by_ids(visit.context.without_board(), [need.task for need in needs if need.task])
    return templates.page(
        "inbox.html",
        visit,
        status=found,
        needs=needs,
        held=held,
        tasks={task.id: task for task in tasks},
        flags={each.task.id: each.flags for each in found.flagged},
        spent=spending.total(found.by_agent.values()),
        is_empty=not needs
        and not queries.page(visit.context.without_board(), Filter(), 1, order="age").total,
    )


@ROUTES.action("/notices/dismiss")
def dismiss(visit: Visit) -> Done:
    notices.dismiss_numbered(visit.context, visit.number("notice"))
    return Done("Dismissed.")


def _status(visit: Visit) -> status.Status:
    """The page's script keeps the moment at which the person last left in a cookie."""
    since, left = visit.query.get("since"), visit.request.cookies.get("punchlist_left")
    if left and not since:
        with contextlib.suppress(InvalidInput):
            return status.status(visit.context, unquote(left))
    return status.status(visit.context, None if since == "dispatch" else since)
