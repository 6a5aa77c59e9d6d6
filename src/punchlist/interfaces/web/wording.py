"""The engine's messages, as a page says them."""

from ...model.display import visible, without_colours
from ..text import controls

_CONTROLS = {
    "apply": "Apply",
    "approve": "Approve",
    "block": "Block",
    "comment": "Comment",
    "diff": "Read the work",
    "diff --tester": "Read the work",
    "dispatch": "Start dispatch",
    "done": "Mark done",
    "land": "Land it",
    "pr": "Open a pull request",
    "pr --each": "One for each task",
    "reject": "Reject",
    "release": "Release",
    "reopen": "Try again",
    "restore": "Restore",
    "resume": "Resume",
    "revert": "Revert",
    "status": "Inbox",
    "taken": "I have this work",
    "--agent": "Agent",
    "--cascade": "with what builds on it",
    "--concurrency": "At once",
    "--max-cost": "Cost limit",
}


def plain(text: str) -> str:
    """Anyone's text, such as a program's output."""
    return visible(without_colours(text))


def message(text: str) -> str:
    return controls.naming(_CONTROLS, plain(text))
