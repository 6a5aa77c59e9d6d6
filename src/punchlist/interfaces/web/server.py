"""Serving the web app on loopback."""

import secrets
from collections.abc import Callable, Sequence
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from ...system import network
from ...tasks.context import Context
from . import live
from .guard import Guard
from .routes import crashed, not_found
from .screens import agents, graph, inbox, new_plan, review, task, tasks
from .state import ServerState


def serve(context: Context, port: int, allowed: Sequence[str], ready: Callable[[str], None]) -> None:
    """`ready` gets the address, with its secret."""
    screens = (live, inbox, review, tasks, task, agents, graph, new_plan)
    routes = [route for screen in screens for route in screen.ROUTES.all]
    static = Mount("/static", StaticFiles(packages=[(__package__, "static")]))
    application = Starlette(routes=[*routes, static], exception_handlers={404: not_found, Exception: crashed})
    secret = secrets.token_urlsafe(24)
    with network.listen("127.0.0.1", port) as listener, ServerState(context) as application.state.server:
        port = listener.getsockname()[1]
        guarded = Guard(application, secret, port, allowed)
        config = uvicorn.Config(
            guarded, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        ready(f"http://127.0.0.1:{port}/?{urlencode({'secret': secret})}")
        uvicorn.Server(config).run([listener])
