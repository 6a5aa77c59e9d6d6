"""A run's work on its way to the landing branch. The merge queue does the git work, and records it here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..config.schema import Check, Review
from ..model import fields, lifecycle
from ..model.breaker import Suspect
from ..model.check_run import CheckRun
from ..model.event import Action
from ..model.proof import Proof
from ..model.run import Blame, Outcome, Run, RunClaim
from ..model.status import DONE
from ..model.submission import (
    OPEN_STATES,
    Effect,
    Reservation,
    Submission,
    SubmissionState,
    must_wait,
    needs_a_person,
    sending_back,
    tip_of,
)
from ..model.task import Task, stage_of
from ..tasks import transitions, validation
from ..tasks.submission_moves import move
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from ..workers import registry, retries, runs
from . import acceptance, reverts

NO_CHANGE = "no change to land"
OUTDATED = "A person changed the task during this attempt. Bring the work in line with its new text."


class QueueEntry(NamedTuple):
    """A submission that is under way, with its task and its check as they now are."""

    submission: Submission
    task: Task
    check: str | None  # the one that it must pass
    commands: tuple[str, str]  # that check's, and `setup`
    must_wait: bool  # for the rework of a task that has some of its files to itself


@writes()
def submit(uow: UnitOfWork, ended: Run, draft: Submission) -> Submission | None:
    """End the run, and offer its work. Gives None if the run has lost its task, or that has just got subtasks."""
    stored = uow.runs.get(ended.id)
    if not stored or stored.outcome != Outcome.RUNNING or stored.claim != RunClaim.HELD:
        return None
    if (task := uow.get(ended.task)).subtasks_left:
        return None
    submission = draft._replace(id=uow.submissions.next_id(), created_at=uow.now, worker=stored.worker)
    uow.submissions.put(submission)
    uow.runs.end_claim(task.id, RunClaim.SUBMITTED, "")
    held = lifecycle.submit(task)._replace(work=None if draft.head == draft.base else draft.head)
    detail = {"submission": submission.id, "branch": draft.branch, "note": draft.note}
    uow.save(task, held, Action.QUEUED, **detail, flags=list(draft.flags) or None)
    retries.end(uow, ended._replace(outcome=Outcome.SUBMITTED))
    if stored.outdated:  # at the last moment
        send_back(uow, submission, OUTDATED, None)
    else:
        _return_for_findings(uow, submission)
    return submission


@writes()
def keep_work(uow: UnitOfWork, task_id: str, run_id: int | None, commit: str | None) -> None:
    """Make this the work that the task's next run starts from, unless a later run has begun."""
    if run_id is None or all(run.id <= run_id or run.errand for run in uow.runs.of_task(task_id)):
        uow.tasks.set_work(task_id, commit)


@reads
def under_way(uow: UnitOfWork, branch: str, *states: SubmissionState) -> list[QueueEntry]:
    """Those that are being checked or are queued, in the order in which they are to land: by priority, then age."""
    wanted = states or (SubmissionState.CHECKING, SubmissionState.QUEUED)
    found = [each for state in wanted for each in uow.submissions.open(state) if each.branch == branch]
    tasks = {task.id: task for task in uow.tasks.many([each.task for each in found])}
    reserved = uow.submissions.reservations() if found else {}
    entries = [
        _entry(uow, each, tasks[each.task], must_wait(each.task, each.files, reserved)) for each in found
    ]
    return sorted(entries, key=lambda entry: (lifecycle.rank(entry.task), entry.submission.id))


def is_for_review(submission: Submission, review: Review) -> bool:
    """Whether a person or the reviewer agent has yet to approve it."""
    if submission.reverts or (submission.judge and not submission.judge_run):
        return False
    return needs_a_person(submission, review.when) or bool(review.agent and not submission.judge)


@writes()
def recall(uow: UnitOfWork, ids: Collection[int]) -> None:
    """Take work out of the queue for which the settings have come to ask for a review."""
    for submission in uow.submissions.open(SubmissionState.QUEUED):
        if submission.id in ids and not submission.intent and is_for_review(submission, uow.settings.review):
            move(uow, submission, SubmissionState.CHECKING, checked_at=None)


@writes()
def examine_again(uow: UnitOfWork, ids: Collection[int], *, is_suspect: bool) -> None:
    """Take work out of the queue, for the gates to look at what a batch's run has shown."""
    for submission in uow.submissions.open(SubmissionState.QUEUED):
        if submission.id in ids and not submission.intent:
            move(
                uow,
                submission,
                SubmissionState.CHECKING,
                checked_at=None,
                is_suspect=is_suspect,
                has_outcomes=True,
            )


@writes()
def adopt(uow: UnitOfWork, ids: Collection[int], worker_id: str) -> None:
    """Take over those of the submissions whose worker is gone."""
    alive = {worker.id for worker in registry.alive(uow)}
    for submission in filter(None, map(uow.submissions.get, ids)):
        if submission.is_open and submission.worker not in alive:
            uow.submissions.put(submission._replace(worker=worker_id), submission)


@writes()
def record_gates(uow: UnitOfWork, examined: Submission, worker_id: str) -> None:
    """Store what its gates and its check showed, and send it on to whoever is to see it next."""
    stored = uow.submissions.get(examined.id)
    if not stored or stored.state != SubmissionState.CHECKING or stored.worker != worker_id:
        return
    found = {
        name: getattr(examined, name)
        for name in (
            "findings",
            "output",
            "message",
            "evidence",
            "lost_tests",
            "criteria",
            "has_acceptance_tests",
        )
    }
    submission = stored._replace(**found, checked_at=uow.now)
    uow.submissions.put(submission, stored)
    uow.record(
        Action.CHECKED, submission.task, submission=submission.id, flags=list(submission.flags) or None
    )
    if _return_for_findings(uow, submission) or uow.settings.review.agent:
        return
    if needs_a_person(submission, uow.settings.review.when):
        move(uow, submission, SubmissionState.REVIEW)
        retries.check_passed(uow, uow.settings.check_for(uow.get(submission.task).check))
    else:
        move(uow, submission, SubmissionState.QUEUED)


def _return_for_findings(uow: UnitOfWork, submission: Submission) -> bool:
    if found := sending_back(submission.findings):
        reason = "\n".join(f"{each.text}\n{each.output}".strip() for each in found)
        send_back(
            uow, submission, reason, Blame.TASK if any(each.effect == Effect.FAIL for each in found) else None
        )
    return bool(found)


@reads
def latest_of_others(uow: UnitOfWork, clone: str) -> list[Submission]:
    """Those that are open, and the last that landed a commit, where they were made in another clone."""
    found = [each for state in OPEN_STATES for each in uow.submissions.open(state)]
    return [each for each in (*found, *uow.submissions.last_landed()) if each.clone not in (None, clone)]


def _entry(uow: UnitOfWork, submission: Submission, task: Task, waits: bool) -> QueueEntry:
    settings = uow.settings
    check = reverts.check_for(uow, task) if submission.reverts else settings.check_for(task.check)
    return QueueEntry(
        submission,
        task,
        check,
        (settings.checks.get(check or "", Check()).run, settings.dispatch.setup),
        waits,
    )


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

    False if the worker has lost the queue, a submission has ended, or the settings now ask more of one.
    """
    if not registry.leads_queue(uow, worker_id):
        return False
    queued = {
        each.submission.id: each
        for each in under_way(uow, checked[0].submission.branch, SubmissionState.QUEUED)
    }
    for seen in checked:
        now = queued.get(seen.submission.id)
        if not now or now.must_wait or (now.check, now.commands) != (seen.check, seen.commands):
            return False
        if is_for_review(now.submission, uow.settings.review):
            return False
    if any(reverts.end_if_outdated(uow, each.submission) for each in checked if each.submission.reverts):
        return False
    for submission in (queued[each.submission.id].submission for each in checked):
        uow.submissions.put(submission._replace(commit=commits[submission.id], intent=intent), submission)
    return True


@writes()
def drop_intent(uow: UnitOfWork, intent: str) -> None:
    for submission in uow.submissions.open(SubmissionState.QUEUED):
        if submission.intent == intent:
            uow.submissions.put(submission._replace(commit=None, intent=None), submission)


@writes()
def complete(uow: UnitOfWork, intent: str, ran: Proof | None) -> list[tuple[Submission, Task]]:
    """The branch has moved, so complete the tasks that were to land with it. `ran` is their check's result."""
    landed = [each for each in uow.submissions.open(SubmissionState.QUEUED) if each.intent == intent]
    tip = tip_of(intent)
    for submission in landed:
        move(uow, submission, SubmissionState.LANDED, revision=uow.revision())
        uow.submissions.reserve(submission.task, ())
        if submission.reverts:
            reverts.complete(uow, submission)
            continue
        commit, task = submission.commit, uow.get(submission.task)
        proof = Proof("commit", commit, "found") if commit else Proof("text", f"{NO_CHANGE} on {tip[:12]}")
        if ran:
            proof = ran._replace(kind=proof.kind, value=proof.value, level=submission.level)
        acceptance.have_landed(uow, task)
        unsaid = [line for line in submission.note.split("\n") if line not in task.notes.split("\n")]
        notes = fields.tail("\n".join(filter(None, (task.notes, *unsaid)))) if unsaid else task.notes
        done = lifecycle.complete(task, DONE, proof, uow.now)._replace(notes=notes, work=None)
        transitions.save(
            uow, task, validation.validate(uow, task, done), Action.COMPLETED, submission=submission.id
        )
        retries.conclude(
            uow, submission.run, Outcome.DONE, f"landed as {commit[:12]}" if commit else NO_CHANGE
        )
    retries.check_passed(uow, ran and ran.check)
    return [(each._replace(state=SubmissionState.LANDED), uow.get(each.task)) for each in landed]


@writes()
def send_back(
    uow: UnitOfWork, seen: Submission, reason: str, blame: Blame | None, failed: CheckRun | None = None
) -> None:
    """Give the task back to its stage with its work, or fail it. `failed` is the run of its check that says why."""
    submission = uow.submissions.get(seen.id)
    if not submission or submission.state != seen.state or submission.intent:
        return
    if submission.reverts:
        reverts.give_up(uow, submission, reason)
        return
    if failed:  # a note, such as of a file that git ignores, may be the cause
        reason = "\n".join(
            [reason, *(each.text for each in submission.findings if each.effect == Effect.NOTE)]
        )
    move(
        uow,
        submission,
        SubmissionState.RETURNED,
        reason=reason,
        conflicts=seen.conflicts,
        conflicts_with=seen.conflicts_with,
    )
    if seen.conflicts:
        uow.submissions.reserve(submission.task, seen.conflicts)
    task = uow.get(submission.task)
    edit = {"status": stage_of(task), "blocked_reason": task.blocked_reason}
    transitions.change(uow, task, edit, submission=submission.id)
    # A shared check is green on the base, or the work would not be blamed. If other work has passed it, it is sound.
    is_sound = failed and not failed.task and uow.check_runs.has_passed_work(failed.recipe)
    suspect = Suspect("check", failed.check) if failed and blame == Blame.TASK and not is_sound else None
    retries.conclude(uow, submission.run, Outcome.RETRY, reason, blame, suspect)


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
def is_wanted(uow: UnitOfWork, saved: Collection[tuple[str, str]]) -> list[bool]:
    """For each task and commit, whether some host may yet need that work. Another project's tasks are unknown here."""

    tasks = {task.id: task for task in uow.tasks.many([task_id for task_id, _ in saved])}

    def wants(task_id: str, commit: str) -> bool:
        if not (task := tasks.get(task_id)):
            return not uow.history.latest(task_id)
        if commit == task.work or uow.runs.in_progress_on(task_id):
            return True
        return bool((offered := uow.submissions.open_of(task_id)) and offered.head == commit)

    return [wants(*each) for each in saved]


@reads
def landed_since(uow: UnitOfWork, time: str) -> list[Submission]:
    return uow.submissions.landed_since(time)


@reads
def of_task(uow: UnitOfWork, task_id: str) -> list[Submission]:
    return uow.submissions.of_task(task_id)


@reads
def reservations(uow: UnitOfWork) -> dict[str, Reservation]:
    return uow.submissions.reservations()


@reads
def last_source(uow: UnitOfWork, branch: str) -> str | None:
    """The person's branch from which the work that last landed was dispatched, if it landed on this branch."""
    return next((each.source for each in uow.submissions.last_landed() if each.branch == branch), None)
