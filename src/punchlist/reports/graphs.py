"""The part of the dependency graph that a picture shows."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise
from typing import NamedTuple

from ..model import graph
from ..model.task import LinkKind, Task
from ..store.tasks import Edges, Where
from ..tasks import queries, subtasks
from ..tasks.queries import Filter
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork


class Excerpt(NamedTuple):
    tasks: dict[str, Task]
    total: int
    centre: Task | None  # if it is narrowed to this task's neighbourhood
    # Those that are not shown, whose blockers hold their subtasks all the same.
    ancestors: tuple[Task, ...] = ()
    whole_path: list[str] | None = None  # the critical path of all the matching tasks, if some are not shown

    @property
    def caption(self) -> str:
        """Which tasks these are, unless they are all."""
        some = f"{len(self.tasks):,} of {self.total:,} tasks"
        if self.centre:
            return f"{some}, around {self.centre.id}"
        return f"{some}: the critical path, and the most urgent" if len(self.tasks) < self.total else ""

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
        """The longest chain of unfinished tasks that match."""
        if self.whole_path is not None:
            return self.whole_path
        return _longest({i: blockers for i, blockers in self.waits().items() if not self.tasks[i].finished})


@reads
def excerpt(
    uow: UnitOfWork, wanted: Filter, limit: int | None, around: str | None = None, *, narrow: bool = False
) -> Excerpt:
    """The matching tasks or, if asked, those nearest to the task `around`.

    Of too many, it has those around that task if there is one, and otherwise the critical path and the most urgent.
    """
    centre = uow.get(around) if around and (narrow or uow.tasks.get(around)) else None
    first, total = queries.page(uow, wanted, limit, order="age")
    if len(first) == total and not narrow:
        tasks = {task.id: task for task in first}
        return Excerpt(tasks, total, None, _ancestors_outside(uow, tasks))
    matching = queries.ids(uow, wanted)
    path = _critical_path(uow, matching)
    found = (
        _around(uow, centre, limit)
        if centre
        else uow.tasks.many(list(dict.fromkeys(path + matching))[:limit])
    )
    tasks = {task.id: task for task in sorted(found, key=lambda task: task.position)}
    return Excerpt(tasks, total, centre, _ancestors_outside(uow, tasks), path)


def _longest(waits: graph.Blockers) -> list[str]:
    path = graph.longest_chain(waits)
    return path if len(path) > 1 else []


def _critical_path(uow: UnitOfWork, task_ids: list[str]) -> list[str]:
    edges, unfinished = Edges(uow.sql, uow.space), set(uow.tasks.ids(Where("current")))
    blockers, parents = edges.blockers(), edges.parents()
    linked = {*blockers, *chain(*blockers.values()), *parents, *parents.values()} & unfinished
    waits = graph.with_subtasks({each: blockers.get(each, ()) for each in sorted(linked)}, parents)
    return _longest({each: waits[each] for each in task_ids if each in linked})


def _around(uow: UnitOfWork, centre: Task, limit: int | None) -> list[Task]:
    near, frontier = {centre.id: centre}, deque([centre])
    while frontier and len(near) != limit:
        for other in _neighbours(uow, frontier.popleft(), limit):
            if other.id not in near and len(near) != limit:
                near[other.id] = other
                frontier.append(other)
    return list(near.values())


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
