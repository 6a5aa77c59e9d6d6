"""What the calls of one process share: a project, its database and its boards."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

from ..config import clones_folder, guard
from ..config import settings as settings_file
from ..config.project import Project
from ..config.settings import LiveSettings
from ..model.errors import Code, StoreError
from ..store.database import Database
from ..store.sqlite import Sqlite
from ..system.locks import FolderLock

if TYPE_CHECKING:
    from .context import Context

T = TypeVar("T")
Warn = Callable[[str], None]


class BoardHooks(Protocol):
    """The steps around a transaction that keep one board in step. `sync` implements them."""

    @property
    def path(self) -> str: ...

    def has_board(self) -> bool: ...

    def refresh(self) -> None:
        """Before a read: take in the board's edits."""

    def around(self, commit: Callable[[], tuple[T, bool]]) -> T:
        """Take in the edits, commit, and write the board. `commit` also says whether it changed anything."""

    def write(self) -> None:
        """Write the board although nothing changed."""

    def take_branch(self) -> None:
        """Take in the board of the git branch that is checked out, whoever's it is."""

    def disown(self) -> None:
        """Make the board count as another store's."""


class Engine:
    def __init__(
        self,
        project: Project,
        warn: Warn,
        new_board: Callable[["Context"], BoardHooks],
    ) -> None:
        self.warn = warn
        self._project = project
        self.settings = LiveSettings(project.settings_folder, project.settings, lambda text: self.warn(text))  # noqa: PLW0108
        self.lock = FolderLock(project.folder, prepare=guard.protect)
        guard.protect(project.folder)
        self.new_board = new_board
        self.shows_notices = False  # as an editor does, beside the board's text
        self.boards: dict[str, BoardHooks] = {}
        self._postgres_marker = os.path.join(project.folder, "uses-postgres")
        self.database = self._postgres() if project.settings.database else self._sqlite()
        self._marker_missing = bool(os.environ.get(settings_file.DATABASE_VARIABLE))

    @property
    def project(self) -> Project:
        """With the settings as they are now."""
        if (settings := self.settings.current()) is not self._project.settings:
            if settings.storage_folder != self._project.settings.storage_folder:
                self.boards = {}
            self._project = self._project._replace(settings=settings)
        return self._project

    @cached_property
    def clones(self) -> str:
        """The folder for this project's clones, which is made."""
        return clones_folder.claim(self._project, self.database.identity)

    def has_clones(self) -> bool:
        return self.database.exists() and os.path.isdir(
            clones_folder.find(self._project, self.database.identity)
        )

    def remember_store(self) -> None:
        """Leave a marker, so that a process without PUNCHLIST_DATABASE does not start a second store."""
        if self._marker_missing:
            self._marker_missing = False
            with self.lock, open(self._postgres_marker, "ab"):
                pass

    def _sqlite(self) -> Database:
        if os.path.exists(self._postgres_marker):
            raise StoreError(
                Code.STORE_UNAVAILABLE,
                f"This project's tasks are in PostgreSQL, but {settings_file.DATABASE_VARIABLE} is not set for this "
                f"process. Set it, or delete {self._postgres_marker} to use a local store.",
            )
        return Sqlite(self.lock)

    def _postgres(self) -> Database:
        try:
            from ..store.postgres import Postgres
        except ImportError:
            raise StoreError(
                Code.STORE_UNAVAILABLE,
                "PostgreSQL needs psycopg. Install Punchlist with its extra: punchlist[postgres].",
            ) from None
        return Postgres(self._project.settings.database, self._project.settings.project)
