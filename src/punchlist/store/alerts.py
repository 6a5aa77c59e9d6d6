"""Queries on alerts."""

from ..model.alert import Alert, AlertKind
from .database import SpaceQueries


class Alerts(SpaceQueries):
    def all(self) -> list[Alert]:
        sql = 'SELECT kind, name, text, worker, "until" FROM alerts WHERE space = ? ORDER BY kind, name'
        return [Alert(AlertKind(kind), *rest) for kind, *rest in self._sql.rows(sql, (self._space,))]

    def insert(self, alert: Alert) -> None:
        self._insert("alerts", alert)

    def remove(self, worker_id: str) -> None:
        self._sql.run("DELETE FROM alerts WHERE space = ? AND worker = ?", (self._space, worker_id))
