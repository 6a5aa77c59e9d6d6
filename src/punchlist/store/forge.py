"""Queries on pull requests and issues."""

import json
from typing import Any

from ..model.forge import Issue, PullRequest, with_tuples
from .database import SpaceQueries


class ForgeRecords(SpaceQueries):
    def pull_requests(self) -> list[PullRequest]:
        return [PullRequest(**record) for record in self._all("pull_requests")]

    def issues(self) -> list[Issue]:
        return [Issue(**record) for record in self._all("issues")]

    def put_pull_request(self, pull: PullRequest) -> None:
        self._put("pull_requests", pull.branch, pull._asdict())

    def put_issue(self, issue: Issue) -> None:
        self._put("issues", f"{issue.repo}#{issue.number}", issue._asdict())

    def remove_issue(self, issue: Issue) -> None:
        self._sql.run(
            "DELETE FROM issues WHERE space = ? AND name = ?", (self._space, f"{issue.repo}#{issue.number}")
        )

    def _all(self, table: str) -> list[dict[str, Any]]:
        rows = self._sql.rows(f"SELECT record FROM {table} WHERE space = ? ORDER BY name", (self._space,))
        return [with_tuples(json.loads(row[0])) for row in rows]

    def _put(self, table: str, name: str, record: dict[str, Any]) -> None:
        self._sql.run(
            f"INSERT INTO {table} VALUES (?, ?, ?) ON CONFLICT (space, name) DO UPDATE SET record = excluded.record",
            (self._space, name, json.dumps(record)),
        )
