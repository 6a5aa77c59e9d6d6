"""`punchlist init`. It can be run again, and keeps what the files already hold."""

import os
import re
from collections.abc import Sequence

from ..host import git, program, settings
from ..tracker.desk import Desk
from . import clients
from .drafts import Drafts

SETTINGS = """\
# Punchlist's settings; every one is optional. The commands here get run, so review this file like a Makefile.

# storage_folder = ".tasks"   # where the boards go; `board = false` keeps none
# check = "tests"             # the check of every task that names none

# [checks]                    # shell lines; the task is in PUNCHLIST_TASK and PUNCHLIST_TITLE
# tests = "pytest -q"

# [agents.coder]              # for `punchlist dispatch`
# preset = "claude"           # or codex, gemini, copilot, opencode; or command = ["python", "work.py"]

# [dispatch]                  # -1 is unlimited
# concurrency = 3
# task_retries = 3
# total_retries = 10
"""
_OPENING, _CLOSING = "<!-- punchlist:begin -->", "<!-- punchlist:end -->"
_BLOCK = f"""\
{_OPENING}
## Tasks

This project's tasks are in Punchlist. Use its MCP tools if you have them, or else the command line:

- `punchlist prime` says where the work stands.
- `punchlist claim --as YOUR-NAME` takes the next ready task. Work only on a task that you hold.
- `punchlist done ID --as YOUR-NAME` runs the task's check. With no check, add `--proof KIND:VALUE`.
- `punchlist add "Title" --after ID` records new work, and `punchlist block ID "question"` asks a person.
{_CLOSING}
"""


def set_up(desk: Desk, client_names: Sequence[str], sets: Sequence[str] | None) -> list[str]:
    """Gives what was changed."""
    root, keeper = desk.project.root, desk.keeper
    drafts = Drafts(root)
    if not drafts.exists(settings.NAME):
        drafts.set_text(settings.NAME, SETTINGS)
    if _OPENING not in drafts.text("AGENTS.md"):
        drafts.append("AGENTS.md", _BLOCK, gap="\n")
    for name in client_names:
        clients.connect(drafts, name, sets)
    board = keeper and os.path.relpath(keeper.file.path, root).replace(os.sep, "/")
    merges = board and git.is_repository(root)
    if board and merges:
        pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", board).replace(" ", "[[:space:]]")
        if (line := f"/{pattern} merge=punchlist") not in drafts.text(".gitattributes").split("\n"):
            drafts.append(".gitattributes", line + "\n")
    lacks_board = keeper and not keeper.has_board()
    changed = drafts.save()
    if keeper and board and lacks_board:
        keeper.write()
        changed.append(board)
    driver = program.shell_line("merge-driver") + " %O %A %B"
    if merges and git.ask(root, "config", "--local", "merge.punchlist.driver") != driver:
        git.run(root, "config", "--local", "merge.punchlist.driver", driver)
        changed.append("git's merge driver")
    return changed
