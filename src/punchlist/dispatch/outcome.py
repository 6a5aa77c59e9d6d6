"""Judging a run that has ended, and moving its task accordingly."""

from functools import partial

from ..model import fields
from ..model.errors import Refused
from ..model.status import state_of
from ..model.task import Proof
from ..tracker import actions, runs, transactions
from ..tracker.context import Context
from .records import AgentResult, Kind, Outcome, RunContext
from .workdir import Workdir

_REASON_KEPT = 6_000  # bytes
_KIND_OF_MOVE: dict[str, Kind] = {
    "completed": "done",
    "moved": "moved",
    "blocked": "blocked",
    "failed": "failed",
    "cancelled": "cancelled",
    "lost": "lost",
}
_KIND_OF_REFUSAL: dict[str, Kind] = {
    "stopped": "interrupted",
    "cannot_work": "agent_stopped",
    **dict.fromkeys(("not_owner", "claim_lost", "not_found"), "lost"),
}


def of_refusal(refusal: Refused) -> Outcome:
    return Outcome(_KIND_OF_REFUSAL.get(refusal.code, "retry"), refusal.message)


def judge(
    context: Context, job: RunContext, report: AgentResult, workdir: Workdir, *, interrupted: bool
) -> Outcome:
    """What came of the run. A `retry` here is a failed attempt, which `close` may make final."""
    task, name = job.task, job.agent.name
    move, now = transactions.read(
        context, lambda uow: (runs.first_move(uow, task.id, job.log), uow.tasks.get(task.id))
    )
    if task.token and move and move[0] in _KIND_OF_MOVE:
        return Outcome(_KIND_OF_MOVE[move[0]], move[1])
    next_stage = job.candidate.route.next if job.candidate.route else ""
    try:
        if now and now.token and now.token == task.token and now.proof:  # it has asked for its work to land
            return workdir.finish(context, job, now.proof)
        if interrupted:
            return Outcome("interrupted")
        if trouble := _trouble(report):
            return trouble
        if job.candidate.errand:
            return Outcome("answered", report.answer)
        if move:
            return Outcome("retry", f"{name} gave the task back without finishing it.")
        if next_stage and state_of(next_stage) != "done":
            actions.edit(context, task.id, {"status": next_stage})
            return Outcome("moved", next_stage)
        if job.agent.is_model:
            said = f"\nIt said: {report.answer}" if report.answer else ""
            return Outcome("retry", f"{name} ended without moving the task through a tool.{said}")
        has_check = context.project.settings.check_for(task.check)
        return workdir.finish(context, job, None if has_check else Proof("text", f"{name} exited with 0"))
    except Refused as refusal:
        return of_refusal(refusal)


def _trouble(report: AgentResult) -> Outcome | None:
    if report.broken:
        return Outcome("agent_stopped", report.broken)
    if report.limited is not None:
        return Outcome("limited", report.failure or "")
    return Outcome("retry", report.failure) if report.failure else None


def close(context: Context, job: RunContext, outcome: Outcome, report: AgentResult) -> None:
    errand, reason = job.candidate.errand, _shortened(outcome.reason)
    answer = fields.tail(report.answer, fields.MAX_TEXT // 2) if errand and not report.failure else ""
    detail = {
        "log": job.log,
        "outcome": outcome.kind,
        "reason": None if outcome.kind == "answered" else reason,
        "errand": errand or None,
        "tokens": report.tokens,
        "cost": report.cost,
    }
    failure = reason if outcome.kind == "failed" and not errand else None
    note = answer and f"{job.agent.name}: {answer}"
    transactions.write(
        context, partial(runs.end, claimed=job.task, failure=failure, note=note, detail=detail)
    )


def _shortened(reason: str) -> str:
    """The start says what failed, and the end of a program's output why."""
    if len(reason) >= _REASON_KEPT:
        reason = f"{reason[:500]}\n{fields.tail(reason, _REASON_KEPT)}"
    return fields.tail(reason, 2 * _REASON_KEPT)
