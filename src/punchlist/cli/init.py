"""The command `init`."""

from ..init import setup
from ..init.clients import CLIENTS
from ..model.errors import quote
from ..tools import catalog
from .command import Call, UsageError, command, option


@command(
    "--client claude --client codex",
    option(
        "--client",
        metavar="NAME",
        action="append",
        default=[],
        help=f"also connect this client: {', '.join(CLIENTS)}; repeat it, or use commas",
    ),
    option("--tools", metavar="SETS", help=f"any of {', '.join(catalog.SET_NAMES)}, with commas (core)"),
)
def init_(call: Call) -> None:
    """Set this project up: settings, the board, git's merge driver, AGENTS.md and your clients.

    It can be run again, and keeps what those files already hold.
    """
    names = list(dict.fromkeys(n.strip().lower() for given in call.args.client for n in given.split(",")))
    if unknown := [name for name in names if name not in CLIENTS]:
        raise UsageError(f"{quote(unknown[0])} is not a client. Use {', '.join(CLIENTS)}.")
    if call.args.tools and not names:
        raise UsageError("--tools picks the tools of a client. Give --client too.")
    sets = call.args.tools and [tool_set.name for tool_set in catalog.named(call.args.tools)]
    changed = setup.set_up(call.context, names, sets)
    root = call.context.project.root
    advice = [CLIENTS[name].advice for name in names] or ["`punchlist init --client NAME` connects an agent."]
    said = f"Set up {root}: {', '.join(changed)}." if changed else f"{root} is set up already."
    call.answer({"root": root, "changed": changed}, said, *advice, '`punchlist add "Title"` adds a task.')
