"""A project's store as plain SQL sees it, and a project that can be put back as it was."""

import contextlib
import shutil
import sqlite3
import uuid

import psycopg

from support.project import Project


class SqliteStore:
    settings = ""

    def __init__(self, root):
        self.path = root / ".punchlist" / "tasks.db"

    def _connect(self, **options):
        return contextlib.closing(sqlite3.connect(self.path, isolation_level=None, **options))

    def format(self):
        with self._connect() as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0]

    def contents(self):
        """The rows of every table."""
        with self._connect() as connection:
            assert connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            return _rows(connection, "SELECT name FROM sqlite_master WHERE type = 'table'")

    @contextlib.contextmanager
    def watch(self):
        """Gives a function that tells whether another process is in the middle of a write."""

        def is_being_written():
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
            connection.execute("ROLLBACK")
            return False

        with self._connect(timeout=0) as connection:
            connection.execute("PRAGMA user_version")  # rebuilding the WAL's index would look like a write
            yield is_being_written

    def save(self):
        """The file is saved with the project's folder."""

    def restore(self):
        """The file is restored with the project's folder."""


class PostgresStore:
    """Each has a database of its own, since PostgreSQL can copy a database but not a schema."""

    def __init__(self, server):
        self._server = server
        self._name = f"upgrade_{uuid.uuid4().hex}"
        self._url = f"{server.url.rpartition('/')[0]}/{self._name}"
        self.settings = f'database = "{self._url}"\n'
        self._administer(f"CREATE DATABASE {self._name}")

    def _administer(self, *statements):
        with psycopg.connect(self._server.url, autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def connect(self):
        return psycopg.connect(self._url, autocommit=True, options="-c search_path=punchlist_default")

    def format(self):
        with self.connect() as connection:
            return connection.execute("SELECT max(version) FROM version").fetchone()[0]

    def contents(self):
        """The rows of every table but the receipts of writes, which come and go."""
        tables = (
            "SELECT tablename FROM pg_tables WHERE schemaname = current_schema AND tablename <> 'receipts'"
        )
        with self.connect() as connection:
            return _rows(connection, tables)

    @contextlib.contextmanager
    def watch(self):
        """Gives a function that tells whether another process is in the middle of a write."""
        writers = "SELECT 1 FROM pg_stat_activity WHERE datname = %s AND backend_xid IS NOT NULL"
        writers += " AND backend_type = 'client backend'"
        with self.connect() as connection:
            yield lambda: bool(connection.execute(writers, [self._name]).fetchall())

    def save(self):
        self._administer(f"CREATE DATABASE {self._name}_saved TEMPLATE {self._name}")

    def restore(self):
        # Dropping the used database instead would wait for a checkpoint.
        self._administer(
            f"ALTER DATABASE {self._name} RENAME TO used_{uuid.uuid4().hex}",
            f"CREATE DATABASE {self._name} TEMPLATE {self._name}_saved",
        )


def _rows(connection, tables):
    return {
        name: sorted(map(repr, connection.execute(f'SELECT * FROM "{name}"').fetchall()))
        for (name,) in connection.execute(tables).fetchall()
    }


class Site:
    """A project's folder and its store. A copy is restored in the same place, so that it is no moved project."""

    def __init__(self, folder, postgres=None):
        self._live, self._saved = folder / "live", folder / "saved"
        self.root = self._live / "my project"
        self.store = PostgresStore(postgres) if postgres else SqliteStore(self.root)

    def open(self):
        return Project(self.root, self.store.settings)

    def save(self):
        shutil.copytree(self._live, self._saved, symlinks=True)
        self.store.save()

    def restore(self):
        shutil.rmtree(self._live)
        shutil.copytree(self._saved, self._live, symlinks=True)
        self.store.restore()
