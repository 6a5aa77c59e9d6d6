"""What a worker or a person does to tasks."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model.errors import Refused, invalid
from ..model.lifecycle import label, require_own_task
from ..model.policy import RUN_HOLDS
from ..model.routing import stage_of
from ..model.status import BLOCKED, CANCELLED, DONE, IN_PROGRESS, PENDING, state_of
from ..model.task import Proof, Task
from . import adding, changes, queries, removing
from .adding import Draft, Duplicate
from .desk import Desk
from .evidence import Evidence
from .queries import Filter
from .unit import Unit


class Added(NamedTuple):
    """The tasks that were created, and those whose titles were there already."""

    created: list[Task]
    skipped: list[Task]


class Completed(NamedTuple):
    """The task, and those that its completion made ready."""

    task: Task
    unblocked: list[Task]


def add_within(unit: Unit, drafts: Sequence[Draft], *, duplicates: bool = False) -> Added:
    if ours := [name for name in adding.KEPT_AS_GIVEN if any(name in draft for draft in drafts)]:
        raise invalid(f"A new task's {ours[0]} cannot be chosen. Leave it out.")
    added = Added([], [])
    for outcome in adding.add_all(unit, drafts, duplicates=duplicates):
        if isinstance(outcome, Refused):
            raise outcome
        if isinstance(outcome, Duplicate):
            added.skipped.append(outcome.task)
        else:
            added.created.append(outcome)
    return added


def add(desk: Desk, drafts: Sequence[Draft], *, duplicates: bool = False) -> Added:
    """Add all the drafts, or none. A title that its plan already has is skipped."""
    return desk.write(lambda unit: add_within(unit, drafts, duplicates=duplicates), creates=True)


def edit(desk: Desk, reference: str, fields: Mapping[str, Any], *, force: bool = False) -> Task:
    return desk.write(lambda unit: changes.change(unit, unit.get(reference), fields, force=force))


def claim(
    desk: Desk, reference: str | None = None, wanted: Filter = Filter(), *, force: bool = False
) -> Task | None:
    """Start the named task, or the next one that matches. None means that nothing is ready."""

    def work(unit: Unit) -> Task | None:
        if reference:
            task: Task | None = unit.get(reference, lock=True)
        else:
            # A dispatched run that asks for work gets the task that it was started for.
            handed = [t for t in unit.tasks.many(list(desk.given)) if t.token == desk.given[t.id]]
            task = handed[0] if handed else queries.next_task(unit, wanted, lock=True)
        if task:
            require_own_task(unit.caller, task, RUN_HOLDS)
        return task and changes.change(unit, task, {"status": IN_PROGRESS}, force=force)

    return desk.write(work, alone=not reference and bool(wanted.status or wanted.test()))


def release(desk: Desk, reference: str, note: str = "", *, force: bool = False) -> Task:
    """Give up a claim: the task goes back to the stage that it was taken from."""

    def work(unit: Unit) -> Task:
        task = unit.get(reference)
        if task.state != "active":
            raise Refused("not_claimed", f"{label(task)} is {task.status}, so there is no claim to release.")
        return changes.change(unit, task, {"status": stage_of(task), "note": note}, force=force)

    return desk.write(work)


def complete(
    desk: Desk,
    reference: str,
    proof: Proof | str | None = None,
    note: str = "",
    *,
    force: bool = False,
    evidence: Evidence | None = None,
) -> Completed:
    """Run the task's check and mark it done. A ready task needs no claim first."""

    def work(unit: Unit) -> Completed:
        task = unit.get(reference, lock=True)
        if task.state == "done":
            raise Refused("already_done", f"{label(task)} is already done. Take another task.")
        if task.state == "cancelled":
            raise Refused("not_ready", f"{label(task)} is {task.status}. Reopen it before completing it.")
        task = changes.change(unit, task, {"status": DONE, "proof": proof, "note": note}, force=force)
        dependents = unit.tasks.dependents(task.id) if task.state == "done" else []
        return Completed(task, [dependent for dependent in dependents if dependent.ready])

    return desk.write(work, alone=False, evidence=evidence)


def block(desk: Desk, reference: str, reason: str, *, force: bool = False) -> Task:
    return edit(desk, reference, {"status": BLOCKED, "blocked_reason": reason}, force=force)


def cancel(desk: Desk, reference: str, reason: str = "", *, force: bool = False) -> Task:
    return edit(desk, reference, {"status": CANCELLED, "blocked_reason": reason}, force=force)


def reopen(desk: Desk, reference: str, answer: str = "", status: str | None = None) -> Task:
    """Put a blocked or finished task back to work. An answer goes to the notes, with its question."""

    def work(unit: Unit) -> Task:
        task = unit.get(reference)
        if task.state in ("open", "active"):
            raise Refused("not_closed", f"{label(task)} is {task.status}, so there is nothing to reopen.")
        stage = status or (_last_stage(unit, task) if task.state == "blocked" else PENDING)
        return changes.change(unit, task, {"status": stage, "note": answer})

    return desk.write(work)


def _last_stage(unit: Unit, task: Task) -> str:
    statuses = [event.after["status"] for event in unit.history.about(task.id) if "status" in event.after]
    return next((status for status in reversed(statuses) if state_of(status) == "open"), PENDING)


def delete(desk: Desk, references: Sequence[str], *, force: bool = False) -> list[Task]:
    def work(unit: Unit) -> list[Task]:
        tasks = list({task.id: task for task in map(unit.get, references)}.values())
        removing.delete_all(unit, tasks, force=force)
        return tasks

    return desk.write(work)


def restore(desk: Desk, reference: str) -> Task:
    return desk.write(lambda unit: removing.restore(unit, removing.find_deletion(unit, reference.strip())))
