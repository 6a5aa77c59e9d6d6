"""Queries on submissions and their findings."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from ..model.submission import Reservation, Submission, SubmissionState, typed_submission
from .database import Row, SpaceQueries


class Submissions(SpaceQueries):
    def next_id(self) -> int:
        return self._next_id("submissions")

    def put(self, submission: Submission, before: Submission | None = None) -> Submission:
        """Add it, or store it in place of `before`."""
        record = {name: value for name, value in submission._asdict().items() if name != "findings"}
        keys = [record[name] for name in ("id", "task", "state", "ended_at", "commit")]
        self._sql.run(
            "INSERT INTO submissions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (space, id) DO UPDATE SET "
            'state = excluded.state, ended_at = excluded.ended_at, "commit" = excluded."commit", record = excluded.record',
            (self._space, *keys, int(bool(submission.reverts)), json.dumps(record)),
        )
        if submission.findings != (before.findings if before else ()):
            self._sql.run(
                "DELETE FROM findings WHERE space = ? AND submission = ?", (self._space, submission.id)
            )
            self._sql.run_many(
                "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(self._space, submission.id, at, *each) for at, each in enumerate(submission.findings)],
            )
        return submission

    def all(self) -> list[Submission]:
        return self._select("")

    def get(self, submission_id: int) -> Submission | None:
        return next(iter(self._select("AND id = ?", submission_id)), None)

    def of_task(self, task_id: str) -> list[Submission]:
        """The work that was offered for it, oldest first. A revert is no such work."""
        return self._select("AND task = ? AND is_revert = 0", task_id)

    def committed(self, task_id: str) -> list[Submission]:
        """Its work and its reverts that have had a commit on a landing branch, oldest first."""
        return self._select('AND task = ? AND ended_at IS NOT NULL AND "commit" IS NOT NULL', task_id)

    def latest(self, task_id: str) -> Submission | None:
        return next(reversed(self.of_task(task_id)), None)

    def open_of(self, task_id: str) -> Submission | None:
        return next(iter(self._select("AND task = ? AND ended_at IS NULL", task_id)), None)

    def open(self, state: SubmissionState) -> list[Submission]:
        return self._select("AND ended_at IS NULL AND state = ?", state)

    def ids_under_way(self) -> Collection[int]:
        """Those that are being checked or are queued."""
        sql = "SELECT id FROM submissions WHERE space = ? AND ended_at IS NULL AND state IN ('checking', 'queued')"
        return {row[0] for row in self._sql.rows(sql, (self._space,))}

    def last_landed(self) -> list[Submission]:
        latest = (
            "SELECT max(id) FROM submissions WHERE space = ? AND state = 'landed' AND \"commit\" IS NOT NULL"
        )
        return self._select(f"AND id = ({latest})", self._space)

    def landed_with_findings(self, since: str) -> list[Submission]:
        return self._select("AND state = 'landed' AND ended_at >= ? AND flag IS NOT NULL", since)

    def landed_since(self, since: str) -> list[Submission]:
        return self._select("AND state = 'landed' AND is_revert = 0 AND ended_at >= ?", since)

    def returned_since(self, since: str) -> list[Submission]:
        return self._select("AND state = 'returned' AND ended_at >= ?", since)

    def landed(self) -> list[Submission]:
        return self._select("AND state = 'landed' AND \"commit\" IS NOT NULL AND is_revert = 0")

    def reserve(self, task_id: str, paths: Collection[str]) -> None:
        rows = [(self._space, task_id, path) for path in paths]
        self._sql.run("DELETE FROM reserved_files WHERE space = ? AND task = ?", (self._space, task_id))
        if rows:
            self._sql.run_many("INSERT INTO reserved_files VALUES (?, ?, ?)", rows)

    def reservations(self) -> dict[str, Reservation]:
        """By task. Work that waits for a person holds up no other."""
        found: dict[str, Reservation] = {}
        for task_id, hold, path in self._sql.rows(
            "SELECT task, hold, path FROM reserved_files CROSS JOIN tasks WHERE reserved_files.space = ? "
            "AND tasks.space = reserved_files.space AND id = task AND state IN ('open', 'active')",
            (self._space,),
        ):
            found.setdefault(task_id, Reservation(set(), hold == "landing", hold == "queue")).paths.add(path)
        return found

    def _select(self, clause: str, *parameters: object) -> list[Submission]:
        rows = self._sql.rows(
            "SELECT id, record, position, flag, text, effect, findings.output FROM submissions LEFT JOIN findings "
            f"ON findings.space = submissions.space AND submission = id WHERE submissions.space = ? {clause}",
            (self._space, *parameters),
        )
        findings: dict[tuple[int, str], list[Row]] = defaultdict(list)
        for row in sorted(rows, key=lambda row: (row[0], row[2])):
            findings[row[:2]] += [row[3:]] if row[3] else []
        return [_decoded(record, tuple(its)) for (_, record), its in findings.items()]


@lru_cache(1024)
def _decoded(record: str, findings: tuple[Row, ...]) -> Submission:
    """A dispatcher reads all the open ones at each step, and few have changed."""
    return typed_submission(json.loads(record) | {"findings": findings})
