"""Ending a task's open submission before it lands."""

from ..model.errors import Code, Refused
from ..model.run import Outcome
from ..model.submission import Submission, SubmissionState
from ..model.task import Task, label
from .unit_of_work import UnitOfWork


def withdraw(uow: UnitOfWork, task: Task, reason: str) -> None:
    """For a task that was moved or deleted."""
    if submission := uow.submissions.open_of(task.id):
        end(uow, task, submission, SubmissionState.WITHDRAWN, reason)
        if run := uow.runs.get(submission.run or 0):
            uow.runs.end(run._replace(outcome=Outcome.LOST, reason=reason))


def end(uow: UnitOfWork, task: Task, submission: Submission, state: SubmissionState, reason: str) -> None:
    """If the queue is moving the branch, that move is stopped first. Once the branch has moved, it is too late."""
    if submission.intent and not uow.check_results.stopped_landing(submission.branch, submission.intent):
        raise Refused(
            Code.ALREADY_DONE,
            f"The work on {label(task)} has just landed on {submission.branch}. `punchlist land` records that, "
            "if no dispatcher is running.",
        )
    uow.submissions.update(submission, state=state, ended_at=uow.now, reason=reason, intent=None)
    uow.runs.finish_review(task.id)
