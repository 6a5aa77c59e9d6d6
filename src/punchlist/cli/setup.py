"""Commands that connect a project to git and to agents."""

import os
import tempfile
from pathlib import Path

from ..board import file as board_file
from ..board import merge
from ..connect import setup
from ..connect.clients import CLIENTS
from ..host import git
from ..model.errors import Refused, StoreError, quote
from ..tools import catalog
from .command import Call, UsageError, command, option


def _merge_files(base: str, ours: str, theirs: str) -> bool:
    """Git's own merge by lines, into `ours`."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    result = git.attempt(os.getcwd(), "merge-file", *labels, "--", ours, base, theirs)
    if not 0 <= result.returncode < 127:
        raise Refused("git_failed", f"git merge-file failed: {result.stderr.strip()}")
    return not result.returncode


def _merge_text(base: str, ours: str, theirs: str) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("base", "ours", "theirs")]
        for path, text in zip(paths, (base, ours, theirs), strict=True):
            path.write_bytes(text.encode())
        clean = _merge_files(*map(str, paths))
        return paths[1].read_bytes().decode(), clean


@command("%O %A %B", *(option(name, metavar=name.upper()) for name in ("base", "ours", "theirs")))
def merge_driver_(call: Call) -> int:
    """Merge two boards by row and cell, into OURS. Git runs this.

    Exits with 1, and leaves conflict markers, where both sides changed one cell.
    """
    paths = (call.args.base, call.args.ours, call.args.theirs)
    try:
        base, ours, theirs = (board_file.parse(Path(path).read_bytes(), path) for path in paths)
    except StoreError:
        return int(not _merge_files(*paths))
    if not (ours.is_board and theirs.is_board):
        return int(not _merge_files(*paths))
    data, clean = merge.merge(base, ours, theirs, _merge_text)
    Path(call.args.ours).write_bytes(data)
    return int(not clean)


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
    changed = setup.set_up(call.desk, names, sets)
    root = call.desk.project.root
    advice = [CLIENTS[name].advice for name in names] or ["`punchlist init --client NAME` connects an agent."]
    said = f"Set up {root}: {', '.join(changed)}." if changed else f"{root} is set up already."
    call.answer({"root": root, "changed": changed}, said, *advice, '`punchlist add "Title"` adds a task.')
