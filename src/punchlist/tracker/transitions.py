"""Changing one task within a transaction. A refusal comes before anything is written."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..model import fields as field_rules
from ..model import graph, lifecycle
from ..model.errors import NotFound, Refused, quote
from ..model.lifecycle import label
from ..model.policy import make_token
from ..model.status import state_of, word_key
from ..model.task import NO_CHECK, Proof, Task
from ..store.tasks import Where
from . import plans
from .unit_of_work import UnitOfWork

_EDGES = ("blocked_by", "add_blocked_by", "remove_blocked_by")
# Anyone may describe a claimed task. These are for its holder.
_HOLDERS = frozenset(("status", "proof", "owner", "check", "plan", *_EDGES))


def change(
    uow: UnitOfWork, task: Task, fields: Mapping[str, Any], *, force: bool = False, **detail: Any
) -> Task:
    """Apply an edit of any fields, a move to another status among them."""
    edit = field_rules.clean(fields, uow.now)
    caller = uow.caller
    status, proof, owner = (edit.pop(name, None) for name in ("status", "proof", "owner"))
    state = state_of(status) if status else task.state
    if not force and (caller.policy.owner_only or not _HOLDERS.isdisjoint(fields)):
        lifecycle.respect_claim(task, caller)
        if not (status and state == "active"):
            lifecycle.refuse_lost_claim(task, caller)
    _require_fitting(uow, task, status, proof, edit)
    if (
        edit.get("note")
        and task.blocked_reason
        and task.state in ("blocked", "cancelled")
        and state == "open"
    ):
        edit["note"] = f"Asked: {task.blocked_reason}\nAnswer: {edit['note']}"

    after = _describe(uow, task, edit)
    if not edit.keys().isdisjoint(_EDGES):
        if task.finished and state != "open":
            raise Refused(
                "terminal_task", f"{label(task)} is {task.status}. Reopen it to change its blockers."
            )
        after = _link(uow, after, edit)

    action = "edited"
    if status and state == "active":
        after, action = _start(uow, task, after, status, owner, force)
    elif state == "done" and (status or proof):
        after, action = _complete(uow, after, status or task.status, proof, force)
    elif status:
        after, action = _set_aside(uow, after, status, edit)
    elif state == "active":
        _require_blockers_done(uow, after)

    if force and task.token and not lifecycle.holds(caller, task):
        detail["forced"] = True
    if action == "claimed" and task.stale:
        detail["lease_ended"] = task.lease_until
    if after.plan and after.plan != task.plan:
        after = after._replace(number=plans.admit(uow, after.plan))
    after = uow.save(task, after, action, **detail)
    if action == "completed" and after.every:
        after = uow.save(after, lifecycle.repeat(after, task.stage, after.every, uow.now), "repeated")
    return after


def hand_to(uow: UnitOfWork, task: Task, owner: str | None) -> None:
    """Change the owner of a shared claim."""
    lifecycle.respect_claim(task, uow.caller)
    if task.hold != "shared" or not owner:
        raise Refused(
            "already_claimed", f"{label(task)} is claimed by {task.owner}. Change its status to release it."
        )
    uow.save(task, task._replace(owner=owner), "edited")


def _require_fitting(
    uow: UnitOfWork, task: Task, status: str | None, proof: Proof | None, edit: dict[str, Any]
) -> None:
    """Refuse an edit that does not fit the state that the task is in or is going to."""
    policy = uow.caller.policy
    state = state_of(status) if status else task.state
    if task.finished and status and policy.final:
        raise Refused("terminal_task", f"{label(task)} is {task.status}, which is final. Add a new task.")
    if task.finished and state != task.state:
        if task.state == "done":
            lifecycle.require_no_started_dependent(task, uow.tasks.dependents(task.id))
        plans.require_open(uow, task.plan)
    if proof and state != "done":
        raise Refused("invalid_result", f"{label(task)} gets a proof or a result only when it is completed.")
    if policy.explains and edit.get("blocked_reason") and state != "blocked":
        raise Refused("invalid_blocker", "A blocked reason goes with the status blocked.")
    moves = status and word_key(status) != word_key(task.status) and task.state == "open"
    if moves and (policy.gate == "moves" or (policy.gate == "starts" and state == "active")):
        first = uow.tasks.page(Where("ready", task.status), "priority", 1)
        judged = task._replace(priority=edit.get("priority", task.priority))
        lifecycle.require_turn(judged, first[0] if first and first[0].id != task.id else None)


def _describe(uow: UnitOfWork, task: Task, edit: Mapping[str, Any]) -> Task:
    plain = {name: value for name, value in edit.items() if name not in (*_EDGES, "note")}
    after = task._replace(**plain) if plain else task
    if note := edit.get("note"):
        after = after._replace(
            notes=field_rules.text("notes", f"{after.notes}\n{note}" if after.notes else note)
        )
    if after.check != task.check:
        require_check_allowed(uow, after.check, replacing=task.check or uow.settings.check)
    if after.plan != task.plan:
        plans.require_open(uow, task.plan)
        plans.require_open(uow, after.plan)
        after = after._replace(number=None)
    if (after.title, after.plan) != (task.title, task.plan) and not uow.caller.policy.explains:
        require_unique(uow, after)
    if after.every and not task.every and (dependents := uow.tasks.dependents(task.id)):
        raise repeating_blocker(after, dependents[0])
    return after


def require_unique(uow: UnitOfWork, task: Task) -> None:
    for other in uow.tasks.titled(task.title):
        if other.plan == task.plan and other.id != task.id:
            raise Refused("duplicate_title", f"{label(other)} already has that title. Choose another.")


def require_check_allowed(uow: UnitOfWork, check: str | None, *, replacing: str | None) -> None:
    if replacing and replacing != check and not uow.caller.policy.sets_checks:
        raise Refused(
            "check_locked",
            f"The check is {quote(replacing)}. Only a person can change that, with `punchlist edit --check`.",
        )
    if check and check != NO_CHECK and not uow.origin:
        uow.settings.command_of(check)


def repeating_blocker(blocker: Task, dependent: Task) -> Refused:
    return Refused(
        "repeating_blocker",
        f"{label(dependent)} cannot wait for {label(blocker)}: a task that repeats never stays done.",
    )


def find_blocker(uow: UnitOfWork, reference: str) -> Task:
    try:
        return uow.get(reference)
    except NotFound as error:
        raise NotFound("unknown_dependency", error.message) from None


def _link(uow: UnitOfWork, task: Task, edit: Mapping[str, Any]) -> Task:
    def ids(name: str) -> list[str]:
        return [find_blocker(uow, reference).id for reference in edit.get(name, ())]

    added, removed = ids("add_blocked_by"), set(ids("remove_blocked_by"))
    if both := removed.intersection(added):
        raise Refused("dependency_conflict", f"{min(both)} cannot be added and removed at once.")
    start = ids("blocked_by") if "blocked_by" in edit else task.blocked_by
    blocked_by = field_rules.references("blocked_by", [b for b in (*start, *added) if b not in removed])
    if task.id in blocked_by:
        raise Refused("self_dependency", f"{label(task)} cannot wait for itself.")
    blockers = uow.tasks.many(blocked_by)
    if new := [blocker for blocker in blockers if blocker.id not in task.blocked_by]:
        if cycle := graph.closing_cycle(task.id, [b.id for b in new], uow.tasks.downstream(task.id)):
            raise graph.cycle_error(cycle)
        if repeating := [blocker for blocker in new if blocker.every]:
            raise repeating_blocker(repeating[0], task)
    return task._replace(blocked_by=blocked_by, waiting=count_waiting(blockers))


def count_waiting(blockers: Sequence[Task]) -> int:
    return sum(blocker.state != "done" for blocker in blockers)


def _require_blockers_done(uow: UnitOfWork, task: Task) -> None:
    if task.waiting:
        lifecycle.require_blockers_done(
            task, [b for b in uow.tasks.many(task.blocked_by) if b.state != "done"]
        )


def _start(
    uow: UnitOfWork, before: Task, task: Task, status: str, owner: str | None, force: bool
) -> tuple[Task, str]:
    caller = uow.caller
    mine = task.state == "active" and lifecycle.holds(caller, task) and not task.stale
    # A holder may repeat the status. Without its token it does so only beside another change, since
    # workers that race for a task can share one name.
    respelled = task.hold == "shared" and word_key(status) != word_key(task.status)
    if respelled or (mine and (task.id in caller.tokens or task != before)):
        _require_blockers_done(uow, task)
        return task._replace(status=status), "edited"
    lifecycle.require_startable(task, force)
    lifecycle.require_own_task(caller, task, ["landing"])
    if caller.policy.hold in ("name", "connection"):
        uow.sql.advisory_lock(f"actor:{caller.name}")
        lifecycle.require_idle(caller, [t for t in uow.tasks.owned_by(caller.name) if t.id != task.id])
    _require_blockers_done(uow, task)
    token = make_token(task.id, caller.policy.hold, os.urandom(8))
    return lifecycle.start(task, status, owner or caller.name, caller, token, uow.now), "claimed"


def _complete(
    uow: UnitOfWork, task: Task, status: str, offered: Proof | None, force: bool
) -> tuple[Task, str]:
    caller = uow.caller
    if task.state == "done":
        proof = task.proof
        if offered:
            seen = uow.check_results.proof_for(task, offered, None)
            proof = proof._replace(kind=seen.kind, value=seen.value) if proof and proof.check else seen
        return task._replace(status=status, proof=proof), "edited"
    if uow.origin:
        _require_blockers_done(uow, task)
        return lifecycle.complete(task, status, attested(offered, uow.origin), uow.now), "completed"
    check = uow.settings.check_for(task.check)
    lifecycle.require_completable(task, offered, bool(check), caller)
    _require_blockers_done(uow, task)
    if check and not caller.policy.runs_checks:
        raise Refused(
            "check_required",
            f"{label(task)} has the check {quote(check)}, and the board runs no commands. "
            f"Run `punchlist done {task.id}`.",
        )
    if caller.policy.hold != "landing":
        if task.hold == "landing" and lifecycle.holds(caller, task):
            return task._replace(proof=uow.check_results.proof_for(task, offered, check)), "submitted"
        lifecycle.require_own_task(caller, task, ["landing"])
        if not force and uow.check_results.project.has_worktree(uow.space, task.id):
            raise Refused(
                "unlanded_work",
                f"{label(task)} has a worktree whose work has not landed. `punchlist dispatch --worktrees` lands "
                "it, and `punchlist clean` removes it.",
            )
    proof = uow.check_results.proof_for(task, offered, check)
    return lifecycle.complete(task, status, proof, uow.now), "completed"


def attested(proof: Proof | None, origin: str) -> Proof:
    """The proof of work that was done elsewhere."""
    return Proof(proof.kind, proof.value) if proof else Proof("text", f"arrived as done from {origin}")


def _set_aside(uow: UnitOfWork, task: Task, status: str, edit: Mapping[str, Any]) -> tuple[Task, str]:
    state = state_of(status)
    reason = task.blocked_reason if state == task.state or "blocked_reason" in edit else ""
    if state == "blocked" and uow.caller.policy.explains and not reason:
        raise Refused("blocked_reason_required", f"Give a reason to block {label(task)}.")
    action: str = state
    if state == "open" and task.state == "active":
        action = "released" if word_key(status) == word_key(task.stage or "") else "moved"
    elif state == "open":
        action = "moved" if task.state == "open" else "reopened"
    return lifecycle.set_aside(task, status, reason), action
