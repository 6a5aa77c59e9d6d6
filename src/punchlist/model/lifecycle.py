"""The rules for moving one task between states. What they need to know of others is passed in."""

from collections.abc import Sequence
from typing import Any

from . import times
from .errors import Refused, quote, some
from .policy import RUN_HOLDS, Caller
from .status import PENDING
from .task import Hold, Proof, Task

_NO_CLAIM: dict[str, Any] = dict.fromkeys(
    ("owner", "stage", "claimed_at", "hold", "token", "lease", "lease_until")
)


def label(task: Task) -> str:
    return f"{task.id} {quote(task.title)}"


def holds(caller: Caller, task: Task) -> bool:
    """Whether the task's claim is this caller's."""
    if task.token and task.id in caller.tokens:
        return caller.tokens[task.id] == task.token
    if task.owner != caller.name:
        return False
    return task.stale or task.hold == "shared" or task.hold == caller.policy.hold == "name"


def respect_claim(task: Task, caller: Caller) -> None:
    """Refuse a caller who is not the holder of a live exclusive claim."""
    if task.token and not holds(caller, task) and (not task.stale or caller.policy.owner_only):
        who = "another worker named " if task.owner == caller.name else ""
        raise Refused(
            "not_owner",
            f"{label(task)} is claimed by {who}{task.owner}. Take another task, give the "
            "claim's token if it is yours, or use force if that worker is gone.",
        )


def refuse_lost_claim(task: Task, caller: Caller) -> None:
    """Refuse a caller who believes that it has a claim which has since ended."""
    lost = caller.tokens.get(task.id, task.token) != task.token
    if lost and not task.finished and not caller.policy.owner_only:
        raise Refused(
            "claim_lost",
            f"Your claim on {label(task)} has ended; it is now {task.status}. "
            "Stop work on it, or claim it again.",
        )


def require_own_task(caller: Caller, task: Task, runs: Sequence[Hold]) -> None:
    """A dispatched run may only start or finish its own task, since routing decides who gets the others."""
    if caller.policy.hold in RUN_HOLDS or (task.token and caller.tokens.get(task.id) == task.token):
        return
    for task_id, token in caller.tokens.items():
        if token.rpartition(".")[2] in runs:
            raise Refused(
                "actor_busy", f"This run is for {task_id} alone. Once you have moved that on, stop."
            )


def require_blockers_done(task: Task, unfinished: Sequence[Task]) -> None:
    if unfinished:
        names = some(f"{label(blocker)} ({blocker.status})" for blocker in unfinished)
        raise Refused("blocked", f"{label(task)} waits for {names}. Finish or unlink that first.")


def require_no_started_dependent(task: Task, dependents: Sequence[Task]) -> None:
    if started := [label(other) for other in dependents if other.state in ("active", "done")]:
        raise Refused(
            "dependent_started",
            f"{label(task)} cannot be reopened: {some(started)} built on it. Reopen that first.",
        )


def require_idle(caller: Caller, held: Sequence[Task]) -> None:
    if live := [label(task) for task in held if task.token and not task.stale]:
        raise Refused(
            "actor_busy",
            f"{caller.name} already holds {some(live)}. Finish or release it first. "
            "Workers that run side by side each need a name of their own.",
        )


def rank(task: Task) -> float:
    return float("-inf") if task.priority is None else task.priority


def urgency(task: Task) -> tuple[float, int]:
    return rank(task), task.position


def require_turn(task: Task, first: Task | None) -> None:
    """The priority gate. `first` is the most urgent ready task with the same status."""
    if first and rank(first) < rank(task):
        raise Refused(
            "priority_gate",
            f"{label(first)} is also {first.status} and has a higher priority than "
            f"{label(task)}. Take that one first, or change the priorities.",
        )


def require_startable(task: Task, force: bool) -> None:
    if task.state == "active" and not (task.stale or force):
        raise Refused(
            "already_claimed",
            f"{label(task)} was already started by {task.owner}. Take another task, "
            "or leave out the status to change other fields.",
        )
    if task.state not in ("open", "active"):
        raise Refused("not_ready", f"{label(task)} is {task.status}. Reopen it before starting it.")
    if task.availability == "deferred":
        raise Refused(
            "not_ready",
            f"{label(task)} is deferred until {task.not_before}. Clear that to start it now.",
        )


def start(task: Task, status: str, owner: str, caller: Caller, token: str, now: str) -> Task:
    policy = caller.policy
    exclusive = policy.hold != "shared"
    return task._replace(
        status=status,
        stage=task.stage or task.status,
        owner=owner,
        claimed_at=now,
        hold=policy.hold,
        token=token if exclusive else None,
        lease=policy.lease if exclusive else None,
        lease_until=times.later(now, policy.lease) if exclusive else None,
        proof=None,
    )


def require_completable(task: Task, proof: Proof | None, checked: bool, caller: Caller) -> None:
    policy = caller.policy
    if policy.claim_first and task.state != "active":
        raise Refused("claim_required", f"{label(task)} is {task.status}. Start it first.")
    if policy.explains and not proof:
        raise Refused("result_required", f"Give a result to complete {label(task)}.")
    if (policy.needs_proof or task.plan) and not (proof or checked):
        raise Refused(
            "proof_required",
            f"{label(task)} has no check, so it needs a proof: a commit, a file, a test run, "
            "a review, or a text that says what was done.",
        )


def complete(task: Task, status: str, proof: Proof, now: str) -> Task:
    return task._replace(status=status, proof=proof, completed_at=now, blocked_reason="", **_NO_CLAIM)


def set_aside(task: Task, status: str, reason: str) -> Task:
    """The task with an open, blocked or cancelled status: unclaimed and unproven."""
    return task._replace(status=status, blocked_reason=reason, proof=None, completed_at=None, **_NO_CLAIM)


def repeat(done: Task, stage: str | None, interval: str, now: str) -> Task:
    """A repeating task after its completion: open again, and deferred by its interval."""
    due = times.later(now, times.duration(interval))
    return set_aside(done, stage or PENDING, "")._replace(not_before=due)


def why_not_ready(task: Task, blockers: Sequence[Task]) -> str | None:
    match task.availability:
        case "ready":
            return None
        case "waiting":
            unfinished = (f"{label(b)} ({b.status})" for b in blockers if b.state != "done")
            return f"waits for {some(unfinished)}"
        case "deferred":
            return f"deferred until {task.not_before}"
        case "active" if task.stale:
            return f"claimed by {task.owner}, whose lease has ended: it can be claimed again"
        case "active":
            return f"claimed by {task.owner}"
        case _:
            return f"{task.status}: {task.blocked_reason}" if task.blocked_reason else task.status
