"""What an open page asks for a few times a second, to learn whether it is out of date."""

from typing import Any

from ...dispatch import steering
from ...tasks import queries
from ...workers import registry
from . import last_visit
from .routes import Routes
from .visit import Visit

ROUTES = Routes()


@ROUTES.page("/version")
def version(visit: Visit) -> dict[str, Any]:
    context = visit.context
    context.engine.settings.current()
    left, at_work = last_visit.note(context), registry.alive(context.without_board())
    return {
        "fault": context.engine.settings.fault,
        "version": f"{queries.revision(context)} {steering.paused(context.without_board())} {len(at_work)} {left}",
        "server": visit.server.id,
        "checks": dict(visit.server.checks),
        "warnings": list(visit.server.warnings),
    }
