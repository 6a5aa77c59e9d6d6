"""The commands that start an interface for a person: `web`, `tui` and the editor's `bridge`."""

import json
import sys

from ...model.errors import Code, Refused
from .command import Call, command, count, flag, option


@command(
    "--port 8766 --no-open",
    option("--port", metavar="N", type=count, default=0, help="the port; without it, a free one"),
    flag("--no-open", help="print the address, and open no browser"),
    option(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="a name under which a proxy serves it",
    ),
)
def web_(call: Call) -> None:
    """Open the web app: the inbox, review, the board, the agents and the graph.

    It serves on loopback. The address has a secret in it, and whoever has that can act as you.
    """
    import webbrowser

    from ...system import threads
    from ..web import server

    def ready(url: str) -> None:
        print(json.dumps({"url": url}) if call.args.json else f"Serving {url}", flush=True)
        if not call.args.no_open:
            # In a thread, since a text browser would wait for a server that is yet to answer.
            threads.start(lambda: webbrowser.open(url))

    server.serve(call.context, call.args.port, call.args.allow_host, ready)


@command("--workspace frontend")
def tui_(call: Call) -> None:
    """Watch the work in the terminal, and step in. `?` shows the keys."""
    if not (call.on_terminal and sys.stdin.isatty()):
        raise Refused(
            Code.NO_TERMINAL, "This needs a terminal. `punchlist list` and `punchlist graph` work without."
        )
    from ..tui.app import Punchlist

    app = Punchlist(call.context)
    app.run()
    if app.crash:
        raise app.crash


@command("")
def bridge_(call: Call) -> None:
    """Serve the VS Code extension, which starts this itself."""
    from ..vscode.bridge import Bridge
    from . import for_run

    Bridge(call.context, for_run.answer).serve()
