"""Deleting tasks, and bringing them back from the history."""

from collections.abc import Container, Mapping, Sequence

from ..model import claim, graph, lifecycle
from ..model.errors import Code, NotFound, Refused, quote, some
from ..model.event import Action, Event
from ..model.fields import MAX_DEPTH
from ..model.policy import RUN_MODES, SUBMITTED_MODES
from ..model.status import DONE, state_of
from ..model.task import BLANK, Task, as_id, label, patched, stage_of, title_key
from . import subtasks, transitions, validation
from .transactions import writes
from .unit_of_work import UnitOfWork


@writes()
def delete(uow: UnitOfWork, references: Sequence[str], *, force: bool = False) -> list[Task]:
    tasks = list({task.id: task for task in map(uow.get, references)}.values())
    delete_all(uow, tasks, force=force)
    return tasks


@writes()
def restore(uow: UnitOfWork, reference: str) -> Task:
    return restore_from(uow, find_deletion(uow, reference.strip()))


@writes()
def restore_all(uow: UnitOfWork, task_ids: Sequence[str]) -> list[Task]:
    deletions = {task_id: find_deletion(uow, task_id) for task_id in task_ids}
    return [restore_from(uow, deletions[task_id]) for task_id in in_order_of_restoring(deletions)]


def delete_all(uow: UnitOfWork, tasks: Sequence[Task], *, force: bool = False) -> None:
    """Delete the tasks, or none of them."""
    going = {task.id: task for task in tasks}
    for task in tasks:
        require_deletable(uow, task, going, force=force)
    # An ancestor that names a task as a blocker waits for it only as its parent does.
    for above in {each.id: each for task in tasks for each in subtasks.ancestors(uow, task)}.values():
        if above.id not in going:
            left = tuple(blocker for blocker in above.blocked_by if blocker not in going)
            uow.save(above, above._replace(blocked_by=left), Action.EDITED)
    ordered, _ = graph.in_order({task.id: task.blocked_by for task in going.values()})
    for task in map(going.__getitem__, reversed(ordered)):
        if task.hold in RUN_MODES:
            from ..model.run import RunClaim

            uow.runs.end_claim(task.id, RunClaim.LOST, "")
        if task.hold in SUBMITTED_MODES:
            from . import submission_moves

            submission_moves.withdraw(uow, task, "The task was deleted.")
        uow.remove(task, forced=True if force and task.token else None)
    transitions.settle(uow)


def require_deletable(uow: UnitOfWork, task: Task, going: Container[str], *, force: bool = False) -> None:
    """`going` has the ids of the tasks that are deleted with it."""
    claim.keep_runs_out(task, uow.caller)
    if uow.caller.run_task and task.created_by != uow.caller.name:
        raise Refused(Code.NOT_A_PERSON, f"Only a person can delete {label(task)}. Add a comment instead.")
    if not force:
        claim.respect_claim(task, uow.caller)
    if task.subtasks and (
        kept := [label(each) for each in uow.tasks.children(task.id) if each.id not in going]
    ):
        raise Refused(
            Code.HAS_DEPENDENTS,
            f"{label(task)} has the subtasks {some(kept)}. Delete them too, or move them first.",
        )
    above = {each.id for each in subtasks.ancestors(uow, task)}
    waiting = (other for other in uow.tasks.dependents(task.id) if other.id not in above)
    if staying := [label(other) for other in waiting if other.id not in going]:
        raise Refused(
            Code.HAS_DEPENDENTS,
            f"{label(task)} cannot be deleted while {some(staying)} waits for it. Unlink or delete that too.",
        )


def deletion_of(uow: UnitOfWork, task_id: str) -> Event | None:
    """The event that deleted the task, if it is gone."""
    if uow.tasks.get(task_id) or not uow.history.latest(task_id):
        return None
    return next((e for e in reversed(uow.history.about(task_id)) if e.action == Action.DELETED), None)


def find_deletion(uow: UnitOfWork, reference: str) -> Event:
    if deleted := deletion_of(uow, as_id(reference) or ""):
        return deleted
    for event in uow.history.with_action(Action.DELETED):
        if title_key(event.before["title"]) == title_key(reference) and not uow.tasks.get(event.subject):
            return deletion_of(uow, event.subject) or event
    raise NotFound(
        Code.NOT_FOUND, f"No deleted task is named {quote(reference)}. `punchlist log` lists deletions."
    )


def in_order_of_restoring(deletions: Mapping[str, Event]) -> list[str]:
    """The ids of these deleted tasks, each after those that it needs."""
    tasks = [patched(BLANK, event.before)._replace(id=task_id) for task_id, event in deletions.items()]
    parents = {task.id: task.parent for task in tasks}
    ordered, stuck = graph.in_order(
        graph.prerequisites({task.id: task.blocked_by for task in tasks}, parents)
    )
    return ordered + stuck


def _was_under(uow: UnitOfWork, task_id: str, ancestor: str) -> bool:
    """Whether the task is deleted, and was a descendant of the other."""
    for _ in range(MAX_DEPTH):
        if not (deleted := deletion_of(uow, task_id)):
            break
        if (task_id := deleted.before.get("parent") or "") == ancestor:
            return True
    return False


def restore_from(uow: UnitOfWork, deleted: Event) -> Task:
    """Bring a task back as it was when it was deleted, less its claim, under the rules for a new task."""
    task = patched(BLANK, deleted.before)
    if task.state == "active":
        task = lifecycle.set_status(task, stage_of(task), "")
    # Its subtasks can only come back after it, and it then waits for them as their parent.
    task = task._replace(blocked_by=tuple(b for b in task.blocked_by if not _was_under(uow, b, task.id)))
    validation.require_unique_title(uow, task)
    task = validation.validate(uow, None, task, restored=True)
    if not uow.tasks.position_is_free(task.position):
        task = task._replace(position=uow.tasks.next_position())
    if task.plan and task.number and uow.tasks.numbered(task.plan, task.number):
        task = task._replace(number=uow.plans.next_number(task.plan))
    events = uow.history.about(task.id)
    stages = [
        event.after["status"] for event in events if state_of(event.after.get("status", DONE)) == "open"
    ]
    task = task._replace(
        created_by=task.created_by or events[0].actor, last_stage=stages[-1] if stages else None
    )
    last = uow.submissions.latest(task.id)
    unlanded = last and last.state not in ("landed", "reverted") and last.head != last.base
    task = uow.insert(task._replace(work=last.head if last and unlanded else None), Action.RESTORED)
    transitions.settle(uow)
    return task
