"""Queries on how often each task was handed to each stage."""

from ..model.run import StageVisits
from .database import SpaceQueries


class Visits(SpaceQueries):
    def all(self) -> list[StageVisits]:
        sql = "SELECT task, stage, visits FROM stage_visits WHERE space = ? ORDER BY task, stage"
        return [StageVisits(*row) for row in self._sql.rows(sql, (self._space,))]

    def count(self, task_id: str, stage: str) -> int:
        sql = "SELECT visits FROM stage_visits WHERE space = ? AND task = ? AND stage = ?"
        return sum(row[0] for row in self._sql.rows(sql, (self._space, task_id, stage)))

    def add(self, task_id: str, stage: str) -> None:
        visits = self.count(task_id, stage) + 1
        self._sql.run(
            "DELETE FROM stage_visits WHERE space = ? AND task = ? AND stage = ?",
            (self._space, task_id, stage),
        )
        self.insert(StageVisits(task_id, stage, visits))

    def insert(self, record: StageVisits) -> None:
        self._insert("stage_visits", record)

    def clear(self, task_id: str) -> None:
        self._sql.run("DELETE FROM stage_visits WHERE space = ? AND task = ?", (self._space, task_id))
