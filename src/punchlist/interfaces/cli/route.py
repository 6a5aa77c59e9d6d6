"""The `route` commands."""

from collections.abc import Sequence

from ...model.routing import Route, make_route
from ...tasks import routes
from .command import Call, command, count, option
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
