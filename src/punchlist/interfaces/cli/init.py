"""The command `init`."""

from ...config import settings
from ...model.errors import quote
from ..init import project_check, setup
from ..init.clients import CLIENTS
from ..tools import catalog
from .command import Call, UsageError, command, option


@command(
    '--check "pytest -q" --client claude --client codex',
    option(
        "--check",
        metavar="COMMAND",
        help="make this the project's shared check, and hold flagged work for your approval",
    ),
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
    changed = setup.set_up(call.context, names, sets, call.args.check)
    root = call.context.project.root
    advice = [CLIENTS[name].advice for name in names] or ["`punchlist init --client NAME` connects an agent."]
    said = f"Set up {root}: {', '.join(changed)}." if changed else f"{root} is set up already."
    in_force = settings.load(root)
    suggested = None if in_force.check else project_check.suggested(root)
    if suggested:
        advice.insert(0, f'`punchlist init --check "{suggested}"` makes your tests the check of every task.')
    if call.args.check:
        advice.insert(0, _on_review(in_force.review.when))
    document = {"root": root, "changed": changed, "suggested_check": suggested}
    call.answer(document, said, *advice, '`punchlist add "Title"` adds a task.')


def _on_review(when: str) -> str:
    if when == project_check.WHEN:
        return "Work that is flagged, as for a weakened test, waits for your approval."
    return f"Under [review], `when` stays {quote(when)}. With {quote(project_check.WHEN)}, only flagged work waits."
