"""Finding the project, and the places of its files."""

import os
import re
import zlib
from typing import NamedTuple

from ..model.errors import InvalidInput, NotFound, quote
from . import settings as settings_file
from .settings import Settings

DEFAULT_WORKSPACE = "AGENT_TASKS"
FOLDER = ".punchlist"
_BOARD = f"{DEFAULT_WORKSPACE}.md"


class Project(NamedTuple):
    root: str  # in the main worktree: the store, the boards and the settings are here
    worktree: str  # the same folder in the caller's worktree: checks run here
    settings: Settings
    marked: bool  # whether it was named or has a sign of being a project

    @property
    def folder(self) -> str:
        return os.path.join(self.root, FOLDER)

    def in_folder(self, stored: str) -> str:
        """A path that is stored relative to `.punchlist`, so that it holds when the project moves."""
        return os.path.normpath(os.path.join(self.folder, stored))

    def board_path(self, workspace: str) -> str:
        return os.path.normpath(os.path.join(self.root, self.settings.storage_folder, f"{workspace}.md"))

    @property
    def worktrees(self) -> str:
        return os.path.join(self.root, FOLDER, "worktrees")

    def has_worktree(self, space: str, task_id: str) -> bool:
        return os.path.isdir(os.path.join(self.worktrees, worktree_name(space, task_id)))


def worktree_name(space: str, task_id: str) -> str:
    """For a task's folder and branch. No user's text goes into it."""
    return task_id if space == DEFAULT_WORKSPACE else f"{task_id}-{zlib.crc32(space.encode()):08x}"


def find(given: str | os.PathLike[str] | None = None) -> Project:
    """The project at `given`, else at PUNCHLIST_ROOT, else the nearest upward from here."""
    given = given or os.environ.get("PUNCHLIST_ROOT")
    if given and not os.path.isdir(given):
        raise NotFound("no_project", f"{os.fspath(given)} is not a folder. Name the project's folder.")
    try:
        nearest = _nearest(here := os.getcwd())
    except FileNotFoundError:
        if not given:
            raise NotFound("no_project", "The current folder was removed. Change to another.") from None
        nearest = None
    worktree = os.path.realpath(given or nearest or here)
    root = _in_main_worktree(worktree)
    if root == worktree and nearest and nearest != root and _in_main_worktree(nearest) == root:
        worktree = nearest  # the project was named, and the caller is in another of its worktrees
    return Project(root, worktree, settings_file.load(root), bool(given or nearest))


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _has(folder: str, *names: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, name)) for name in names)


def _nearest(start: str) -> str | None:
    board_folder = None
    for folder in _upward(os.path.realpath(start)):
        if _has(folder, settings_file.NAME, FOLDER, ".git"):
            if board_folder:
                # A board in a project's storage folder does not make that folder a project.
                storage = os.path.join(folder, settings_file.load(folder).storage_folder)
                return folder if os.path.realpath(storage) == board_folder else board_folder
            return folder
        if not board_folder and _has(folder, _BOARD):
            board_folder = folder
    return board_folder


def _in_main_worktree(folder: str) -> str:
    """The folder's counterpart in the main worktree. Reads git's files, which is quicker than git."""
    top = next((parent for parent in _upward(folder) if _has(parent, ".git")), None)
    if not top or os.path.isdir(os.path.join(top, ".git")):
        return folder
    try:
        git_folder = os.path.join(top, _first_line(top, ".git").removeprefix("gitdir: "))
        common = os.path.realpath(os.path.join(git_folder, _first_line(git_folder, "commondir")))
    except OSError:
        return folder  # a submodule, which is a project of its own
    main = os.path.dirname(common) if os.path.basename(common) == ".git" else common
    return os.path.normpath(os.path.join(main, os.path.relpath(folder, top)))


def _first_line(folder: str, name: str) -> str:
    with open(os.path.join(folder, name), "rb") as file:
        return os.fsdecode(file.readline().strip())


def workspace_name(given: str | None) -> str:
    """The name as a board's file name has it, refused if it could leave the storage folder."""
    name = re.sub(r"(?i)\.md$", "", (given or "").strip())
    if not name or name.upper() == DEFAULT_WORKSPACE:
        return DEFAULT_WORKSPACE
    if not re.fullmatch(r"\w[\w .-]{0,59}(?<![ .])", name) or re.match(
        r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name
    ):
        raise InvalidInput(
            "invalid_workspace",
            f"{quote(given)} cannot name a workspace. Use up to 60 letters, digits, spaces, dots and dashes.",
        )
    return name
