"""Queries on check runs."""

from ..model.check_run import CheckRun, Purpose
from .database import SpaceQueries

_COLUMNS = ", ".join(f'"{name}"' for name in CheckRun._fields)


class CheckRuns(SpaceQueries):
    def add(self, run: CheckRun) -> CheckRun:
        self._insert("check_runs", run := run._replace(id=self._next_id("check_runs")))
        return run

    def latest(self, recipe: str, tree: str) -> CheckRun | None:
        return next(
            iter(self._select("recipe = ? AND tree = ? ORDER BY id DESC LIMIT 1", recipe, tree)), None
        )

    def last_passed(self, recipe: str) -> CheckRun | None:
        clause = "recipe = ? AND purpose <> 'gate' AND failure IS NULL AND \"commit\" IS NOT NULL ORDER BY id DESC LIMIT 1"
        return next(iter(self._select(clause, recipe)), None)

    def failed_on_base(self, since: str) -> list[CheckRun]:
        return self._select("purpose = 'base' AND failure IS NOT NULL AND started_at > ?", since)

    def has_passed_work(self, recipe: str) -> bool:
        return bool(self._select("recipe = ? AND purpose = 'work' AND failure IS NULL LIMIT 1", recipe))

    def _select(self, clause: str, *parameters: object) -> list[CheckRun]:
        rows = self._sql.rows(
            f"SELECT {_COLUMNS} FROM check_runs WHERE space = ? AND {clause}", (self._space, *parameters)
        )
        return [
            run._replace(purpose=Purpose(run.purpose), was_set_up=bool(run.was_set_up), flaky=bool(run.flaky))
            for run in map(CheckRun._make, rows)
        ]
