"""A task for each file of the project that matches a pattern."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from .. import git
from ..config import settings
from ..config.project import DEFAULT_WORKSPACE, FOLDER, Project, is_board
from ..tasks import adding, patterns
from ..tasks.adding import Added
from ..tasks.context import Context


def add_for_files(context: Context, pattern: str, fields: Mapping[str, Any]) -> Added:
    matches = patterns.searcher(pattern)
    project = context.project
    paths = [path for path in sorted(_files(project.worktree)) if matches(path) and _is_work(project, path)]
    return adding.add(context, [{"title": path, **fields} for path in paths])


def _files(folder: str) -> set[str]:
    """The paths that no ignore rule covers, with `/`, from the project's root."""
    listed = git.ask(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return set(_walk(folder)) if listed is None else set(listed.split("\0")) - {""}


def _walk(root: str) -> Iterator[str]:
    from pathspec import GitIgnoreSpec

    rules: list[tuple[str, GitIgnoreSpec]] = []

    def ignored(path: str) -> bool:
        rulings = (
            spec.check_file(path[len(at) :]).include for at, spec in reversed(rules) if path.startswith(at)
        )
        return next((ruling for ruling in rulings if ruling is not None), False)

    for folder, folders, names in os.walk(root):
        prefix = os.path.join(folder, "")[len(os.path.join(root, "")) :].replace(os.sep, "/")
        if ".gitignore" in names:
            with open(os.path.join(folder, ".gitignore"), encoding="utf-8-sig", errors="replace") as file:
                rules.append((prefix, GitIgnoreSpec.from_lines(file)))
        folders[:] = [
            name for name in folders if name not in (".git", FOLDER) and not ignored(f"{prefix}{name}/")
        ]
        yield from (prefix + name for name in names if not ignored(prefix + name))


def _is_work(project: Project, path: str) -> bool:
    """Whether this is a file inside the project, and none of our own."""
    real = os.path.realpath(os.path.join(project.worktree, path))
    if not os.path.isfile(real) or not real.startswith(os.path.join(project.worktree, "")):
        return False
    if path == settings.NAME or FOLDER in path.split("/") or not path.isprintable():
        return False
    folder, name = os.path.split(path)
    if os.path.normpath(folder) != project.settings.storage_folder or not name.endswith(".md"):
        return True
    return name != f"{DEFAULT_WORKSPACE}.md" and not is_board(real)
