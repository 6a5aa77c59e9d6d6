"""Folders that all of one user's Punchlist processes share, and that no other user or sandbox can reach.

They are not in TMPDIR, which some clients keep from their servers, and which can be too long for a socket's path.
"""

import contextlib
import os
import stat
import sys

RECORDS = "/tmp/punchlist-sessions-{user}"
SOCKETS = "/tmp/punchlist-sockets-{user}"


def made(pattern: str) -> str:
    """Raises OSError if there is none."""
    path = pattern.format(user=_user())
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, 0o700)
    found = os.lstat(path)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != _user() or found.st_mode & 0o022:
        raise PermissionError(f"Another user can write to {path}.")
    return path


def paths() -> list[str]:
    return [pattern.format(user=_user()) for pattern in (RECORDS, SOCKETS)]


def _user() -> int:
    if sys.platform == "win32":
        raise FileNotFoundError
    return os.geteuid()
