"""The command that serves the tools."""

import os

from ..model import times
from ..tools import catalog
from .command import Call, command, option


@command(
    "--tools core,plans",
    option(
        "--tools",
        metavar="SETS",
        default="core",
        help=f"any of {', '.join(catalog.SET_NAMES)}, with commas (core)",
    ),
    option("--lease", metavar="TIME", help="how long a claim outlives this server (2m)"),
)
def mcp_(call: Call) -> None:
    """Serve the tools to an agent over MCP, on stdin and stdout.

    With `--session auto`, the server has a graph of its own, which ends with it.
    """
    from ..mcp import stdio
    from ..tools.service import Service
    from ..tracker import sessions

    args = call.args
    sets = catalog.named(args.tools)
    unique = os.urandom(3).hex()
    args.actor = args.actor or os.environ.get("PUNCHLIST_ACTOR") or f"agent-{unique}"
    passing = (args.session or (None if args.workspace else os.environ.get("PUNCHLIST_SESSION"))) == "auto"
    if passing:
        args.session = f"auto-{unique}{os.urandom(3).hex()}"
    try:
        stdio.serve(Service(call.desk, sets, args.lease and times.duration(args.lease)))
    finally:
        if passing:
            sessions.drop(call.desk, args.session, missing_ok=True)
