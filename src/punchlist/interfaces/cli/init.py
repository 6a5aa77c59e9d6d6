"""The command `init`."""

import sys

from ...config import settings, toolchain
from ...config.toolchain import Toolchain
from ...execution import executors
from ...model.errors import quote
from ..init import project_check, setup
from ..init.clients import CLIENTS
from ..tools import catalog
from .command import Call, UsageError, command, confirmed, flag, option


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
    flag("-y", "--yes", help="take the check and the setup that it finds, without asking"),
)
def init_(call: Call) -> None:
    """Set this project up: settings, the board, git's merge driver, AGENTS.md and your clients.

    It finds the project's check and `setup`, and asks before it writes them.
    It can be run again, and keeps what those files already hold.
    """
    names = list(dict.fromkeys(n.strip().lower() for given in call.args.client for n in given.split(",")))
    if unknown := [name for name in names if name not in CLIENTS]:
        raise UsageError(f"{quote(unknown[0])} is not a client. Use {', '.join(CLIENTS)}.")
    if call.args.tools and not names:
        raise UsageError("--tools picks the tools of a client. Give --client too.")
    sets = call.args.tools and [tool_set.name for tool_set in catalog.named(call.args.tools)]
    check, install = _chosen(call, found := toolchain.of(root := call.context.project.root))
    changed = setup.set_up(call.context, names, sets, check, install)
    in_force = settings.load(root)
    suggested = None if in_force.check else found.check
    lines = [f"Set up {root}: {', '.join(changed)}." if changed else f"{root} is set up already."]
    if check and not call.args.check:
        lines.append(f"The check is `{check}`." + (f" Each clone first runs `{install}`." if install else ""))
    if check:
        lines.append(_on_review(in_force.review.when))
    if suggested:
        lines.append(
            f'`punchlist init --check "{suggested}"` makes your tests the check of every task, and so does --yes.'
        )
    lines += [CLIENTS[name].advice for name in names] or ["`punchlist init --client NAME` connects an agent."]
    lines.append(
        '`punchlist add "Title"` adds a task, and `punchlist doctor` tries the night before you leave.'
    )
    suggested_setup = None if in_force.dispatch.setup else _needed_setup(call, found) or None
    call.answer(
        {"root": root, "changed": changed, "suggested_check": suggested, "suggested_setup": suggested_setup},
        *lines,
    )


def _needed_setup(call: Call, found: Toolchain) -> str:
    """A sandbox lays the checkout's own packages over each clone, which is quicker than installing them again."""
    return "" if found.is_installed and executors.is_sandboxed(call.context.project) else found.setup


def _chosen(call: Call, found: Toolchain) -> tuple[str | None, str]:
    """The check and the `setup` line to write. What was only found needs the person's yes."""
    in_force, asks = call.context.project.settings, sys.stdin.isatty() and call.on_terminal

    def agrees(question: str) -> bool:
        return bool(call.args.yes or (asks and confirmed(question)))

    check = call.args.check
    if (
        check is None
        and found.check
        and not in_force.check
        and agrees(f"Check every task with `{found.check}`?")
    ):
        check = found.check
    install = "" if in_force.dispatch.setup or not (check or in_force.check) else _needed_setup(call, found)
    return check, install if install and agrees(f"Prepare each clone with `{install}`?") else ""


def _on_review(when: str) -> str:
    if when == project_check.WHEN:
        return "Work that is flagged, as for a weakened test, waits for your approval."
    return f"Under [review], `when` stays {quote(when)}. With {quote(project_check.WHEN)}, only flagged work waits."
