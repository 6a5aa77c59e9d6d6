"""What a task's rejected and landed work means for what is done with it next."""

from typing import NamedTuple

from ..model.comment import Comment
from ..model.submission import Submission, SubmissionState
from ..model.task import Task, label
from .transactions import reads
from .unit_of_work import UnitOfWork


class Rework(NamedTuple):
    """The latest rejection that no later work has answered."""

    submission: Submission
    comments: list[Comment]  # on its lines


@reads
def rejected(uow: UnitOfWork, task_id: str) -> list[Submission]:
    """Those since the task's work was last accepted, oldest first."""
    found: list[Submission] = []
    for submission in uow.submissions.of_task(task_id):
        if submission.state == SubmissionState.LANDED:
            found.clear()
        if submission.rejection:
            found.append(submission)
    return found


@reads
def of_task(uow: UnitOfWork, task_id: str) -> Rework | None:
    latest = next(reversed(rejected(uow, task_id)), None)
    return latest and Rework(latest, line_comments(uow, task_id, latest.created_at))


def line_comments(uow: UnitOfWork, task_id: str, since: str) -> list[Comment]:
    return [comment for comment in uow.comments.of_task(task_id) if comment.path and comment.at >= since]


def reject_landed(uow: UnitOfWork, task: Task, why: str) -> None:
    """A reason for reopening a landed task is a rejection of its work."""
    if (latest := uow.submissions.latest(task.id)) and latest.state == SubmissionState.LANDED:
        uow.submissions.put(latest._replace(rejection=why, judge=uow.caller.name, judge_run=None), latest)


def warn_of_landed(uow: UnitOfWork, task: Task) -> None:
    """Cancelling a task takes nothing off the branch."""
    if landed := [each for each in uow.submissions.of_task(task.id) if each.is_on_branch]:
        uow.warnings.append(
            f"The commit {str(landed[-1].commit)[:12]} of {label(task)} is still on {landed[-1].branch}. "
            f'`punchlist revert {task.id} "why"` takes it out.'
        )


@reads
def by_a_person(uow: UnitOfWork, task: Task) -> Submission | None:
    """The work that a person rejected, and that the task's next work answers: its own, or what it was added to mend."""
    mended = (each for each in uow.submissions.of_task(task.found_in or "") if each.follow_up == task.id)
    own = (each for each in rejected(uow, task.id) if not each.judge_run)
    return next(reversed([*mended, *own]), None)
