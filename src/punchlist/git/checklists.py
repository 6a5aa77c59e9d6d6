"""Merging a checklist in which both sides have ticked boxes. To git, ticks on neighbouring lines conflict."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .. import git

_BOX = re.compile(rb"(?m)^([ \t>]*+(?:[-*+]|\d{1,9}[.)])[ \t]*+\[)([ xX/~-])(\].*)")
_Line = tuple[bytes, int]  # a box's line without its mark, and which of its kind it is


def is_checklist(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".txt"))


def with_both(folder: str, ours: str, base: str, theirs: str) -> bytes | None:
    """The merge of these blobs, with each mark as the side that changed it has it. None if the words conflict."""
    import tempfile

    texts = git.read_blobs(folder, [ours, base, theirs])
    our_marks, old_marks, their_marks = ({line: box[2] for line, box in _boxes(text)} for text in texts)
    if not old_marks:
        return None
    with tempfile.TemporaryDirectory(prefix="punchlist-") as scratch:
        names = ("ours", "base", "theirs")
        for name, text in zip(names, texts, strict=True):
            Path(scratch, name).write_bytes(_BOX.sub(rb"\1 \3", text))
        if git.attempt(scratch, "merge-file", "--quiet", *names).returncode:
            return None
        merged = bytearray(Path(scratch, "ours").read_bytes())
    marks = our_marks | {line: mark for line, mark in their_marks.items() if mark != old_marks.get(line)}
    counts = [Counter(words for words, _ in each) for each in (our_marks, old_marks, their_marks)]
    for line, box in _boxes(bytes(merged)):
        if len({each[line[0]] for each in counts} - {0}) > 1 or line not in marks:
            return None  # a line like it has come or gone, so its mark cannot be told from theirs
        merged[box.start(2) : box.end(2)] = marks[line]
    return bytes(merged)


def _boxes(text: bytes) -> Iterator[tuple[_Line, re.Match[bytes]]]:
    seen = Counter[bytes]()
    for box in _BOX.finditer(text):
        seen[words := box[1] + box[3]] += 1
        yield (words, seen[words]), box
