"""What must hold of a task among the others. Every task that is added, changed or restored is validated here."""

from collections.abc import Sequence

from ..model import graph, lifecycle
from ..model.errors import Code, NotFound, Refused, quote, some
from ..model.policy import SUBMITTED_MODES, Rule
from ..model.task import NO_CHECK, Task, label
from . import plans, subtasks
from .unit_of_work import UnitOfWork


def validate(
    uow: UnitOfWork,
    before: Task | None,
    task: Task,
    blockers: Sequence[Task] | None = None,
    *,
    restored: bool = False,
) -> Task:
    """The task with its count of unfinished blockers, or a refusal. A new or restored task has no `before`.

    A task that arrives from another tracker or board keeps the state and the check that it had there.
    One that arrives or is restored as finished adds no work, so its plan may be closed.
    """
    arrives = before is None and uow.origin is not None
    if task.proof and task.state != "done" and task.proof != (before and before.proof):
        raise misplaced_proof(task)
    if task.check not in (None, NO_CHECK, before and before.check) and not uow.origin:
        uow.settings.check_named(task.check or "")
    if task.plan != (before and before.plan) and not (task.finished and (arrives or restored)):
        plans.require_open(uow, before and before.plan)
        plans.require_open(uow, task.plan)
    if before:
        if task.every and not before.every and (dependents := uow.tasks.dependents(task.id, 1)):
            raise _repeating_blocker(task, dependents[0])
        renamed = (task.title, task.plan, task.parent) != (before.title, before.plan, before.parent)
        if renamed and not uow.caller.follows(Rule.REPEATED_TITLES):
            require_unique_title(uow, task)
    if task.parent:
        _require_fitting_parent(uow, before, task)
    if not before or (task.blocked_by, task.parent) != (before.blocked_by, before.parent):
        task = _with_blockers(
            uow, before, task, uow.tasks.many(task.blocked_by) if blockers is None else blockers
        )
        if restored and task.parent and (cycle := subtasks.cycle_with(uow, {task.id: task}, are_new=True)):
            raise graph.cycle_error(cycle)
    if task.waiting and not arrives:
        _require_nothing_to_wait_for(uow, before, task)
    return task


def _require_nothing_to_wait_for(uow: UnitOfWork, before: Task | None, task: Task) -> None:
    """A task that is under way goes on when it gets subtasks, or when its parent is held back."""
    was = before.state if before else "open"
    if task.state != "active" and (task.state != "done" or was == "done"):
        return
    ends_or_starts = was != "active" or task.state == "done"
    if ends_or_starts or (before and set(task.blocked_by) - set(before.blocked_by)):
        lifecycle.require_blockers_done(task, subtasks.unfinished_blockers(uow, task))
    if ends_or_starts:
        lifecycle.require_subtasks_finished(task)
    if was != "active":
        lifecycle.require_not_held(task, list(subtasks.ancestors(uow, task)))


def _require_fitting_parent(uow: UnitOfWork, before: Task | None, task: Task) -> None:
    moves = task.parent != (before and before.parent)
    adds_work = not task.finished and (moves or bool(before and before.finished))
    if not (moves or adds_work or task.every):
        return
    if not (line := list(subtasks.ancestors(uow, task))):
        raise Refused(
            Code.UNKNOWN_DEPENDENCY, f"The parent of {label(task)} is {task.parent}. Restore that first."
        )
    if task.every:
        raise _repeating_blocker(task, line[0])
    subtasks.require_depth(uow, task, line)
    for ancestor in line if adds_work and not uow.origin else ():
        if ancestor.hold in SUBMITTED_MODES:
            raise Refused(
                Code.ALREADY_CLAIMED,
                f"The work on {label(ancestor)} has been submitted, so it can have no unfinished subtask. "
                "Reject that work first, or add a task after it.",
            )
        if ancestor.state != "done":
            break
        require_reopenable(uow, ancestor)  # as it is about to be


def require_reopenable(uow: UnitOfWork, task: Task) -> None:
    """A finished task stays so once others have built on it, or its plan is closed."""
    if task.state == "done":
        lifecycle.require_no_started_dependent(task, builds_on(uow, task))
    plans.require_open(uow, task.plan)


def require_no_verdict(uow: UnitOfWork, task: Task) -> None:
    """A run cannot undo a revert, nor reopen or cancel finished work."""
    latest = uow.submissions.latest(task.id) if task.state in ("blocked", "cancelled") else None
    is_reverted = latest and latest.state == "reverted" and latest.run == uow.runs.last_attempt(task.id)
    if is_reverted or task.finished:
        raise Refused(
            Code.NOT_A_REVIEWER,
            f"{label(task)} is {task.status}, and only a person can change that. Add a comment.",
        )


def builds_on(uow: UnitOfWork, task: Task) -> list[Task]:
    """The tasks that name it as a blocker, and their subtasks. Its own ancestors are reopened with it."""
    above = {each.id for each in subtasks.ancestors(uow, task)}
    dependents = [each for each in uow.tasks.dependents(task.id) if each.id not in above]
    return [*dependents, *(below for each in dependents for below in subtasks.descendants(uow, each))]


def require_nothing_new(uow: UnitOfWork, task: Task) -> None:
    """An agent's next call is often its last, and a comment that came with that result would be too late."""
    from . import comments

    its = uow.runs.in_progress_on(task.id)
    if any(run.outdated for run in its):
        raise Refused(
            Code.TASK_CHANGED,
            f"{label(task)} was changed while you worked on it. Stop now: it comes back to you with its new text.",
        )
    listening = [] if uow.caller.is_dispatcher else [run for run in its if run.delivery != "next_prompt"]
    if any(run.interrupt_for > run.delivered for run in its) or any(
        comments.undelivered(uow, run) for run in listening
    ):
        raise Refused(
            Code.NEW_COMMENTS,
            f"{label(task)} is not done yet: there are new comments. Act on them, and then finish again.",
        )


def misplaced_proof(task: Task) -> Refused:
    return Refused(Code.INVALID_RESULT, f"{label(task)} gets a proof or a result only when it is completed.")


def require_unique_title(uow: UnitOfWork, task: Task) -> None:
    for other in uow.tasks.titled(task.title):
        if (other.plan, other.parent) == (task.plan, task.parent) and other.id != task.id:
            raise Refused(Code.DUPLICATE_TITLE, f"{label(other)} already has that title. Choose another.")


def require_check_unlocked(uow: UnitOfWork, old: str | None, new: str | None) -> None:
    """Only a person's interfaces may replace a check, so that an agent cannot pick an easier one."""
    if old and old != new and (uow.caller.run_task or not uow.caller.follows(Rule.MAY_CHANGE_CHECK)):
        raise Refused(
            Code.CHECK_LOCKED,
            f"The check is {quote(old)}. Only a person can change that, with `punchlist edit --check`.",
        )


def require_persons_excuse(uow: UnitOfWork) -> None:
    """A task's `no_test` lets any work land without a test, so no run can set it."""
    if uow.caller.run_task:
        raise Refused(
            Code.NOT_A_PERSON,
            "Only a person can mark a task as needing no test. Give your reason as you finish.",
        )


def find_blocker(uow: UnitOfWork, reference: str) -> Task:
    try:
        return uow.get(reference)
    except NotFound as error:
        raise NotFound(Code.UNKNOWN_DEPENDENCY, error.message) from None


def _with_blockers(uow: UnitOfWork, before: Task | None, task: Task, blockers: Sequence[Task]) -> Task:
    if task.id in task.blocked_by:
        raise Refused(Code.SELF_DEPENDENCY, f"{label(task)} cannot wait for itself.")
    if gone := set(task.blocked_by) - {blocker.id for blocker in blockers}:
        raise Refused(
            Code.UNKNOWN_DEPENDENCY, f"{label(task)} waits for {some(sorted(gone))}. Restore that first."
        )
    new = [blocker for blocker in blockers if not before or blocker.id not in before.blocked_by]
    # New tasks are looked at together, as they are added.
    if (
        before
        and (new or task.parent != before.parent)
        and (cycle := subtasks.cycle_with(uow, {task.id: task}))
    ):
        raise graph.cycle_error(cycle)
    if repeating := [blocker for blocker in new if blocker.every]:
        raise _repeating_blocker(repeating[0], task)
    return subtasks.derived(uow, task, blockers)


def _repeating_blocker(blocker: Task, dependent: Task) -> Refused:
    return Refused(
        Code.REPEATING_BLOCKER,
        f"{label(dependent)} cannot wait for {label(blocker)}: a task that repeats never stays done.",
    )


def has_open_plan(uow: UnitOfWork, task: Task) -> bool:
    plan = task.plan and uow.plans.get(task.plan)
    return not plan or plan.status == "open"
