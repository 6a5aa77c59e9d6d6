"""Starting and ending the dispatcher's runs. All dispatchers of a project count them alike."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from ..model import fields, paths
from ..model.errors import Code, Refused
from ..model.event import Action
from ..model.failure import cause
from ..model.policy import ClaimMode
from ..model.run import FAILURES, UNCOUNTED, Attempts, Blame, Outcome, Progress, Run, RunClaim
from ..model.status import FAILED, IN_PROGRESS, PENDING, word_key
from ..model.submission import Flag, must_wait
from ..model.task import Task, label, stage_of
from ..store.tasks import Where
from ..tasks import transitions
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork


class Started(NamedTuple):
    task: Task  # as it is once claimed
    run: Run


def _shown(uow: UnitOfWork, run: Run) -> Run:
    return run._replace(log=uow.project.in_folder(run.log))


@reads
def of_task(uow: UnitOfWork, task_id: str) -> list[Run]:
    """A task's runs, oldest first."""
    return [_shown(uow, run) for run in uow.runs.of_task(task_id)]


@reads
def get(uow: UnitOfWork, run_id: int | None) -> Run | None:
    run = uow.runs.get(run_id) if run_id else None
    return run and _shown(uow, run)


@reads
def in_progress(uow: UnitOfWork) -> list[Run]:
    return [_shown(uow, run) for run in uow.runs.in_progress()]


@reads
def latest(uow: UnitOfWork, count: int) -> list[Run]:
    """Latest first."""
    return [_shown(uow, run) for run in reversed(uow.runs.after(uow.runs.next_id() - 1 - count))]


@reads
def with_task(uow: UnitOfWork, run: Run) -> tuple[Run, Task | None]:
    """The run and its task, as they now are."""
    return _shown(uow, uow.runs.get(run.id) or run._replace(claim=RunClaim.LOST)), uow.tasks.get(run.task)


@reads
def attempts(uow: UnitOfWork, task: Task, once: str | None = None, *, is_tester: bool = False) -> Attempts:
    """A run that the task gets only `once` counts its tries apart."""
    earlier = uow.runs.of_task(task.id)
    passed = max((run.id for run in earlier if run.outcome in (Outcome.DONE, Outcome.REJECTED)), default=0)
    failures = [
        run.reason or ""
        for run in earlier
        if run.id > passed
        and run.outcome in FAILURES
        and run.blame != Blame.MACHINE
        and not run.reviews
        and run.is_tester == is_tester
    ]
    retried = (
        run.once == once and (run.outcome, run.blame) == (Outcome.RETRY, Blame.TASK) for run in earlier
    )
    tries = sum(retried) if once else sum(run.spent for run in earlier)
    return Attempts(failures, tries, uow.visits.count(task.id, word_key(stage_of(task))))


def has_run(uow: UnitOfWork, task_id: str, once: str) -> bool:
    """Whether the task has had the run that it gets only once."""
    return any(
        run.once == once and run.outcome not in (*UNCOUNTED, Outcome.RETRY)
        for run in uow.runs.of_task(task_id)
    )


@reads
def is_running(uow: UnitOfWork, task_id: str) -> bool:
    return bool(alive_on(uow, task_id))


def alive_on(uow: UnitOfWork, task_id: str) -> list[Run]:
    """The runs on the task whose dispatchers are alive."""
    its = uow.runs.in_progress_on(task_id)
    alive = {worker.id for worker in uow.workers.all() if worker.is_alive(uow.now)} if its else set()
    return [run for run in its if run.worker in alive]


@writes(exclusive=False)
def record_progress(uow: UnitOfWork, by_run: Mapping[int, Progress]) -> None:
    """The history does not record it."""
    for run_id, progress in sorted(by_run.items()):
        if (run := uow.runs.get(run_id)) and run.outcome == Outcome.RUNNING:
            uow.runs.update(run_id, **progress._asdict())


@reads
def to_resume(uow: UnitOfWork, run: Run) -> Run | None:
    """The attempt before this one, if its agent can go on with that conversation."""
    earlier = [each for each in uow.runs.of_task(run.task) if each.id < run.id and not each.errand]
    if (
        run.errand
        or not earlier
        or not (last := earlier[-1]).session
        or (last.agent, last.role) != (run.agent, run.role)
    ):
        return None
    task = uow.tasks.get(run.task)
    is_new_work = last.outcome == Outcome.MOVED or (last.outcome == Outcome.DONE and task and task.every)
    return None if is_new_work else last


@writes()
def start(uow: UnitOfWork, seen: Task, draft: Run) -> Started:
    """Record a run, and claim its task if the draft says so. Refused if the task is no longer as it was seen."""
    task = uow.get(seen.id)
    if task.status != seen.status or (draft.once and has_run(uow, task.id, draft.once)):
        raise Refused(Code.ALREADY_CLAIMED, f"{label(task)} was taken by another worker.")
    if task.parent and not draft.errand and is_running(uow, task.parent):
        raise Refused(
            Code.ALREADY_CLAIMED,
            f"The agent that is splitting the parent of {label(task)} has not ended yet.",
        )
    if uow.workers.pause():
        raise Refused(Code.PAUSED, "Dispatch is paused.")
    lands = uow.caller.policy.claim_mode == ClaimMode.LANDING
    if lands and is_running(uow, task.id):
        raise Refused(Code.ALREADY_CLAIMED, f"The last run of {label(task)} is still in its folder.")
    reserved = uow.submissions.reservations() if lands and not draft.errand else {}
    if task.id in reserved and must_wait(task.id, reserved[task.id].paths, reserved):
        raise Refused(Code.ALREADY_CLAIMED, f"Another task's rework has files of {label(task)} to itself.")
    if not draft.reviews and (other := _busy_with_paths(uow, task)):
        raise Refused(
            Code.PATHS_BUSY, f"its paths overlap with those of {label(other)}, which is being worked on"
        )
    if draft.claim and task.state == "blocked":
        # A claim on a failed task gives it back as failed.
        reopened = transitions.change(uow, task, {"status": PENDING, "blocked_reason": task.blocked_reason})
        started = transitions.change(uow, reopened, {"status": IN_PROGRESS})
        task = uow.save(started, started._replace(stage=task.status), Action.EDITED)
    elif draft.claim:
        task = transitions.change(uow, task, {"status": IN_PROGRESS})
    name = (
        f"{uow.now[:19].translate(str.maketrans('T', '-', '-:'))}-{draft.attempt}-{os.urandom(2).hex()}.log"
    )
    run = draft._replace(id=uow.runs.next_id(), log=f"logs/{task.id}/{name}", started_at=uow.now, lands=lands)
    run = run._replace(delivered=uow.comments.next_id() - 1)  # its prompt has these
    uow.runs.insert(run)
    uow.record(Action.RUN_STARTED, task.id, agent=run.agent, attempt=run.attempt, log=run.log, once=run.once)
    return Started(task, _shown(uow, run))


def _busy_with_paths(uow: UnitOfWork, task: Task) -> Task | None:
    """A task that is being worked on and may touch the same files."""
    active = uow.tasks.page(Where("active"), "age") if task.paths else []
    busy = (t for t in active if t.id != task.id and not t.stale and t.hold != ClaimMode.REVIEW)
    return next((t for t in busy if paths.overlap(task.paths, t.paths)), None)


@writes()
def fail_for_bouncing(uow: UnitOfWork, seen: Task, visits: int) -> Task:
    reason = f"It was handed to {stage_of(seen)} {visits} times, and keeps coming back."
    return transitions.change(uow, uow.get(seen.id), {"status": FAILED, "blocked_reason": reason})


@writes()
def end(uow: UnitOfWork, ended: Run, note: str = "") -> Task | None:
    """Record how a run ended. If it still has its task, give that back or fail it, and return it."""
    stored = uow.runs.get(ended.id)
    if not stored or stored.outcome != Outcome.RUNNING:
        return None  # another dispatcher took this one for dead, and ended the run
    held = stored.claim == RunClaim.HELD
    if task := uow.tasks.get(ended.task):
        edit = {"status": stage_of(task), "blocked_reason": task.blocked_reason} if held else {}
        if ended.outcome == Outcome.FAILED and not ended.errand and (held or task.state == "open"):
            edit = {"status": FAILED, "blocked_reason": cause(ended.reason or "")}
        if note:
            edit["notes"] = fields.tail("\n".join(filter(None, (task.notes, note))))
        if edit:
            # The caller lacks the token if the agent gave the task back, or if the run was a dead dispatcher's.
            task = transitions.change(
                uow, task, edit, force=not held or uow.caller.tokens.get(task.id) != task.token
            )
    run = ended._replace(log=stored.log, ended_at=uow.now, spent=is_spent(uow, ended) and not ended.errand)
    record_end(uow, run)
    return task if held else None


def is_spent(uow: UnitOfWork, run: Run) -> bool:
    """Whether it costs its task a retry. Handing the task to a stronger agent does not."""
    return run.blame == Blame.TASK and not escalates(uow, run)


def escalates(uow: UnitOfWork, run: Run) -> bool:
    return bool(uow.settings.escalation_of(run.agent)) and not run.errand


def agent_for(uow: UnitOfWork, task_id: str, agent: str, *, is_tester: bool) -> str:
    """The first in the agent's chain of escalation that has not failed at this task."""
    if not uow.settings.escalation_of(agent):
        return agent
    earlier = uow.runs.of_task(task_id)
    since = max((run.id for run in earlier if run.outcome == Outcome.DONE), default=0)
    # A tester's tests and the reviewer send work back at no cost of a retry, and that is a failure all the same.
    wrong = {
        each.run
        for each in uow.submissions.of_task(task_id)
        if Flag.ACCEPTANCE_FAILS in each.flags or (each.rejection and each.judge_run)
    }
    own = (run for run in earlier if run.id > since and run.is_tester == is_tester and not run.errand)
    failed = {run.agent for run in own if run.blame == Blame.TASK or run.id in wrong}
    while agent in failed and (stronger := uow.settings.escalation_of(agent)):
        agent = stronger
    return agent


def record_end(uow: UnitOfWork, run: Run) -> None:
    uow.runs.end(run)
    if run.outcome == Outcome.SUBMITTED:
        return  # the history gets one ending for each run
    detail = {name: getattr(run, name) for name in ("log", "outcome", "reason", "blame", "tokens", "cost")}
    uow.record(Action.RUN_ENDED, run.task, errand=run.errand or None, **detail)
