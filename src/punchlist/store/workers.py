"""Queries on workers, which belong to the whole store, and on their alerts."""

from ..model.faults import Alert, AlertKind
from ..model.run import Pause, Worker
from .database import SpaceQueries, Transaction


class Workers:
    def __init__(self, transaction: Transaction) -> None:
        self._sql = transaction

    def all(self) -> list[Worker]:
        return [
            Worker(*row)
            for row in self._sql.rows(
                "SELECT id, host, pid, heartbeat_at, expires_at, queue, clone, ended_by FROM workers"
            )
        ]

    def put(self, worker: Worker) -> None:
        self._sql.run(
            "INSERT INTO workers VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) "
            "DO UPDATE SET heartbeat_at = excluded.heartbeat_at, expires_at = excluded.expires_at",
            worker,
        )

    def set_queue(self, worker_id: str, branch: str | None) -> None:
        self._sql.run("UPDATE workers SET queue = ? WHERE id = ?", (branch, worker_id))

    def set_clone(self, worker_id: str, clone: str) -> None:
        self._sql.run("UPDATE workers SET clone = ? WHERE id = ?", (clone, worker_id))

    def set_ended_by(self, worker_id: str, actor: str) -> None:
        self._sql.run("UPDATE workers SET ended_by = ? WHERE id = ?", (actor, worker_id))

    def remove(self, worker_id: str) -> None:
        self._sql.run("DELETE FROM workers WHERE id = ?", (worker_id,))

    def pause(self) -> Pause | None:
        return next((Pause(*row) for row in self._sql.rows("SELECT actor, at FROM pause")), None)

    def set_pause(self, pause: Pause | None) -> None:
        self._sql.run("DELETE FROM pause")
        if pause:
            self._sql.run("INSERT INTO pause VALUES (?, ?)", pause)


class Alerts(SpaceQueries):
    def all(self) -> list[Alert]:
        sql = 'SELECT kind, name, text, worker, "until" FROM alerts WHERE space = ? ORDER BY kind, name'
        return [Alert(AlertKind(kind), *rest) for kind, *rest in self._sql.rows(sql, (self._space,))]

    def insert(self, alert: Alert) -> None:
        self._insert("alerts", alert)

    def remove(self, worker_id: str) -> None:
        self._sql.run("DELETE FROM alerts WHERE space = ? AND worker = ?", (self._space, worker_id))
