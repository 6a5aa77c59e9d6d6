"""Finding the project, and the places of its files."""

import os
import re
import zlib
from typing import NamedTuple

from ..model.errors import Code, InvalidInput, NotFound, quote
from . import git_layout
from . import settings as settings_file
from .schema import Settings

DEFAULT_WORKSPACE = "AGENT_TASKS"
FOLDER = git_layout.FOLDER
MAX_BOARD = 64 * 1024 * 1024  # bytes
FOOTER_OPENING = "<!-- punchlist "
_BOARD = f"{DEFAULT_WORKSPACE}.md"


class Project(NamedTuple):
    root: str  # in the main worktree: the boards and the settings are here
    worktree: str  # the same folder in the caller's worktree: checks run here
    settings: Settings
    marked: bool  # whether it was named or has a sign of being a project
    store_home: str | None = None  # the folder that has `.punchlist`, where that is not the root

    @property
    def folder(self) -> str:
        return os.path.join(self.store_home or self.root, FOLDER)

    @property
    def settings_folder(self) -> str:
        return _settings_folder(self.root, self.store_home or self.root)

    def in_folder(self, stored: str) -> str:
        """A path that is stored relative to `.punchlist`, so that it holds when the project moves."""
        return os.path.normpath(os.path.join(self.folder, stored))

    def board_path(self, workspace: str) -> str:
        return os.path.normpath(os.path.join(self.root, self.settings.storage_folder, f"{workspace}.md"))


def state_home() -> str:
    """Has the clones of every project."""
    given = os.environ.get("XDG_STATE_HOME", "")
    folder = given if os.path.isabs(given) else os.path.expanduser(os.path.join("~", ".local", "state"))
    return os.path.join(os.path.realpath(folder), "punchlist")


def worktree_name(space: str, task_id: str) -> str:
    """For a task's folder and branch. No user's text goes into it."""
    return task_id if space == DEFAULT_WORKSPACE else f"{task_id}-{zlib.crc32(space.encode()):08x}"


def find(given: str | os.PathLike[str] | None = None) -> Project:
    """The project at `given`, else at PUNCHLIST_ROOT, else the nearest upward from here."""
    given = given or os.environ.get("PUNCHLIST_ROOT")
    if given and not os.path.isdir(given):
        raise NotFound(Code.NO_PROJECT, f"{os.fspath(given)} is not a folder. Name the project's folder.")
    try:
        nearest = _nearest(here := os.getcwd())
    except FileNotFoundError:
        if not given:
            raise NotFound(Code.NO_PROJECT, "The current folder was removed. Change to another.") from None
        nearest = None
    worktree = os.path.realpath(given or nearest or here)
    root, home, worktree = _places(worktree)
    if root == worktree and nearest and nearest != root and (seen := _places(nearest)).root == root:
        _, home, worktree = seen  # the project was named, and the caller is in another of its worktrees
    settings = settings_file.load(_settings_folder(root, home))
    return Project(root, worktree, settings, bool(given or nearest), None if home == root else home)


def around(folder: str) -> str | None:
    """The folder of the project that this folder is in, if any."""
    return _nearest(folder)


def _has(folder: str, *names: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, name)) for name in names)


def _settings_folder(root: str, store_home: str) -> str:
    return store_home if _has(store_home, settings_file.NAME) and not _has(root, settings_file.NAME) else root


def _nearest(start: str) -> str | None:
    board_folder = None
    for folder in git_layout.upward(os.path.realpath(start)):
        if _has(folder, settings_file.NAME, FOLDER, ".git"):
            if board_folder:
                # A board in a project's storage folder does not make that folder a project.
                storage = os.path.join(folder, settings_file.load(folder).storage_folder)
                return folder if os.path.realpath(storage) == board_folder else board_folder
            return folder
        if not board_folder and _has(folder, _BOARD):
            board_folder = folder
    return board_folder


class _Places(NamedTuple):
    root: str
    store_home: str
    worktree: str


def _places(folder: str) -> _Places:
    """Where the project that a checkout has at this folder keeps its files."""
    checkout = git_layout.checkout_of(folder)
    if not checkout:
        return _Places(folder, folder, folder)
    top, common, linked = checkout

    def within(other_top: str) -> str:
        return os.path.normpath(os.path.join(other_top, os.path.relpath(folder, top)))

    if os.path.isdir(owner := git_layout.text_of(top + git_layout.CLONE_STATE, "checkout")):
        return _places(within(owner))._replace(worktree=folder)
    if not linked and common == os.path.join(top, ".git") and not _has(common, "worktrees"):
        return _Places(folder, folder, folder)

    # A store that exists is used wherever it is: 0.1.0 made some inside git's own folder.
    bare = git_layout.is_bare(common)
    if main := None if bare else git_layout.main_worktree(common) if linked else top:
        homes, new_home = ([common, main] if linked else [main, common]), main
    elif worktrees := git_layout.linked_worktrees(common):
        around = git_layout.container(common)
        tops = [other for other, _ in worktrees]
        homes = [common, around or common, *tops] if linked else [top, common, *tops]
        main = next((other for other in tops if _has(within(other), FOLDER)), tops[0])
        # `git worktree remove` would take a store with it, and a topic's worktree is soon removed.
        new_home = around or (main if worktrees[0][1] else common)
    else:
        return _Places(folder, folder, folder)
    home = next((other for other in homes if _has(within(other), FOLDER)), new_home)
    has_files = top != common and (linked or not bare)
    return _Places(within(main), within(home), folder if has_files else within(main))


def workspace_name(given: str | None) -> str:
    """The name as a board's file name has it, refused if it could leave the storage folder."""
    name = re.sub(r"(?i)\.md$", "", (given or "").strip())
    if not name or name.upper() == DEFAULT_WORKSPACE:
        return DEFAULT_WORKSPACE
    if not re.fullmatch(r"\w[\w .-]{0,59}(?<![ .])", name) or re.match(
        r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name
    ):
        raise InvalidInput(
            Code.INVALID_WORKSPACE,
            f"{quote(given)} cannot name a workspace. Use up to 60 letters, digits, spaces, dots and dashes.",
        )
    return name


def is_board(path: str) -> bool:
    """Whether the file is one that Punchlist has written a footer in."""
    if not path.endswith(".md") or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return f"\n{FOOTER_OPENING}store=".encode() in file.read(MAX_BOARD)
