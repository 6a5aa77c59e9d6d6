"""The commands `comment`, `stop`, `pause` and `resume`."""

import argparse
import re

from ...dispatch import steering
from ..text.steering import delivery_text
from .command import REF, Call, command, flag, option


def _place(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(.+):([1-9]\d{0,8})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a file and a line, like src/parser.py:12")
    return found[1], int(found[2])


@command(
    'T-4K2P9X "Keep the old name as an alias" --at src/parser.py:12',
    REF,
    option("text", metavar="TEXT"),
    option("--at", metavar="PATH:LINE", type=_place, default=(None, None), help="the line that it is about"),
    flag("--now", help="interrupt the running agent, which then goes on with it in the same folder"),
)
def comment_(call: Call) -> None:
    """Add a comment to a task. A running agent gets it as soon as its kind allows."""
    args = call.args
    sent = steering.comment(call.context, args.reference, args.text, *args.at, now=args.now)
    document = {"task": sent.comment.task, **sent.comment.to_json(), "delivery": sent.delivery}
    call.answer(document, f"Commented on {sent.comment.task}. {delivery_text(sent)}")


@command("T-4K2P9X", REF, option("reason", metavar="WHY", nargs="?", default=""))
def stop_(call: Call) -> None:
    """End the agent that is running on a task, keep its work, and block the task.

    No retry is spent. `reopen` lets the work go on.
    """
    call.report("Stopped", steering.stop(call.context, call.args.reference, call.args.reason))


@command("")
def pause_(call: Call) -> None:
    """Have no dispatcher of the project start a run, until `resume`. Runs in progress go on."""
    pause = steering.pause(call.context)
    call.answer(
        {"paused": pause._asdict()}, "Paused: no run starts until `punchlist resume`. Runs in progress go on."
    )


@command("")
def resume_(call: Call) -> None:
    """Let the dispatchers start runs again."""
    call.answer({"paused": None}, "Resumed." if steering.resume(call.context) else "Dispatch was not paused.")
