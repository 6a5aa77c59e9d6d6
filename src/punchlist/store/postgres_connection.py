"""A PostgreSQL connection that reconnects for a limited time, and never shows its password."""

import contextlib
import os
import random
import re
import time
from collections.abc import Callable
from urllib.parse import quote

import psycopg
from psycopg import conninfo, errors
from psycopg.pq import TransactionStatus

from ..model.errors import Code, InvalidInput, StoreError
from ..system import retry
from .database import Row, T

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
