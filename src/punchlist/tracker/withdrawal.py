"""Taking a task's work out of the merge queue, because the task was moved or deleted."""

from ..model.errors import Refused
from ..model.run import Outcome
from ..model.submission import SubmissionState
from ..model.task import Task, label
from .unit_of_work import UnitOfWork


def withdraw(uow: UnitOfWork, task: Task, reason: str) -> None:
    """If the queue is moving the branch, that move is stopped first. Once the branch has moved, it is too late."""
    if not (submission := uow.submissions.latest(task.id)) or not submission.is_open:
        return
    if submission.intent and not uow.check_results.stopped_landing(submission.branch, submission.intent):
        raise Refused(
            "already_done",
            f"The work on {label(task)} has just landed on {submission.branch}. `punchlist land` records that, "
            "if no dispatcher is running.",
        )
    uow.submissions.update(
        submission._replace(state=SubmissionState.WITHDRAWN, ended_at=uow.now, reason=reason, intent=None)
    )
    if run := uow.runs.get(submission.run or 0):
        uow.runs.end(run._replace(outcome=Outcome.LOST, reason=reason))
