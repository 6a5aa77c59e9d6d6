"""Telling which of the new files that `setup` made have been changed since, and so are the agent's work."""

import contextlib
import os
import stat
from collections.abc import Sequence

from ..git.checkout import Checkout
from .folders import Assignment

# An environment that git does not ignore is too large to read before every run.
_MOST_FILES = 1_000
_MOST_BYTES = 20_000_000


def note(checkout: Checkout, assignment: Assignment) -> None:
    """Record each file's signature, and the blobs of those nearest the top. No file's content is stored."""
    room, hashed = _MOST_BYTES, list[str]()
    for path in sorted(assignment.made, key=lambda path: path.count("/")):
        whole = os.path.join(checkout.top, path)
        if signature := _signature(whole):
            assignment.made_signatures[path] = signature
            if len(hashed) < _MOST_FILES and _can_be_hashed(whole) and os.path.getsize(whole) <= room:
                room -= os.path.getsize(whole)
                hashed.append(path)
    assignment.made_blobs = _blobs(checkout, hashed)


def changed(checkout: Checkout, assignment: Assignment) -> tuple[set[str], set[str]]:
    """The files that were changed, and those that were written again at the same size with no blob to compare."""
    different, unsure, to_hash = set[str](), set[str](), list[str]()
    for path, before in assignment.made_signatures.items():
        whole = os.path.join(checkout.top, path)
        if not (now := _signature(whole)) or now == before:
            continue
        if now[0] != before[0]:
            different.add(path)
        elif path in assignment.made_blobs and _can_be_hashed(whole):
            to_hash.append(path)
        else:
            unsure.add(path)
    different |= {
        path for path, blob in _blobs(checkout, to_hash).items() if blob != assignment.made_blobs[path]
    }
    return different, unsure


def as_setup_left(assignment: Assignment, blobs: dict[str, str]) -> set[str]:
    """The paths that `setup` made, less those for which `blobs` is known to have other content."""
    edited = {path for path, blob in assignment.made_blobs.items() if blobs.get(path, blob) != blob}
    return set(assignment.made) - edited


def _signature(whole: str) -> list[str]:
    """What shows a change for certain, and then the time. It is empty unless there is a file or a link."""
    with contextlib.suppress(OSError):
        found = os.lstat(whole)
        if stat.S_ISLNK(found.st_mode):
            return [f"link {os.readlink(whole)}"]
        if stat.S_ISREG(found.st_mode):
            return [f"{found.st_size} {found.st_mode & stat.S_IXUSR}", str(found.st_mtime_ns)]
    return []


def _can_be_hashed(whole: str) -> bool:
    return not os.path.islink(whole) and os.access(whole, os.R_OK)


def _blobs(checkout: Checkout, paths: Sequence[str]) -> dict[str, str]:
    # Git reads a path from each line, in C's quotes.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
    lines = "".join(f'"{path.translate(escapes)}"\n' for path in paths)
    blobs = checkout.git("hash-object", "--stdin-paths", given=lines).split() if paths else []
    return dict(zip(paths, blobs, strict=True))
