"""Judging a run that has ended, and moving its task accordingly."""

from collections.abc import Callable
from typing import Any

from ..model import fields
from ..model.errors import Refused
from ..model.routing import stage_of
from ..model.status import FAILED, state_of
from ..model.task import Proof
from ..tracker import actions, changes, runs
from ..tracker.desk import Desk
from ..tracker.unit import Unit
from .job import Job, Kind, Outcome, Report

_REASON_KEPT = 6_000  # bytes
_KIND_OF_MOVE: dict[str, Kind] = {
    "completed": "done",
    "moved": "moved",
    "blocked": "blocked",
    "cancelled": "cancelled",
    "lost": "lost",
}
Finish = Callable[[Desk, Job, Proof | None], Outcome]


def complete(desk: Desk, job: Job, proof: Proof | None) -> Outcome:
    """Run the task's check where the agent worked."""
    done = actions.complete(desk, job.task.id, proof).task.proof
    return Outcome("done", done.verdict if done else "")


def judge(desk: Desk, job: Job, report: Report, *, interrupted: bool, finish: Finish = complete) -> Outcome:
    """What came of the run. A `retry` here is a failed attempt, which `close` may make final."""
    task, route = job.task, job.offer.route
    move = desk.read(lambda unit: runs.first_move(unit, task.id, job.log)) if task.token else None
    if move and move[0] == "blocked" and job.offer.errand:
        move = None
    if (
        move
        and move[0] in _KIND_OF_MOVE
        and not (job.offer.errand and not report.failure and move[0] != "lost")
    ):
        return Outcome(_KIND_OF_MOVE[move[0]], move[1])
    if interrupted:
        return Outcome("interrupted")
    if report.broken:
        return Outcome("agent_stopped", report.broken)
    if report.limited is not None:
        return Outcome("limited", report.failure or "")
    if report.failure:
        return Outcome("retry", report.failure)
    if job.offer.errand:
        return Outcome("answered", report.answer)
    if move:
        return Outcome("retry", f"{job.agent.name} gave the task back without finishing it.")
    try:
        if route and route.next and state_of(route.next) != "done":
            actions.edit(desk, task.id, {"status": route.next})
            return Outcome("moved", route.next)
        has_check = desk.project.settings.check_for(task.check)
        return finish(desk, job, None if has_check else Proof("text", f"{job.agent.name} exited with 0"))
    except Refused as refusal:
        kinds: dict[str, Kind] = {
            "stopped": "interrupted",
            "not_owner": "lost",
            "claim_lost": "lost",
            "not_found": "lost",
        }
        return Outcome(kinds.get(refusal.code, "retry"), refusal.message)


def close(desk: Desk, job: Job, outcome: Outcome, report: Report) -> None:
    """Record the end of the run, and give back or fail its task if it still has it."""
    reason = (
        outcome.reason
        if len(outcome.reason) < _REASON_KEPT
        else f"{outcome.reason[:500]}\n{fields.tail(outcome.reason, _REASON_KEPT)}"
    )
    reason = fields.tail(reason, 2 * _REASON_KEPT)

    def work(unit: Unit) -> None:
        task = unit.tasks.get(job.task.id)
        if not task:
            return
        edit: dict[str, Any] = {}
        held = bool(task.token) and task.token == job.task.token
        if held:
            edit = {"status": stage_of(task), "blocked_reason": task.blocked_reason}
        if outcome.kind == "failed" and not job.offer.errand and (held or task.state == "open"):
            edit = {"status": FAILED, "blocked_reason": reason}
        if outcome.kind == "answered" and reason:
            notes = "\n".join(filter(None, (task.notes, f"{job.agent.name}: {reason}")))
            edit["notes"] = fields.tail(notes, fields.MAX_TEXT - 8)
        if edit:
            # The run's token has lapsed if the agent gave the task back, so this one goes by force.
            changes.change(unit, task, edit, force=not held)
        unit.record(
            "run_ended",
            task.id,
            log=job.log,
            outcome=outcome.kind,
            reason=None if outcome.kind == "answered" else reason,
            errand=job.offer.errand or None,
            tokens=report.tokens,
            cost=report.cost,
        )

    desk.write(work)
