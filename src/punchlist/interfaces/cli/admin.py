"""The commands that list, add and remove routes, sessions and bearer tokens."""

from collections.abc import Sequence

from ...model.display import one_line
from ...model.errors import counted
from ...model.routing import Route, make_route
from ...tasks import api_keys, routes, sessions
from .command import FORCE, Call, command, count, option
from .output import print_rows, remark


def _print(call: Call, table: Sequence[Route]) -> None:
    if call.args.json:
        call.answer({"routes": [route.to_json() for route in table], "total": len(table)})
    elif table:
        rows = [[str(number), *route] for number, route in enumerate(table, 1)]
        print_rows(call, ("#", "Status", "Tags Condition", "Agent", "Next"), rows, "Tags Condition")
    else:
        remark(call, "There are no routes. `punchlist route add AGENT` adds one.")


@command(
    'coder --status coding --tags "frontend or backend" --next testing',
    option("agent", metavar="AGENT", help="an agent from punchlist.toml, or a preset such as claude"),
    option("--status", metavar="S", default="", help="the status that it takes; without it, any open one"),
    option("--tags", metavar="EXPR", default="", help="a condition on the task's tags"),
    option("--next", metavar="S", default="", help="the stage that the task goes to after a good run"),
    option("--at", metavar="ROW", type=count, help="its place in the table; without it, last"),
)
def route_add_(call: Call) -> None:
    """Add a row to the routing table. A task goes to the first row that matches."""
    args = call.args
    route = make_route(args.status, args.tags, args.agent, args.next)
    _print(call, routes.add(call.context, route, args.at))


@command("")
def route_list_(call: Call) -> None:
    """Show the routing table."""
    _print(call, routes.current(call.context))


@command("2", option("row", metavar="ROW", type=count, help="its number in `route list`"))
def route_rm_(call: Call) -> None:
    """Remove a row from the routing table."""
    _print(call, routes.remove(call.context, call.args.row))


@command("")
def session_list_(call: Call) -> None:
    """List the sessions that have a graph of their own."""
    found = sessions.listed(call.context)
    if call.args.json:
        call.answer({"sessions": [session._asdict() for session in found], "total": len(found)})
    elif found:
        rows = [[session.id, f"{session.tasks:,}", session.updated_at] for session in found]
        print_rows(call, ("Session", "Tasks", "When"), rows, "Session")
    else:
        remark(call, "There are no sessions. Any command with `--session ID` works in one.")


@command("chat-42", option("id", metavar="ID", help="its id in `session list`"), FORCE)
def session_drop_(call: Call) -> None:
    """Remove a session with its tasks and history, for good."""
    total = sessions.drop(call.context, call.args.id, force=call.args.force)
    line = f"Dropped the session {one_line(call.args.id)} and its {counted(total, 'task')}."
    call.answer({"id": call.args.id, "tasks": total}, line)


@command("build-bot", option("name", metavar="NAME", help="the actor that the token's calls are made as"))
def token_create_(call: Call) -> None:
    """Make a bearer token for `mcp --http`. It is shown only this once."""
    key, token = api_keys.create(call.context, call.args.name)
    call.answer(key._asdict() | {"token": token}, token)


@command("")
def token_list_(call: Call) -> None:
    """List the bearer tokens."""
    keys = api_keys.listed(call.context)
    if call.args.json:
        call.answer({"tokens": [key._asdict() for key in keys], "total": len(keys)})
    elif keys:
        print_rows(
            call, ("ID", "Actor", "Created", "Revoked"), [[*k[:3], k.revoked_at or ""] for k in keys], "Actor"
        )
    else:
        remark(call, "There are no tokens. `punchlist token create NAME` makes one.")


@command("build-bot", option("name", metavar="NAME", help="a token's id, or an actor for all of its tokens"))
def token_revoke_(call: Call) -> None:
    """Revoke bearer tokens. Running servers refuse them at once."""
    keys = api_keys.revoke(call.context, call.args.name)
    document = {"tokens": [key._asdict() for key in keys], "total": len(keys)}
    call.answer(document, *(f"Revoked {key.id} of {one_line(key.actor)}" for key in keys))
