"""Finding the variables that a client keeps from its servers, and so from the checks that we run.

Codex passes on only those that it is told to, and Gemini none that looks like a secret. That choice is the user's
to change, so only the names are taken from the client's process, and never a value.
"""

import os
import re
import sys

_MOST_SHOWN = 2_000  # characters
# Those of shells, terminals, desktops and the clients themselves, on which no check should depend.
_IRRELEVANT = re.compile(
    r"_.*|(OLD)?PWD|SHLVL|PS\d|PROMPT.*|HIST.*|LS_?COLORS|LESS.*|(MAN)?PAGER|EDITOR|VISUAL|MAIL|MOTD_SHOWN|COLORTERM"
    r"|(I?TERM|TMUX|VSCODE|XDG_SESSION|GNOME|BASH_FUNC|CODEX|GEMINI|CLAUDE|COPILOT|OPENCODE|PUNCHLIST)(_.*)?"
)


def withheld() -> list[str]:
    """The names that the client has and we lack. There are none if the system does not let us see."""
    import psutil

    ours = " ".join(sys.argv[1:])
    try:
        client = psutil.Process().parent()
        while client and " ".join(client.cmdline()).endswith(f" {ours}"):  # a launcher, such as uvx
            client = client.parent()
        names = set(client.environ()) if client else set()
    except (psutil.Error, OSError):
        return []
    return sorted(name for name in names if name not in os.environ and not _IRRELEVANT.fullmatch(name))


def note(lacking: list[str], mentions: str) -> str:
    """What to say beside a check's result. Names that `mentions` has come first."""
    words = set(re.findall(r"\w+", mentions))
    names = sorted(lacking, key=lambda name: name not in words)
    shown = ", ".join(names)
    if len(shown) > _MOST_SHOWN:
        shown = shown[:_MOST_SHOWN].rpartition(", ")[0]
        shown += f" and {len(names) - shown.count(', ') - 1} more"
    return (
        f"The check ran without these variables, which your client keeps from its servers: {shown}. If it needs one, "
        "ask the user to pass it on: in Codex with the server's env_vars, and in Gemini with "
        "security.environmentVariableRedaction.allowed."
    )
