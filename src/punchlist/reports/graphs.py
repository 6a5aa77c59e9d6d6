"""The part of the dependency graph that a picture shows."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from ..model import graph
from ..model.task import LinkKind, Task
from ..tasks import queries, subtasks
from ..tasks.queries import Filter
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork


class Excerpt(NamedTuple):
    tasks: dict[str, Task]
    total: int
    centre: Task | None  # if it is narrowed to this task's neighbourhood
    ancestors: tuple[
        Task, ...
    ] = ()  # those that are not shown, whose blockers hold their subtasks all the same

    def waits(self) -> dict[str, list[str]]:
        """For each task, those among these that it waits for: blockers, its ancestors' blockers, and subtasks."""
        known = (*self.tasks.values(), *self.ancestors)
        parents = {task.id: task.parent for task in known}
        waits = graph.with_subtasks({task.id: task.blocked_by for task in known}, parents)
        for task_id in self.tasks:  # where its parent is not shown, the nearest ancestor that is waits for it
            if nearest := next(filter(self.tasks.__contains__, graph.ancestors(task_id, parents)), None):
                waits[nearest].append(task_id)
        return {i: [other for other in dict.fromkeys(waits[i]) if other in self.tasks] for i in self.tasks}

    def edges(self) -> dict[str, list[str]]:
        """As `waits`, but a parent's blocker leads only to the subtasks that start first, and through them to the rest."""
        waits, critical = self.waits(), set(pairwise(self.critical_path()))
        edges = {}
        for task in self.tasks.values():
            its = waits[task.id]
            indirect = {b for other in its for b in waits[other]} if task.parent or task.subtasks else set()
            indirect -= set(() if task.subtasks else task.blocked_by)
            edges[task.id] = [
                b
                for b in its
                if b not in indirect or self.tasks[b].parent == task.id or (b, task.id) in critical
            ]
        return edges

    def found(self) -> list[tuple[Task, Task]]:
        """Each of these tasks with one that was found during it."""
        return [
            (self.tasks[t.found_in], t)
            for t in self.tasks.values()
            if t.found_in and t.found_in in self.tasks
        ]

    def critical_path(self) -> list[str]:
        """The longest chain of unfinished tasks among these."""
        unfinished = {i: blockers for i, blockers in self.waits().items() if not self.tasks[i].finished}
        path = graph.longest_chain(unfinished)
        return path if len(path) > 1 else []


@reads
def excerpt(
    uow: UnitOfWork, wanted: Filter, limit: int | None, around: str | None = None, *, narrow: bool = False
) -> Excerpt:
    """The matching tasks or, if asked or if they are too many, those nearest to the task `around`."""
    centre = uow.get(around) if around and (narrow or uow.tasks.get(around)) else None
    first, total = queries.page(uow, wanted, limit, order="age")
    if len(first) == total and not narrow:
        tasks = {task.id: task for task in first}
        return Excerpt(tasks, total, None, _ancestors_outside(uow, tasks))
    centre = centre or queries.page(uow, wanted, 1).tasks[0]
    near, frontier = {centre.id: centre}, deque([centre])
    while frontier and len(near) != limit:
        task = frontier.popleft()
        for other in _neighbours(uow, task, limit):
            if other.id not in near and len(near) != limit:
                near[other.id] = other
                frontier.append(other)
    tasks = dict(sorted(near.items(), key=lambda entry: entry[1].position))
    return Excerpt(tasks, total, centre, _ancestors_outside(uow, tasks))


def _neighbours(uow: UnitOfWork, task: Task, limit: int | None) -> Iterator[Task]:
    yield from uow.tasks.many([*filter(None, (task.parent, *task.blocked_by, task.found_in))])
    for kind in (LinkKind.BLOCKS, LinkKind.PARENT, LinkKind.FOUND_IN):
        yield from uow.tasks.linked_from(task.id, kind, limit)


def _ancestors_outside(uow: UnitOfWork, tasks: Mapping[str, Task]) -> tuple[Task, ...]:
    outside: dict[str, Task] = {}
    for task in tasks.values():
        if task.parent not in tasks and task.parent not in outside:
            outside |= {each.id: each for each in subtasks.ancestors(uow, task) if each.id not in tasks}
    return tuple(outside.values())
