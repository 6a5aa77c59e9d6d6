"""Changing all the tasks that a name or a filter picks, or none of them."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from ..model import fields as field_rules
from ..model import graph, lifecycle, tags
from ..model.errors import Code, InvalidInput, Refused, invalid, quote, some
from ..model.policy import Rule
from ..model.status import state_of
from ..model.task import Task, as_id, label
from . import deletion, queries, transitions
from .context import Context
from .queries import Filter
from .transactions import read, reads, write, writes
from .unit_of_work import UnitOfWork

_PATTERN_MARKS = frozenset("*+?^$|\\[(")


def _exactly(uow: UnitOfWork, name: str) -> set[str]:
    return {task.id for task in uow.tasks.many([as_id(name) or ""]) or uow.tasks.titled(name.strip())}


def _among(uow: UnitOfWork, ids: set[str], wanted: Filter) -> list[Task]:
    found = filter(wanted.test(), uow.tasks.many(list(ids), wanted.where))
    return sorted(found, key=lifecycle.urgency)


def named(uow: UnitOfWork, name: str | None, wanted: Filter = Filter()) -> list[Task]:
    """The matching tasks that have this id or title or, if no task has, that it matches as a pattern."""
    if name and (ids := _exactly(uow, name)):
        return _among(uow, ids, wanted)
    return list(queries.matching(uow, wanted._replace(title=name)))


@reads
def as_pattern(uow: UnitOfWork, name: str) -> str:
    """A pattern for the titles that `named` finds."""
    exact = uow.tasks.many(list(_exactly(uow, name)))
    return f"^{re.escape(exact[0].title)}$" if exact else name


@reads
def search(uow: UnitOfWork, name: str | None, wanted: Filter) -> list[Task]:
    """As `named`, but a task with the very name does not hide those that it matches as a pattern."""
    ids = _exactly(uow, name) if name else set()
    try:
        found = list(queries.matching(uow, wanted._replace(title=name)))
    except InvalidInput:
        if not ids:
            raise
        found = []
    return _among(uow, ids - {task.id for task in found}, wanted) + found


def _change_all(uow: UnitOfWork, tasks: Sequence[Task], fields: Mapping[str, Any]) -> list[Task]:
    """Blockers are finished before their dependents, and reopened after them."""
    ordered, _ = graph.in_order({task.id: task.blocked_by for task in tasks})
    state = state_of(fields.get("status", ""))
    if state != "done":
        done = {task.id for task in tasks if task.state == "done"}
        ordered = [task.id for task in tasks if task.id not in done] + [
            i for i in reversed(ordered) if i in done
        ]
    for task_id in ordered:
        transitions.change(uow, uow.get(task_id), fields)
    return uow.tasks.many([task.id for task in tasks])


def take(context: Context, name: str | None, wanted: Filter, limit: int, status: str | None) -> list[Task]:
    """The most urgent matching tasks, moved to `status` if there is one."""

    def pick(uow: UnitOfWork) -> list[Task]:
        if name:
            # A plain name that no task has must not fetch, and start, a task with a longer one.
            is_known = _exactly(uow, name) or not _PATTERN_MARKS.isdisjoint(name)
            return named(uow, name, wanted)[:limit] if is_known else []
        starts = state_of(status or "") == "active" and state_of(wanted.status or "") == "open"
        return list(islice(queries.matching(uow, wanted._replace(view="ready") if starts else wanted), limit))

    if not status:
        return read(context, pick)

    def move(uow: UnitOfWork) -> list[Task]:
        tasks = pick(uow)
        if state_of(status) == "active" != state_of(wanted.status or ""):
            for task in tasks:  # another word for started must not take a task a second time
                lifecycle.require_startable(task, force=False)
        return _change_all(uow, tasks, {"status": status})

    return write(
        context.with_policy(context.policy._replace(rules=(*context.policy.rules, Rule.URGENT_MOVES_FIRST))),
        move,
    )


@writes()
def edit_one(uow: UnitOfWork, name: str, fields: Mapping[str, Any]) -> Task:
    tasks = named(uow, name) or [uow.get(name)]
    if len(tasks) > 1:
        names = some(map(label, tasks))
        raise Refused(Code.AMBIGUOUS, f"{quote(name)} matches {names}. Give one task's exact name or id.")
    return transitions.change(uow, tasks[0], fields)


@writes()
def edit_all(uow: UnitOfWork, name: str, wanted: Filter, fields: Mapping[str, Any]) -> list[Task]:
    return _change_all(uow, named(uow, name, wanted), fields)


@writes()
def delete_all(uow: UnitOfWork, name: str | None, wanted: Filter) -> list[Task]:
    if not any(given and given.strip() for given in (name, wanted.status, wanted.tags)):
        raise invalid("Say which tasks to delete: give a name, a status or tags.")
    tasks = named(uow, name, wanted)
    deletion.delete_all(uow, tasks)
    return tasks


@writes()
def edit_each(uow: UnitOfWork, references: Sequence[str], fields: Mapping[str, Any]) -> list[Task]:
    return _change_all(uow, list({task.id: task for task in map(uow.get, references)}.values()), fields)


@writes()
def change_tags(uow: UnitOfWork, references: Sequence[str], given: str, *, remove: bool) -> list[Task]:
    """Add these tags or take them away, and leave the others."""
    named = field_rules.clean({"tags": given}, uow.now)["tags"]
    keys = set(map(tags.key, named))

    def changed(task: Task) -> Task:
        others = [each for each in task.tags if tags.key(each) not in keys]
        return transitions.change(uow, task, {"tags": others if remove else [*others, *named]})

    return [changed(uow.get(reference)) for reference in references]
