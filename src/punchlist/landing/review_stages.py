"""A submission's way from its run to the queue: its check alone, then the reviewer agent, then a person."""

from typing import Any

from ..model.event import Action
from ..model.policy import ClaimMode
from ..model.submission import Submission, SubmissionState
from ..tasks.transactions import writes
from ..tasks.unit_of_work import UnitOfWork


@writes()
def take_for_check(uow: UnitOfWork, submission_id: int, worker_id: str) -> bool:
    """False if it no longer needs its check, or another worker that is alive is running that."""
    submission = uow.submissions.get(submission_id)
    others = {worker.id for worker in uow.workers.all() if worker.is_alive(uow.now)} - {worker_id}
    if not submission or submission.state != SubmissionState.CHECKING or submission.worker in others:
        return False
    uow.submissions.update(submission, worker=worker_id)
    return True


@writes()
def record_check(uow: UnitOfWork, checked: Submission, worker_id: str) -> None:
    """Store its flags and outputs, and send it on to whoever is to see it next."""
    submission = uow.submissions.get(checked.id)
    if not submission or submission.state != SubmissionState.CHECKING or submission.worker != worker_id:
        return
    found = {name: getattr(checked, name) for name in ("flags", "output", "old_tests_output")}
    submission = uow.submissions.update(submission, **found, worker=None, checked_at=uow.now)
    uow.record(Action.CHECKED, submission.task, submission=submission.id, flags=list(checked.flags) or None)
    if not uow.settings.review.agent:
        pass_on(uow, submission)


@writes()
def leave_to_a_person(uow: UnitOfWork, submission_id: int, reason: str) -> None:
    """For a submission on which the reviewer agent gave no verdict."""
    if (submission := uow.submissions.get(submission_id)) and submission.awaits_reviewer:
        hold(uow, submission, reason=reason)


def pass_on(uow: UnitOfWork, submission: Submission, **changes: Any) -> None:
    """To a person if the settings ask for one, and else to the queue."""
    if uow.settings.review.asks_a_person(submission.flags):
        hold(uow, submission, **changes)
    else:
        queue(uow, submission, **changes)


def hold(uow: UnitOfWork, submission: Submission, **changes: Any) -> None:
    _move(uow, submission, SubmissionState.REVIEW, ClaimMode.REVIEW, Action.HELD, changes)


def queue(uow: UnitOfWork, submission: Submission, **changes: Any) -> None:
    _move(uow, submission, SubmissionState.QUEUED, ClaimMode.QUEUE, Action.QUEUED, {"reason": None} | changes)


def _move(
    uow: UnitOfWork,
    submission: Submission,
    state: SubmissionState,
    mode: ClaimMode,
    action: Action,
    changes: dict[str, Any],
) -> None:
    moved, task = uow.submissions.update(submission, state=state, **changes), uow.get(submission.task)
    uow.runs.finish_review(task.id)
    if task.hold == mode:
        uow.record(action, task.id, submission=moved.id)
    else:
        uow.save(task, task._replace(hold=mode), action, submission=moved.id, reason=moved.reason)
