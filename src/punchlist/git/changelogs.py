"""Merging a changelog to which two sides have each added lines at the same place."""

import re
from itertools import takewhile

from .. import git

_NAME = (
    r"(?i)(.*/)?(change_?-?logs?|changes|history|news|releases?|release[_ -]?notes|whats_?-?new|unreleased)"
    r"([_.-][\w.-]+)?"
)
_PROSE = r"(?i)(.*/)?[^./]+|.*\.(md|mdx|markdown|rst|txt|adoc|org|textile)"
_SIZE = 31  # of the markers, so that no line of the text can pass for one
_CONFLICT = rb"(?ms)^<{31} [^\n]*\n(.*?)^\|{31} [^\n]*\n(.*?)^={31}\r?\n(.*?)^>{31} [^\n]*\n"


def is_changelog(path: str) -> bool:
    """A file with no ending counts only in capitals, like `NEWS`, since `release` is as likely a script."""
    name = path.rpartition("/")[2]
    is_prose = re.fullmatch(_PROSE, path) and ("." in name or name.isupper() or name.lower() == "changelog")
    return bool(is_prose and (re.fullmatch(_NAME, path) or re.fullmatch(_NAME, path.rpartition("/")[0])))


def with_both(folder: str, ours: str, base: str, theirs: str) -> bytes | None:
    """The merge of these blobs, or None if a side has changed a line that was there."""
    _, merged = git.merge_blobs(folder, ours, base, theirs, "--diff3", f"--marker-size={_SIZE}")
    conflicts = re.findall(_CONFLICT, merged)
    if not conflicts or any(before for _, before, _ in conflicts):
        return None
    return re.sub(_CONFLICT, lambda found: _joined(found[1], found[3]), merged)


def _joined(first: bytes, second: bytes) -> bytes:
    """The headings that both begin with, and the blank lines that both end with, are kept once."""
    ours, theirs = first.splitlines(keepends=True), second.splitlines(keepends=True)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))
    while shared and ours[shared:] and theirs[shared:] and _is_continued(ours[shared], theirs[shared]):
        shared -= 1  # two entries only begin alike
    is_list = theirs[shared:] and theirs[shared].lstrip().startswith((b"- ", b"* "))
    while is_list and len(ours) > shared and not ours[-1].strip() and not theirs[-1].strip():
        ours.pop()
    return b"".join(ours + theirs[shared:])


def _is_continued(*lines: bytes) -> bool:
    return any(re.match(rb"[ \t]+[^\s*-]", line) for line in lines)
