"""Queries on the cells that were already read from boards, by the base that each board names in its footer."""

import json
from typing import Any

from .database import SpaceQueries


class Readings(SpaceQueries):
    def under(self, base: str) -> dict[str, dict[str, Any]]:
        sql = "SELECT subject, cells FROM readings WHERE space = ? AND base = ?"
        return {subject: json.loads(cells) for subject, cells in self._sql.rows(sql, (self._space, base))}

    def put(self, base: str, subject: str, cells: dict[str, Any]) -> None:
        self._sql.run(
            "INSERT INTO readings VALUES (?, ?, ?, ?) ON CONFLICT (space, base, subject) "
            "DO UPDATE SET cells = excluded.cells",
            (self._space, base, subject, json.dumps(cells)),
        )
