"""Changing one task: apply the edit and the move, validate the result, and save it.

Every interface changes tasks through `change`. A refusal comes before anything is written.
"""

import os
from collections.abc import Mapping
from typing import Any

from ..model import claim, lifecycle
from ..model import fields as field_rules
from ..model.errors import Code, Refused, quote
from ..model.event import Action
from ..model.policy import RUN_MODES, SUBMITTED_MODES, ClaimMode, Rule
from ..model.proof import Proof
from ..model.status import BLOCKED, DONE, PENDING, is_question, state_of, word_key
from ..model.task import NO_CHECK, Task, label
from ..store.tasks import Where
from . import plans, subtasks, validation
from .unit_of_work import UnitOfWork

_LINKS = ("blocked_by", "add_blocked_by", "remove_blocked_by")
# Anyone may describe a claimed task. These fields are for its holder.
_HOLDER_ONLY = frozenset(("status", "proof", "owner", "check", "plan", "parent", *_LINKS))


def change(
    uow: UnitOfWork, task: Task, fields: Mapping[str, Any], *, force: bool = False, **detail: Any
) -> Task:
    """Apply an edit of any fields. A new status among them is a move in the transition table."""
    edit = field_rules.clean(uow.scrubbed(dict(fields)), uow.now)
    caller = uow.caller
    status, proof, owner = (edit.pop(name, None) for name in ("status", "proof", "owner"))
    if caller.follows(Rule.REASON_CAN_ASK) and _asks(uow, task, status, edit.get("blocked_reason", "")):
        status, fields = BLOCKED, {**fields, "status": BLOCKED}
    state = state_of(status) if status else task.state
    if is_runs_edit := caller.run_task and fields.keys() != {"note"}:
        claim.keep_runs_out(task, caller)
        force = force and caller.is_dispatcher
    if not force and (caller.follows(Rule.OWNER_ONLY) or not _HOLDER_ONLY.isdisjoint(fields)):
        claim.respect_claim(task, caller)
        if not (status and state == "active"):
            claim.refuse_lost_claim(task, caller)
    _require_fitting(uow, task, status, proof, edit)
    action = lifecycle.action_of(task, status, caller) if status else Action.EDITED
    if is_runs_edit:  # last, since the refusals above tell a run more, such as that it must stop
        claim.keep_runs_in_bounds(task, caller)
        if state != task.state:
            validation.require_no_verdict(uow, task)

    after = _edited(uow, task, edit, reopens=action == Action.REOPENED)
    if status and state == "active":
        after, action = _start(uow, task, after, status, owner, force)
    elif state == "done" and (status or proof):
        after, action = _complete(uow, after, status or task.status, proof, force)
    elif status:
        after = _set_status(uow, after, status, keeps_reason="blocked_reason" in edit)
    after = validation.validate(uow, task, after)

    if force and task.token and not claim.holds(caller, task):
        detail["forced"] = True
    if action == Action.CLAIMED and task.stale:
        detail["lease_ended"] = task.lease_until
    if after.plan != task.plan:
        after = after._replace(number=plans.admit(uow, after.plan) if after.plan else None)
    _tell_submissions(uow, task, after, edit.get("note", ""))
    if task.hold in RUN_MODES and not caller.is_run and _brief(task) != _brief(after):
        uow.runs.outdate(task.id)
    if action == Action.SUBMITTED:
        said = [edit.get("note", ""), f"{proof.kind}: {proof.value}" if proof else ""]
        uow.runs.finish(task.id, "\n".join(filter(None, said)))
        if after == task:
            uow.record(action, task.id)
    after = save(uow, task, after, action, **detail)
    if after.plan != task.plan and task.subtasks:
        for child in uow.tasks.children(task.id):
            if child.plan == task.plan:
                change(uow, child, {"plan": after.plan}, force=True)
    return after


def save(uow: UnitOfWork, task: Task, after: Task, action: Action, **detail: Any) -> Task:
    """Store a change that was validated, with what follows from it for the task's runs and its next round."""
    after = uow.save(task, after, action, **detail)
    if after.parent != task.parent:
        # A blocker that an ancestor names holds its subtasks back only while it is not among them.
        uow.unsettled |= {each.id: None for side in (task, after) for each in subtasks.ancestors(uow, side)}
    if task.hold in RUN_MODES and after.token != task.token:
        from ..model.run import ending_of_claim

        ending = ending_of_claim(after, action, forced="forced" in detail)
        uow.runs.end_claim(task.id, ending, after.blocked_reason or after.status)
    if action == Action.COMPLETED and after.every:
        action = Action.REPEATED
        after = uow.save(after, lifecycle.repeat(after, task.stage, after.every, uow.now), action)
    if action in (Action.REOPENED, Action.REPEATED):
        uow.runs.refund_all(task.id)
        uow.visits.clear(task.id)
    elif action == Action.MOVED and after.status != task.status:
        uow.runs.refund_all(task.id)
        uow.visits.add(task.id, word_key(after.status))
    if uow.unsettled:
        settle(uow)
        return uow.get(after.id)
    return after


def settle(uow: UnitOfWork) -> None:
    """Apply what the changes so far mean for parents and subtasks."""
    changed = subtasks.recount(uow) if uow.unsettled else []
    # Reopening goes first, so that a subtask which moves between two parents finishes no ancestor of both.
    for before, counted in sorted(changed, key=lambda pair: pair[1].subtasks_left <= pair[0].subtasks_left):
        if before.subtasks_left == counted.subtasks_left:
            continue
        parent = uow.get(counted.id)  # an earlier one may have changed it
        if before.subtasks_left and not parent.subtasks_left and _is_done_by_subtasks(uow, parent):
            proof = Proof("text", f"its subtasks are done: {parent.progress}")
            save(uow, parent, lifecycle.complete(parent, DONE, proof, uow.now), Action.COMPLETED)
        elif parent.subtasks_left > before.subtasks_left and parent.state == "done" and not uow.origin:
            save(uow, parent, lifecycle.set_status(parent, PENDING, ""), Action.REOPENED)


def _is_done_by_subtasks(uow: UnitOfWork, parent: Task) -> bool:
    """One that names a check, or has work of its own that has not landed, gets a run like any task."""
    has_own_work = parent.check not in (None, NO_CHECK) or parent.work or uow.runs.is_in_folder(parent.id)
    is_free = parent.state == "open" and parent.waiting == parent.parent_holds
    return bool(parent.subtasks_done) and is_free and not has_own_work


def change_owner(uow: UnitOfWork, task: Task, owner: str | None) -> None:
    """Put another name on a shared claim."""
    claim.respect_claim(task, uow.caller)
    if task.hold != ClaimMode.SHARED or not owner:
        raise Refused(
            Code.ALREADY_CLAIMED,
            f"{label(task)} is claimed by {task.owner}. Change its status to release it.",
        )
    uow.save(task, task._replace(owner=owner), Action.EDITED)


def attested(proof: Proof | None, origin: str) -> Proof:
    """The proof of work that was done elsewhere."""
    return Proof(proof.kind, proof.value) if proof else Proof("text", f"arrived as done from {origin}")


def _brief(task: Task) -> list[list[str]]:
    """The words that say what is to be done."""
    return [text.split() for text in (task.title, task.description, task.acceptance)]


def _tell_submissions(uow: UnitOfWork, task: Task, after: Task, note: str) -> None:
    """Apply what a move means for the work that was offered. Most moves mean nothing, and load neither module."""
    if task.hold in SUBMITTED_MODES and after.hold != task.hold:
        from . import submission_moves

        submission_moves.withdraw(uow, task, f"The task became {after.status}.")
    if after.state != task.state and (task.state == "done" or after.state == "cancelled"):
        from . import rework

        if after.state == "cancelled":
            rework.warn_of_landed(uow, task)
        elif after.state == "open" and note.strip():
            rework.reject_landed(uow, task, note)


def _asks(uow: UnitOfWork, task: Task, status: str | None, reason: str) -> bool:
    if not reason or (not status and task.state not in ("open", "active")):
        return False
    stages = [stage for route in uow.routes.all() for stage in (route.status, route.next)]
    return is_question(status or PENDING, reason, stages)


def _require_fitting(
    uow: UnitOfWork, task: Task, status: str | None, proof: Proof | None, edit: dict[str, Any]
) -> None:
    """Refuse parts of an edit that do not fit the state which the task is going to."""
    caller = uow.caller
    state = state_of(status) if status else task.state
    if status:
        lifecycle.require_not_final(task, caller)
    if task.finished and state != task.state:
        validation.require_reopenable(uow, task)
    if proof and state != "done":
        raise validation.misplaced_proof(task)
    if caller.follows(Rule.BLOCKED_WITH_REASON) and edit.get("blocked_reason") and state != "blocked":
        raise Refused(Code.INVALID_BLOCKER, "A blocked reason goes with the status blocked.")
    if task.finished and state != "open" and not edit.keys().isdisjoint(_LINKS):
        raise Refused(
            Code.TERMINAL_TASK, f"{label(task)} is {task.status}. Reopen it to change its blockers."
        )
    gated = caller.follows(Rule.URGENT_MOVES_FIRST) or (
        state == "active" and caller.follows(Rule.URGENT_STARTS_FIRST)
    )
    if gated and status and task.state == "open" and word_key(status) != word_key(task.status):
        first = uow.tasks.page(Where("ready", task.status), "priority", 1)
        judged = task._replace(priority=edit.get("priority", task.priority))
        lifecycle.require_most_urgent(judged, first[0] if first and first[0].id != task.id else None)


def _edited(uow: UnitOfWork, task: Task, edit: Mapping[str, Any], *, reopens: bool) -> Task:
    """The task with the edit's fields, note and blockers."""
    values = {name: value for name, value in edit.items() if name not in (*_LINKS, "note")}
    if note := edit.get("note"):
        if reopens and task.blocked_reason:
            note = f"Asked: {task.blocked_reason}\nAnswer: {note}"
        notes = values.get("notes", task.notes)
        values["notes"] = field_rules.text("notes", f"{notes}\n{note}" if notes else note)
    if values.get("check", task.check) != task.check:
        validation.require_check_unlocked(uow, task.check or uow.settings.check, values["check"])
    if values.get("no_test", task.no_test) != task.no_test:
        validation.require_persons_excuse(uow)
    if values.get("paths", task.paths) != task.paths and not uow.caller.run_task:
        values["paths_guessed"] = 0
    if values.get("parent"):
        parent = validation.find_blocker(uow, values["parent"])
        values["parent"] = parent.id
        if parent.id != task.parent and not task.plan:
            values.setdefault("plan", parent.plan)
    if not edit.keys().isdisjoint(_LINKS):
        values["blocked_by"] = _blockers(uow, task, edit)
    return task._replace(**values) if values else task


def _blockers(uow: UnitOfWork, task: Task, edit: Mapping[str, Any]) -> tuple[str, ...]:
    def ids(name: str) -> list[str]:
        return [validation.find_blocker(uow, reference).id for reference in edit.get(name, ())]

    added, removed = ids("add_blocked_by"), set(ids("remove_blocked_by"))
    if both := removed.intersection(added):
        raise Refused(Code.DEPENDENCY_CONFLICT, f"{min(both)} cannot be added and removed at once.")
    start = ids("blocked_by") if "blocked_by" in edit else task.blocked_by
    return field_rules.references("blocked_by", [b for b in (*start, *added) if b not in removed])


def _start(
    uow: UnitOfWork, before: Task, task: Task, status: str, owner: str | None, force: bool
) -> tuple[Task, Action]:
    caller, mode = uow.caller, uow.caller.policy.claim_mode
    mine = task.state == "active" and claim.holds(caller, task) and not task.stale
    # A holder may repeat the status. Without its token it does so only beside another change, since
    # workers that race for a task can share one name.
    respelled = task.hold == ClaimMode.SHARED and word_key(status) != word_key(task.status)
    if respelled or (mine and (task.id in caller.tokens or task != before)):
        return task._replace(status=status), Action.EDITED
    lifecycle.require_startable(task, force)
    claim.require_own_task(caller, task, [ClaimMode.LANDING])
    if mode in (ClaimMode.NAME, ClaimMode.CONNECTION):
        uow.sql.advisory_lock(f"actor:{caller.name}")
        claim.require_idle(
            caller, [other for other in uow.tasks.owned_by(caller.name) if other.id != task.id]
        )
    token = claim.make_token(task.id, mode, os.urandom(8))
    return lifecycle.start(task, status, owner or caller.name, caller, token, uow.now), Action.CLAIMED


def _complete(
    uow: UnitOfWork, task: Task, status: str, offered: Proof | None, force: bool
) -> tuple[Task, Action]:
    caller = uow.caller
    if task.state == "done":
        proof = task.proof
        if offered:
            seen = uow.check_results.proof_for(task, offered, None)
            proof = proof._replace(kind=seen.kind, value=seen.value) if proof and proof.check else seen
        return task._replace(status=status, proof=proof), Action.EDITED
    if uow.origin:
        return lifecycle.complete(task, status, attested(offered, uow.origin), uow.now), Action.COMPLETED

    if caller.run_task == task.id:
        validation.require_nothing_new(uow, task)
    check = uow.settings.check_for(task.check)
    lifecycle.require_completable(task, offered, bool(check), caller)
    if check and caller.follows(Rule.RUNS_NO_CHECK):
        raise Refused(
            Code.CHECK_REQUIRED,
            f"{label(task)} has the check {quote(check)}, and the board runs no commands. "
            f"Run `punchlist done {task.id}`.",
        )
    if task.hold == ClaimMode.LANDING and claim.holds(caller, task):
        # An agent's own `done` only asks for its work to land. The check tells it early what is wrong.
        lifecycle.require_subtasks_finished(task)
        if not any(
            run.is_tester for run in uow.runs.in_progress_on(task.id)
        ):  # whose tests are meant to fail
            uow.check_results.proof_for(task, offered, check)
        return task, Action.SUBMITTED
    claim.require_own_task(caller, task, [ClaimMode.LANDING])
    if task.hold == ClaimMode.REVIEW and not force:
        raise Refused(
            Code.UNLANDED_WORK,
            f"The work on {label(task)} waits for approval. `punchlist approve {task.id}` lands it.",
        )
    if (
        task.work
        or task.hold in (*SUBMITTED_MODES, ClaimMode.LANDING)
        or (task.state != "active" and uow.runs.is_in_folder(task.id))
    ):
        if not force:
            raise Refused(
                Code.UNLANDED_WORK,
                f"{label(task)} has work that has not landed. `punchlist dispatch --worktrees` lands it, and "
                "`punchlist clean` removes it.",
            )
        # A check here would not see that work.
        words = f"{offered.kind}: {offered.value}; " if offered else ""
        return lifecycle.complete(
            task, status, Proof("text", f"{words}forced, and its work is not landed"), uow.now
        ), Action.COMPLETED
    proof = uow.check_results.proof_for(task, offered, check)
    return lifecycle.complete(task, status, proof, uow.now), Action.COMPLETED


def _set_status(uow: UnitOfWork, task: Task, status: str, *, keeps_reason: bool) -> Task:
    state = state_of(status)
    reason = task.blocked_reason if keeps_reason or state == task.state else ""
    if state == "blocked" and not reason and uow.caller.follows(Rule.BLOCKED_WITH_REASON):
        raise Refused(Code.BLOCKED_REASON_REQUIRED, f"Give a reason to block {label(task)}.")
    return lifecycle.set_status(task, status, reason)
