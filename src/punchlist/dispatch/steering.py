"""Reaching a run that is in progress. All goes through the store, so it works from any process and any host."""

from typing import Literal, NamedTuple

from ..landing import reviews
from ..model.comment import Comment
from ..model.errors import Code, Refused
from ..model.event import DISPATCH, Action
from ..model.run import Delivery, Pause, Run, RunClaim, stop_notice
from ..model.status import BLOCKED
from ..model.task import Task, label
from ..system import process
from ..tasks import comments, transitions
from ..tasks.context import Context
from ..tasks.transactions import read, reads, write, writes
from ..tasks.unit_of_work import UnitOfWork
from ..workers import registry, runs
from ..workers.this_worker import dead_here


class Sent(NamedTuple):
    comment: Comment
    delivery: Delivery
    agent: str | None  # the one that is running on the task
    too_late: Literal["", "submitted", "finished"] = ""  # why no prompt may follow


def comment(
    context: Context,
    reference: str,
    text: str,
    path: str | None = None,
    line: int | None = None,
    *,
    now: bool = False,
    deleted: str | None = None,
) -> Sent:
    """Add a comment, and say how it will arrive. Only a person's can interrupt an agent."""
    dead = dead_here(context)

    def send(uow: UnitOfWork) -> Sent:
        added = comments.add(uow, reference, text, path, line, deleted)
        listening = [
            run for run in runs.alive_on(uow, added.task) if is_at_work(run) and run.worker not in dead
        ]
        if not listening and uow.get(added.task).finished:
            return Sent(added, Delivery.PROMPT, None, "finished")
        if not listening or added.own:
            return Sent(
                added, Delivery.PROMPT, None, "submitted" if uow.submissions.open_of(added.task) else ""
            )
        if not now or uow.caller.is_run:
            run = listening[-1]
            return Sent(added, Delivery.PROMPT if run.finished_with is not None else run.delivery, run.agent)
        for run in listening:
            # An agent that has said that it is done must say so again.
            uow.runs.update(run.id, interrupt_for=added.id, finished_with=None)
        return Sent(added, Delivery.NOW, listening[-1].agent)

    return write(context, send)


def is_at_work(run: Run) -> bool:
    """False once it has moved its task on, given its verdict or been stopped."""
    has_judged = bool(run.reviews) and run.finished_with is not None
    return run.claim in (None, RunClaim.HELD) and not run.stopped_by and not has_judged


@writes(exclusive=False)
def take_undelivered(uow: UnitOfWork, run_id: int) -> list[Comment]:
    """The comments that the run has not been given. They count as given from here on."""
    uow.sql.advisory_lock(f"run:{run_id}")
    found = comments.undelivered(uow, run) if (run := uow.runs.get(run_id)) else []
    if found:
        uow.runs.update(run_id, delivered=found[-1].id)
    return found


def news_for(context: Context, run: Run) -> list[Comment]:
    """As `take_undelivered`, with no write if there are none."""
    context = context.without_board()
    return (
        take_undelivered(context, run.id) if read(context, lambda uow: comments.undelivered(uow, run)) else []
    )


def news_for_caller(context: Context) -> list[Comment]:
    """If the caller is a run that hears comments with the results of its calls, those that are new to it."""

    def its_runs(uow: UnitOfWork) -> list[Run]:
        return uow.runs.in_progress_on(uow.caller.run_task) if uow.caller.run_task else []

    listening = (run for run in read(context.without_board(), its_runs) if run.delivery != Delivery.PROMPT)
    return [each for run in listening for each in news_for(context, run)]


def stop(context: Context, reference: str, reason: str = "") -> Task:
    """End the task's run, and block the task. Stopping an errand or a reviewer leaves the task as it is."""
    task = _stop(context, reference, reason)
    for worker_id in dead_here(context):  # nobody else would end its agents
        process.end_tagged(worker_id)
    return task


@writes()
def _stop(uow: UnitOfWork, reference: str, reason: str) -> Task:
    task = uow.get(reference)
    require_person(uow, "stop a run")
    if not (its := uow.runs.in_progress_on(task.id)):
        raise Refused(
            Code.NOT_RUNNING,
            f"No agent is running on {label(task)}, which is {task.status}. To hold it, run `punchlist block`.",
        )
    words = stop_notice(uow.caller.name) + (f": {reason}" if reason.strip() else ".")
    uow.record(Action.STOPPED, task.id)
    for run in its:
        uow.runs.update(run.id, stopped_by=uow.caller.name)
        if run.reviews:
            reviews.leave_to_a_person(uow, run.reviews, f"{uow.caller.name} stopped the reviewer.")
    if any(not run.errand for run in its) and task.state in ("open", "active"):
        transitions.change(uow, task, {"status": BLOCKED, "blocked_reason": words}, force=True)
    return uow.get(task.id)


@writes(creates=True)
def pause(uow: UnitOfWork) -> Pause:
    """Runs in progress go on, and their work lands."""
    require_person(uow, "pause dispatch")
    if not (standing := uow.workers.pause()):
        uow.workers.set_pause(standing := Pause(uow.caller.name, uow.now))
        uow.record(Action.PAUSED, DISPATCH)
    return standing


@writes()
def resume(uow: UnitOfWork) -> bool:
    """False if dispatch was not paused."""
    require_person(uow, "resume dispatch")
    if was_paused := bool(uow.workers.pause()):
        uow.workers.set_pause(None)
        uow.record(Action.RESUMED, DISPATCH)
    return was_paused


@writes()
def end_dispatcher(uow: UnitOfWork, worker_id: str) -> None:
    """It ends as it does on Ctrl-C, and keeps its agents' work."""
    require_person(uow, "end a dispatch")
    if not any(worker.id == worker_id for worker in registry.alive(uow)):
        raise Refused(Code.NOT_RUNNING, "That dispatcher has ended already.")
    uow.workers.set_ended_by(worker_id, uow.caller.name)


@reads
def paused(uow: UnitOfWork) -> Pause | None:
    return uow.workers.pause()


@reads
def require_person(uow: UnitOfWork, action: str) -> None:
    if uow.caller.is_run:
        raise Refused(Code.NOT_A_PERSON, f"A run cannot {action}. Block your task to ask a person.")
