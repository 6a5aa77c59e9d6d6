"""Deleting tasks within a transaction, and bringing them back from the history."""

from collections.abc import Sequence

from ..model import graph, lifecycle
from ..model.errors import NotFound, Refused, quote, some
from ..model.lifecycle import label
from ..model.records import Event
from ..model.routing import stage_of
from ..model.task import BLANK, Task, as_id, patched, title_key
from . import changes
from .unit import Unit


def delete_all(unit: Unit, tasks: Sequence[Task], *, force: bool = False) -> None:
    """Delete the tasks, or none of them."""
    going = {task.id: task for task in tasks}
    for task in tasks:
        if not force:
            lifecycle.respect_claim(task, unit.caller)
        if staying := [label(other) for other in unit.tasks.dependents(task.id) if other.id not in going]:
            raise Refused(
                "has_dependents",
                f"{label(task)} cannot be deleted while {some(staying)} waits for it. Unlink or delete that too.",
            )
    ordered, _ = graph.in_order({task.id: task.blocked_by for task in going.values()})
    for task in map(going.__getitem__, reversed(ordered)):
        unit.remove(task, forced=True if force and task.token else None)


def deletion_of(unit: Unit, task_id: str) -> Event | None:
    """The event that deleted the task, if it is gone."""
    if unit.tasks.get(task_id) or not unit.history.latest(task_id):
        return None
    return next((e for e in reversed(unit.history.about(task_id)) if e.action == "deleted"), None)


def find_deletion(unit: Unit, reference: str) -> Event:
    if deletion := deletion_of(unit, as_id(reference) or ""):
        return deletion
    for event in unit.history.with_action("deleted"):
        if title_key(event.before["title"]) == title_key(reference) and not unit.tasks.get(event.subject):
            return deletion_of(unit, event.subject) or event
    raise NotFound(
        "not_found", f"No deleted task is named {quote(reference)}. `punchlist log` lists deletions."
    )


def restore(unit: Unit, deletion: Event) -> Task:
    """The task as it was when it was deleted, less its claim."""
    task = patched(BLANK, deletion.before)
    changes.require_unique(unit, task)
    blockers = unit.tasks.many(task.blocked_by)
    if gone := set(task.blocked_by) - {blocker.id for blocker in blockers}:
        raise Refused(
            "unknown_dependency", f"{label(task)} waits for {some(sorted(gone))}. Restore that first."
        )
    if task.state == "active":
        task = lifecycle.set_aside(task, stage_of(task), "")
    if not unit.tasks.position_is_free(task.position):
        task = task._replace(position=unit.tasks.next_position())
    if task.plan and task.number and unit.tasks.numbered(task.plan, task.number):
        task = task._replace(number=unit.shelf.next_number(task.plan))
    return unit.insert(task._replace(waiting=changes.count_waiting(blockers)), "restored")
