"""Reading git's patches, in a form that no setting and no attribute can change."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ..model.diff import MAX_PATCH, Change, FileDiff
from ..model.display import visible
from ..model.errors import Code, Refused
from .commands import own_environment, run

_SETTINGS = ("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false")
_COMPARE = ("diff-tree", "-r", "--find-renames", "--ignore-submodules=none")
# Without `--text`, an attribute in the work itself could have any file treated as binary.
_AS_PATCH = ("--patch", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short")
_CHANGES: dict[bytes, Change] = {b"A": "added", b"D": "deleted", b"R": "renamed", b"T": "type_changed"}
_CHUNK = 65536
_CUT = f"\\ The rest of this file's diff is left out: it is over {MAX_PATCH // 1_000_000} MB.\n"


class _Patch:
    """The start of one file's patch, and the counts of all of it."""

    def __init__(self) -> None:
        self.header, self.hunks = bytearray(), bytearray()
        self.added = self.deleted = 0
        self.cut = False

    def take(self, piece: bytes, starts_line: bool) -> None:
        if not self.hunks and not (starts_line and piece.startswith(b"@@")):
            self.header += piece
            return
        if starts_line:
            self.added += piece.startswith(b"+")
            self.deleted += piece.startswith(b"-")
        room = MAX_PATCH - len(self.hunks)
        self.hunks += piece[:room]
        self.cut |= len(piece) > room

    @property
    def binary(self) -> bool:
        """Git takes one NUL to mean binary, so one NUL in a comment would hide a whole source file."""
        if b"\0" not in self.hunks:
            return False
        content = self.hunks.partition(b"\n")[2].decode(errors="replace")
        return len(re.findall("[\0-\x08\x0e-\x1a\ufffd]", content)) > len(content) / 10

    def text(self) -> bytes:
        if self.binary:
            return bytes(self.header) + b"Binary files differ\n"
        if self.cut:
            return bytes(self.header + self.hunks.removesuffix(b"\n")) + b"\n" + _CUT.encode()
        return bytes(self.header + self.hunks)


def between(folder: str, base: str, head: str) -> list[FileDiff]:
    """The changes in the whole repository, in the order of their paths."""
    top = run(folder, "rev-parse", "--show-toplevel")
    with _output(top, *_COMPARE, "--name-status", "-z", "--end-of-options", base, head, "--") as output:
        entries = iter(output.read().split(b"\0")[:-1])
    with _output(top, *_COMPARE, *_AS_PATCH, "--end-of-options", base, head, "--") as output:
        patches = iter(_split(output))
    files = []
    for status in entries:
        change = _CHANGES.get(status[:1], "modified")
        old_path = _decoded(next(entries)) if change == "renamed" else None
        # Git prints a file that became a link, or the reverse, as a deletion and an addition.
        parts = [next(patches) for _ in range(2 if change == "type_changed" else 1)]
        exact = b"".join(part.text() for part in parts)
        patch = "\r\n".join(map(visible, _decoded(exact).split("\r\n")))
        of_text = [part for part in parts if not part.binary]
        files.append(
            FileDiff(
                path=_decoded(next(entries)),
                old_path=old_path,
                change=change,
                added=sum(part.added for part in of_text),
                deleted=sum(part.deleted for part in of_text),
                binary=len(of_text) < len(parts),
                patch=patch,
                cut=any(part.cut for part in of_text),
                escaped=patch.encode() != exact,
            )
        )
    return files


def first_parent(folder: str, commit: str) -> str:
    """The empty tree for a root commit. The commit is read, since a shallow clone passes others off as roots."""
    found = re.match(r"tree \w+\nparent (\w+)", run(folder, "cat-file", "commit", commit))
    return found[1] if found else run(folder, "hash-object", "-t", "tree", "--stdin")


def _decoded(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def _split(output: IO[bytes]) -> list[_Patch]:
    patches: list[_Patch] = []
    starts_line = True
    while piece := output.readline(_CHUNK):
        if starts_line and piece.startswith(b"diff --git "):
            patches.append(_Patch())
        patches[-1].take(piece, starts_line)
        starts_line = piece.endswith(b"\n")
    return patches


@contextmanager
def _output(top: str, *arguments: str) -> Iterator[IO[bytes]]:
    """What git prints, as a stream of bytes: it may be large, and its line endings matter."""
    command = ["git", "--no-optional-locks", "-C", top, *_SETTINGS, *arguments]
    environment = own_environment() | {"GIT_DIFF_OPTS": "--unified=3"}
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as process,
    ):
        assert process.stdout
        yield process.stdout
        if process.wait():
            errors.seek(0)
            raise Refused(Code.GIT_FAILED, f"git {arguments[0]} failed: {_decoded(errors.read()).strip()}")
