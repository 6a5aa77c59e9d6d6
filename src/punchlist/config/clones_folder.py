"""Where a project's clones are. They lie outside the checkout, since test runners and indexers would find them there."""

import os
import zlib

from .git_layout import text_of
from .project import Project, state_home

SESSIONS = "sessions"  # a folder with the conversations of sandboxed agents
_OWNER = "project"  # a file that names the project's `.punchlist`


def find(project: Project, store_id: str) -> str:
    """They follow a project that is moved. A copy of it has the same store, and gets clones of its own."""
    first = os.path.join(state_home(), store_id)
    own = f"{first}-{zlib.crc32(os.fsencode(project.folder)):08x}"
    owner = text_of(first, _OWNER)
    return own if os.path.isdir(own) or (owner != project.folder and os.path.isdir(owner)) else first


def claim(project: Project, store_id: str) -> str:
    """Make the folder, as this project's."""
    os.makedirs(project.folder, exist_ok=True)
    while text_of(folder := find(project, store_id), _OWNER) != project.folder:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        path = os.path.join(folder, _OWNER)
        draft = f"{path}.{os.urandom(4).hex()}"
        with open(draft, "wb") as file:
            file.write(os.fsencode(project.folder))
        try:
            has_moved = os.path.exists(path) and not os.path.isdir(text_of(folder, _OWNER))
            os.replace(draft, path) if has_moved else os.link(draft, path)
        except FileExistsError:
            continue  # another host's checkout on this machine was first
        finally:
            if os.path.exists(draft):
                os.remove(draft)
    return folder
