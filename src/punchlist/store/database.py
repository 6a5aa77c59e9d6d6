"""The seam between the queries and a database."""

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

    def take_turn(self, name: str) -> None:
        """Wait for other writers that took a turn under this name, and keep it until commit."""


class Database(Protocol):
    remote: bool  # whether other hosts write to it

    @property
    def identity(self) -> str:
        """A name that no other store has, by which a board says where it came from."""

    def exists(self) -> bool: ...

    def read(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` on one snapshot."""

    def write(self, work: Callable[[Transaction], T], *, alone: bool = True) -> T:
        """Run `work` and commit durably, or roll back if it raises. It may be run again.

        Work that only starts or finishes tasks need not run `alone`: it locks their rows.
        """

    def watching(self, changed: Callable[[], None]) -> AbstractContextManager[None]:
        """Call `changed`, from another thread, after a write by any host. Only a remote store does."""

    def close(self) -> None: ...
