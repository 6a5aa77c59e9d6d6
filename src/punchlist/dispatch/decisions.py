"""A person's decisions that go through the merge queue: approving work, and reverting it."""

from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

from ..landing import reverting, reverts, reviews
from ..landing.landing_site import LandingSite
from ..landing.reviews import Judged
from ..model.dispatch import Step, Summary
from ..model.errors import Code, Refused
from ..model.faults import Faults
from ..model.submission import Submission, SubmissionState
from ..model.task import Task, label
from ..tasks import queries
from ..tasks.context import Context
from ..workers import registry
from . import land


class Approved(NamedTuple):
    judged: list[Judged]  # as they are once the queue has run
    landings: list[Summary]  # one for each branch whose queue this call ran


def approve(
    context: Context,
    references: Sequence[str],
    head: str | None = None,
    note: str = "",
) -> Approved:
    """Queue the work, and run the queue if nobody is. A reviewer's run leaves that to its dispatcher."""
    judged = reviews.approve(context, references, head, note)
    landings = land_approved(context, judged)
    return Approved(reviews.refreshed(context, judged), landings)


def land_approved(context: Context, judged: Sequence[Judged]) -> list[Summary]:
    by_branch: dict[str, list[tuple[Task, Submission]]] = {}
    for task, submission, _ in judged:
        if submission and submission.state == SubmissionState.QUEUED and not submission.judge_run:
            by_branch.setdefault(submission.branch, []).append((task, submission))
    return [
        land.land(context, branch, lambda _: None, only)
        for branch, only in by_branch.items()
        if not registry.has_queue_leader(context.without_board(), branch)
    ]


def revert(context: Context, reference: str, why: str, *, cascade: bool = False) -> list[Task]:
    """Take the task's landed work out, and wait for the queue to do so. Gives the tasks whose work went."""
    planned = reverts.plan(context, reference, why, cascade=cascade)
    task, branch = planned.task, planned.landed[0].branch
    site = LandingSite(context, "revert", branch, "", Faults(endless=False))
    site.branch.require_not_checked_out(Code.BRANCH_CHECKED_OUT)
    site.branch.refresh()
    if not site.tip() and (head := site.branch.persons_commit()):
        site.take_in(head, context.cancel or Event())
    draft = reverting.draft(site, planned, why, context.actor)
    site.hosts.publish(task.id, draft.head)
    queued = reverts.submit(context, draft, cascade=cascade)
    summary = land.land(context, branch, lambda _: None, [(task, queued)])
    if not any(entry.task.id == task.id for entry in summary.ended(Step.REVERTED)):
        failed = (entry.reason for entry in summary.ended(Step.NOT_REVERTED) if entry.task.id == task.id)
        waits = f"The revert waits in the queue, which `punchlist land` runs. {summary.halted or ''}"
        raise Refused(
            Code.CANNOT_REVERT,
            f"The work on {label(task)} is still on {branch}. {next(failed, waits)}".strip(),
        )
    return queries.by_ids(context, list({task.id: None} | {each.task: None for each in planned.landed}))
