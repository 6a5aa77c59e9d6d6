"""The moves that a task can make, what each needs of it, and what each makes of it. Other tasks are passed in."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from . import times
from .claim import Caller
from .errors import Code, Refused, some
from .event import Action
from .policy import ClaimMode, Rule
from .proof import Proof
from .status import ON_HOLD, PENDING, State, state_of, word_key
from .task import Task, label

_NO_CLAIM: dict[str, Any] = dict.fromkeys(
    ("owner", "stage", "claimed_at", "hold", "token", "lease", "lease_until")
)


def require_blockers_done(task: Task, unfinished: Sequence[Task]) -> None:
    if unfinished:
        names = some(f"{label(blocker)} ({blocker.status})" for blocker in unfinished)
        raise Refused(Code.BLOCKED, f"{label(task)} waits for {names}. Finish or unlink that first.")


def require_subtasks_finished(task: Task) -> None:
    if task.subtasks_left:
        raise Refused(
            Code.BLOCKED,
            f"{label(task)} waits for its subtasks: {task.progress} are done. Take one of those, "
            "and release this task if you hold it.",
        )


def require_not_held(task: Task, ancestors: Sequence[Task]) -> None:
    if task.parent_holds:
        raise Refused(Code.BLOCKED, f"{label(task)} {_why_held(ancestors)}. See to that first.")


def require_no_started_dependent(task: Task, dependents: Sequence[Task]) -> None:
    if started := [label(other) for other in dependents if other.state in ("active", "done")]:
        raise Refused(
            Code.DEPENDENT_STARTED,
            f"{label(task)} cannot be reopened: {some(started)} built on it. Reopen that first.",
        )


def rank(task: Task) -> float:
    return float("-inf") if task.priority is None else task.priority


def urgency(task: Task) -> tuple[float, int]:
    return rank(task), task.position


def require_most_urgent(task: Task, first: Task | None) -> None:
    """The priority gate. `first` is the most urgent ready task with the same status."""
    if first and rank(first) < rank(task):
        raise Refused(
            Code.PRIORITY_GATE,
            f"{label(first)} is also {first.status} and has a higher priority than "
            f"{label(task)}. Take that one first, or change the priorities.",
        )


def require_startable(task: Task, force: bool) -> None:
    if task.state == "active" and not (task.stale or force):
        raise Refused(
            Code.ALREADY_CLAIMED,
            f"{label(task)} was already started by {task.owner}. Take another task, "
            "or leave out the status to change other fields.",
        )
    if task.availability == "deferred":
        raise Refused(
            Code.NOT_READY,
            f"{label(task)} is deferred until {task.due_at}. Clear that to start it now.",
        )


def start(task: Task, status: str, owner: str, caller: Caller, token: str, now: str) -> Task:
    policy = caller.policy
    exclusive = policy.claim_mode != ClaimMode.SHARED
    return task._replace(
        status=status,
        stage=task.stage or task.status,
        owner=owner,
        claimed_at=now,
        hold=policy.claim_mode,
        last_stage=_last_stage(task),
        token=token if exclusive else None,
        lease=policy.lease if exclusive else None,
        lease_until=times.later(now, policy.lease) if exclusive else None,
        proof=None,
    )


def submit(task: Task) -> Task:
    """The task stays active, and is held by its submission in place of its run."""
    return task._replace(hold=ClaimMode.QUEUE, token=None, lease=None, lease_until=None)


def hold_for_approval(task: Task, reason: str) -> Task:
    """A new task, blocked until a person approves it. It then gets the status that it has now."""
    if task.state != "open":
        raise Refused(
            Code.NOT_READY,
            f"Tasks that a run adds wait for a person's approval, so {label(task)} cannot be {task.status} yet. "
            "Add it with no status.",
        )
    return set_status(task, ON_HOLD, reason)._replace(hold=ClaimMode.APPROVAL)


def require_completable(task: Task, proof: Proof | None, checked: bool, caller: Caller) -> None:
    if caller.follows(Rule.CLAIM_BEFORE_DONE) and task.state != "active":
        raise Refused(Code.CLAIM_REQUIRED, f"{label(task)} is {task.status}. Start it first.")
    if caller.follows(Rule.RESULT_REQUIRED) and not proof:
        raise Refused(Code.RESULT_REQUIRED, f"Give a result to complete {label(task)}.")
    if (caller.follows(Rule.PROOF_REQUIRED) or task.plan) and not (proof or checked):
        raise Refused(
            Code.PROOF_REQUIRED,
            f"{label(task)} has no check, so it needs a proof: a commit, a file, a test run, "
            "a review, or a text that says what was done.",
        )


def complete(task: Task, status: str, proof: Proof, now: str) -> Task:
    return task._replace(
        status=status,
        proof=proof,
        completed_at=now,
        blocked_reason="",
        last_stage=_last_stage(task),
        **_NO_CLAIM,
    )


def set_status(task: Task, status: str, reason: str) -> Task:
    """The task with an open, blocked or cancelled status: unclaimed and unproven."""
    return task._replace(
        status=status,
        blocked_reason=reason,
        proof=None,
        completed_at=None,
        last_stage=task.last_stage if status == task.status else _last_stage(task),
        **_NO_CLAIM,
    )


def repeat(done: Task, stage: str | None, interval: str, now: str) -> Task:
    """A repeating task after its completion: open again, and deferred by its interval."""
    due = times.later(now, times.duration(interval))
    return set_status(done, stage or PENDING, "")._replace(not_before=due)


def why_not_ready(task: Task, blockers: Sequence[Task], ancestors: Sequence[Task] = ()) -> str | None:
    match task.availability:
        case "ready":
            return None
        case "waiting" if task.parent_holds:
            return _why_held(ancestors)
        case "waiting" if task.waiting == task.subtasks_left:
            return f"waits for its subtasks: {task.progress} done"
        case "waiting":
            unfinished = (f"{label(b)} ({b.status})" for b in blockers if b.state != "done")
            return f"waits for {some(unfinished)}"
        case "deferred":
            return f"deferred until {task.due_at}" + (
                ", with its parent" if task.due_at != task.not_before else ""
            )
        case "active" if task.hold == ClaimMode.QUEUE:
            return f"the work of {task.owner} is in the merge queue"
        case "active" if task.hold == ClaimMode.REVIEW:
            return f"the work of {task.owner} waits for a person's approval"
        case "active" if task.stale:
            return f"claimed by {task.owner}, whose lease has ended: it can be claimed again"
        case "active":
            return f"claimed by {task.owner}"
        case _:
            return f"{task.status}: {task.blocked_reason}" if task.blocked_reason else task.status


def _why_held(ancestors: Sequence[Task]) -> str:
    """The farthest ancestor that holds its subtasks back has a cause of its own."""
    holder = next((each for each in reversed(ancestors) if each.holds_subtasks), None)
    if not holder:
        return "waits with its parent"
    cause = f"is {holder.status}" if holder.state in ("blocked", "cancelled") else "has an unfinished blocker"
    return f"waits with {label(holder)}, which {cause}"


def _last_stage(task: Task) -> str | None:
    return task.status if task.state == "open" else task.last_stage


class Verb(StrEnum):
    """A command that only makes sense from some states. Setting a status makes any move in the table."""

    RELEASE = "release"
    DONE = "done"
    REOPEN = "reopen"


class Transition(NamedTuple):
    action: Action  # what the history calls it
    verb: Verb | None = None
    by_run: bool = True  # whether a dispatched run may make it


TRANSITIONS: dict[tuple[State, State], Transition] = {
    ("open", "open"): Transition(Action.MOVED),
    ("open", "active"): Transition(Action.CLAIMED),
    ("open", "blocked"): Transition(Action.BLOCKED),
    ("open", "done"): Transition(Action.COMPLETED, Verb.DONE),
    ("open", "cancelled"): Transition(Action.CANCELLED),
    ("active", "open"): Transition(Action.RELEASED, Verb.RELEASE),
    ("active", "active"): Transition(Action.CLAIMED),
    ("active", "blocked"): Transition(Action.BLOCKED),
    ("active", "done"): Transition(Action.COMPLETED, Verb.DONE),
    ("active", "cancelled"): Transition(Action.CANCELLED),
    ("blocked", "open"): Transition(Action.REOPENED, Verb.REOPEN),
    ("blocked", "blocked"): Transition(Action.BLOCKED),
    ("blocked", "done"): Transition(Action.COMPLETED, Verb.DONE),
    ("blocked", "cancelled"): Transition(Action.CANCELLED),
    ("done", "open"): Transition(Action.REOPENED, Verb.REOPEN),
    ("done", "blocked"): Transition(Action.BLOCKED),
    ("done", "done"): Transition(Action.EDITED),
    ("done", "cancelled"): Transition(Action.CANCELLED),
    ("cancelled", "open"): Transition(Action.REOPENED, Verb.REOPEN),
    ("cancelled", "blocked"): Transition(Action.BLOCKED),
    ("cancelled", "done"): Transition(Action.COMPLETED, by_run=False),
    ("cancelled", "cancelled"): Transition(Action.CANCELLED),
}
_VERBS_FROM = {(source, transition.verb) for (source, _), transition in TRANSITIONS.items()}


def require_verb(task: Task, verb: Verb) -> None:
    if (task.state, verb) in _VERBS_FROM:
        return
    now = f"{label(task)} is {task.status}"
    if verb == Verb.RELEASE:
        raise Refused(Code.NOT_CLAIMED, f"{now}, so there is no claim to release.")
    if verb == Verb.REOPEN:
        raise Refused(Code.NOT_CLOSED, f"{now}, so there is nothing to reopen.")
    if task.state == "done":
        raise Refused(Code.ALREADY_DONE, f"{label(task)} is already done. Take another task.")
    raise _not_ready(task, "completing")


def require_not_final(task: Task, caller: Caller) -> None:
    if task.finished and caller.follows(Rule.FINISHED_IS_FINAL):
        raise Refused(Code.TERMINAL_TASK, f"{label(task)} is {task.status}, which is final. Add a new task.")


def action_of(task: Task, status: str, caller: Caller) -> Action:
    """What it is called when this caller gives the task this status. A move that the table lacks is refused."""
    target = state_of(status)
    transition = TRANSITIONS.get((task.state, target))
    if not transition or (caller.is_run and not transition.by_run):
        raise _not_ready(task, "starting" if target == "active" else "completing")
    if task.state == "cancelled" and target != "cancelled" and caller.run_mode and caller.run_task == task.id:
        raise Refused(
            Code.CLAIM_LOST,
            f"{label(task)} is {task.status}, and its own run cannot undo that. Stop work on it.",
        )
    if transition.action == Action.RELEASED and word_key(status) != word_key(task.stage or ""):
        return Action.MOVED  # handed to another stage
    return transition.action


def _not_ready(task: Task, doing: str) -> Refused:
    return Refused(Code.NOT_READY, f"{label(task)} is {task.status}. Reopen it before {doing} it.")
