"""What the contexts of one process share: a project, its store and its boards."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..config import settings as settings_file
from ..config.project import Project
from ..model.errors import StoreError
from ..store.database import Database
from ..store.sqlite import Sqlite
from ..system.locks import FolderLock

if TYPE_CHECKING:
    from threading import Event

    from ..sync.board_sync import BoardSync

Warn = Callable[[str], None]


class Engine:
    def __init__(self, project: Project, warn: Warn) -> None:
        self.project = project
        self.lock = FolderLock(project.folder)
        self.warn = warn
        self.board_syncs: dict[str, BoardSync] = {}
        self.stop: Event | None = None  # once set, checks that are running are ended
        self._sign = os.path.join(project.folder, "uses-postgres")
        self.database = self._postgres() if project.settings.database else self._sqlite()
        self._owes_sign = bool(os.environ.get(settings_file.DATABASE_VARIABLE))

    def remember_store(self) -> None:
        """A process that lacks the variable that named our store would otherwise start a second one."""
        if self._owes_sign:
            self._owes_sign = False
            with self.lock, open(self._sign, "ab"):
                pass

    def _sqlite(self) -> Database:
        if os.path.exists(self._sign):
            raise StoreError(
                "store_unavailable",
                f"This project's tasks are in PostgreSQL, but {settings_file.DATABASE_VARIABLE} is not set for this "
                f"process. Set it, or delete {self._sign} to use a local store.",
            )
        return Sqlite(self.lock)

    def _postgres(self) -> Database:
        try:
            from ..store.postgres import Postgres
        except ImportError:
            raise StoreError(
                "store_unavailable",
                "PostgreSQL needs psycopg. Install Punchlist with its extra: punchlist[postgres].",
            ) from None
        return Postgres(self.project.settings.database, self.project.settings.project)
