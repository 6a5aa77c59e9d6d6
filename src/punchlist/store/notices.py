"""Queries on the board's notices."""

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
