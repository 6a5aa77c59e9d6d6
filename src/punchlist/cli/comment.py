"""The command `comment`."""

import argparse
import re

from ..tracker import comments
from .command import REF, Call, command, option


def _place(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(.+):([1-9]\d{0,8})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a file and a line, like src/parser.py:12")
    return found[1], int(found[2])


@command(
    'T-4K2P9X "Keep the old name as an alias" --at src/parser.py:12',
    REF,
    option("text", metavar="TEXT"),
    option("--at", metavar="PATH:LINE", type=_place, default=(None, None), help="the line that it is about"),
)
def comment_(call: Call) -> None:
    """Add a comment to a task. The next agent that works on it gets it in its prompt."""
    comment = comments.add(call.context, call.args.reference, call.args.text, *call.args.at)
    call.answer({"task": comment.task, **comment.to_json()}, f"Commented on {comment.task}.")
