"""A run's work on its way to the landing branch. The merge queue does the git work, and records it here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model import fields, lifecycle
from ..model.event import Action
from ..model.failure import cause
from ..model.proof import Proof
from ..model.run import Blame, Outcome, Run, RunClaim
from ..model.status import DONE, FAILED, IN_PROGRESS
from ..model.submission import OPEN_STATES, Submission, SubmissionState, tip_of
from ..model.task import Task, stage_of
from ..tasks import transitions, validation
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from ..workers import registry, runs
from . import reverts

NO_CHANGE = "no change to land"


class QueueEntry(NamedTuple):
    """A submission, with its task as it now is."""

    submission: Submission
    task: Task
    check: str | None  # the one that it must pass


@writes()
def submit(uow: UnitOfWork, ended: Run, draft: Submission) -> Submission | None:
    """End the run, and offer its work. Gives None if the run has lost its task, or that has just got subtasks."""
    stored = uow.runs.get(ended.id)
    if not stored or stored.outcome != Outcome.RUNNING or stored.claim != RunClaim.HELD:
        return None
    if (task := uow.get(ended.task)).subtasks_left:
        return None
    submission = _offer(uow, task, draft)
    runs.end(uow, ended._replace(outcome=Outcome.SUBMITTED))
    return submission


@writes()
def submit_without_run(uow: UnitOfWork, draft: Submission) -> None:
    """Offer work that was finished before the store had submissions, if its task is ready."""
    if (task := uow.tasks.get(draft.task)) and task.ready:
        _offer(uow, transitions.change(uow, task, {"status": IN_PROGRESS}), draft)


def _offer(uow: UnitOfWork, task: Task, draft: Submission) -> Submission:
    submission = draft._replace(id=uow.submissions.next_id(), created_at=uow.now)
    uow.submissions.insert(submission)
    uow.runs.end_claim(task.id, RunClaim.SUBMITTED, "")
    held = lifecycle.submit(task)._replace(work=None if draft.head == draft.base else draft.head)
    uow.save(
        task,
        held,
        Action.QUEUED,
        submission=submission.id,
        branch=draft.branch,
        note=draft.note,
        flags=list(draft.flags) or None,
    )
    return submission


@writes()
def keep_work(uow: UnitOfWork, task_id: str, run_id: int | None, commit: str | None) -> None:
    """Make this the work that the task's next run starts from, unless a later run has begun."""
    if run_id is None or all(run.id <= run_id or run.errand for run in uow.runs.of_task(task_id)):
        uow.tasks.set_work(task_id, commit)


@reads
def waiting(uow: UnitOfWork, branch: str, state: SubmissionState) -> list[QueueEntry]:
    """The open submissions in this state, in the order in which they are to land: by priority, and then by age."""
    found = [each for each in uow.submissions.open(state) if each.branch == branch]
    tasks = {task.id: task for task in uow.tasks.many([each.task for each in found])}
    entries = [_entry(uow, each, tasks[each.task]) for each in found]
    return sorted(entries, key=lambda entry: (lifecycle.rank(entry.task), entry.submission.id))


@reads
def latest_of_others(uow: UnitOfWork, clone: str) -> list[Submission]:
    """Those that are open, and the last that landed a commit, where they were made in another clone."""
    found = [each for state in OPEN_STATES for each in uow.submissions.open(state)]
    return [each for each in (*found, *uow.submissions.last_landed()) if each.clone not in (None, clone)]


def _entry(uow: UnitOfWork, submission: Submission, task: Task) -> QueueEntry:
    check = reverts.check_for(uow, task) if submission.reverts else uow.settings.check_for(task.check)
    return QueueEntry(submission, task, check)


@reads
def settled_among(uow: UnitOfWork, ids: Collection[int]) -> list[tuple[Submission, Run | None]]:
    """Those that have ended or wait for a person, each with its run."""
    gone = map(uow.submissions.get, sorted(set(ids).difference(uow.submissions.ids_under_way())))
    return [(each, runs.get(uow, each.run)) for each in gone if each]


@writes()
def intend(
    uow: UnitOfWork,
    checked: Sequence[QueueEntry],
    commits: Mapping[int, str | None],
    intent: str,
    worker_id: str,
) -> bool:
    """Record that the branch is about to move.

    False if the worker has lost the queue, a submission has ended, or its task's check has changed.
    """
    if not registry.leads_queue(uow, worker_id):
        return False
    still_open = uow.submissions.ids_under_way()
    tasks = {task.id: task for task in uow.tasks.many([entry.task.id for entry in checked])}
    if any(s.id not in still_open or tasks[seen.id].check != seen.check for s, seen, _ in checked):
        return False
    if any(reverts.end_if_outdated(uow, each.submission) for each in checked if each.submission.reverts):
        return False
    for submission, _, _ in checked:
        uow.submissions.update(submission, commit=commits[submission.id], intent=intent)
    return True


@writes()
def drop_intent(uow: UnitOfWork, intent: str) -> None:
    for submission in uow.submissions.open(SubmissionState.QUEUED):
        if submission.intent == intent:
            uow.submissions.update(submission, commit=None, intent=None)


@writes()
def complete(uow: UnitOfWork, intent: str, ran: Proof | None) -> list[Submission]:
    """The branch has moved, so complete the tasks that were to land with it. `ran` is their check's result."""
    landed = [each for each in uow.submissions.open(SubmissionState.QUEUED) if each.intent == intent]
    tip = tip_of(intent)
    for submission in landed:
        uow.submissions.update(submission, state=SubmissionState.LANDED, ended_at=uow.now, intent=None)
        if submission.reverts:
            reverts.complete(uow, submission)
            continue
        commit, task = submission.commit, uow.get(submission.task)
        proof = Proof("commit", commit, "found") if commit else Proof("text", f"{NO_CHANGE} on {tip[:12]}")
        if ran:
            proof = ran._replace(kind=proof.kind, value=proof.value)
        unsaid = [line for line in submission.note.split("\n") if line not in task.notes.split("\n")]
        notes = fields.tail("\n".join(filter(None, (task.notes, *unsaid)))) if unsaid else task.notes
        done = lifecycle.complete(task, DONE, proof, uow.now)._replace(notes=notes, work=None)
        transitions.save(
            uow, task, validation.validate(uow, task, done), Action.COMPLETED, submission=submission.id
        )
        runs.conclude(uow, submission.run, Outcome.DONE, f"landed as {commit[:12]}" if commit else NO_CHANGE)
    return landed


@writes()
def send_back(uow: UnitOfWork, seen: Submission, outcome: Outcome, reason: str, blame: Blame) -> None:
    """Give the task back to its stage with its work, or fail it."""
    submission = uow.submissions.get(seen.id)
    if not submission or not submission.is_open or submission.intent:
        return
    if submission.reverts:
        reverts.give_up(uow, submission, reason)
        return
    uow.submissions.update(submission, state=SubmissionState.RETURNED, ended_at=uow.now, reason=reason)
    task = uow.get(submission.task)
    failed = outcome == Outcome.FAILED
    edit = {
        "status": FAILED if failed else stage_of(task),
        "blocked_reason": cause(reason) if failed else task.blocked_reason,
    }
    transitions.change(uow, task, edit, submission=submission.id)
    runs.conclude(uow, submission.run, outcome, reason, blame)


@reads
def heads(uow: UnitOfWork, task_ids: Iterable[str]) -> set[str]:
    """The saved commit of each of these tasks whose last submission landed."""
    latest = map(uow.submissions.latest, task_ids)
    return {
        each.head
        for each in latest
        if each and each.state in (SubmissionState.LANDED, SubmissionState.REVERTED)
    }


@reads
def is_wanted(uow: UnitOfWork, saved: Iterable[tuple[str, str]]) -> list[bool]:
    """For each task and commit, whether some host may yet need that work. Another project's tasks are unknown here."""

    def wants(task_id: str, commit: str) -> bool:
        if not (task := uow.tasks.get(task_id)):
            return not uow.history.latest(task_id)
        offered = uow.submissions.open_of(task_id)
        return commit in (task.work, offered and offered.head) or bool(uow.runs.in_progress_on(task_id))

    return [wants(*each) for each in saved]
