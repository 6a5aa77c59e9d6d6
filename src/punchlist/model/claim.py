"""Who holds a task, and what others may then do with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .errors import Code, Refused, some
from .policy import RUN_MODES, SUBMITTED_MODES, ClaimMode, Policy, Rule
from .status import asks_a_person
from .task import Task, label

_NO_CLAIM = "errand"  # ends the token of a run that looks at a task without claiming it
_REVIEW = "reviewer"  # and this one, that of a run which is to judge the task's submission


def make_token(task_id: str, mode: ClaimMode, entropy: bytes) -> str:
    """A token names its task and says if it is a run's, so both are still known once its claim has ended."""
    return f"{task_id}.{entropy.hex()}" + (f".{mode}" if mode in RUN_MODES else "")


def make_unclaimed_token(task_id: str, entropy: bytes, *, reviews: bool) -> str:
    return f"{task_id}.{entropy.hex()}.{_REVIEW if reviews else _NO_CLAIM}"


def is_reviewers(token: str) -> bool:
    return token.endswith(f".{_REVIEW}")


def task_of_token(token: str) -> str:
    return token.partition(".")[0].upper()


class Caller(NamedTuple):
    name: str
    policy: Policy
    tokens: Mapping[str, str]  # by task id: the claims that this caller believes it has
    run_task: str | None  # if the caller is a dispatched run, the task that it was started for
    run_mode: ClaimMode | None  # and how that run holds it, if it does
    is_reviewer: bool = False  # whether that run is to judge the task's submission

    @classmethod
    def with_tokens(cls, name: str, policy: Policy, tokens: Mapping[str, str]) -> "Caller":
        for task_id, token in tokens.items():
            if (ending := token.rpartition(".")[2]) in RUN_MODES:
                return cls(name, policy, tokens, task_id, ClaimMode(ending))
            if ending in (_NO_CLAIM, _REVIEW):
                others = {i: t for i, t in tokens.items() if i != task_id}
                return cls(name, policy, others, task_id, None, ending == _REVIEW)
        return cls(name, policy, tokens, None, None)

    def follows(self, rule: Rule) -> bool:
        return rule in self.policy.rules

    @property
    def is_dispatcher(self) -> bool:
        return self.policy.claim_mode in RUN_MODES

    @property
    def is_run(self) -> bool:
        """Whether this is an agent that the dispatcher started, or the dispatcher acting for one."""
        return self.is_dispatcher or self.run_task is not None


def holds(caller: Caller, task: Task) -> bool:
    """Whether the task's claim is this caller's."""
    if task.token and task.id in caller.tokens:
        return caller.tokens[task.id] == task.token
    if task.owner != caller.name:
        return False
    return (
        task.stale or task.hold == ClaimMode.SHARED or task.hold == caller.policy.claim_mode == ClaimMode.NAME
    )


def keep_runs_out(task: Task, caller: Caller) -> None:
    """No run can edit, move or delete a task that waits for the queue or for a person, not even by force."""
    if caller.run_task and task.hold in (*SUBMITTED_MODES, ClaimMode.APPROVAL):
        waits = "is in the merge queue" if task.hold == ClaimMode.QUEUE else "waits for a person's approval"
        advice = "Approve it or reject it." if caller.is_reviewer else "Take another task."
        raise Refused(Code.NOT_OWNER, f"The work on {label(task)} {waits}. {advice}")


def keep_runs_in_bounds(task: Task, caller: Caller) -> None:
    """A run changes its own task while it has that, open tasks, and those that it added. The rest is a person's."""
    is_free = task.state == "open" and not asks_a_person(task.status)
    is_added = task.created_by == caller.name and task.found_in == caller.run_task and not task.claimed_at
    if caller.run_task and not (
        caller.is_dispatcher or is_free or task.state == "active" or (is_added and not task.finished)
    ):
        if task.id == caller.run_task:
            refuse_lost_claim(task, caller)
        raise Refused(
            Code.NOT_A_PERSON,
            f"{label(task)} is {task.status}, and only a person can change that. Add a comment or a task instead.",
        )


def respect_claim(task: Task, caller: Caller) -> None:
    """Refuse a caller who is not the holder of a live exclusive claim."""
    keep_runs_out(task, caller)
    if task.token and not holds(caller, task) and (not task.stale or caller.follows(Rule.OWNER_ONLY)):
        who = "another worker named " if task.owner == caller.name else ""
        raise Refused(
            Code.NOT_OWNER,
            f"{label(task)} is claimed by {who}{task.owner}. Take another task, give the "
            "claim's token if it is yours, or use force if that worker is gone.",
        )


def refuse_lost_claim(task: Task, caller: Caller) -> None:
    """Refuse a caller who believes that it has a claim which has since ended."""
    lost = caller.tokens.get(task.id, task.token) != task.token
    if lost and not task.finished and not caller.follows(Rule.OWNER_ONLY):
        raise Refused(
            Code.CLAIM_LOST,
            f"Your claim on {label(task)} has ended; it is now {task.status}. "
            "Stop work on it, or claim it again.",
        )


def require_idle(caller: Caller, held: Sequence[Task]) -> None:
    if live := [label(task) for task in held if task.token and not task.stale]:
        raise Refused(
            Code.ACTOR_BUSY,
            f"{caller.name} already holds {some(live)}. Finish or release it first. "
            "Workers that run side by side each need a name of their own.",
        )


def require_own_task(caller: Caller, task: Task, modes: Sequence[ClaimMode]) -> None:
    """A dispatched run may only start or finish its own task, since routing decides who gets the others."""
    is_own = task.token and caller.tokens.get(task.id) == task.token
    if caller.run_mode in modes and not is_own and not caller.is_dispatcher:
        raise Refused(
            Code.ACTOR_BUSY, f"This run is for {caller.run_task} alone. Once you have moved that on, stop."
        )
