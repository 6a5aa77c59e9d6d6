"""Queries on tasks and the links between them."""

import json
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..model.fields import SEPARATORS
from ..model.policy import ClaimMode
from ..model.proof import Proof
from ..model.status import state_of, word_key
from ..model.task import FIELDS, SEARCHED, LinkKind, Task, title_key
from .database import Row, SpaceQueries
from .tag_index import TagIndex

_FIELDS = Task._fields[:-1]  # all but `read_at`
_COLUMNS = ", ".join(f'tasks."{name}"' for name in _FIELDS)
_PRIORITY, _PROOF, _HOLD = map(_FIELDS.index, ("priority", "proof", "hold"))
_SEPARATORS = {name: SEPARATORS[field.kind] for name, field in FIELDS.items() if field.kind in SEPARATORS}
_LISTS = {_FIELDS.index(name): separator for name, separator in _SEPARATORS.items()}
_FIRST_RANK = -1e300  # of a task with no priority

# In these conditions, `:now` stands for the transaction's time.
_DUE = (
    "(not_before IS NULL OR not_before <= :now) AND (parent_not_before IS NULL OR parent_not_before <= :now)"
)
_READY = f"state = 'open' AND waiting = 0 AND {_DUE}"
_DATED = "state = 'open' AND (not_before IS NOT NULL OR parent_not_before IS NOT NULL)"  # as its index has it
_STALE = "state = 'active' AND lease_until <= :now"
_UNFINISHED = "state NOT IN ('done', 'cancelled')"
_STAGED = "state = 'open' AND status_key <> 'pending'"
VIEWS = {
    "current": _UNFINISHED,
    "ready": _READY,
    "active": "state = 'active'",
    "blocked": "(state = 'blocked' OR (state = 'open' AND waiting > 0))",
    "review": "hold IN ('review', 'approval')",
    "pending": "state = 'open'",
    "completed": "state = 'done'",
    "all": "TRUE",
}
_CONDITIONS = VIEWS | {
    "stale": _STALE,
    "retakeable": f"{_STALE} AND waiting = 0",
    "waiting": "state = 'open' AND waiting > 0",
    "staged": _STAGED,
    "held": "state = 'blocked'",
    "asked": "state = 'blocked' AND (hold IS NULL OR hold <> 'approval')",
    "worked_on": "state = 'active' AND hold <> 'review'",
    "cancelled": "state = 'cancelled'",
    "due": f"{_DATED} AND waiting = 0 AND {_DUE} AND not_before IS NOT NULL",
    "deferred": f"{_DATED} AND waiting = 0 AND NOT ({_DUE})",
    "unblocked": "state = 'open' AND waiting = 0",
    "decayed": "state = 'done' AND verdict = 'decayed'",
}
_SEARCHED = " || ' ' || ".join(f"coalesce(\"{name}\", '')" for name in SEARCHED)
_AVAILABILITY = (
    f"CASE WHEN state = 'active' THEN 0 WHEN {_READY} THEN 1 WHEN {_UNFINISHED} THEN 2 "
    "WHEN state = 'done' THEN 3 ELSE 4 END"
)
_ORDERS = {
    "availability": f"{_AVAILABILITY}, rank, position",
    "priority": "rank, position",
    "age": "position",
    "next": "waiting > 0, rank, position",
    "latest": "completed_at DESC, position DESC",
}
Order = Literal["availability", "priority", "age", "next", "latest"]
Link = tuple[LinkKind, str, str]  # the kind, the source and the target


class Where(NamedTuple):
    """The part of a filter that SQL answers."""

    view: str = "all"
    status: str | None = None
    plan: str | None = None
    assignee: str | None = None
    or_unassigned: bool = False
    words: tuple[str, ...] = ()  # each is somewhere in its text
    tags: tuple[str, ...] = ()  # it has one of these, or one with the same hash
    still_since: str | None = None  # its row on the board was not typed in after this time


def _title_hash(title: str) -> int:
    """Titles are indexed by hash, since one can be longer than PostgreSQL lets a key be."""
    return zlib.crc32(title_key(title).encode(errors="replace"))


def _to_columns(fields: dict[str, Any]) -> dict[str, Any]:
    """These fields of a task as they are stored, with the columns that derive from them."""
    columns = fields | {name: each.join(fields[name]) for name, each in _SEPARATORS.items() if name in fields}
    if "proof" in fields:
        proof = fields["proof"]
        columns |= {"proof": proof and json.dumps(proof.to_json()), "verdict": proof and proof.verdict}
        columns["flaky_check"] = proof.check if proof and proof.flaky else None
    if "status" in fields:
        columns |= {"state": state_of(fields["status"]), "status_key": word_key(fields["status"])}
    if "title" in fields:
        columns["title_hash"] = _title_hash(fields["title"])
    if "priority" in fields:
        columns["rank"] = _FIRST_RANK if fields["priority"] is None else fields["priority"]
    return columns


def _links_of(task: Task) -> set[Link]:
    """The links that the task's own fields stand for."""
    links = {(LinkKind.BLOCKS, blocker, task.id) for blocker in task.blocked_by}
    if task.found_in:
        links.add((LinkKind.FOUND_IN, task.found_in, task.id))
    if task.parent:
        links |= {(LinkKind.PARENT, task.parent, task.id), (LinkKind.SUBTASK, task.id, task.parent)}
    return links


class Tasks(SpaceQueries):
    """The tasks of one space, within one transaction."""

    def get(self, task_id: str, *, lock: bool = False) -> Task | None:
        found = self._select(f"id = ? {self._sql.for_update if lock else ''}", task_id)
        return found[0] if found else None

    def many(self, ids: Sequence[str], where: Where | None = None) -> list[Task]:
        """Those of the ids that exist, in the order given."""
        condition, parameters = self._condition(where or Where())
        found: dict[str, Task] = {}
        for start in range(0, len(ids), 500):
            batch = ids[start : start + 500]
            among = f"{condition} AND id IN ({', '.join('?' * len(batch))})"
            found |= {task.id: task for task in self._select(among, *parameters, *batch)}
        return [found[task_id] for task_id in ids if task_id in found]

    def all_but(self, ids: Collection[str]) -> list[Task]:
        """Oldest first. The tasks that are left out are not loaded."""
        if not ids:
            return self.page(Where(), "age")
        rows = self._rows("SELECT id FROM tasks WHERE space = ?", ())
        return sorted(
            self.many([row[0] for row in rows if row[0] not in ids]), key=lambda task: task.position
        )

    def titled(self, title: str) -> list[Task]:
        found = self._select("title_hash = ?", _title_hash(title))
        return [task for task in found if title_key(task.title) == title_key(title)]

    def numbered(self, plan: str, number: int) -> Task | None:
        found = self._select("plan = ? AND number = ?", plan, number)
        return found[0] if found else None

    def from_source(self, source_id: str) -> list[Task]:
        """As it is typed, or else in either letter case."""
        found = self._select("source_id IN (?, ?, ?)", source_id, source_id.upper(), source_id.lower())
        return [task for task in found if task.source_id == source_id] or found

    def children(self, task_id: str) -> list[Task]:
        return sorted(self._select("parent = ?", task_id), key=lambda task: task.position)

    def child_states(self, task_id: str) -> dict[str, int]:
        """The number of its subtasks in each state."""
        return dict(
            self._rows(
                "SELECT state, count(*) FROM tasks WHERE space = ? AND parent = ? GROUP BY state", [task_id]
            )
        )

    def children_behind(self, parent: Task) -> list[str]:
        """The ids of the subtasks that have yet to take over whether, and until when, their parent holds them back."""
        rows = self._rows(
            "SELECT id FROM tasks WHERE space = ? AND parent = ? "
            "AND (parent_holds <> ? OR coalesce(parent_not_before, '') <> ?)",
            [parent.id, int(parent.holds_subtasks), parent.due_at],
        )
        return [row[0] for row in rows]

    def owned_by(self, owner: str) -> list[Task]:
        return self._select("state = 'active' AND owner = ?", owner)

    def names(self) -> list[Row]:
        return self._sql.rows("SELECT id, title FROM tasks WHERE space = ?", (self._space,))

    def dependents(self, task_id: str, limit: int | None = None) -> list[Task]:
        return self.linked_from(task_id, LinkKind.BLOCKS, limit)

    def linked_from(self, task_id: str, kind: LinkKind, limit: int | None = None) -> list[Task]:
        rows = self._sql.rows(
            f"SELECT {_COLUMNS} FROM links CROSS JOIN tasks WHERE links.space = ? AND kind = ? AND source = ? "
            "AND tasks.space = links.space AND tasks.id = target ORDER BY position LIMIT ?",
            (self._space, kind, task_id, limit or 2**62),
        )
        return [self._from_row(row) for row in rows]

    def downstream(self, task_ids: Sequence[str]) -> list[Link]:
        """Every link that can be reached from the tasks: to dependents, to subtasks and to parents."""
        onward = "space = ? AND kind IN ('blocks', 'parent', 'subtask') AND source = reached.id"
        starts = ", ".join(["(CAST(? AS TEXT))"] * len(task_ids))
        return self._sql.rows(
            f"WITH RECURSIVE reached (id) AS (SELECT * FROM (VALUES {starts}) AS starts UNION SELECT target "
            f"FROM reached CROSS JOIN links WHERE {onward}) "
            f"SELECT kind, source, target FROM reached CROSS JOIN links WHERE {onward}",
            (*task_ids, self._space, self._space),
        )

    def page(self, where: Where, order: Order, limit: int | None = None, offset: int = 0) -> list[Task]:
        condition, parameters = self._condition(where)
        # Among ready tasks the two orders agree, and this one is the index's.
        by = _ORDERS["priority" if where.view == "ready" and order == "availability" else order]
        return self._select(
            f"{condition} ORDER BY {by} LIMIT ? OFFSET ?",
            *parameters,
            2**62 if limit is None else limit,
            offset,
        )

    def scan(self, where: Where, order: Order) -> Iterator[Task]:
        """As `page`, fetched in growing batches for a caller that may stop early."""
        offset, size = 0, 32
        while batch := self.page(where, order, size, offset):
            yield from batch
            if len(batch) < size:
                return
            offset, size = offset + size, size * 16

    def count(self, where: Where) -> int:
        if where == Where("ready"):  # from indexes alone
            return self.count(Where("unblocked")) - self.count(Where("deferred"))
        condition, parameters = self._condition(where)
        sql = f"SELECT count(*) FROM tasks WHERE space = ? AND {condition}"
        count: int = self._rows(sql, parameters)[0][0]
        return count

    def counts(self, views: Sequence[str]) -> dict[str, int]:
        """In one pass."""
        counted = ", ".join(f"count(*) FILTER (WHERE {_CONDITIONS[view]})" for view in views)
        return dict(
            zip(views, self._rows(f"SELECT {counted} FROM tasks WHERE space = ?", ())[0], strict=True)
        )

    def ids(self, where: Where) -> list[str]:
        condition, parameters = self._condition(where)
        sql = f"SELECT id FROM tasks WHERE space = ? AND {condition} ORDER BY {_ORDERS['availability']}"
        return [row[0] for row in self._rows(sql, parameters)]

    def statuses(self, where: Where) -> list[tuple[str, int]]:
        """Each status in use and its number of tasks, in order of first use."""
        condition, parameters = self._condition(where)
        return self._rows(
            f"SELECT min(status), count(*) FROM tasks WHERE space = ? AND {condition} "
            "GROUP BY status_key ORDER BY min(position)",
            parameters,
        )

    def stages(self) -> list[str]:
        """The open statuses in use other than pending, as `word_key` gives them."""
        sql = f"SELECT DISTINCT status_key FROM tasks WHERE space = ? AND {_STAGED}"
        return sorted(row[0] for row in self._rows(sql, ()))

    def stuck(self) -> dict[str, list[str]]:
        """The ids of the open tasks that wait for cancelled ones, most urgent first, each with those blockers."""
        rows = self._rows(
            "SELECT waiter.id, source FROM (SELECT space, id, parent FROM tasks WHERE space = ? AND state = 'cancelled') "
            "AS blocker CROSS JOIN links CROSS JOIN tasks AS waiter "
            "WHERE links.space = blocker.space AND kind = 'blocks' AND source = blocker.id "
            "AND waiter.space = links.space AND waiter.id = target AND waiter.state = 'open' "
            "AND (blocker.parent IS NULL OR blocker.parent <> waiter.id) "
            "ORDER BY waiter.rank, waiter.position, source",
            (),
        )
        found: dict[str, list[str]] = {}
        for waiter, blocker in rows:
            found.setdefault(waiter, []).append(blocker)
        return found

    def takeable(self, where: Where) -> list[Task]:
        """The first ready task and the first stale one, passing over any that is being taken."""
        parts, parameters = [], []
        for view in ("ready", "retakeable"):
            condition, values = self._condition(where._replace(view=view))
            parts.append(
                f"{view} AS (SELECT {_COLUMNS} FROM tasks WHERE space = ? AND {condition} "
                f"ORDER BY rank, position LIMIT 1 {self._sql.skip_locked})"
            )
            parameters += [self._space, *values]
        sql = f"WITH {', '.join(parts)} SELECT * FROM ready UNION ALL SELECT * FROM retakeable"
        return [self._from_row(row) for row in self._rows(sql, parameters[1:])]

    def next_position(self) -> int:
        position: int = self._sql.rows("SELECT coalesce(max(position), 0) + 1 FROM tasks")[0][0]
        return position

    def position_is_free(self, position: int) -> bool:
        return not self._sql.rows("SELECT 1 FROM tasks WHERE position = ?", (position,))

    def insert(self, task: Task) -> None:
        row = _to_columns(dict(zip(_FIELDS, task, strict=False)))
        names = '", "'.join(row)
        self._sql.run(
            f'INSERT INTO tasks (space, "{names}") VALUES (?{", ?" * len(row)})', (self._space, *row.values())
        )
        self._link(set(), _links_of(task))
        self._tags.replace(task.position, (), task.tags)

    def update(self, before: Task, after: Task) -> list[str]:
        """Write the columns that differ, and keep the links and the dependents' counts in step.

        Gives those of these dependents that have a parent or subtasks, for which more follows.
        """
        fields = zip(_FIELDS, before, after, strict=False)
        if changed := _to_columns({name: new for name, old, new in fields if old != new}):
            settings = ", ".join([f'"{name}" = ?' for name in changed])
            self._sql.run(
                f"UPDATE tasks SET {settings} WHERE position = ?", (*changed.values(), before.position)
            )
        if before.tags != after.tags:
            self._tags.replace(before.position, before.tags, after.tags)
        if (before.blocked_by, before.parent) != (after.blocked_by, after.parent):
            self._link(_links_of(before), _links_of(after))
        if not (step := (before.state == "done") - (after.state == "done")):
            return []
        dependents = "space = ? AND id IN (SELECT target FROM links WHERE space = ? AND kind = 'blocks' AND source = ?)"
        parameters = (self._space, self._space, after.id)
        rows = self._sql.rows(f"SELECT id, parent, subtasks FROM tasks WHERE {dependents}", parameters)
        in_trees = [task_id for task_id, parent, subtasks in rows if parent or subtasks]
        if in_trees or after.parent or after.subtasks:
            self.lock_trees()  # before the dependents' rows, which its holder may be about to write
        if rows:
            self._sql.run(f"UPDATE tasks SET waiting = waiting + ? WHERE {dependents}", (step, *parameters))
        return in_trees

    def lock_trees(self) -> None:
        """Writers that finish tasks run side by side, and the last of two siblings must see the other's change."""
        self._sql.advisory_lock("subtasks")

    def extend_lease(self, task: Task, until: str) -> None:
        sql = "UPDATE tasks SET lease_until = ? WHERE position = ? AND token = ?"
        self._sql.run(sql, (until, task.position, task.token))

    def set_work(self, task_id: str, commit: str | None) -> None:
        self._sql.run("UPDATE tasks SET work = ? WHERE space = ? AND id = ?", (commit, self._space, task_id))

    def mark_typed(self, ids: Iterable[str], at: str) -> None:
        sql = "UPDATE tasks SET typed_at = ? WHERE space = ? AND id = ?"
        self._sql.run_many(sql, [(at, self._space, task_id) for task_id in ids])

    def delete(self, task: Task) -> None:
        self._sql.run("DELETE FROM tasks WHERE position = ?", (task.position,))
        self._link(_links_of(task), set())
        self._tags.replace(task.position, task.tags, ())

    @property
    def _tags(self) -> TagIndex:
        return TagIndex(self._sql, self._space)

    def _link(self, old: set[Link], new: set[Link]) -> None:
        if gone := old - new:
            self._sql.run_many(
                "DELETE FROM links WHERE space = ? AND kind = ? AND source = ? AND target = ?",
                [(self._space, *link) for link in gone],
            )
        if added := new - old:
            self._sql.run_many(
                "INSERT INTO links VALUES (?, ?, ?, ?)", [(self._space, *link) for link in added]
            )

    def _condition(self, where: Where) -> tuple[str, list[object]]:
        conditions = [_CONDITIONS[where.view]]
        parameters: list[object] = []
        if where.status:
            conditions.append("status_key = ?")
            parameters.append(word_key(where.status))
        if where.plan:
            conditions.append("plan = ?")
            parameters.append(where.plan)
        if where.assignee:
            conditions.append("(assignee = ? OR assignee IS NULL)" if where.or_unassigned else "assignee = ?")
            parameters.append(where.assignee)
        if where.still_since:
            conditions.append("(typed_at IS NULL OR typed_at <= ?)")
            parameters.append(where.still_since)
        if where.tags:
            tagged, values = self._tags.condition(where.tags)
            conditions.append(tagged)
            parameters += values
        for word in where.words:
            # SQLite folds only ASCII letters, so the usual spellings of any other word are each looked for.
            spellings = (
                {word.lower()} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
            )
            conditions.append(
                "(" + " OR ".join([f"lower({_SEARCHED}) LIKE lower(?) ESCAPE '!'"] * len(spellings)) + ")"
            )
            parameters += ["%" + re.sub("[!%_]", r"!\g<0>", each) + "%" for each in spellings]
        return " AND ".join(conditions), parameters

    def _rows(self, sql: str, parameters: Sequence[object]) -> list[Row]:
        """Run SQL whose first parameter is the space, and in which `:now` may stand anywhere."""
        values = iter((self._space, *parameters))
        bound: list[object] = []
        for piece in sql.split(":now"):
            bound += [*(next(values) for _ in range(piece.count("?"))), self._sql.now]
        return self._sql.rows(sql.replace(":now", "?"), bound[:-1])

    def _select(self, condition: str, *parameters: object) -> list[Task]:
        rows = self._rows(f"SELECT {_COLUMNS} FROM tasks WHERE space = ? AND {condition}", parameters)
        return [self._from_row(row) for row in rows]

    def _from_row(self, row: Row) -> Task:
        values = [*row, self._sql.now]
        for index, separator in _LISTS.items():
            values[index] = tuple(row[index].split(separator)) if row[index] else ()
        if row[_PRIORITY] is not None and row[_PRIORITY].is_integer():
            values[_PRIORITY] = int(row[_PRIORITY])
        if row[_HOLD]:
            values[_HOLD] = ClaimMode(row[_HOLD])
        if row[_PROOF]:
            values[_PROOF] = Proof(**json.loads(row[_PROOF]))
        return Task._make(values)


class Edges(SpaceQueries):
    """The whole graph of a space, without its tasks' fields."""

    def blockers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        sql = "SELECT target, source FROM links WHERE space = ? AND kind = 'blocks'"
        for task_id, blocker in self._sql.rows(sql, (self._space,)):
            found.setdefault(task_id, []).append(blocker)
        return found

    def parents(self) -> dict[str, str]:
        """The parent of each task that has one."""
        return dict(
            self._sql.rows(
                "SELECT id, parent FROM tasks WHERE space = ? AND parent IS NOT NULL", (self._space,)
            )
        )
