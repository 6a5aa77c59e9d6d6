"""The command `graph`."""

from ...reports import graphs
from ...tasks import queries
from .command import Call, command, count, option
from .filters import FILTERS, wanted
from .output import remark

_DRAWN = 60


@command(
    "--plan launch --format mermaid",
    option("reference", metavar="REF", nargs="?", help="show only what is connected to this task"),
    option(
        "--format",
        choices=("text", "mermaid", "dot"),
        default="text",
        help="the language of the picture (text)",
    ),
    option("--view", choices=queries.VIEW_NAMES, default="all", help="which tasks (all)"),
    *FILTERS,
    option(
        "--limit", metavar="N", type=count, help=f"the most tasks ({_DRAWN} as text, else all); 0 shows all"
    ),
)
def graph_(call: Call) -> None:
    """Draw the dependencies, with each blocker to the left of what waits for it.

    A graph past the limit is narrowed to the neighbourhood of REF, or to its critical path and the most urgent tasks.
    """
    from rich.console import Console

    from ..text.graph import drawing, languages

    args = call.args
    limit = _DRAWN if args.limit is None and args.format == "text" and not args.json else args.limit or None
    which = wanted(call)._replace(view=args.view)
    excerpt = graphs.excerpt(call.context, which, limit, args.reference, narrow=bool(args.reference))
    if args.json:
        tasks = [task.to_json() for task in excerpt.tasks.values()]
        call.answer({"tasks": tasks, "total": excerpt.total, "critical_path": excerpt.critical_path()})
        return
    if args.format != "text":
        print(
            languages.mermaid(excerpt) if args.format == "mermaid" else languages.dot(excerpt), file=call.out
        )
    elif not excerpt.tasks:
        remark(call, "No tasks to show. `punchlist add TITLE` adds one.")
    else:
        console = Console(file=call.out, soft_wrap=True, force_terminal=call.on_terminal)
        lines = drawing.fitted(excerpt, console.width) if call.on_terminal else drawing.draw(excerpt).lines
        console.print(*lines, "", drawing.legend(excerpt), sep="\n")
    if len(excerpt.tasks) < excerpt.total:
        print(f"{excerpt.caption}." + (" --limit 0 shows all." if not args.reference else ""), file=call.err)
