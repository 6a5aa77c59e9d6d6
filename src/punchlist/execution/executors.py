"""Choosing the executor: a sandbox where there is one."""

import os

from .. import git
from ..config.project import Project
from ..git.repository import Repository
from .executor import Executor, Host, Place, environment_for
from .sandbox import support

_PYTHON_SITE = os.path.join(os.path.dirname(__file__), "python_site")


def at(project: Project, place: Place) -> Executor:
    if not isinstance(found := support.of(project.settings.sandbox), str):
        from .sandbox.executor import Sandbox

        return Sandbox(project, place, found)
    environment = environment_for(project.settings.sandbox.env, place.folder) | dict(place.variables)
    if place.clone and place.repository:
        environment |= {
            "PUNCHLIST_MAIN": project.root,
            "PUNCHLIST_REDIRECT": f"{place.repository.top}\n{place.clone}",
            "PYTHONPATH": os.pathsep.join(filter(None, (_PYTHON_SITE, os.environ.get("PYTHONPATH")))),
            "GIT_CEILING_DIRECTORIES": os.path.dirname(place.clone),
        }
    return Host(place.folder, environment, place.tag)


def in_checkout(project: Project, clones: str, tag: str) -> Executor:
    """For what a dispatch runs in the caller's own checkout."""
    has_repository = is_sandboxed(project) and git.is_repository(project.root)
    repository = Repository(project, ()) if has_repository else None
    return at(project, Place(project.worktree, os.path.join(clones, "scratch"), tag, repository))


def is_sandboxed(project: Project) -> bool:
    return not isinstance(support.of(project.settings.sandbox), str)
