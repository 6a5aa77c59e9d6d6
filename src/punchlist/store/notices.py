"""Queries on a board's notices, and on the cells that were already read from it."""

import json
from typing import Any

from ..model.notice import Notice
from .database import SpaceQueries


class Notices(SpaceQueries):
    def all(self, *, dismissed: bool = False) -> list[Notice]:
        sql = 'SELECT id, key, line, text, "row", subject, field FROM notices WHERE space = ? AND dismissed = ? ORDER BY id'
        return [Notice(*row) for row in self._sql.rows(sql, (self._space, int(dismissed)))]

    def put(self, notice: Notice, *, dismissed: bool = False) -> None:
        self._sql.run(
            'INSERT INTO notices (space, id, key, line, text, "row", subject, field, dismissed) '
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (space, id) "
            "DO UPDATE SET line = excluded.line, dismissed = excluded.dismissed",
            (self._space, *notice, int(dismissed)),
        )

    def remove(self, notice: Notice) -> None:
        self._sql.run("DELETE FROM notices WHERE space = ? AND id = ?", (self._space, notice.id))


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
