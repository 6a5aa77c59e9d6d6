"""The list of what needs a person."""

from ..board import offers
from ..board.render import notice_text
from ..landing.verification import TAKEN_OUT
from ..model import times
from ..model.errors import counted, some
from ..model.failure import has_failed, reason_of
from ..model.faults import AlertKind
from ..model.need import Kind, Need
from ..model.policy import ClaimMode
from ..model.run import stop_notice
from ..model.status import asks_a_person, word_key
from ..model.submission import Flag, SubmissionState
from ..model.task import Task, label
from ..store.tasks import Where
from ..tasks import subtasks
from ..tasks.context import program_for
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork
from ..workers import alerts, registry

_MOST = 500  # of each kind
_OF_ALERT: dict[AlertKind, Kind] = {
    AlertKind.AGENT: "agent",
    AlertKind.BASE: "base",
    AlertKind.BRANCH: "branch",
}


def _asking(uow: UnitOfWork) -> list[Where]:
    """The open tasks with a status like `needs input`, which a table or a board keeps as it was written."""
    return [Where("staged", stage) for stage in uow.tasks.stages() if asks_a_person(stage)]


def _stuck(uow: UnitOfWork) -> dict[str, list[str]]:
    """Less those that ask a question, so that a task has one need at a time."""
    stuck = uow.tasks.stuck()
    asking = {task.id for where in _asking(uow) for task in uow.tasks.many(list(stuck), where)}
    return {task_id: blockers for task_id, blockers in stuck.items() if task_id not in asking}


def _waiting_in_vain(uow: UnitOfWork) -> list[Need]:
    stuck = _stuck(uow)
    tasks = uow.tasks.many(list(stuck)[:_MOST])
    labels = {b.id: label(b) for b in uow.tasks.many(list({b for t in tasks for b in stuck[t.id]}))}
    return [
        Need(
            "stuck",
            t.id,
            t.title,
            f"It waits for the cancelled {some(labels[b] for b in stuck[t.id])}.",
            tuple(stuck[t.id]),
        )
        for t in tasks
    ]


def _review(uow: UnitOfWork, task: Task) -> Need:
    if not (submission := uow.submissions.open_of(task.id)):  # the task came from another store's board
        text = f"Its work waits in the checkout where it was done. If that is gone, run `punchlist release {task.id}`."
        return Need("review", task.id, task.title, text)
    changed = f"{submission.agent} changed {counted(len(submission.files), 'file')}."
    evidence = Flag.UNTESTED not in submission.flags and submission.evidence and submission.evidence.sentence
    lines = [
        *(finding.summary for finding in submission.findings),
        submission.reason,
        evidence or None,
        changed,
    ]
    return Need("review", task.id, task.title, "\n".join(filter(None, lines)), flags=submission.flags)


def _blocked(uow: UnitOfWork, task: Task) -> Need:
    text, latest = reason_of(task) or task.message, uow.submissions.latest(task.id)
    if has_failed(task):
        return Need("failed", task.id, task.title, text)
    if latest and latest.state == SubmissionState.SET_ASIDE and latest.reason == text:
        taken = f"{program_for(uow.space)} taken {task.id}"
        advice = f"Reopen it to have an agent redo it. If you have that work, run `{taken}`."
        return Need("branch", task.id, task.title, f"{text}\n{advice}")
    if latest and latest.state == SubmissionState.REVERTED and latest.rejection == text:
        return Need("reverted", task.id, task.title, f"Its work was reverted: {text}")
    last = uow.runs.get(uow.runs.last_attempt(task.id) or 0)
    if last and last.stopped_by and text.startswith(stop_notice(last.stopped_by)):
        return Need("stopped", task.id, task.title, text)
    return Need(
        "held" if word_key(task.status) in ("onhold", "deferred") else "question", task.id, task.title, text
    )


def _decayed(uow: UnitOfWork, task: Task) -> Need:
    latest, summary = uow.submissions.latest(task.id), task.proof.summary if task.proof else ""
    return Need("decayed", task.id, task.title, TAKEN_OUT if latest and latest.is_taken_out else summary)


def _new_task(task: Task) -> Need:
    return Need(
        "new_task",
        task.id,
        task.title,
        f"A run on {task.found_in} added it.\n{task.description or task.blocked_reason}".strip(),
    )


def _alerts(uow: UnitOfWork) -> list[Need]:
    return [
        Need(_OF_ALERT[alert.kind], alert.name, alert.name, alert.text)
        for alert in alerts.current(uow)
        if alert.kind != AlertKind.RESTING
    ]


def _left_in_queue(uow: UnitOfWork) -> list[Need]:
    if not (left := uow.submissions.ids_under_way()) or registry.alive(uow):
        return []
    awaiting = sum(each.awaits_reviewer for each in uow.submissions.open(SubmissionState.CHECKING))
    command, what = ("dispatch", "for the reviewer agent") if awaiting == len(left) else ("land", "to land")
    text = f"The work of {counted(len(left), 'task')} waits {what}, and no dispatcher is running."
    return [Need("queue", command, "The merge queue", text)]


@reads
def needs(uow: UnitOfWork) -> list[Need]:
    """What holds up all work comes first, then what holds up one task."""

    def first(where: Where) -> list[Task]:
        return uow.tasks.page(where, "priority", _MOST)

    unapproved = first(Where("review"))
    held = [_blocked(uow, t) for where in (Where("asked"), *_asking(uow)) for t in first(where)]
    offered = offers.by_number(uow)
    found = [
        *_alerts(uow),
        *_left_in_queue(uow),
        *(_review(uow, t) for t in unapproved if t.hold == ClaimMode.REVIEW),
        *sorted(held, key=lambda need: need.kind == "failed"),
        *(_new_task(t) for t in unapproved if t.hold == ClaimMode.APPROVAL),
        *_waiting_in_vain(uow),
        *(
            Need(
                "stale", t.id, t.title, f"The lease of {t.owner} ended at {times.local(t.lease_until or '')}."
            )
            for t in first(Where("stale"))
        ),
        *(_decayed(uow, t) for t in first(Where("decayed"))),
        *(
            Need("notice", str(n.id), "The board", notice_text(n), applies=str(n.id) in offered)
            for n in uow.notices.all()[:_MOST]
        ),
    ]
    waiting, program = (
        subtasks.held_up(uow, [need.task for need in found if need.task]),
        program_for(uow.space),
    )
    unstarted = (
        uow.tasks.count(Where("pending")) if any(need.kind in ("agent", "base") for need in found) else 0
    )
    return [
        need._replace(
            holds_up=unstarted if need.kind in ("agent", "base") else waiting.get(need.task or "", 0),
            program=program,
        )
        for need in found
    ]


@reads
def count(uow: UnitOfWork) -> int:
    """How many needs there are, including those past the most that `needs` gives."""
    views = (Where("review"), Where("asked"), Where("stale"), Where("decayed"), *_asking(uow))
    others = (_alerts(uow), _left_in_queue(uow), _stuck(uow), uow.notices.all())
    return sum(map(uow.tasks.count, views)) + sum(map(len, others))
