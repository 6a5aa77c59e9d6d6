"""What the queries need of a database. SQLite and PostgreSQL each implement it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
Row = tuple[Any, ...]


class Transaction(Protocol):
    """One open transaction. SQL is written with `?` for parameters."""

    now: str  # by the database's clock
    # Clauses that follow a SELECT whose rows are about to be changed. They are empty where the
    # transaction is the only writer.
    for_update: str
    skip_locked: str

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]: ...

    def run(self, sql: str, parameters: Sequence[object] = ()) -> None: ...

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def advisory_lock(self, name: str) -> None:
        """Take the advisory lock with this name, and hold it until commit."""


class Database(Protocol):
    remote: bool  # whether other hosts write to it

    @property
    def identity(self) -> str:
        """The store's random id. A board's footer names it."""

    def exists(self) -> bool: ...

    def read(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` on one snapshot."""

    def write(self, work: Callable[[Transaction], T], *, exclusive: bool = True) -> T:
        """Run `work` and commit durably, or roll back if it raises. It may be run again.

        Work that only starts or finishes tasks need not run `exclusive`: it locks their rows.
        """

    def watching(self, changed: Callable[[], None]) -> AbstractContextManager[None]:
        """Call `changed`, from another thread, after a write by any host. Only a remote store does."""

    def close(self) -> None: ...


class SpaceQueries:
    """The base of the classes that query one table, for one space, within one transaction."""

    def __init__(self, transaction: Transaction, space: str) -> None:
        self._sql = transaction
        self._space = space

    def _insert(self, table: str, record: Any) -> None:
        """Add a record whose fields are the table's columns. Both databases keep a truth value as 0 or 1."""
        names = '", "'.join(record._fields)
        values = [int(value) if isinstance(value, bool) else value for value in record]
        self._sql.run(
            f'INSERT INTO {table} (space, "{names}") VALUES (?{", ?" * len(values)})', (self._space, *values)
        )

    def _next_id(self, table: str) -> int:
        sql = f"SELECT coalesce(max(id), 0) + 1 FROM {table} WHERE space = ?"
        number: int = self._sql.rows(sql, (self._space,))[0][0]
        return number
