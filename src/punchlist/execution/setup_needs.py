"""Whether `setup` needs to see the person's checkout.

A line like `npm ci` runs the install scripts that an agent wrote, and these could copy the checkout's `.env`.
"""

import contextlib
import os
import re
import shutil

from .. import git
from ..git.repository import Repository

_NAME = "PUNCHLIST_MAIN"
_LARGEST_SCRIPT = 1 << 20  # bytes


def needs_checkout(line: str, repository: Repository) -> bool:
    """If the line names its variable, or a script in the line does, or any tracked file as the person has it."""
    words = re.findall(r"""[^\s;&|()'"]+""", line)
    paths = (os.path.expanduser(os.path.expandvars(word)) for word in words)
    return (
        _NAME in line
        or any(_names_it(shutil.which(path) or os.path.join(repository.root, path)) for path in paths)
        or not git.attempt(repository.top, "grep", "--quiet", "--recurse-submodules", "-IF", _NAME).returncode
    )


def _names_it(path: str) -> bool:
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return _NAME.encode() in file.read(_LARGEST_SCRIPT)
    return False
