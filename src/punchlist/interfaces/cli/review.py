"""The commands `approve`, `reject` and `revert`."""

import threading

from ...dispatch import decisions
from ...forge import pull_request_records
from ...landing import reviews, set_aside
from ...landing.reviews import Judged
from ...model.submission import SubmissionState
from ...reports import summary_text as dispatch_text
from ...tasks.context import Context
from ...tasks.queries import Page
from .command import REF, Call, command, flag, named, option, warn
from .dispatch import stop_on_signal

_NOT_LANDED = (SubmissionState.RETURNED, SubmissionState.REJECTED, SubmissionState.WITHDRAWN)
_HEAD = option("--head", metavar="COMMIT", help="refuse unless the work is still this commit")
_WHY = option("why", metavar="WHY", help="your reason, for whoever works on it next")


def _stoppable(call: Call) -> Context:
    if call.connection:  # the signals are the dispatcher's, which cancels a run's calls itself
        return call.context
    stop_on_signal(stop := threading.Event())
    return call.context.with_cancel(stop)


def _after_approval(judged: Judged) -> str:
    submission, approved = judged.submission, f"Approved {named(judged.task)}"
    if not submission:
        return f"{approved}: it is {judged.task.status}"
    match submission.state:
        case SubmissionState.LANDED if submission.commit:
            return f"{approved}: landed as {submission.commit[:12]}"
        case SubmissionState.REVIEW:
            return f"{approved}: a person has the last word"
        case SubmissionState.RETURNED:
            return f"{approved}. It did not land, and went back to its agent. {submission.reason}"
        case state if state in _NOT_LANDED:
            return f"{approved}. It did not land, since it was {state} meanwhile."
        case state:
            return f"{approved}: {state}"


@command(
    "T-4K2P9X",
    option("references", metavar="REF", nargs="+", help="the tasks' ids or their exact titles"),
    _HEAD,
    option("--note", metavar="TEXT", default="", help="add this as a comment"),
)
def approve_(call: Call) -> int:
    """Approve work that waits for review, or a task that a run has added.

    The work joins the merge queue, which this runs if nobody is. Exits with 1 if it then conflicts or fails its check.
    """
    args = call.args
    judged, landings = decisions.approve(_stoppable(call), args.references, args.head, args.note)
    call.answer(
        {"tasks": [each.to_json() for each in judged], "total": len(judged)},
        *(_after_approval(each) for each in judged),
        *(line for summary in landings for line in dispatch_text.after_landing_lines(summary)),
    )
    is_returned = any(each.submission and each.submission.state in _NOT_LANDED for each in judged)
    return max(
        [
            int(is_returned),
            *(summary.exit_code for summary in landings if summary.halted or summary.interrupted),
        ]
    )


@command('T-4K2P9X "Fix the parser; do not skip its test"', REF, _WHY, _HEAD)
def reject_(call: Call) -> None:
    """Send work back to its agent, with your reason and the comments on its lines.

    A landed task is reopened, or gets a follow-up task if others have built on it. A new task that waits for
    approval is cancelled.
    """
    judged = reviews.reject(call.context, call.args.reference, call.args.why, call.args.head)
    task, submission, follow_up = judged
    result = f"{named(follow_up)} is to mend it" if follow_up else f"it is {task.status}"
    lines = [
        f"Rejected {named(task)}: {'a person has the last word' if submission and submission.is_open else result}"
    ]
    if submission and submission.is_on_branch:
        lines.append(
            f'Its commit stays on {submission.branch}. `punchlist revert {task.id} "why"` takes it out.'
        )
    call.answer(judged.to_json(), *lines)


@command(
    'T-4K2P9X "It breaks the export"',
    REF,
    _WHY,
    flag("--cascade", help="also take out the landed work that depends on it"),
)
def revert_(call: Call) -> None:
    """Take a task's landed work off the branch, through the merge queue, and block the task."""
    args = call.args
    tasks = decisions.revert(_stoppable(call), args.reference, args.why, cascade=args.cascade)
    for pull in pull_request_records.with_reverted_work(call.context):
        warn(f"{pull.url} still has that work. `punchlist sync` takes it out.")
    call.answer(
        Page(tasks, len(tasks)).to_json(), *(f"Reverted {named(task)}: it is {task.status}" for task in tasks)
    )


@command("T-4K2P9X", option("references", metavar="REF", nargs="+", help="the tasks' ids or exact titles"))
def taken_(call: Call) -> None:
    """Say that your branch has the work of tasks that were set aside, so that they are done again."""
    tasks = set_aside.accept(call.context, call.args.references)
    call.answer(
        Page(tasks, len(tasks)).to_json(), *(f"Took {named(task)}: it is {task.status}" for task in tasks)
    )
