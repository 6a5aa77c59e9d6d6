"""Asking git."""

import os
import subprocess
from collections.abc import Mapping

from ..model.errors import Refused

# A hook that calls us has these set for its own repository and index.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def attempt(
    folder: str, *arguments: str, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    command = ["git", "--no-optional-locks", "-C", folder, *arguments]
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**environment, **(env or {})},
            check=False,
            start_new_session=True,  # Ctrl-C must not cut a change to the repository short
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, "", "git is not installed")


def ask(folder: str, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    result = attempt(folder, *arguments)
    return None if result.returncode else result.stdout.removesuffix("\n")


def run(folder: str, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    result = attempt(folder, *arguments, env=env)
    if result.returncode:
        raise Refused("git_failed", f"git {arguments[0]} failed: {(result.stderr or result.stdout).strip()}")
    return result.stdout.removesuffix("\n")


def is_repository(folder: str) -> bool:
    return ask(folder, "rev-parse", "--git-dir") is not None


def commit_of(folder: str, revision: str = "HEAD") -> str | None:
    return ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def is_ancestor(folder: str, commit: str, of: str) -> bool:
    return ask(folder, "merge-base", "--is-ancestor", "--end-of-options", commit, of) is not None


def is_on_a_ref(folder: str, commit: str) -> bool:
    return bool(ask(folder, "for-each-ref", "--count=1", f"--contains={commit}"))


def is_unmerged(folder: str, commit: str) -> bool:
    """Whether some branch or tag has the commit, and this checkout does not."""
    return not is_ancestor(folder, commit, "HEAD") and is_on_a_ref(folder, commit)


def file_status(path: str) -> str | None:
    """Git's short status of one file: empty when it is as git has it, None outside a repository."""
    folder, name = os.path.split(os.path.realpath(path))
    return ask(
        folder, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", f":(literal){name}"
    )
