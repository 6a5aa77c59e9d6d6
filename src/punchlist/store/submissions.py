"""Queries on submissions."""

import json
from collections.abc import Collection

from ..model.submission import LISTS, Submission, typed_submission
from .database import SpaceQueries

_COLUMNS = ", ".join(f'"{name}"' for name in Submission._fields)


class Submissions(SpaceQueries):
    def next_id(self) -> int:
        return self._next_id("submissions")

    def insert(self, submission: Submission) -> None:
        lists = {name: json.dumps(getattr(submission, name)) for name in LISTS}
        self._insert("submissions", Submission._make((submission._asdict() | lists).values()))

    def update(self, submission: Submission) -> None:
        self._sql.run(
            'UPDATE submissions SET state = ?, ended_at = ?, reason = ?, "commit" = ?, intent = ?, flags = ? '
            "WHERE space = ? AND id = ?",
            (
                *(submission.state, submission.ended_at, submission.reason, submission.commit),
                *(submission.intent, json.dumps(submission.flags), self._space, submission.id),
            ),
        )

    def all(self) -> list[Submission]:
        return self._select("")

    def get(self, submission_id: int) -> Submission | None:
        return next(iter(self._select("AND id = ?", submission_id)), None)

    def latest(self, task_id: str) -> Submission | None:
        return next(reversed(self._select("AND task = ?", task_id)), None)

    def open(self) -> list[Submission]:
        return self._select("AND ended_at IS NULL")

    def open_ids(self) -> Collection[int]:
        sql = "SELECT id FROM submissions WHERE space = ? AND ended_at IS NULL"
        return {row[0] for row in self._sql.rows(sql, (self._space,))}

    def _select(self, clause: str, *parameters: object) -> list[Submission]:
        rows = self._sql.rows(
            f"SELECT {_COLUMNS} FROM submissions WHERE space = ? {clause}", (self._space, *parameters)
        )
        records = (dict(zip(Submission._fields, row, strict=True)) for row in sorted(rows))
        return [typed_submission(each | {name: json.loads(each[name]) for name in LISTS}) for each in records]
