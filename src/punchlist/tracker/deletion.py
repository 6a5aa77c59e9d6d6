"""Deleting tasks within a transaction, and bringing them back from the history."""

from collections.abc import Sequence

from ..model import graph, lifecycle
from ..model.errors import NotFound, Refused, quote, some
from ..model.lifecycle import label
from ..model.records import Event
from ..model.routing import stage_of
from ..model.task import BLANK, Task, as_id, patched, title_key
from . import transitions
from .unit_of_work import UnitOfWork


def delete_all(uow: UnitOfWork, tasks: Sequence[Task], *, force: bool = False) -> None:
    """Delete the tasks, or none of them."""
    going = {task.id: task for task in tasks}
    for task in tasks:
        if not force:
            lifecycle.respect_claim(task, uow.caller)
        if staying := [label(other) for other in uow.tasks.dependents(task.id) if other.id not in going]:
            raise Refused(
                "has_dependents",
                f"{label(task)} cannot be deleted while {some(staying)} waits for it. Unlink or delete that too.",
            )
    ordered, _ = graph.in_order({task.id: task.blocked_by for task in going.values()})
    for task in map(going.__getitem__, reversed(ordered)):
        uow.remove(task, forced=True if force and task.token else None)


def deletion_of(uow: UnitOfWork, task_id: str) -> Event | None:
    """The event that deleted the task, if it is gone."""
    if uow.tasks.get(task_id) or not uow.history.latest(task_id):
        return None
    return next((e for e in reversed(uow.history.about(task_id)) if e.action == "deleted"), None)


def find_deletion(uow: UnitOfWork, reference: str) -> Event:
    if deleted := deletion_of(uow, as_id(reference) or ""):
        return deleted
    for event in uow.history.with_action("deleted"):
        if title_key(event.before["title"]) == title_key(reference) and not uow.tasks.get(event.subject):
            return deletion_of(uow, event.subject) or event
    raise NotFound(
        "not_found", f"No deleted task is named {quote(reference)}. `punchlist log` lists deletions."
    )


def restore(uow: UnitOfWork, deleted: Event) -> Task:
    """The task as it was when it was deleted, less its claim."""
    task = patched(BLANK, deleted.before)
    transitions.require_unique(uow, task)
    blockers = uow.tasks.many(task.blocked_by)
    if gone := set(task.blocked_by) - {blocker.id for blocker in blockers}:
        raise Refused(
            "unknown_dependency", f"{label(task)} waits for {some(sorted(gone))}. Restore that first."
        )
    if task.state == "active":
        task = lifecycle.set_aside(task, stage_of(task), "")
    if not uow.tasks.position_is_free(task.position):
        task = task._replace(position=uow.tasks.next_position())
    if task.plan and task.number and uow.tasks.numbered(task.plan, task.number):
        task = task._replace(number=uow.plans.next_number(task.plan))
    return uow.insert(task._replace(waiting=transitions.count_waiting(blockers)), "restored")
