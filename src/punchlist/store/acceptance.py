"""Queries on the tests that testers have written."""

import json

from ..model.acceptance import AcceptanceFile, AcceptanceTests
from .database import SpaceQueries


class Acceptance(SpaceQueries):
    def get(self, task_id: str) -> AcceptanceTests | None:
        sql = "SELECT brief, agent, files, note FROM acceptance_tests WHERE space = ? AND task = ?"
        for brief, agent, files, note in self._sql.rows(sql, (self._space, task_id)):
            return AcceptanceTests(
                task_id, brief, agent, tuple(map(AcceptanceFile._make, json.loads(files))), note
            )
        return None

    def put(self, tests: AcceptanceTests) -> None:
        self._sql.run("DELETE FROM acceptance_tests WHERE space = ? AND task = ?", (self._space, tests.task))
        values = (self._space, tests.task, tests.brief, tests.agent, json.dumps(tests.files), tests.note)
        self._sql.run("INSERT INTO acceptance_tests VALUES (?, ?, ?, ?, ?, ?)", values)

    def briefs(self) -> dict[str, int]:
        return dict(
            self._sql.rows("SELECT task, brief FROM acceptance_tests WHERE space = ?", (self._space,))
        )
