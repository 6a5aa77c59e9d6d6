"""New source files that a broad ignore rule, such as `lib/`, keeps out of an agent's work."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from ..git.untracked_files import CARRIED
from ..model.paths import BUILD, DEPENDENCIES, SOURCE_ENDINGS
from .folders import Folder

_MOST = 200  # files. With more, they were generated
_NOT_SOURCE = BUILD | DEPENDENCIES


def keep(folder: Folder, ignored: Sequence[str], refs: str) -> list[str]:
    """Put them under a ref, with the rest of the work, and give their paths."""
    made = folder.made_by_setup() if ignored else {}
    paths = (path for entry in ignored for path in _files(folder.top, entry.rstrip("/")))
    found = list(
        islice((path for path in paths if path not in made and not folder.repository.is_own(path)), _MOST + 1)
    )
    if not found or len(found) > _MOST or not folder.assignment:
        return []
    folder.checkout.stage(found)
    commit = folder.repository.commit(
        folder.checkout.tree(), "Save the ignored source files", folder.assignment.base
    )
    folder.checkout.stage(found, remove=True)
    folder.repository.update_refs(f"update {refs}ignored-{commit[:12]} {commit}")
    return sorted(found)


def _files(top: str, path: str) -> Iterator[str]:
    whole, name = os.path.join(top, path), path.rpartition("/")[2]
    if (
        not _NOT_SOURCE.isdisjoint(path.split("/"))
        or os.path.islink(whole)
        or name.startswith(".")
        or name in CARRIED
    ):
        return
    if os.path.isdir(whole):
        names = sorted(os.listdir(whole)) if os.access(whole, os.R_OK | os.X_OK) else []
        if {"pyvenv.cfg", "CACHEDIR.TAG", ".git"}.isdisjoint(names):
            yield from (each for inner in names for each in _files(top, f"{path}/{inner}"))
    elif name.endswith(SOURCE_ENDINGS) and not name.endswith((".min.js", ".d.ts")):
        yield path
