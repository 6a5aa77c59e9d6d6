"""Advising the `setup` line, when a check may have failed for lack of it."""

import json
import posixpath
import re

from .. import git
from ..config import toolchain
from ..git.repository import Repository
from ..model.errors import some


def advice(repository: Repository, commit: str, *, has_dependencies: bool) -> str:
    """A line for a failed check, if the commit may need other dependencies than it had."""
    if not repository.untracked().dependencies or not git.commit_of(repository.root):
        return ""
    changed = [
        path
        for path in repository.changed_files("HEAD", commit)
        if re.fullmatch(toolchain.MANIFEST, posixpath.basename(path))
    ]
    lacks_packages = not has_dependencies and any(
        each.endswith("node_modules") for each in repository.untracked().dependencies
    )
    if not (changed or lacks_packages) or not (line := toolchain.of(repository.root).setup):
        return ""
    cause = (
        f"The check had your installed packages, and {some(changed)} changed."
        if changed and has_dependencies
        else "The check had none of your checkout's packages."
    )
    return f"\n{cause} `setup = {json.dumps(line)}` under [dispatch] in punchlist.toml installs them."
