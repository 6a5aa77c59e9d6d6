"""The secrets that a commit adds."""

import re
from collections.abc import Sequence

from .. import git
from ..model import secrets
from ..system.masking import secret_values
from .history import PLAIN_MODES, Change, File

_ENV_FILE = r"\.env(\.(?!.*(example|sample|template|tmpl|dist|defaults?|schema|test|ci|vault)\b)[\w.-]+)?"
_LARGEST_READ = 10_000_000  # bytes. A larger file is held for its size
_READ_AT_ONCE = 50


def sizes_of(top: str, files: Sequence[File]) -> list[int]:
    given = "".join(f"{file.blob}\n" for file in files)
    lines = git.run(top, "cat-file", "--batch-check=%(objectsize)", given=given).split("\n") if files else []
    return [int(line) if line.isdecimal() else 0 for line in lines]


def added(top: str, base: str, changes: Sequence[Change]) -> dict[str, str]:
    """What kind of secret each file gains, by its path. One that the base has somewhere is no news."""
    found = {
        new.path: "a .env file"
        for old, new in changes
        if new.exists and not old.exists and re.fullmatch(_ENV_FILE, new.name)
    }
    plain = [new for _, new in changes if new.mode in PLAIN_MODES and new.path not in found]
    files = [file for file, size in zip(plain, sizes_of(top, plain), strict=True) if size <= _LARGEST_READ]
    values = secret_values()
    for start in range(0, len(files), _READ_AT_ONCE):
        some = files[start : start + _READ_AT_ONCE]
        for file, content in zip(some, git.read_blobs(top, [file.blob for file in some]), strict=True):
            for secret, kind in dict(secrets.found_in(content.decode(errors="replace"), values)).items():
                if git.attempt(
                    top, "grep", "--quiet", "--fixed-strings", "-f", "-", base, "--", given=secret
                ).returncode:
                    found[file.path] = kind
                    break
    return found
