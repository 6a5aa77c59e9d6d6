"""The use cases of the plan tools, which name a task by its number in its plan."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model.errors import Code, NotFound, quote
from ..model.task import Task
from . import adding, plans, queries, transitions
from .queries import Filter
from .transactions import reads, writes
from .unit_of_work import UnitOfWork


class PlanTask(NamedTuple):
    task: Task
    id: str
    blockers: list[str]  # by what they are called in this task's plan


@writes()
def add(uow: UnitOfWork, plan: str, fields: Mapping[str, Any], blockers: Sequence[str]) -> PlanTask:
    name = plans.get(uow, plan).name
    draft = {**fields, "plan": name, "blocked_by": [_reference(uow, name, blocker) for blocker in blockers]}
    return _numbered(uow, adding.add(uow, [draft], duplicates=True).created[0])


@writes()
def edit(uow: UnitOfWork, plan: str, local_id: str, fields: Mapping[str, Any]) -> PlanTask:
    return _numbered(uow, transitions.change(uow, _task_of(uow, plan, local_id), fields))


@reads
def listed(uow: UnitOfWork, plan: str, view: str = "all") -> list[PlanTask]:
    return [_numbered(uow, task) for task in queries.page(uow, Filter(view, plan=plan), order="age").tasks]


@reads
def first(uow: UnitOfWork, wanted: Filter) -> PlanTask | None:
    return next((_numbered(uow, task) for task in queries.page(uow, wanted, 1).tasks), None)


def _numbered(uow: UnitOfWork, task: Task) -> PlanTask:
    blockers = [_local_id(blocker, task.plan) for blocker in uow.tasks.many(task.blocked_by)]
    return PlanTask(task, _local_id(task, task.plan), blockers)


def _local_id(task: Task, plan: str | None) -> str:
    """What the task is called within this plan."""
    return f"task-{task.number}" if plan and task.plan == plan else task.id


def _reference(uow: UnitOfWork, plan: str, given: str) -> str:
    """A task's name within a plan, as a reference that holds anywhere."""
    found = re.fullmatch(r"(?i)task-(\d{1,9})", given.strip())
    task = found and uow.tasks.numbered(plan, int(found[1]))
    return task.id if task else given


def _task_of(uow: UnitOfWork, name: str, given: str) -> Task:
    plan = plans.get(uow, name).name
    task = uow.find(_reference(uow, plan, given))
    if not task or task.plan != plan:
        raise NotFound(Code.NOT_FOUND, f"The plan {quote(plan)} has no task {quote(given)}. List its tasks.")
    return task
