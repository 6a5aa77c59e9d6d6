"""What follows a run: a retry, a failed task, or a refund from the circuit breaker.

All of it is decided in the transaction that ends the run, so every dispatcher of a project counts alike.
"""

from ..config.rules import within
from ..model import breaker, times
from ..model.breaker import Streak, Suspect
from ..model.failure import cause, has_failed
from ..model.run import Blame, Outcome, Run
from ..model.status import FAILED, PENDING
from ..tasks import transitions
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import registry, runs

_AGENT_WORKED = (
    Outcome.TESTED,
    Outcome.SUBMITTED,
    Outcome.DONE,
    Outcome.MOVED,
    Outcome.SPLIT,
    Outcome.BLOCKED,
)
_FREE_STALLS = 2  # of one task. After that, it is likely the task that makes its agent hang
_RESTART_WITHIN = 3600.0  # seconds after a worker has died, in which the next goes on with its budget


@writes()
def begin_budget(uow: UnitOfWork, worker_id: str) -> None:
    """Begin a new budget of retries, unless this worker joins another, or takes over from one that has died."""
    recently = times.later(uow.now, -_RESTART_WITHIN)
    if not any(worker.id != worker_id and worker.heartbeat_at > recently for worker in uow.workers.all()):
        uow.runs.begin_budget()


@writes()
def rearm_breaker(uow: UnitOfWork, worker_id: str) -> None:
    """Give the suspects new trials, unless this dispatcher joins another."""
    if all(worker.id == worker_id for worker in registry.alive(uow)):
        for suspect, streak in uow.streaks.all().items():
            uow.streaks.put(suspect, breaker.rearmed(streak, uow.runs.next_id() - 1))


@reads
def streaks(uow: UnitOfWork) -> dict[Suspect, Streak]:
    return uow.streaks.all() if uow.settings.dispatch.has_breaker else {}


@writes()
def end(uow: UnitOfWork, run: Run, note: str = "", *, check: str | None = None, stalled: bool = False) -> Run:
    """End a run, and give it as it was stored. `check` is the one that decided it, if any did."""
    if (stored := uow.runs.get(run.id)) and stored.outcome != Outcome.RUNNING:
        return run  # another dispatcher took this one for dead, and ended the run
    if stalled and run.blame == Blame.TASK and _stalls(uow, run) < _FREE_STALLS:
        run = run._replace(blame=Blame.AGENT)
    run = _charged(uow, run)
    runs.end(uow, run, note)
    if not (run.once or run.reviews):
        if run.outcome in _AGENT_WORKED or check:
            _succeeded(uow, Suspect("agent", run.agent))
        if run.outcome == Outcome.DONE:
            check_passed(uow, check)
        elif run.blame == Blame.TASK:
            _failed(uow, run, Suspect("check", check) if check else Suspect("agent", run.agent))
    return runs.get(uow, run.id) or run


def conclude(
    uow: UnitOfWork,
    run_id: int | None,
    outcome: Outcome,
    reason: str,
    blame: Blame | None = None,
    suspect: Suspect | None = None,
) -> None:
    """Record what became of the work that a run submitted. A `suspect` may be at fault in place of the task."""
    if not (stored := uow.runs.get(run_id or 0)):
        return
    run = stored._replace(outcome=outcome, reason=reason, blame=blame)
    run = _charged(uow, run._replace(spent=runs.is_spent(uow, run)))
    runs.record_end(uow, run)
    _fail_task(uow, run)
    if suspect and not run.once:
        _failed(uow, run, suspect)


def check_passed(uow: UnitOfWork, check: str | None) -> None:
    _succeeded(uow, Suspect("check", check or ""))


def _charged(uow: UnitOfWork, run: Run) -> Run:
    """A task's own fault spends a retry, and fails the task if none is left."""
    if run.outcome != Outcome.RETRY or not runs.is_spent(uow, run):
        return run
    limits = uow.settings.dispatch
    has_retry = within(run.attempt - 1, limits.task_retries) and within(
        uow.runs.retries_spent(), limits.total_retries
    )
    return run if has_retry and (run.errand or not run.once) else run._replace(outcome=Outcome.FAILED)


def _stalls(uow: UnitOfWork, run: Run) -> int:
    first = uow.runs.first_of_budget()
    earlier = (each for each in uow.runs.of_task(run.task) if each.id >= first)
    return sum((each.outcome, each.blame) == (Outcome.RETRY, Blame.AGENT) for each in earlier)


def _failed(uow: UnitOfWork, run: Run, suspect: Suspect) -> None:
    if not uow.settings.dispatch.has_breaker or runs.escalates(uow, run):
        return
    before, length = uow.streaks.all().get(suspect, Streak()), uow.settings.dispatch.failure_streak
    streak, refunds = breaker.failed(before, suspect, run, uow.runs.next_id() - 1, length)
    uow.streaks.put(suspect, streak)
    for refunded in filter(None, map(uow.runs.get, refunds)):
        uow.runs.blame(refunded.id, Blame.BASE if suspect.kind == "check" else Blame.AGENT)
        if _has_ended_its_task(uow, refunded) and (task := uow.tasks.get(refunded.task)) and has_failed(task):
            transitions.change(uow, task, {"status": task.stage or PENDING}, force=True)


def _succeeded(uow: UnitOfWork, suspect: Suspect) -> None:
    before = uow.streaks.all().get(suspect, Streak())
    streak, charges = breaker.succeeded(before)
    if streak != before:
        uow.streaks.put(suspect, streak)
    for charged in filter(None, map(uow.runs.get, charges)):
        uow.runs.blame(charged.id, Blame.TASK)
        _fail_task(uow, charged)


def _fail_task(uow: UnitOfWork, run: Run) -> None:
    if _has_ended_its_task(uow, run) and (task := uow.tasks.get(run.task)) and task.state == "open":
        transitions.change(
            uow, task, {"status": FAILED, "blocked_reason": cause(run.reason or "")}, force=True
        )


def _has_ended_its_task(uow: UnitOfWork, run: Run) -> bool:
    return run.outcome == Outcome.FAILED and uow.runs.last_attempt(run.task) == run.id
