"""The command `mcp`."""

import os
import signal
import sys
from typing import TYPE_CHECKING

from ...model import times
from ...tasks import api_keys, sessions
from ...tasks.context import Context
from ..tools import catalog
from ..tools.service import Service
from .command import Call, UsageError, command, count, flag, option, warn

if TYPE_CHECKING:
    from ...dispatch.run_socket import Connection


@command(
    "--tools core,plans",
    option(
        "--tools",
        metavar="SETS",
        default="core",
        help=f"any of {', '.join(catalog.SET_NAMES)}, with commas (core)",
    ),
    option(
        "--lease",
        metavar="TIME",
        help="how long a claim outlives this server (2m), or a caller's last call (1h)",
    ),
    flag("--http", help="serve over HTTP, to callers with a token from `token create`"),
    option("--host", metavar="ADDRESS", help="the address to listen on (127.0.0.1)"),
    option("--port", metavar="N", type=count, help="the port (8765); 0 takes a free one"),
    option(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="another name that callers reach it by",
    ),
)
def mcp_(call: Call) -> None:
    """Serve the tools over MCP, on stdin and stdout or over HTTP.

    With `--session auto`, the server has a graph of its own, which ends with it.
    """
    args = call.args
    if not args.http and (args.host or args.port is not None or args.allow_host):
        raise UsageError("--host, --port and --allow-host go with --http.")
    if call.connection:
        return _serve_run(call, call.connection)
    sets = catalog.named(args.tools, args.claim or os.environ.get("PUNCHLIST_CLAIM", ""))
    unique = os.urandom(3).hex()
    args.actor = args.actor or os.environ.get("PUNCHLIST_ACTOR") or f"agent-{unique}"
    passing = (args.session or (None if args.workspace else os.environ.get("PUNCHLIST_SESSION"))) == "auto"
    if passing:
        args.session = f"auto-{unique}{os.urandom(3).hex()}"
    service = Service(call.context, sets, args.lease and times.duration(args.lease))

    def open_project(folder: str) -> Context:
        args.directory = folder
        call.close()
        del call.context  # so that it is opened anew
        return call.context

    _end_checks_on_signals(service)
    try:
        if args.http:
            _serve_http(call, service)
        else:
            from ..mcp import server

            server.serve_stdio(service, open_project)
    finally:
        if passing:
            sessions.drop(service.context, args.session, missing_ok=True)


def _serve_run(call: Call, connection: "Connection") -> None:
    from ..mcp import server

    if call.args.http:
        raise UsageError("A run has its tools on stdin and stdout only.")
    sets = catalog.named(call.args.tools, next(iter(call.context.tokens.given.values())))
    server.serve_lines(Service(call.context, sets), connection.lines(), connection.out)


def _end_checks_on_signals(service: Service) -> None:
    """Clients end their servers with a signal, which does not reach a check's own process group."""

    def end(number: int, _frame: object) -> None:
        service.stop_calls()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, end)


def _serve_http(call: Call, service: Service) -> None:
    from ..mcp import http

    def ready(url: str) -> None:
        print(f"Serving {url}", file=sys.stderr, flush=True)
        if all(key.revoked_at for key in api_keys.listed(call.context)):
            warn("Nobody can call it yet. `punchlist token create NAME` makes a token.")

    args = call.args
    http.serve(
        service, args.host or "127.0.0.1", 8765 if args.port is None else args.port, args.allow_host, ready
    )
