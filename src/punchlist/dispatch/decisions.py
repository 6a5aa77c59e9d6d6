"""Running the merge queue with no agent: by itself, and for a person who approves or reverts work."""

from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

from ..git import merged
from ..landing import following, revert_commit, reverts, reviews
from ..landing.hosts import Hosts
from ..landing.landing_branch import LandingBranch
from ..landing.reviews import Judged
from ..model.dispatch import Step, Summary
from ..model.errors import Code, Refused
from ..model.policy import DISPATCHER, ClaimMode
from ..model.submission import Submission, SubmissionState
from ..model.task import Task, label
from ..tasks import queries
from ..tasks.context import Context
from ..workers import registry
from ..workers.this_worker import ThisWorker
from .clones import Clones
from .reporter import base_alerts
from .worker import Listener, Worker


class Approved(NamedTuple):
    judged: list[Judged]  # as they are once the queue has run
    landings: list[Summary]  # one for each branch whose queue this call ran


def as_queue(context: Context) -> Context:
    return context.with_policy(DISPATCHER._replace(claim_mode=ClaimMode.LANDING))


def land(
    context: Context, branch: str | None, listener: Listener, only: Sequence[tuple[Task, Submission]] = ()
) -> Summary:
    """Returns once the queue has nothing that can land. If another process runs it, this waits for that.

    With `only`, it returns once those have their verdict, and neither runs gates nor merges in the person's commits.
    """
    summary = Summary()
    if not queries.revision(context):
        return summary
    worker = Worker(as_queue(context), summary, listener)
    clones = Clones(worker, branch, dispatches=False, only_lands=bool(only))
    for task, submission in only:
        clones.watch(submission, task)

    def step() -> bool:
        list(worker.presence.recover_others(clones.save_abandoned))
        for event in clones.step():
            summary.add_event(event)
            worker.emit(event)
        return clones.is_busy and (not only or any(clones.watches(task) for task, _ in only))

    with worker.registered():
        list(worker.presence.recover_others(clones.save_abandoned))
        with clones.opened():
            worker.loop(step)
        worker.reporter.close(base_alerts(worker.faults, clones.base))
    return summary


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
        land(context, branch, lambda _: None, only)
        for branch, only in by_branch.items()
        if not registry.has_queue_leader(context.without_board(), branch)
    ]


def revert(context: Context, reference: str, why: str, *, cascade: bool = False) -> list[Task]:
    """Take the task's landed work out, and wait for the queue to do so. Gives the tasks whose work went."""
    planned = reverts.plan(context, reference, why, cascade=cascade)
    task, branch = planned.task, planned.landed[0].branch
    presence = ThisWorker(context)
    target = LandingBranch(context, branch, presence.id)
    target.require_not_checked_out(Code.BRANCH_CHECKED_OUT)
    target.refresh()
    if (head := target.persons_commit()) and _must_follow_first(target, planned.landed, head):
        with presence.registered():
            following.follow(target, head, context.cancel or Event())
    draft = revert_commit.draft(target, planned, why, context.actor)
    Hosts(target).publish(task.id, draft.head)
    queued = reverts.submit(context, draft, cascade=cascade)
    summary = land(context, branch, lambda _: None, [(task, queued)])
    if not any(entry.task.id == task.id for entry in summary.ended(Step.REVERTED)):
        failed = (entry.reason for entry in summary.ended(Step.NOT_REVERTED) if entry.task.id == task.id)
        waits = f"The revert waits in the queue, which `punchlist land` runs. {summary.halted or ''}"
        raise Refused(
            Code.CANNOT_REVERT,
            f"The work on {label(task)} is still on {branch}. {next(failed, waits)}".strip(),
        )
    return queries.by_ids(context, list({task.id: None} | {each.task: None for each in planned.landed}))


def _must_follow_first(branch: LandingBranch, landed: Sequence[Submission], head: str) -> bool:
    """To git, work and its revert are no change. Merging both would leave the person's squashed copy in place."""
    repository = branch.repository
    if not repository.tip(branch.name):
        return True
    places = merged.places(repository.root, [each.commit or "" for each in reversed(landed)], head)
    return any(
        place == merged.Place.MERGED and not repository.contains(head, commit)
        for commit, place in places.items()
    )
