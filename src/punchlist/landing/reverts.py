"""Taking landed work out. A revert is a submission that needs no approval, and moves its task once it lands."""

from typing import NamedTuple

from ..model import fields, lifecycle
from ..model.errors import Code, Refused, invalid, some
from ..model.event import Action
from ..model.policy import ClaimMode
from ..model.status import BLOCKED
from ..model.submission import Submission, SubmissionState
from ..model.task import Task, label
from ..tasks import comments, plans, subtasks, transitions
from ..tasks.submission_moves import move
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork


class Revert(NamedTuple):
    """What is to be taken out."""

    task: Task
    landed: list[Submission]  # its own and its dependents', latest first


@reads
def plan(uow: UnitOfWork, reference: str, why: str, *, cascade: bool) -> Revert:
    task = uow.get(reference)
    if uow.caller.is_run:
        raise Refused(Code.NOT_A_REVIEWER, f"This run cannot revert {label(task)}. A person does that.")
    if not fields.text("reason", why).strip():
        raise invalid("Say why the work is taken out: the task is then blocked with your words.")
    if not _on_branch(uow, task):
        raise Refused(Code.NOT_LANDED, f"{label(task)} has no landed commit to take out.")
    if (built := _built_on(uow, task)) and not cascade:
        raise Refused(
            Code.DEPENDENT_STARTED,
            f"{some(map(label, built))} built on {label(task)}. --cascade takes that out too, and "
            f"`punchlist reject` adds a task to mend it.",
        )
    for each in (task, *built):
        plans.require_open(uow, each.plan)
        if each.state == "active" or each.hold:
            raise Refused(
                Code.ALREADY_CLAIMED, f"{label(each)} is being worked on. Block it first, or wait for it."
            )
    return Revert(task, _landed(uow, [task, *built]))


@writes()
def submit(uow: UnitOfWork, draft: Submission, *, cascade: bool) -> Submission:
    task, landed = plan(uow, draft.task, draft.note, cascade=cascade)
    if draft.reverts != tuple(each.id for each in landed):
        raise Refused(Code.WORK_CHANGED, f"More work has landed on {label(task)} meanwhile. Try again.")
    submission = draft._replace(id=uow.submissions.next_id(), created_at=uow.now)
    uow.submissions.put(submission)
    held = task._replace(hold=ClaimMode.QUEUE)
    uow.save(task, held, Action.QUEUED, submission=submission.id, reverts=list(draft.reverts))
    return submission


def check_for(uow: UnitOfWork, task: Task) -> str | None:
    """Only a shared check can judge a revert, since any other is meant to fail without its task's work."""
    names = (uow.settings.check_for(task.check), uow.settings.check_for(None))
    return next(filter(uow.settings.is_shared, names), None)


def end_if_outdated(uow: UnitOfWork, revert: Submission) -> bool:
    """Give it up if others have begun to build on the work since it was queued."""
    task = uow.get(revert.task)
    built = _built_on(uow, task)
    landed = tuple(each.id for each in _landed(uow, [task, *built]))
    if is_outdated := landed != revert.reverts or any(each.state == "active" for each in built):
        give_up(uow, revert, "Other work has built on it meanwhile.")
    return is_outdated


def give_up(uow: UnitOfWork, revert: Submission, reason: str) -> None:
    move(uow, revert, SubmissionState.RETURNED, reason=reason)
    task = uow.get(revert.task)
    uow.save(task, task._replace(hold=None), Action.EDITED, submission=revert.id)
    comments.add(uow, task.id, fields.tail(f"The work was not taken out. {reason}"))


def complete(uow: UnitOfWork, revert: Submission) -> None:
    """The branch has moved, so block the tasks whose work it has lost."""
    for landed in filter(None, map(uow.submissions.get, revert.reverts)):
        why = revert.note if landed.task == revert.task else None
        move(uow, landed, SubmissionState.REVERTED, rejection=why, judge=revert.agent, judge_run=None)
    root = uow.get(revert.task)
    for task_id in (*(each.id for each in _built_on(uow, root) if each.state == "done"), root.id):
        task = uow.get(task_id)  # read anew, since blocking one changes what the others wait for
        why = revert.note if task_id == root.id else f"Reverted with {root.id}: {revert.note[:1000]}"
        after = lifecycle.set_status(task, task.status if task.state == "cancelled" else BLOCKED, why)
        transitions.save(uow, task, after, Action.REVERTED, commit=revert.commit)


def _built_on(uow: UnitOfWork, task: Task) -> list[Task]:
    """A parent with no work of its own is left out, since it is reopened with its subtasks."""
    return [
        each
        for each in subtasks.later_work(uow, task)
        if each.state == "active" or (each.state == "done" and not each.subtasks) or _on_branch(uow, each)
    ]


def _on_branch(uow: UnitOfWork, task: Task) -> list[Submission]:
    """A repeating task's earlier rounds are other work."""
    found = [each for each in uow.submissions.of_task(task.id) if each.is_on_branch]
    return found[-1:] if task.every else found


def _landed(uow: UnitOfWork, tasks: list[Task]) -> list[Submission]:
    found = [each for task in tasks for each in _on_branch(uow, task)]
    return sorted(found, key=lambda each: (each.revision, each.id), reverse=True)
