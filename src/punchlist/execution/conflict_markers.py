"""Finding conflict markers in saved work, and marking the conflicts that git cannot."""

import os
from pathlib import Path

from .. import git
from ..git.repository import Repository

ANY = "^(<<<<<<<|>>>>>>>) "
_FILES_SEARCHED = 500


def added(repository: Repository, base: str, commit: str, marker: str) -> list[str]:
    """The files in which the commit has more of these markers than the base."""
    if not (touched := repository.changed_files(base, commit, f"-G{marker}")):
        return []
    paths = [f":(literal){path}" for path in touched[:_FILES_SEARCHED]]

    def counts(revision: str) -> dict[str, int]:
        options = ("-z", "--count", "--no-color", "-E")
        found = git.attempt(repository.top, "grep", *options, marker, revision, "--", *paths).stdout
        entries = (line.rpartition("\0") for line in found.splitlines())
        return {name.partition(":")[2]: int(number) for name, _, number in entries}

    before = counts(base)
    return [path for path, number in counts(commit).items() if number > before.get(path, 0)]


def mark_beside(top: str, path: str, subject: str) -> str | None:
    """Git puts no markers in a binary or deleted file, and one side would win unseen. So they go in a file beside it.

    `subject` is that of the commit which was applied. Gives the new file, if one was needed.
    """
    file = Path(top, path)
    if file.is_file() and f"({subject})".encode() in file.read_bytes():
        return None
    advice = f"Both sides changed or deleted {file.name}. Put that file right, then delete this one."
    file.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{file}.conflict").write_bytes(os.fsencode(f"<<<<<<< HEAD\n{advice}\n>>>>>>> ({subject})\n"))
    return f"{path}.conflict"
