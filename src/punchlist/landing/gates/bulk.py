"""Work that adds a huge file, or a folder that a package manager or a cache has filled."""

from collections.abc import Iterator

from ... import git
from ...git import leaks
from ...model.errors import some
from ...model.paths import CACHES, DEPENDENCIES
from ...model.submission import Finding, Flag
from .work import Work

MAX_FILE = 10_000_000  # bytes. A file in Git LFS is only a pointer here


def find(work: Work) -> Iterator[Finding]:
    if found := [*_filled_folders(work), *_huge_files(work)]:
        advice = "Delete that, or have git ignore it. If it must stay, say why and finish again."
        yield work.return_then_hold(Flag.BULK, f"It adds what does not belong in git: {some(found)}.", advice)


def _huge_files(work: Work) -> list[str]:
    top, changes = work.repository.top, [change for change in work.changes if change.new.exists]
    sizes = zip(changes, leaks.sizes_of(top, [new for _, new in changes]), strict=True)
    huge = [(change, size) for change, size in sizes if size > MAX_FILE]
    moved = {old.blob for old, _ in work.changes}
    return [
        f"{new.path} ({size // 1_000_000} MB)"
        for (old, new), size in huge
        if new.blob not in moved and sum(leaks.sizes_of(top, [old])) <= MAX_FILE
    ]


def _filled_folders(work: Work) -> list[str]:
    """One that the base tracks is the project's own choice."""
    folders: dict[str, None] = {}
    for old, new in work.changes:
        names = [] if old.exists else new.path.split("/")[:-1]
        # `venv` is also a usual name for source, so a Python environment is known by its own files.
        depth = next(
            (at + 1 for at, name in enumerate(names) if name in (DEPENDENCIES - {"venv"}) | CACHES), 0
        )
        if depth := len(names) if new.name in ("pyvenv.cfg", "CACHEDIR.TAG") else depth:
            folders["/".join(names[:depth])] = None
    top, base = work.repository.top, work.submission.base
    outer = (each for each in folders if not any(each.startswith(f"{other}/") for other in folders))
    return [f"{each}/" for each in outer if git.attempt(top, "cat-file", "-e", f"{base}:{each}").returncode]
