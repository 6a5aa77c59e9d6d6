"""Queries on which tasks the items of imported files became."""

from collections.abc import Iterable

from ..model.imported import ImportedTask
from .database import SpaceQueries


class Imports(SpaceQueries):
    def all(self) -> list[ImportedTask]:
        sql = "SELECT identity, task FROM imports WHERE space = ? ORDER BY task"
        return [ImportedTask(*row) for row in self._sql.rows(sql, (self._space,))]

    def insert(self, records: Iterable[ImportedTask]) -> None:
        self._sql.run_many(
            "INSERT INTO imports VALUES (?, ?, ?)", [(self._space, *record) for record in records]
        )
