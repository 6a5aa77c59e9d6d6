"""Queries on the history."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from ..model.event import Event
from .database import Row, SpaceQueries

_SELECT = "SELECT revision, at, actor, action, subject, before, after, detail FROM history WHERE space = ?"
_REVISION = "SELECT coalesce(max(revision), 0) FROM history WHERE space = ?"


def _from_row(row: Row) -> Event:
    return Event._make((*row[:5], *map(json.loads, row[5:])))


def _dump(value: dict[str, Any]) -> str:
    return json.dumps(value) if value else "{}"


class History(SpaceQueries):
    """The events of one space, within one transaction."""

    def revision(self) -> int:
        revision: int = self._sql.rows(_REVISION, (self._space,))[0][0]
        return revision

    def append(self, events: Sequence[Event]) -> None:
        """Number the events and store them.

        This holds an advisory lock until commit, so revisions become visible in order and a reader who follows
        the history never passes over one.
        """
        self._sql.advisory_lock("history")
        self._sql.run_many(
            f"INSERT INTO history VALUES (?, ({_REVISION}) + 1, ?, ?, ?, ?, ?, ?, ?)",
            ((self._space, self._space, *event[1:5], *map(_dump, event[5:])) for event in events),
        )

    def since(self, revision: int, limit: int | None = None) -> list[Event]:
        """The events after a revision, oldest first."""
        return self._events("AND revision > ? ORDER BY revision", revision, limit=limit)

    def last_before(self, moment: str) -> int:
        """The latest revision from before a moment, found by halving, since time has no index."""

        def time_of(revision: int) -> str:
            return self.since(revision, 1)[0].at

        return bisect_left(range(self.revision()), moment, key=time_of)

    def about(self, subject: str) -> list[Event]:
        """All events of one subject, oldest first."""
        return sorted(self._events("AND subject = ?", subject), key=lambda event: event.revision)

    def latest(self, subject: str) -> Event | None:
        rows = self._sql.rows(
            "SELECT max(revision) FROM history WHERE space = ? AND subject = ?", (self._space, subject)
        )
        return self._events("AND revision = ?", rows[0][0])[0] if rows[0][0] else None

    def with_action(self, action: str) -> list[Event]:
        """Events of one kind, newest first."""
        return self._events("AND action = ? ORDER BY revision DESC", action)

    def _events(self, clause: str, value: object, limit: int | None = None) -> list[Event]:
        rows = self._sql.rows(f"{_SELECT} {clause} LIMIT ?", (self._space, value, limit or 2**62))
        return [_from_row(row) for row in rows]
