"""The engine's messages, as the editor says them."""

from ..text import controls

_CONTROLS = {
    "apply": "Apply",
    "approve": "Approve",
    "diff": "Open the Diff",
    "diff --tester": "Open the Diff",
    "land": "Land It",
    "reject": "Reject",
    "release": "Try Again",
    "reopen": "Try Again",
    "resume": "Resume Dispatch",
    "taken": "I Have This Work",
    "--agent": "@AgentTask have NAME do the tasks",
}


def message(text: str) -> str:
    return controls.naming(_CONTROLS, text)
