"""What a worker or a person does to tasks."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model.errors import Refused, invalid
from ..model.lifecycle import label, require_own_task
from ..model.policy import RUN_HOLDS
from ..model.routing import stage_of
from ..model.status import BLOCKED, CANCELLED, DONE, IN_PROGRESS, PENDING, state_of
from ..model.task import Proof, Task
from . import adding, deletion, queries, transitions
from .adding import Draft, Duplicate
from .check_results import CheckResults
from .context import Context
from .queries import Filter
from .unit_of_work import UnitOfWork


class Added(NamedTuple):
    """The tasks that were created, and those whose titles were there already."""

    created: list[Task]
    skipped: list[Task]


class Completed(NamedTuple):
    """The task, and those that its completion made ready."""

    task: Task
    unblocked: list[Task]


def add_within(uow: UnitOfWork, drafts: Sequence[Draft], *, duplicates: bool = False) -> Added:
    if ours := [name for name in adding.KEPT_AS_GIVEN if any(name in draft for draft in drafts)]:
        raise invalid(f"A new task's {ours[0]} cannot be chosen. Leave it out.")
    added = Added([], [])
    for outcome in adding.add_all(uow, drafts, duplicates=duplicates):
        if isinstance(outcome, Refused):
            raise outcome
        if isinstance(outcome, Duplicate):
            added.skipped.append(outcome.task)
        else:
            added.created.append(outcome)
    return added


def add(context: Context, drafts: Sequence[Draft], *, duplicates: bool = False) -> Added:
    """Add all the drafts, or none. A title that its plan already has is skipped."""
    return context.write(lambda uow: add_within(uow, drafts, duplicates=duplicates), creates=True)


def edit(context: Context, reference: str, fields: Mapping[str, Any], *, force: bool = False) -> Task:
    return context.write(lambda uow: transitions.change(uow, uow.get(reference), fields, force=force))


def claim(
    context: Context, reference: str | None = None, wanted: Filter = Filter(), *, force: bool = False
) -> Task | None:
    """Start the named task, or the next one that matches. None means that nothing is ready."""

    def work(uow: UnitOfWork) -> Task | None:
        if reference:
            task: Task | None = uow.get(reference, lock=True)
        else:
            # A dispatched run that asks for work gets the task that it was started for.
            handed = [t for t in uow.tasks.many(list(context.given)) if t.token == context.given[t.id]]
            task = handed[0] if handed else queries.next_task(uow, wanted, lock=True)
        if task:
            require_own_task(uow.caller, task, RUN_HOLDS)
        return task and transitions.change(uow, task, {"status": IN_PROGRESS}, force=force)

    return context.write(work, exclusive=not reference and bool(wanted.status or wanted.test()))


def release(context: Context, reference: str, note: str = "", *, force: bool = False) -> Task:
    """Give up a claim: the task goes back to the stage that it was taken from."""

    def work(uow: UnitOfWork) -> Task:
        task = uow.get(reference)
        if task.state != "active":
            raise Refused("not_claimed", f"{label(task)} is {task.status}, so there is no claim to release.")
        return transitions.change(uow, task, {"status": stage_of(task), "note": note}, force=force)

    return context.write(work)


def complete(
    context: Context,
    reference: str,
    proof: Proof | str | None = None,
    note: str = "",
    *,
    force: bool = False,
    check_results: CheckResults | None = None,
) -> Completed:
    """Run the task's check and mark it done. A ready task needs no claim first."""

    def work(uow: UnitOfWork) -> Completed:
        task = uow.get(reference, lock=True)
        if task.state == "done":
            raise Refused("already_done", f"{label(task)} is already done. Take another task.")
        if task.state == "cancelled":
            raise Refused("not_ready", f"{label(task)} is {task.status}. Reopen it before completing it.")
        task = transitions.change(uow, task, {"status": DONE, "proof": proof, "note": note}, force=force)
        dependents = uow.tasks.dependents(task.id) if task.state == "done" else []
        return Completed(task, [dependent for dependent in dependents if dependent.ready])

    return context.write(work, exclusive=False, check_results=check_results)


def block(context: Context, reference: str, reason: str, *, force: bool = False) -> Task:
    return edit(context, reference, {"status": BLOCKED, "blocked_reason": reason}, force=force)


def cancel(context: Context, reference: str, reason: str = "", *, force: bool = False) -> Task:
    return edit(context, reference, {"status": CANCELLED, "blocked_reason": reason}, force=force)


def reopen(context: Context, reference: str, answer: str = "", status: str | None = None) -> Task:
    """Put a blocked or finished task back to work. An answer goes to the notes, with its question."""

    def work(uow: UnitOfWork) -> Task:
        task = uow.get(reference)
        if task.state in ("open", "active"):
            raise Refused("not_closed", f"{label(task)} is {task.status}, so there is nothing to reopen.")
        stage = status or (_last_stage(uow, task) if task.state == "blocked" else PENDING)
        return transitions.change(uow, task, {"status": stage, "note": answer})

    return context.write(work)


def _last_stage(uow: UnitOfWork, task: Task) -> str:
    statuses = [event.after["status"] for event in uow.history.about(task.id) if "status" in event.after]
    return next((status for status in reversed(statuses) if state_of(status) == "open"), PENDING)


def delete(context: Context, references: Sequence[str], *, force: bool = False) -> list[Task]:
    def work(uow: UnitOfWork) -> list[Task]:
        tasks = list({task.id: task for task in map(uow.get, references)}.values())
        deletion.delete_all(uow, tasks, force=force)
        return tasks

    return context.write(work)


def restore(context: Context, reference: str) -> Task:
    return context.write(lambda uow: deletion.restore(uow, deletion.find_deletion(uow, reference.strip())))
