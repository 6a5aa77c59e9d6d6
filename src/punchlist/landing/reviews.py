"""Approving and rejecting work, and the tasks that runs have added."""

from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any, NamedTuple

from ..model import fields, lifecycle
from ..model.errors import Code, Refused, counted, invalid, quote
from ..model.event import Action
from ..model.policy import ClaimMode
from ..model.run import Outcome
from ..model.status import CANCELLED, PENDING
from ..model.submission import Submission, SubmissionState, needs_a_person
from ..model.task import Task, label, stage_of
from ..tasks import adding, comments, rework, subtasks, transitions, validation
from ..tasks.submission_moves import move
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from ..workers import retries


class Judged(NamedTuple):
    """A task after a verdict on it."""

    task: Task
    submission: Submission | None = None  # None if the verdict was on the task itself
    follow_up: Task | None = None  # added for rejected work that others have built on

    def to_json(self) -> dict[str, Any]:
        more = {
            name: record and record.to_json() for name, record in zip(self._fields[1:], self[1:], strict=True)
        }
        return self.task.to_json() | more


class Remark(NamedTuple):
    """A comment that comes with a verdict."""

    text: str
    path: str | None = None
    line: int | None = None


@writes()
def approve(
    uow: UnitOfWork,
    references: Sequence[str],
    head: str | None = None,
    note: str = "",
    remarks: Sequence[Remark] = (),
) -> list[Judged]:
    """Approve all or none. With `head`, refuse unless the work is still that commit."""
    tasks = {task.id: task for task in map(uow.get, references)}
    remarks = [Remark(note), *remarks] if note.strip() else remarks
    return [_approve(uow, task, head, remarks) for task in tasks.values()]


@writes()
def reject(
    uow: UnitOfWork,
    reference: str,
    why: str,
    head: str | None = None,
    remarks: Sequence[Remark] = (),
    *,
    was_open: bool = False,
) -> Judged:
    """Send work back with a reason. A new task that waits for approval is cancelled.

    If the work `was_open` when the person saw it, it is not rejected once it has landed.
    """
    task = uow.get(reference)
    run = _require_judge(uow, task)
    if not fields.text("reason", why).strip():
        raise invalid("Say why the work is rejected: the next agent starts from your words.")
    for remark in remarks:
        comments.add(uow, task.id, *remark)
    if task.hold == ClaimMode.APPROVAL:
        return Judged(transitions.change(uow, task, {"status": CANCELLED, "blocked_reason": why}))
    submission = uow.submissions.latest(task.id)
    _require_head(task, submission, head)
    if submission and submission.is_open:
        _reject_open(uow, task, submission, why, run)
    elif task.state == "done" or (task.every and submission and submission.is_on_branch):
        if was_open:
            raise Refused(
                Code.CHANGED_MEANWHILE,
                f"{label(task)} has landed meanwhile. `punchlist reject` sends it back even so, "
                "and `punchlist revert` takes it out.",
            )
        uow.record(Action.REJECTED, task.id, submission=submission and submission.id, reason=why)
        if _is_built_on(uow, task):
            return Judged(task, submission, _follow_up(uow, task, submission, why))
        transitions.change(uow, task, {"status": PENDING, "note": why})
    else:
        raise Refused(
            Code.NOT_IN_REVIEW,
            f"{label(task)} is {task.status}, and has no work to reject. `punchlist comment` adds a remark.",
        )
    return Judged(uow.get(task.id), uow.submissions.latest(task.id))


@writes()
def leave_to_a_person(uow: UnitOfWork, submission_id: int, reason: str) -> None:
    """For a submission on which the reviewer agent gave no verdict."""
    if (submission := uow.submissions.get(submission_id)) and submission.awaits_reviewer:
        move(uow, submission, SubmissionState.REVIEW, reason=reason)


@reads
def open_submissions(uow: UnitOfWork, task_ids: Sequence[str]) -> dict[str, Submission]:
    """The open submission of each of these tasks that has one."""
    return {task_id: each for task_id in task_ids if (each := uow.submissions.open_of(task_id))}


@reads
def refreshed(uow: UnitOfWork, judged: Sequence[Judged]) -> list[Judged]:
    return [
        Judged(uow.tasks.get(task.id) or task, submission and uow.submissions.get(submission.id))
        for task, submission, _ in judged
    ]


def _approve(uow: UnitOfWork, task: Task, head: str | None, remarks: Sequence[Remark]) -> Judged:
    run = _require_judge(uow, task)
    for remark in remarks:
        comments.add(uow, task.id, *remark)
    if task.hold == ClaimMode.APPROVAL:
        uow.record(Action.APPROVED, task.id)
        return Judged(transitions.change(uow, task, {"status": task.last_stage or PENDING}))
    submission = uow.submissions.latest(task.id)
    if not submission or not submission.is_open:
        raise Refused(
            Code.NOT_IN_REVIEW, f"{label(task)} is {task.status}, and has no work that waits for approval."
        )
    _require_head(task, submission, head)
    if submission.state == SubmissionState.CHECKING and not submission.checked_at:
        raise Refused(
            Code.NOT_IN_REVIEW,
            f"The work on {label(task)} has not been checked yet. `punchlist land` checks it, if no dispatcher is "
            "running.",
        )
    if submission.state != SubmissionState.QUEUED:
        uow.record(Action.APPROVED, task.id, submission=submission.id, head=submission.head)
        is_held = run and needs_a_person(submission, uow.settings.review.when)
        state = SubmissionState.REVIEW if is_held else SubmissionState.QUEUED
        move(uow, submission, state, judge=uow.caller.name, judge_run=run, reason=None)
    return Judged(uow.get(task.id), uow.submissions.get(submission.id))


def _reject_open(uow: UnitOfWork, task: Task, submission: Submission, why: str, run: int | None) -> None:
    uow.record(Action.REJECTED, task.id, submission=submission.id, reason=why)
    rounds = 1 + _rejections_by_reviewer(uow, task)
    if run and rounds >= uow.settings.review.rounds:
        move(
            uow,
            submission,
            SubmissionState.REVIEW,
            reason=f"The reviewer has rejected it {counted(rounds, 'time')}: {why}",
        )
        return
    move(
        uow,
        submission,
        SubmissionState.REJECTED,
        reason=why,
        rejection=why,
        judge=uow.caller.name,
        judge_run=run,
    )
    transitions.save(uow, task, lifecycle.set_status(task, stage_of(task), ""), Action.RELEASED)
    uow.runs.refund_all(task.id)
    retries.conclude(uow, submission.run, Outcome.REJECTED, why)


def _rejections_by_reviewer(uow: UnitOfWork, task: Task) -> int:
    """Since a person last had their say."""
    return len(list(takewhile(lambda each: each.judge_run, reversed(rework.rejected(uow, task.id)))))


def _require_judge(uow: UnitOfWork, task: Task) -> int | None:
    """A run can judge nothing, except that a reviewer's run judges its one submission. Gives that run's id."""
    caller = uow.caller
    if not caller.is_run:
        return None
    if not (caller.is_reviewer and caller.run_task == task.id):
        raise Refused(
            Code.NOT_A_REVIEWER, f"This run cannot approve or reject {label(task)}. A person does that."
        )
    submission = uow.submissions.open_of(task.id)
    for run in uow.runs.of_task(task.id):
        if (
            submission
            and submission.awaits_reviewer
            and (run.reviews, run.outcome) == (submission.id, Outcome.RUNNING)
        ):
            return run.id
    raise Refused(Code.NOT_IN_REVIEW, f"The work on {label(task)} no longer waits for this review. Stop now.")


def _require_head(task: Task, submission: Submission | None, head: str | None) -> None:
    commits = (submission.head, submission.commit or "") if submission else ()
    if head is not None and not any(len(head) >= 7 and commit.startswith(head) for commit in commits):
        raise Refused(
            Code.WORK_CHANGED,
            f"The work on {label(task)} is not the commit {quote(head[:12])} that you saw. Read it again first.",
        )


def _is_built_on(uow: UnitOfWork, task: Task) -> bool:
    """Whether the task must stay as it is."""
    reopened = (task, *takewhile(lambda each: each.state == "done", subtasks.ancestors(uow, task)))
    is_started = any(
        other.state in ("active", "done") for each in reopened for other in validation.builds_on(uow, each)
    )
    return is_started or bool(task.every) or not validation.has_open_plan(uow, task)


def _follow_up(uow: UnitOfWork, task: Task, submission: Submission | None, why: str) -> Task:
    titles = (f"Rework{f' {n}' if n > 1 else ''}: {task.title[:200]}" for n in count(1))
    landed = f" Its commit is {submission.commit[:12]}." if submission and submission.commit else ""
    draft = {
        **{
            name: getattr(task, name)
            for name in ("priority", "tags", "paths", "check", "assignee", "acceptance")
        },
        "title": next(title for title in titles if not uow.tasks.titled(title)),
        "description": fields.tail(f"The work on {label(task)} was rejected.{landed}\n{why}"),
        "plan": task.plan if validation.has_open_plan(uow, task) else None,
        "blocked_by": [] if task.every else [task.id],
        "found_in": task.id,
    }
    added = adding.add_one(uow, draft)
    if submission:
        uow.submissions.put(
            submission._replace(follow_up=added.id, rejection=why, judge=uow.caller.name, judge_run=None),
            submission,
        )
    for comment in rework.line_comments(uow, task.id, submission.created_at if submission else ""):
        uow.comments.insert(comment._replace(id=uow.comments.next_id(), task=added.id))
    return added
