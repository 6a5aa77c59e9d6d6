"""Asking git."""

import io
import os
import re
import subprocess
from collections.abc import Mapping, Sequence

from ..model.errors import Code, Refused

# A hook that calls us has these set for its own repository and index.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
OLDEST = (2, 34)
_BRANCHES_SEARCHED = 100


def own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def _environment_with(more: Mapping[str, str] | None) -> dict[str, str] | None:
    """None has git inherit ours, which spares copying it for each call."""
    return {**own_environment(), **(more or {})} if more or any(map(os.getenv, _INHERITED)) else None


def attempt(
    folder: str, *arguments: str, env: Mapping[str, str] | None = None, given: str = ""
) -> subprocess.CompletedProcess[str]:
    command = ["git", "--no-optional-locks", "-C", folder, *arguments]
    try:
        return subprocess.run(
            command,
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=_environment_with(env),
            check=False,
            start_new_session=True,  # Ctrl-C must not cut a change to the repository short
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, "", "git is not installed")


def ask(folder: str, *arguments: str) -> str | None:
    """What git prints, or None if its answer is no or there is no repository. A failure of git is raised."""
    return _answer(folder, attempt(folder, *arguments))


def _answer(folder: str, result: subprocess.CompletedProcess[str]) -> str | None:
    if not result.returncode:
        return result.stdout.removesuffix("\n")
    if result.returncode == 1 or not _has_repository(folder):
        return None
    raise _failure(result)


def _failure(result: subprocess.CompletedProcess[str]) -> Refused:
    return Refused(
        Code.GIT_FAILED, f"git {result.args[4]} failed: {(result.stderr or result.stdout).strip()}"
    )


def _has_repository(folder: str) -> bool:
    """Whether git should find one. Its own message is the same for a damaged repository as for none."""
    ceilings = [
        os.path.realpath(c) for c in os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep) if c
    ]
    folder = os.path.realpath(folder)
    while True:
        own, parent = os.path.join(folder, ".git"), os.path.dirname(folder)
        if os.path.isfile(own) or any(
            os.path.exists(os.path.join(own, name)) for name in ("HEAD", "objects")
        ):
            return True
        if os.path.isdir(own) and not os.access(own, os.X_OK):
            return True
        if parent == folder or parent in ceilings or os.path.ismount(folder):
            return False
        folder = parent


def run(folder: str, *arguments: str, env: Mapping[str, str] | None = None, given: str = "") -> str:
    result = attempt(folder, *arguments, env=env, given=given)
    if result.returncode:
        raise _failure(result)
    return result.stdout.removesuffix("\n")


def listed(folder: str, *arguments: str, env: Mapping[str, str] | None = None, given: str = "") -> list[str]:
    """The entries that a command prints with `-z`."""
    return run(folder, arguments[0], "-z", *arguments[1:], env=env, given=given).split("\0")[:-1]


def raw(folder: str, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """For the contents of files, whose line endings matter."""
    command = ["git", "--no-optional-locks", "-C", folder, *arguments]
    return subprocess.run(command, input=given, capture_output=True, env=own_environment(), check=False)


def read_blobs(folder: str, blobs: Sequence[str]) -> list[bytes]:
    """The content of each, or nothing for one that is missing."""
    stream = io.BytesIO(
        raw(folder, "cat-file", "--batch", given="".join(f"{b}\n" for b in blobs).encode()).stdout
    )
    found = []
    for _ in blobs:
        size = stream.readline().rpartition(b" ")[2].strip()
        found.append(stream.read(int(size) + 1)[:-1] if size.isdigit() else b"")
    return found


def merge_blobs(folder: str, ours: str, base: str, theirs: str, *options: str) -> tuple[bool, bytes]:
    one, common, other = read_blobs(folder, (ours, base, theirs))
    return merge_texts(one, common, other, *options)


def merge_texts(ours: bytes, base: bytes, theirs: bytes, *options: str) -> tuple[bool, bytes]:
    """Whether a three-way merge of these is clean, and its result."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="punchlist-") as scratch:
        paths = [os.path.join(scratch, name) for name in ("ours", "base", "theirs")]
        for path, content in zip(paths, (ours, base, theirs), strict=True):
            with open(path, "wb") as file:
                file.write(content)
        merged = raw(scratch, "merge-file", "--stdout", "--quiet", *options, *paths)
    return not merged.returncode, merged.stdout


def require_version(folder: str) -> None:
    found = re.search(r"(\d+)\.(\d+)\S*", run(folder, "version"))
    if found and (int(found[1]), int(found[2])) < OLDEST:
        raise Refused(
            Code.GIT_FAILED,
            f"This is git {found[0]}, and {OLDEST[0]}.{OLDEST[1]} or later is needed. Upgrade git.",
        )


def is_repository(folder: str) -> bool:
    return ask(folder, "rev-parse", "--git-dir") is not None


def commit_of(folder: str, revision: str = "HEAD") -> str | None:
    """The commit's full name, or None if there is no such commit or no repository."""
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    result = attempt(folder, *arguments, env={"LC_ALL": "C"})
    if result.returncode and re.search("corrupt|unable to|broken ref|packfile|index file", result.stderr):
        raise _failure(result)
    if result.returncode > 1 and is_repository(folder):
        return None  # git dies of some names that it cannot resolve, such as @{upstream}
    return _answer(folder, result)


def is_ancestor(folder: str, commit: str, of: str) -> bool:
    result = attempt(folder, "merge-base", "--is-ancestor", "--end-of-options", commit, of)
    if result.returncode > 1 and not (commit_of(folder, commit) and commit_of(folder, of)):
        return False
    return _answer(folder, result) is not None


def is_on_a_ref(folder: str, commit: str) -> bool:
    result = attempt(folder, "for-each-ref", "--count=1", f"--contains={commit}")
    if result.returncode and not commit_of(folder, commit):
        return False
    return bool(_answer(folder, result))


def file_status(path: str) -> str | None:
    """Git's short status of one file: empty when it is as git has it, None when git cannot tell.

    A missing file that git does not track counts as deleted, unless git is keeping it to put back.
    """
    folder, name = os.path.split(os.path.realpath(path))
    result = attempt(
        folder, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", f":(literal){name}"
    )
    if result.returncode:
        return None
    if not result.stdout and not os.path.exists(path) and not _is_put_aside(folder, name):
        return f" D {name}"
    return result.stdout.removesuffix("\n")


def _is_put_aside(folder: str, name: str) -> bool:
    """Whether the stash or a branch has the file. Git will not bring it back over an untracked one."""
    options = (f"--count={_BRANCHES_SEARCHED}", "--sort=-committerdate", "--format=%(objectname)")
    tips = attempt(folder, "for-each-ref", *options, "refs/heads").stdout.split()
    return any(blobs_at(folder, name, ["refs/stash", "refs/stash^3", *tips]))


def blobs_at(folder: str, name: str, commits: list[str]) -> list[str | None]:
    """The id of the file's content in each commit, or None where it is absent."""
    wanted = "".join(f"{commit}:./{name}\n" for commit in commits)
    lines = attempt(folder, "cat-file", "--batch-check=%(objectname)", given=wanted).stdout.splitlines()
    return [None if " " in line else line for line in lines]
