"""What an open page asks for a few times a second, to learn whether it is out of date."""

from typing import Any

from ...dispatch import steering
from ...tasks import queries
from .routes import Routes
from .visit import Visit

ROUTES = Routes()


@ROUTES.page("/version")
def version(visit: Visit) -> dict[str, Any]:
    context = visit.context
    context.engine.settings.current()
    return {
        "fault": context.engine.settings.fault,
        "version": f"{queries.revision(context)} {steering.paused(context.without_board())}",
        "checks": dict(visit.server.checks),
        "warnings": list(visit.server.warnings),
    }
