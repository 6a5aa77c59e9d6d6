"""The part of the dependency graph that a picture shows."""

from collections import deque
from typing import NamedTuple

from ..model import graph
from ..model.task import Task
from . import queries
from .queries import Filter
from .transactions import reads
from .unit_of_work import UnitOfWork


class Excerpt(NamedTuple):
    tasks: dict[str, Task]
    total: int
    centre: Task | None  # if it is narrowed to this task's neighbourhood

    def blockers(self) -> dict[str, list[str]]:
        return {task.id: [b for b in task.blocked_by if b in self.tasks] for task in self.tasks.values()}

    def critical_path(self) -> list[str]:
        """The longest chain of unfinished tasks among these."""
        unfinished = {i: blockers for i, blockers in self.blockers().items() if not self.tasks[i].finished}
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
        return Excerpt({task.id: task for task in first}, total, None)
    centre = centre or queries.page(uow, wanted, 1).tasks[0]
    near, frontier = {centre.id: centre}, deque([centre])
    while frontier and len(near) != limit:
        task = frontier.popleft()
        for other in (*uow.tasks.many(task.blocked_by), *uow.tasks.dependents(task.id, limit)):
            if other.id not in near and len(near) != limit:
                near[other.id] = other
                frontier.append(other)
    return Excerpt(dict(sorted(near.items(), key=lambda entry: entry[1].position)), total, centre)
