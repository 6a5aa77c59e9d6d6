"""The transition table: every move between two states that a task can make, through any interface."""

from enum import StrEnum
from typing import NamedTuple

from .claim import Caller
from .errors import Refused
from .event import Action
from .policy import Rule
from .status import State, state_of, word_key
from .task import Task, label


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
        raise Refused("not_claimed", f"{now}, so there is no claim to release.")
    if verb == Verb.REOPEN:
        raise Refused("not_closed", f"{now}, so there is nothing to reopen.")
    if task.state == "done":
        raise Refused("already_done", f"{label(task)} is already done. Take another task.")
    raise _not_ready(task, "completing")


def require_not_final(task: Task, caller: Caller) -> None:
    if task.finished and caller.follows(Rule.FINISHED_IS_FINAL):
        raise Refused("terminal_task", f"{label(task)} is {task.status}, which is final. Add a new task.")


def action_of(task: Task, status: str, caller: Caller) -> Action:
    """What it is called when this caller gives the task this status. A move that the table lacks is refused."""
    target = state_of(status)
    transition = TRANSITIONS.get((task.state, target))
    if not transition or (caller.is_run and not transition.by_run):
        raise _not_ready(task, "starting" if target == "active" else "completing")
    if task.state == "cancelled" and target != "cancelled" and caller.run_mode and caller.run_task == task.id:
        raise Refused(
            "claim_lost",
            f"{label(task)} is {task.status}, and its own run cannot undo that. Stop work on it.",
        )
    if transition.action == Action.RELEASED and word_key(status) != word_key(task.stage or ""):
        return Action.MOVED  # handed to another stage
    return transition.action


def _not_ready(task: Task, doing: str) -> Refused:
    return Refused("not_ready", f"{label(task)} is {task.status}. Reopen it before {doing} it.")
