"""Queries on the routing table."""

from collections.abc import Sequence

from ..model.routing import Route
from .database import SpaceQueries


class Routes(SpaceQueries):
    def all(self) -> list[Route]:
        sql = 'SELECT status, tags, agent, "next" FROM routes WHERE space = ? ORDER BY position'
        return [Route(*row) for row in self._sql.rows(sql, (self._space,))]

    def replace(self, routes: Sequence[Route]) -> None:
        self._sql.run("DELETE FROM routes WHERE space = ?", (self._space,))
        self._sql.run_many(
            "INSERT INTO routes VALUES (?, ?, ?, ?, ?, ?)",
            [(self._space, position, *route) for position, route in enumerate(routes)],
        )
