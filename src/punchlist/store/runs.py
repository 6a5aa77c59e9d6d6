"""Queries on runs, and on what limits them: the visits to each stage, and the circuit breaker."""

import json

from ..model.breaker import Failure, Streak, Suspect
from ..model.run import Blame, Progress, Run, RunClaim, StageVisits, typed_run
from .database import Row, SpaceQueries

_COLUMNS = ", ".join(f'"{name}"' for name in Run._fields)


class Runs(SpaceQueries):
    def next_id(self) -> int:
        return self._next_id("runs")

    def insert(self, run: Run) -> None:
        self._insert("runs", run)

    def get(self, run_id: int) -> Run | None:
        return next(iter(self._select("AND id = ?", run_id)), None)

    def all(self) -> list[Run]:
        return self._select("")

    def after(self, run_id: int) -> list[Run]:
        return self._select("AND id > ?", run_id)

    def of_task(self, task_id: str) -> list[Run]:
        return self._select("AND task = ?", task_id)

    def last_attempt(self, task_id: str) -> int | None:
        """The id of its latest run that was no errand."""
        return max((run.id for run in self.of_task(task_id) if not run.errand), default=None)

    def in_progress(self) -> list[Run]:
        return self._select("AND outcome = 'running'")

    def in_progress_on(self, task_id: str) -> list[Run]:
        return self._select("AND task = ? AND outcome = 'running'", task_id)

    def is_in_folder(self, task_id: str) -> bool:
        """Whether a run on the task is going on in a private clone, even if it has given up its claim."""
        return bool(self._select("AND task = ? AND outcome = 'running' AND lands = 1", task_id))

    def first_of_budget(self) -> int:
        """The first of the runs that share the present budget of retries."""
        rows = self._sql.rows("SELECT first_run FROM retry_budgets WHERE space = ?", (self._space,))
        return int(rows[0][0]) if rows else 1

    def begin_budget(self) -> None:
        sql = "INSERT INTO retry_budgets VALUES (?, ?) ON CONFLICT (space) DO UPDATE SET first_run = excluded.first_run"
        self._sql.run(sql, (self._space, self.next_id()))

    def retries_spent(self) -> int:
        sql = "SELECT count(*) FROM runs WHERE space = ? AND id >= ? AND outcome = 'retry' AND blame = 'task'"
        return int(self._sql.rows(sql, (self._space, self.first_of_budget()))[0][0])

    def outdate(self, task_id: str) -> None:
        sql = "UPDATE runs SET outdated = 1 WHERE space = ? AND task = ? AND claim = 'held' AND errand = 0"
        self._sql.run(sql, (self._space, task_id))

    def workers_in_progress(self) -> list[Row]:
        """The worker and the space of each run in progress, in the whole store."""
        return self._sql.rows("SELECT DISTINCT worker, space FROM runs WHERE outcome = 'running'")

    def update(self, run_id: int, **changes: object) -> None:
        settings = ", ".join(f'"{name}" = ?' for name in changes)
        values = (int(value) if isinstance(value, bool) else value for value in changes.values())
        self._sql.run(
            f"UPDATE runs SET {settings} WHERE space = ? AND id = ?", (*values, self._space, run_id)
        )

    def end(self, run: Run) -> None:
        ending = ("outcome", "ended_at", "reason", "blame", "spent", *Progress._fields)
        self.update(run.id, **{name: getattr(run, name) for name in ending})

    def blame(self, run_id: int, blame: Blame) -> None:
        sql = "UPDATE runs SET blame = ?, spent = ? WHERE space = ? AND id = ?"
        self._sql.run(sql, (blame, int(blame == Blame.TASK), self._space, run_id))

    def end_claim(self, task_id: str, how: RunClaim, reason: str) -> None:
        sql = "UPDATE runs SET claim = ?, claim_reason = ? WHERE space = ? AND task = ? AND claim = 'held'"
        self._sql.run(sql, (how, reason, self._space, task_id))

    def finish(self, task_id: str, note: str) -> None:
        """One that finishes again with no note keeps its earlier one."""
        sql = "UPDATE runs SET finished_with = coalesce(nullif(?, ''), finished_with, '') "
        sql += "WHERE space = ? AND task = ? AND claim = 'held'"
        self._sql.run(sql, (note, self._space, task_id))

    def finish_review(self, task_id: str) -> None:
        """Tell a reviewer's run that nothing is left for it to judge."""
        sql = "UPDATE runs SET finished_with = '' WHERE space = ? AND task = ? AND reviews IS NOT NULL"
        self._sql.run(sql, (self._space, task_id))

    def refund_all(self, task_id: str) -> None:
        """Give the task all its retries back."""
        self._sql.run(
            "UPDATE runs SET spent = 0 WHERE space = ? AND task = ? AND spent = 1", (self._space, task_id)
        )

    def _select(self, clause: str, *parameters: object) -> list[Run]:
        rows = self._sql.rows(
            f"SELECT {_COLUMNS} FROM runs WHERE space = ? {clause}", (self._space, *parameters)
        )
        # Sorted here, since with ORDER BY the planner would walk all of the space's runs.
        return [typed_run(Run(*row)) for row in sorted(rows)]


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


class Streaks(SpaceQueries):
    def all(self) -> dict[Suspect, Streak]:
        found = {}
        for kind, name, record in self._sql.rows(
            "SELECT kind, name, record FROM streaks WHERE space = ?", (self._space,)
        ):
            failures, tripped_at, hard, tried = json.loads(record)
            found[Suspect(kind, name)] = Streak(
                tuple(map(Failure._make, failures)), tripped_at, tuple(hard), tuple(tried)
            )
        return found

    def put(self, suspect: Suspect, streak: Streak) -> None:
        self._sql.run(
            "INSERT INTO streaks VALUES (?, ?, ?, ?) ON CONFLICT (space, kind, name) DO UPDATE SET record = excluded.record",
            (self._space, *suspect, json.dumps(streak)),
        )
