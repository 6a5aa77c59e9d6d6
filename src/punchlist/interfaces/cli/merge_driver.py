"""The command `merge-driver`."""

import os
import tempfile
from pathlib import Path

from ... import git
from ...board import file as board_file
from ...board import merge
from ...model.errors import Code, Refused, StoreError
from .command import Call, command, option


def _merge_files(base: str, ours: str, theirs: str) -> bool:
    """Git's own merge by lines, into `ours`."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    result = git.attempt(os.getcwd(), "merge-file", *labels, "--", ours, base, theirs)
    if not 0 <= result.returncode < 127:
        raise Refused(Code.GIT_FAILED, f"git merge-file failed: {result.stderr.strip()}")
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
