"""The changes that a task's work makes."""

from .. import git
from ..git import patches
from ..git.remote import Remote, of_queue
from ..model.diff import Diff
from ..model.errors import Code, Refused, quote
from ..model.submission import DEFAULT_BRANCH, Submission, SubmissionState
from ..model.task import Task, label
from ..tasks.context import Context
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork

# In any other state, a submission's commit is only one that the queue meant to land.
_HAS_LANDED = (SubmissionState.LANDED, SubmissionState.REVERTED)


def between(root: str, base: str, head: str) -> Diff:
    return Diff(base, head, patches.between(root, base, head))


def of_task(context: Context, reference: str) -> Diff:
    """The commit with which the task was done, else its latest submission, else the work that its runs saved."""
    task, submission = _load(context, reference)
    root = context.project.root
    if remote := of_queue(context.project):
        _fetch_if_missing(remote, root, task, submission)
    landed = submission.commit if submission and submission.state in _HAS_LANDED else None
    proven = task.proof.value if task.state == "done" and task.proof and task.proof.kind == "commit" else None
    if commit := proven or landed or (None if submission else task.work):
        head = _found(root, task, commit)
        base = patches.first_parent(root, head)
        submission = submission if commit == landed else None
    elif submission:
        base, head = _found(root, task, submission.base), _found(root, task, submission.head)
    else:
        raise Refused(
            Code.NOT_FOUND,
            f"{label(task)} has no diff: no work was saved for it, and its proof names no commit.",
        )
    return between(root, base, head)._replace(task=task, submission=submission)


@reads
def _load(uow: UnitOfWork, reference: str) -> tuple[Task, Submission | None]:
    task = uow.get(reference)
    return task, uow.submissions.latest(task.id)


def _fetch_if_missing(remote: Remote, root: str, task: Task, submission: Submission | None) -> None:
    needed = (
        (submission.commit if submission.state in _HAS_LANDED else submission.head)
        if submission
        else task.work
    )
    if needed and not git.commit_of(root, needed):
        remote.fetch(submission.branch if submission else DEFAULT_BRANCH)


def _found(root: str, task: Task, commit: str) -> str:
    if found := git.commit_of(root, commit):
        return found
    raise Refused(
        Code.NOT_FOUND,
        f"The commit {quote(commit)} of {label(task)} is not in this repository. "
        "Fetch it, or look on the host where the work was done.",
    )
