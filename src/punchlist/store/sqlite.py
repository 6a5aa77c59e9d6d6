"""The default store: one SQLite file, in WAL mode, synced at every commit."""

import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext
from datetime import UTC, datetime

from ..model import times
from ..model.errors import Code, StoreError
from ..system.locks import FolderLock
from . import migrations
from .database import Row, T, Transaction

Clock = Callable[[], str]
OLDEST = (3, 33)  # for UPDATE ... FROM


def _require_version() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        raise StoreError(
            Code.STORE_UNAVAILABLE,
            f"This Python has SQLite {sqlite3.sqlite_version}, and {OLDEST[0]}.{OLDEST[1]} or later is needed. "
            "Upgrade SQLite, or use a Python that comes with a newer one.",
        )


def system_clock() -> str:
    return times.moment(datetime.now(UTC))


class _Transaction:
    for_update = skip_locked = ""

    def __init__(self, connection: sqlite3.Connection, now: str) -> None:
        self._connection = connection
        self.now = now

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, parameters: Sequence[object] = ()) -> None:
        self._connection.execute(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    def advisory_lock(self, name: str) -> None:
        """SQLite has one writer at a time, so no further lock is needed."""


def in_scratch_store(work: Callable[[Transaction], T]) -> T:
    """Run work on an empty store in memory, for a project that has none and should get none."""
    _require_version()
    connection = sqlite3.connect(":memory:")
    try:
        transaction = _Transaction(connection, system_clock())
        migrations.migrate(transaction, 0, "sqlite")
        return work(transaction)
    finally:
        connection.close()


class Sqlite:
    remote = False

    def __init__(self, lock: FolderLock, clock: Clock = system_clock) -> None:
        self.path = os.path.join(lock.folder, "tasks.db")
        self.clock = clock
        self._lock = lock
        self._threads = threading.RLock()  # always taken after `_lock`, never before
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._identity = ""

    @property
    def identity(self) -> str:
        return self._identity if self._is_connected() else self.read(lambda _: self._identity)

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def read(self, work: Callable[[Transaction], T]) -> T:
        return self._transact("BEGIN", work)

    def write(self, work: Callable[[Transaction], T], *, exclusive: bool = True) -> T:
        # The file lock queues writers fairly, and keeps a write from racing a checkpoint, which
        # can damage the WAL in SQLite before 3.51.3.
        with self._lock:
            return self._transact("BEGIN IMMEDIATE", work)

    def watching(self, changed: Callable[[], None]) -> nullcontext[None]:
        return nullcontext()

    def close(self) -> None:
        with self._threads:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _transact(self, begin: str, work: Callable[[Transaction], T]) -> T:
        try:
            connection = self._connected()
            with self._threads:
                connection.execute(begin)
                try:
                    self._version(
                        connection
                    )  # a newer release may have upgraded the store since we connected
                    result = work(_Transaction(connection, self.clock()))
                    connection.commit()
                except BaseException:
                    connection.rollback()
                    raise
                return result
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _file_inode(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def _is_connected(self) -> bool:
        # After `git clean -x`, an open connection would go on writing to a file that has no name.
        return self._connection is not None and self._inode == self._file_inode()

    def _connected(self) -> sqlite3.Connection:
        if self._connection and self._is_connected():
            return self._connection
        self.close()
        connection = self._open() if self.exists() else None
        outdated = not connection or self._version(connection) < migrations.VERSION
        in_memory = bool(connection) and outdated and not os.access(self._lock.folder, os.W_OK)
        if connection and in_memory:
            connection = self._migrated_copy(connection)
        elif not connection or outdated:
            with self._lock:
                connection = connection or self._open()
                self._migrate(connection)
        connection.execute("PRAGMA synchronous = FULL")
        if sys.platform == "darwin":  # where a plain sync leaves the data in the drive's cache
            connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA cache_size = -65536")  # up to 64 MB, for the indexes in a large import
        self._identity = connection.execute("SELECT identity FROM store").fetchone()[0]
        self._connection, self._inode = (
            connection,
            -1 if self._is_immutable() or in_memory else self._file_inode(),
        )
        return connection

    def _open(self) -> sqlite3.Connection:
        _require_version()
        target = self.path
        if immutable := self._is_immutable():
            from pathlib import Path

            target = f"{Path(self.path).as_uri()}?immutable=1"
        return sqlite3.connect(
            target, timeout=60, isolation_level=None, check_same_thread=False, uri=immutable
        )

    def _is_immutable(self) -> bool:
        """Whether the folder is read-only and has no WAL, which SQLite would otherwise try to make.

        Such a connection sees no later write, so it serves one transaction.
        """
        return not os.access(self._lock.folder, os.W_OK) and not os.path.exists(f"{self.path}-wal")

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        migrations.refuse_newer(version, self.path)
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if self._version(connection) == migrations.VERSION:
            return  # another process was first
        connection.execute("PRAGMA journal_mode = WAL")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            migrations.migrate(_Transaction(connection, self.clock()), self._version(connection), "sqlite")
            connection.execute(f"PRAGMA user_version = {migrations.VERSION}")

    def _migrated_copy(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        """An old store in a read-only folder is upgraded in memory, for reading."""
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        with closing(connection):
            connection.backup(copy)
        self._migrate(copy)
        return copy

    def _explain(self, error: sqlite3.Error) -> StoreError:
        import shutil

        name = getattr(error, "sqlite_errorname", "")
        folder = self._lock.folder
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return StoreError(
                Code.STORE_DAMAGED,
                f"{self.path} is damaged ({error}). Restore it from a backup, or move the folder "
                "aside: the tasks are then read back from the board, without their history.",
            )
        if name.startswith("SQLITE_READONLY") or not os.access(folder, os.W_OK):
            return StoreError(Code.READ_ONLY, f"{folder} is read-only ({error}). Make it writable.")
        if name == "SQLITE_FULL" or shutil.disk_usage(folder).free < 64 * 1024:
            return StoreError(Code.DISK_FULL, f"The disk that holds {folder} is full. Free some space.")
        return StoreError(Code.STORE_UNAVAILABLE, f"{self.path} cannot be used: {error}.")
