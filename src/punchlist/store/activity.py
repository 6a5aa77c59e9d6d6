"""Sums and spans over runs and tasks. Each query follows an index, however large the store is."""

from ..model.spending import Spending
from .database import SpaceQueries

_SUMS = "count(*), CAST(sum(tokens) AS BIGINT), sum(cost)"
# The runs that were going on after a moment.
_RUNS_AFTER = (
    "(SELECT worker, agent, tokens, cost FROM runs WHERE space = ? AND ended_at > ? UNION ALL "
    "SELECT worker, agent, tokens, cost FROM runs WHERE space = ? AND outcome = 'running') AS recent"
)


class Activity(SpaceQueries):
    def latest_start(self) -> str | None:
        """When the latest run's worker began its first."""
        sql = "SELECT worker FROM runs WHERE space = ? ORDER BY id DESC LIMIT 1"
        latest = self._sql.rows(sql, (self._space,))
        return self.first_start(latest[0][0]) if latest else None

    def first_start(self, worker_id: str) -> str:
        sql = "SELECT min(started_at) FROM runs WHERE space = ? AND worker = ?"
        start: str = self._sql.rows(sql, (self._space, worker_id))[0][0]
        return start

    def workers_after(self, moment: str) -> list[str]:
        rows = self._sql.rows(
            f"SELECT DISTINCT worker FROM {_RUNS_AFTER}", (self._space, moment, self._space)
        )
        return [row[0] for row in rows]

    def spending_by_agent(self, since: str) -> dict[str, Spending]:
        rows = self._sql.rows(
            f"SELECT agent, {_SUMS} FROM {_RUNS_AFTER} GROUP BY agent", (self._space, since, self._space)
        )
        return {agent: Spending(*sums) for agent, *sums in sorted(rows)}

    def spending_of_plan(self, plan: str) -> Spending:
        sql = (
            f"SELECT {_SUMS} FROM tasks CROSS JOIN runs "
            "WHERE tasks.space = ? AND plan = ? AND runs.space = tasks.space AND task = tasks.id"
        )
        return Spending(*self._sql.rows(sql, (self._space, plan))[0])

    def completed(self, since: str, limit: int) -> tuple[list[str], int]:
        """The ids of the tasks that were completed last, and how many were in all."""
        return self._latest("completed_at", "TRUE", since, limit)

    def found(self, since: str, limit: int) -> tuple[list[str], int]:
        """The ids of the tasks that runs added last, and how many they added in all."""
        return self._latest("created_at", "found_in IS NOT NULL", since, limit)

    def flaky_checks(self, since: str) -> dict[str, int]:
        """The number of tasks for which each check passed only when it was run again."""
        sql = (
            "SELECT flaky_check, count(*) FROM tasks WHERE space = ? AND flaky_check IS NOT NULL "
            "AND completed_at >= ? GROUP BY flaky_check"
        )
        return dict(sorted(self._sql.rows(sql, (self._space, since))))

    def _latest(self, column: str, condition: str, since: str, limit: int) -> tuple[list[str], int]:
        among = f"FROM tasks WHERE space = ? AND {condition} AND {column} >= ?"
        rows = self._sql.rows(
            f"SELECT id {among} ORDER BY {column} DESC, position DESC LIMIT ?", (self._space, since, limit)
        )
        return [row[0] for row in rows], self._sql.rows(f"SELECT count(*) {among}", (self._space, since))[0][
            0
        ]
