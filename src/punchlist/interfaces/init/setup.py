"""`punchlist init`. It can be run again, and keeps what the files already hold."""

import os
import re
from collections.abc import Sequence

from ... import git
from ...config import settings
from ...config.schema import Check
from ...system import program
from ...tasks.context import Context
from . import clients, project_check
from .file_edits import FileEdits

SETTINGS = """\
# Punchlist's settings; every one is optional. The commands here get run, so review this file like a Makefile.

# storage_folder = ".tasks"   # where the boards go; `board = false` keeps none
# check = "tests"             # the check of every task that names none

# [checks]                    # shell lines; the task is in PUNCHLIST_TASK and PUNCHLIST_TITLE
# tests = { run = "pytest -q", shared = true }

# [review]
# when = "flagged"            # which work waits for your approval: never, flagged, unproven or always
# new_tasks = true            # so do the tasks that agents add, but for subtasks of their own
# tester = "codex"          # writes acceptance tests from each task, before the work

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

This project's tasks are in Punchlist. If it has dispatched you, your prompt has your one task: do that, and stop.
Otherwise use its MCP tools if you have them, or else the command line:

- `punchlist prime` says where the work stands.
- `punchlist claim --as YOUR-NAME` takes the next ready task. Work only on a task that you hold.
- `punchlist done ID --as YOUR-NAME` runs the task's check. With no check, add `--proof KIND:VALUE`.
- `punchlist add "Title" --after ID` records new work, and `punchlist block ID "question"` asks a person.
{_CLOSING}
"""


def _instruction_files(edits: FileEdits, root: str, client_names: Sequence[str]) -> list[str]:
    """AGENTS.md, and the files that clients read in its place, unless they import it or are links to it."""
    # A new CLAUDE.md would hide AGENTS.md from Claude, so only one that exists is added to.
    others = [name for name in ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md") if edits.exists(name)][
        :1
    ]
    if "gemini" in client_names:
        named = edits.value(clients.CLIENTS["gemini"].file, ("context", "fileName")) or "GEMINI.md"
        names = named if isinstance(named, list) else [named]
        if "AGENTS.md" not in names and os.path.basename(first := str(names[0])) == first:
            others.append(first)
    elif edits.exists("GEMINI.md"):
        others.append("GEMINI.md")
    files = {os.path.realpath(os.path.join(root, "AGENTS.md")): "AGENTS.md"}
    for name in others:
        if not re.search(r"(?<!\S)@(\.\.?/)?AGENTS\.md\b", edits.text(name)):
            files.setdefault(os.path.realpath(os.path.join(root, name)), name)
    return list(files.values())


def _settings_with(check: str) -> str:
    """The commented settings, with the lines on the check and on review in force."""
    text = re.sub(r"(?m)^# (?=check =|\[checks\]|tests =|\[review\]|when =|new_tasks =)", "", SETTINGS)
    return text.replace(project_check.entry("pytest -q"), project_check.entry(check))


def _is_unknown_to_git(root: str, board: str) -> bool:
    """Whether git neither tracks the board nor has a rule on it. Every write would leave such a checkout dirty."""
    rule = git.attempt(root, "check-ignore", "--verbose", "--", board)
    return rule.returncode == 1 and not git.ask(root, "ls-files", "--", f":(literal){board}")


def set_up(
    context: Context,
    client_names: Sequence[str],
    sets: Sequence[str] | None,
    check: str | None = None,
    install: str = "",
) -> list[str]:
    """Gives what was changed. `check` is a shell line, to be the project's check, and `install` one for `setup`."""
    root, board_sync = context.project.root, context.board
    edits = FileEdits(root)
    if not edits.exists(settings.NAME):
        edits.set_text(settings.NAME, SETTINGS)
    in_force = context.project.settings
    if check is not None:
        if edits.text(settings.NAME) == SETTINGS:
            edits.set_text(settings.NAME, _settings_with(check))
        project_check.put(edits, check)
        # A client may have to be told of the variables that the check names.
        in_force = in_force._replace(checks={**in_force.checks, "": Check(check)})
    if install:
        edits.set_text(
            settings.NAME,
            edits.text(settings.NAME).replace(
                "\n# [dispatch]", "\n[dispatch]", "\n[dispatch]" not in edits.text(settings.NAME)
            ),
        )
        project_check.put_setup(edits, install)
    for file in _instruction_files(edits, root, client_names):
        if _OPENING not in edits.text(file):
            edits.append(file, _BLOCK, gap="\n")
    for name in client_names:
        clients.connect(edits, name, sets, in_force)
    board = board_sync and os.path.relpath(board_sync.path, root).replace(os.sep, "/")
    merges = board and git.is_repository(root)
    if board and merges:
        pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", board).replace(" ", "[[:space:]]")
        if _is_unknown_to_git(root, board):
            edits.append(".gitignore", f"/{pattern}\n".replace("[[:space:]]", " "))
        if (line := f"/{pattern} merge=punchlist") not in edits.text(".gitattributes").split("\n"):
            edits.append(".gitattributes", line + "\n")
    lacks_board = board_sync and not board_sync.has_board()
    changed = edits.save()
    if board_sync and board and lacks_board:
        board_sync.write()
        changed.append(board)
    driver = program.shell_line("merge-driver") + " %O %A %B"
    if merges and git.ask(root, "config", "--local", "merge.punchlist.driver") != driver:
        git.run(root, "config", "--local", "merge.punchlist.driver", driver)
        changed.append("git's merge driver")
    return changed
