"""Queries on check runs."""

import json
from typing import Any, cast

from ..model.check_run import CheckRun, Purpose
from ..model.outcomes import Report, Status
from .database import SpaceQueries

_COLUMNS = ", ".join(f'"{name}"' for name in CheckRun._fields)
_REAL = "purpose NOT IN ('gate', 'broken')"  # not on a made-up tree
_REPORTS_KEPT = 500  # A suite's outcomes are large, so older runs that have them are deleted


class CheckRuns(SpaceQueries):
    def add(self, run: CheckRun) -> CheckRun:
        run = run._replace(id=self._next_id("check_runs"))
        self._insert(
            "check_runs", run._replace(tests=cast(Any, json.dumps(run.tests) if run.tests else None))
        )
        if run.tests and run.id > _REPORTS_KEPT:
            old = "space = ? AND id BETWEEN ? AND ? AND tests IS NOT NULL AND purpose <> 'broken'"
            self._sql.run(
                f"DELETE FROM check_runs WHERE {old}",
                (self._space, run.id - 2 * _REPORTS_KEPT, run.id - _REPORTS_KEPT),
            )
        return run

    def latest(self, recipe: str, tree: str) -> CheckRun | None:
        return next(
            iter(self._select("recipe = ? AND tree = ? ORDER BY id DESC LIMIT 1", recipe, tree)), None
        )

    def last_passed(self, recipe: str) -> CheckRun | None:
        clause = f'recipe = ? AND {_REAL} AND failure IS NULL AND "commit" IS NOT NULL'
        clause += " ORDER BY id DESC LIMIT 1"
        return next(iter(self._select(clause, recipe)), None)

    def gives_outcomes(self, recipe: str) -> bool:
        """By the last run that passed or had outcomes."""
        sql = (
            "SELECT CASE WHEN tests IS NULL THEN 0 ELSE 1 END FROM check_runs WHERE space = ? AND recipe = ? "
            f"AND {_REAL} AND (failure IS NULL OR tests IS NOT NULL) ORDER BY id DESC LIMIT 1"
        )
        return any(has for (has,) in self._sql.rows(sql, (self._space, recipe)))

    def has_noticed_broken_source(self, recipe: str) -> bool:
        return bool(self._select("recipe = ? AND purpose = 'broken' AND failure IS NOT NULL LIMIT 1", recipe))

    def failed_on_base(self, since: str) -> list[CheckRun]:
        return self._select("purpose = 'base' AND failure IS NOT NULL AND started_at > ?", since)

    def has_passed_work(self, recipe: str) -> bool:
        return bool(self._select("recipe = ? AND purpose = 'work' AND failure IS NULL LIMIT 1", recipe))

    def _select(self, clause: str, *parameters: object) -> list[CheckRun]:
        rows = self._sql.rows(
            f"SELECT {_COLUMNS} FROM check_runs WHERE space = ? AND {clause}", (self._space, *parameters)
        )
        return [
            run._replace(
                purpose=Purpose(run.purpose),
                was_set_up=bool(run.was_set_up),
                flaky=bool(run.flaky),
                tests=_report(run.tests),
            )
            for run in map(CheckRun._make, rows)
        ]


def _report(stored: Any) -> Report | None:
    if stored is None:
        return None
    outcomes, messages, is_complete = json.loads(stored)
    return Report({test: Status(status) for test, status in outcomes.items()}, messages, is_complete)
