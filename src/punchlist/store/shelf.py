"""Queries on the small tables: plans, notices, and what was read from boards."""

import json
from typing import Any

from ..model.records import Notice, Plan
from .database import Transaction

_TABLES = ("tasks", "edges", "events", "plans", "notices", "readings")


class Shelf:
    """The plans, notices and readings of one space, within one transaction."""

    def __init__(self, transaction: Transaction, space: str) -> None:
        self._sql = transaction
        self._space = space

    def plans(self) -> list[Plan]:
        return self._plans("ORDER BY created_at, name")

    def plan(self, name: str) -> Plan | None:
        found = self._plans("AND name = ?", name)
        return found[0] if found else None

    def _plans(self, clause: str, *parameters: object) -> list[Plan]:
        sql = f"SELECT name, title, status, created_at FROM plans WHERE space = ? {clause}"
        return [Plan(*row) for row in self._sql.rows(sql, (self._space, *parameters))]

    def put_plan(self, plan: Plan) -> None:
        self._sql.run(
            "INSERT INTO plans VALUES (?, ?, ?, ?, ?) ON CONFLICT (space, name) "
            "DO UPDATE SET title = excluded.title, status = excluded.status",
            (self._space, *plan),
        )

    def next_number(self, plan: str) -> int:
        sql = "SELECT coalesce(max(number), 0) + 1 FROM tasks WHERE space = ? AND plan = ?"
        number: int = self._sql.rows(sql, (self._space, plan))[0][0]
        return number

    def notices(self, *, dismissed: bool = False) -> list[Notice]:
        sql = "SELECT id, key, line, text FROM notices WHERE space = ? AND dismissed = ? ORDER BY id"
        return [Notice(*row) for row in self._sql.rows(sql, (self._space, int(dismissed)))]

    def put_notice(self, notice: Notice, *, dismissed: bool = False) -> None:
        self._sql.run(
            "INSERT INTO notices VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (space, id) "
            "DO UPDATE SET dismissed = excluded.dismissed",
            (self._space, *notice, int(dismissed)),
        )

    def remove_notice(self, notice: Notice) -> None:
        self._sql.run("DELETE FROM notices WHERE space = ? AND id = ?", (self._space, notice.id))

    def readings(self, base: str) -> dict[str, dict[str, Any]]:
        sql = "SELECT subject, cells FROM readings WHERE space = ? AND base = ?"
        return {subject: json.loads(cells) for subject, cells in self._sql.rows(sql, (self._space, base))}

    def put_reading(self, base: str, subject: str, cells: dict[str, Any]) -> None:
        self._sql.run(
            "INSERT INTO readings VALUES (?, ?, ?, ?) ON CONFLICT (space, base, subject) "
            "DO UPDATE SET cells = excluded.cells",
            (self._space, base, subject, json.dumps(cells)),
        )

    def spaces(self) -> list[tuple[str, int, str]]:
        """Every space in the store, with its number of tasks and the time of its last change."""
        return self._sql.rows(
            "SELECT space, (SELECT count(*) FROM tasks WHERE tasks.space = events.space), max(at) "
            "FROM events GROUP BY space ORDER BY space"
        )

    def space_names(self) -> list[str]:
        """Steps through the index from one space to the next, and so reads no history."""
        following = "SELECT min(space) FROM events WHERE space > ?"
        names = [""]
        while name := self._sql.rows(following, names[-1:])[0][0]:
            names.append(name)
        return names[1:]

    def drop(self) -> None:
        """Remove the space with its history."""
        for table in _TABLES:
            self._sql.run(f"DELETE FROM {table} WHERE space = ?", (self._space,))
