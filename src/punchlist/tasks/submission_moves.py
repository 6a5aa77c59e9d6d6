"""Moving a submission from one state to the next, with what that means for its task and its runs."""

from typing import Any

from ..model.errors import Code, Refused
from ..model.event import Action
from ..model.policy import ClaimMode
from ..model.run import Outcome
from ..model.submission import Submission, SubmissionState, moved
from ..model.task import Task, label
from .unit_of_work import UnitOfWork

# How a submission in each open state holds its task, and what the history calls the move there.
_OPEN = {
    SubmissionState.CHECKING: (ClaimMode.QUEUE, Action.QUEUED),
    SubmissionState.QUEUED: (ClaimMode.QUEUE, Action.QUEUED),
    SubmissionState.REVIEW: (ClaimMode.REVIEW, Action.HELD),
}


def move(uow: UnitOfWork, submission: Submission, state: SubmissionState, **changes: Any) -> Submission:
    """Every change of a submission's state is made here. Once it has ended, the caller moves its task."""
    task = uow.tasks.get(submission.task)
    if task and submission.intent and state != SubmissionState.LANDED:
        _stop_landing(uow, task, submission.branch, submission.intent)
    after = uow.submissions.put(moved(submission, state, uow.now)._replace(**changes), submission)
    if submission.awaits_reviewer:
        uow.runs.finish_review(submission.task)
    if task and state in _OPEN:
        mode, action = _OPEN[state]
        if task.hold == mode:
            uow.record(action, task.id, submission=after.id)
        else:
            uow.save(task, task._replace(hold=mode), action, submission=after.id, reason=after.reason)
    return after


def withdraw(uow: UnitOfWork, task: Task, reason: str) -> None:
    """For a task that was moved or deleted."""
    if submission := uow.submissions.open_of(task.id):
        move(uow, submission, SubmissionState.WITHDRAWN, reason=reason)
        if run := uow.runs.get(submission.run or 0):
            uow.runs.end(run._replace(outcome=Outcome.LOST, reason=reason))


def _stop_landing(uow: UnitOfWork, task: Task, branch: str, intent: str) -> None:
    """If the queue is moving the branch, that move is stopped first. Once the branch has moved, it is too late."""
    if not uow.check_results.stopped_landing(branch, intent):
        raise Refused(
            Code.ALREADY_DONE,
            f"The work on {label(task)} has just landed on {branch}. `punchlist land` records that, "
            "if no dispatcher is running.",
        )
