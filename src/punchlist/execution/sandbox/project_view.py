"""How the project appears in a sandbox: a clone at the checkout's own path, with the checkout's dependencies."""

import os
from collections.abc import Collection, Iterable, Iterator

from ... import git
from ...config import settings as settings_file
from ...config.git_layout import GUARD
from ...config.project import Project
from ...git import clones
from ...git.repository import Repository
from ..executor import Place
from . import toolchains
from .mounts import Kind, Mount, is_within, reaching

MAIN = "/run/punchlist/main"  # where `setup` sees the checkout


def in_clone(place: Place, repository: Repository, *, dependencies: bool) -> Iterator[Mount]:
    assert place.clone
    yield Mount("write", repository.top, place.clone)
    borrowed = os.path.dirname(place.objects)  # git and LFS both look beside each other
    yield Mount("read", place.objects, repository.objects)
    yield Mount("read", os.path.join(borrowed, "lfs"), dict(repository.clone_settings)["lfs.storage"])
    for path in repository.object_stores[1:]:
        yield Mount("read", clones.borrowed_as(path, repository, place.objects), path)
    for path in repository.untracked().dependencies:
        theirs, ours = os.path.join(repository.top, path), os.path.join(place.clone, path)
        yield from (
            each for each in toolchains.of_environment(theirs) if not is_within(each.path, repository.top)
        )
        if dependencies and _is_free(ours) and os.path.isdir(os.path.dirname(ours)):
            yield Mount("copy", theirs, os.path.realpath(theirs))
            yield from (
                each for each in reaching(theirs, "copy")[1:] if not is_within(each.path, repository.top)
            )


def main_checkout(project: Project, repository: Repository) -> Iterator[Mount]:
    yield Mount("read", MAIN, repository.top)
    for path in (project.folder, os.path.join(repository.git_folder, GUARD)):
        if is_within(path, repository.top) and os.path.isdir(path):
            yield Mount("empty", MAIN + path.removeprefix(repository.top))


def in_checkout(project: Project, folder: str, repository: Repository | None) -> Iterator[Mount]:
    """All can be written but the store, and what would have a command run outside."""
    top = (git.ask(folder, "rev-parse", "--show-toplevel") if repository else None) or folder
    yield Mount("write", top, top)
    yield Mount("write", folder, folder)
    settings = os.path.join(project.settings_folder, settings_file.NAME)
    guarded = [settings] if is_within(settings, top) else []
    if repository:
        yield Mount("write", repository.git_folder, repository.git_folder)
        os.makedirs(hooks := os.path.join(repository.git_folder, "hooks"), exist_ok=True)
        guarded += [hooks, repository.hooks, os.path.join(repository.git_folder, "config")]
        for path in repository.untracked().dependencies:
            yield from (
                each
                for each in toolchains.of_environment(os.path.join(top, path))
                if not is_within(each.path, top)
            )
    yield from (Mount("read", path, path) for path in map(os.path.realpath, guarded) if os.path.exists(path))
    for path in (project.folder, os.path.join(repository.git_folder if repository else folder, GUARD)):
        if os.path.isdir(path):
            yield Mount("empty", path)


def granted_inside(
    paths: Iterable[str], kind: Kind, place: Place, repository: Repository, closed: Collection[str]
) -> Iterator[Mount]:
    """Of the checkout, a grant opens only what git ignores, and nothing in or around what is `closed`."""
    assert place.clone
    for path in paths:
        name, real = os.path.relpath(path, repository.top), os.path.realpath(path)
        if any(is_within(real, each) or is_within(each, real) for each in map(os.path.realpath, closed)):
            continue
        names = {name, os.path.relpath(real, repository.top)} if is_within(real, repository.top) else {name}
        is_ignored = all(repository.ignores(each) and not repository.is_own(each) for each in names)
        if is_ignored and os.path.exists(real) and _is_free(os.path.join(place.clone, name)):
            yield Mount(kind, path, real)


def _is_free(path: str) -> bool:
    """Whether nothing would be hidden by a mount here, and no link would lead it elsewhere."""
    if os.path.realpath(path) != path:
        return False
    return (
        not os.listdir(path) if os.path.isdir(path) else not (os.path.exists(path) and os.path.getsize(path))
    )
