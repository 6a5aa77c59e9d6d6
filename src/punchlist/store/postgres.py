"""The store for many hosts: one schema for each project in a PostgreSQL database."""

import contextlib
import os
import random
import re
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import conninfo, errors
from psycopg.pq import TransactionStatus

from ..model.errors import Code, InvalidInput, StoreError
from ..system import retry, threads
from . import migrations
from .database import Row, T, Transaction

Connection = psycopg.Connection[Row]
_DEFAULTS = {
    "application_name": "punchlist",
    "connect_timeout": "30",  # also how long we go on trying
    # So that a server that has vanished is noticed within half a minute.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_TRANSIENT = (
    "starting up|shutting down|recovery|not yet accepting|too many|terminating connection|connection slots"
)


def _parameters(url: str) -> dict[str, str]:
    """A malformed address is not quoted: its password could be in any part of it."""
    with contextlib.suppress(psycopg.Error, ValueError):
        given = _DEFAULTS | {name: str(value) for name, value in conninfo.conninfo_to_dict(url).items()}
        stray_at = "@" in given.get("host", "") + given.get("dbname", "")
        if (
            not stray_at
            and re.fullmatch(r"[\d,]*", given.get("port", ""))
            and given["connect_timeout"].isdecimal()
        ):
            return given
    raise InvalidInput(
        Code.INVALID_SETTINGS,
        "The database's address is malformed. Write it like postgresql://user:password@host:5432/name, with any "
        "@, / or % in the password percent-encoded.",
    )


class ReconnectingConnection:
    def __init__(self, url: str, schema: str) -> None:
        self._url = url
        self._schema = schema
        self._parameters = _parameters(url)
        self._connection: Connection | None = None

    def another(self) -> "ReconnectingConnection":
        return ReconnectingConnection(self._url, self._schema)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def retrying(self, attempt: Callable[[Connection], T], in_doubt: Callable[[], bool] = bool) -> T:
        """Make the attempt again after a deadlock or a lost connection. A transaction that it leaves open is undone."""
        deadline = 0.0

        def once() -> T:
            try:
                return attempt(self._connected())
            except psycopg.Error as error:
                if self._is_transient(error):  # asked first, since rolling back drops a lost connection
                    raise
                raise self._explain(error, in_doubt()) from None
            finally:
                self._roll_back()

        def pause(_error: psycopg.Error, tries: int) -> float | None:
            nonlocal deadline
            deadline = deadline or time.monotonic() + int(self._parameters["connect_timeout"])
            longest = min(0.01 * 2.0 ** min(tries, 7), 1)
            return None if time.monotonic() > deadline else longest * random.uniform(0.5, 1)

        try:
            return retry.retrying(once, psycopg.Error, pause)
        except psycopg.Error as error:
            raise self._explain(error, in_doubt()) from None

    def _connected(self) -> Connection:
        if not self._connection:
            address = conninfo.make_conninfo("", **self._parameters | {"client_encoding": "UTF8"})
            self._connection = psycopg.connect(address, autocommit=True, cursor_factory=psycopg.RawCursor)
            # Every query has an index. Without statistics, as during a first import, the planner would not use it.
            self._connection.execute(
                f'SET search_path = "{self._schema}"; SET enable_seqscan = off; SET jit = off'
            )
        return self._connection

    def _roll_back(self) -> None:
        if self._connection and self._connection.info.transaction_status != TransactionStatus.IDLE:
            try:
                self._connection.execute("ROLLBACK")
            except psycopg.Error:
                self.close()

    def _is_transient(self, error: psycopg.Error) -> bool:
        if self._connection:
            return self._connection.closed or isinstance(
                error, errors.DeadlockDetected | errors.SerializationFailure
            )
        is_refusal = re.search("FATAL|password", str(error)) and not re.search(_TRANSIENT, str(error))
        return isinstance(error, psycopg.OperationalError) and not is_refusal

    def _explain(self, error: psycopg.Error, in_doubt: bool) -> StoreError:
        cause = " ".join(str(error).split())
        for secret in filter(None, (self._parameters.get("password"), os.environ.get("PGPASSWORD"))):
            cause = cause.replace(secret, "***").replace(quote(secret, safe=""), "***")
        codes: dict[type, Code] = {
            errors.DiskFull: Code.DISK_FULL,
            errors.ReadOnlySqlTransaction: Code.READ_ONLY,
        }
        advice = (
            "The change may have been made: look before you repeat it."
            if in_doubt
            else "Nothing was changed."
        )
        return StoreError(
            codes.get(type(error), Code.STORE_UNAVAILABLE),
            f"PostgreSQL cannot be used: {cause.rstrip('.')}. Check the server and `database`. {advice}",
        )


_NOW = """to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')"""
_NOW_AND_VERSION = f"SELECT {_NOW}, max(version) FROM version"
# Seconds after which the server drops a writer that has stopped in mid-transaction, and so frees its locks.
_IDLE = {True: 30, False: 5}  # by `exclusive`
_OWN_TABLES = (
    "CREATE TABLE IF NOT EXISTS version (version INTEGER NOT NULL)",
    "CREATE TABLE IF NOT EXISTS receipts (id TEXT PRIMARY KEY, at TIMESTAMPTZ NOT NULL DEFAULT now())",
)


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _key(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1


class _Transaction:
    # No pipeline mode for these: a writer that is paused within a pipeline is not idle to the server, so it
    # would keep its locks for good.
    for_update, skip_locked = "FOR UPDATE", "FOR UPDATE SKIP LOCKED"

    def __init__(self, connection: Connection, project_key: int, now: str) -> None:
        self._cursor = connection.cursor()
        self._project_key = project_key
        self.now = now
        self.locks: set[str] = set()

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return self._cursor.execute(_numbered(sql), parameters).fetchall()

    def run(self, sql: str, parameters: Sequence[object] = ()) -> None:
        self._cursor.execute(_numbered(sql), parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if len(rows := list(rows)) == 1:
            self.run(sql, rows[0])
        else:
            self._cursor.executemany(_numbered(sql), rows)

    def advisory_lock(self, name: str) -> None:
        if name not in self.locks:
            self.locks.add(name)
            self.run(
                "SELECT pg_advisory_xact_lock(?::integer, ?::integer)", (self._project_key, _key(name) | 1)
            )


class Postgres:
    """Writers that only start or finish tasks share the project's lock and lock rows. All others lock the whole project."""

    remote = True

    def __init__(self, url: str, project: str) -> None:
        self._schema = f"punchlist_{project}"
        self._key = _key(self._schema)
        self._connection = ReconnectingConnection(url, self._schema)
        self._threads = threading.RLock()
        self._identity = ""

    @property
    def identity(self) -> str:
        return self._identity or self.read(lambda _: self._identity)

    def exists(self) -> bool:
        with self._threads:
            return bool(self._identity or self._connection.retrying(self._version))

    def read(self, work: Callable[[Transaction], T]) -> T:
        def attempt(connection: Connection) -> T:
            self._require_migrated(connection)
            begin = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_NOW_AND_VERSION}"
            result = work(self._begun(connection, *_first_rows(connection, begin)[-1]))
            connection.execute("COMMIT")
            return result

        with self._threads:
            return self._connection.retrying(attempt)

    def write(self, work: Callable[[Transaction], T], *, exclusive: bool = True) -> T:
        receipt = os.urandom(12).hex()
        sent: list[T] = []
        # If the reply to COMMIT is lost, the next attempt finds the receipt, and waits for it if need be.
        begin = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{_IDLE[exclusive]}s';"
            f"INSERT INTO receipts VALUES ('{receipt}') ON CONFLICT DO NOTHING RETURNING id;"
            f"SELECT pg_advisory_xact_lock{'' if exclusive else '_shared'}({self._key}, 0); {_NOW_AND_VERSION}"
        )

        def attempt(connection: Connection) -> T:
            self._require_migrated(connection)
            is_new, _, (now, version) = _first_rows(connection, begin)
            if not is_new:
                return sent[-1]
            transaction = self._begun(connection, now, version)
            sent.append(work(transaction))
            if random.random() < 0.001:
                transaction.run("DELETE FROM receipts WHERE at < now() - interval '1 day'")
            news = f'NOTIFY "{self._schema}"; ' if "history" in transaction.locks else ""
            connection.execute(news + "COMMIT", prepare=False)
            return sent[-1]

        with self._threads:
            return self._connection.retrying(attempt, in_doubt=lambda: bool(sent))

    @contextlib.contextmanager
    def watching(self, changed: Callable[[], None]) -> Iterator[None]:
        stop, link = threading.Event(), self._connection.another()

        def listen(connection: Connection) -> None:
            connection.execute(f'LISTEN "{self._schema}"')
            changed()  # something may have happened while nobody listened
            while not stop.is_set():
                if list(connection.notifies(timeout=0.5, stop_after=1)):
                    changed()

        def keep_listening() -> None:
            with contextlib.closing(link):
                while not stop.is_set():
                    with contextlib.suppress(StoreError):  # the caller's own calls report it
                        link.retrying(listen)
                    stop.wait(0.5)

        threads.start(keep_listening)
        try:
            yield
        finally:
            stop.set()

    def close(self) -> None:
        with self._threads:
            self._connection.close()

    def _begun(self, connection: Connection, now: str, version: int) -> _Transaction:
        """A newer release may have upgraded the store since we connected."""
        migrations.refuse_newer(version, f"The schema {self._schema}")
        return _Transaction(connection, self._key, now)

    def _version(self, connection: Connection) -> int:
        tables = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'version'"
        if not connection.execute(tables, (self._schema,)).fetchall():
            return 0
        version: int = connection.execute("SELECT max(version) FROM version").fetchall()[0][0]
        migrations.refuse_newer(version, f"The schema {self._schema}")
        return version

    def _require_migrated(self, connection: Connection) -> None:
        if self._identity:
            return
        if self._version(connection) < migrations.VERSION:
            # Taken before the transaction begins, so that it sees all that an earlier host made.
            connection.execute(f"SELECT pg_advisory_lock({self._key}, 0)")
            try:
                with connection.transaction():
                    self._migrate(connection, self._version(connection))
            finally:
                connection.execute(f"SELECT pg_advisory_unlock({self._key}, 0)")
        self._identity = connection.execute("SELECT identity FROM store").fetchall()[0][0]

    def _migrate(self, connection: Connection, version: int) -> None:
        if version == migrations.VERSION:
            return
        if not connection.execute(
            "SELECT 1 FROM pg_namespace WHERE nspname = $1", (self._schema,)
        ).fetchall():
            connection.execute(f'CREATE SCHEMA "{self._schema}"')
        for statement in _OWN_TABLES:
            connection.execute(statement)
        migrations.migrate(_Transaction(connection, self._key, ""), version, "postgres")
        connection.execute("INSERT INTO version VALUES ($1)", (migrations.VERSION,))


def _first_rows(connection: Connection, statements: str) -> list[Any]:
    """Send several statements in one trip, and give the first row of each that returns rows."""
    cursor: psycopg.Cursor[Row] = connection.execute(statements, prepare=False)
    return [each.fetchone() for each in cursor.results() if each.pgresult and each.pgresult.nfields]
