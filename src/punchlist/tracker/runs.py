"""The dispatcher's runs, as the history has them, so that every dispatcher counts alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..model import fields, paths
from ..model.errors import Refused
from ..model.lifecycle import label
from ..model.policy import RUN_HOLDS
from ..model.routing import stage_of
from ..model.status import FAILED, IN_PROGRESS, PENDING, word_key
from ..model.task import Task
from ..store.tasks import Where
from . import transitions
from .transactions import reads
from .unit_of_work import UnitOfWork

# Outcomes that say nothing about the task, so that the run does not count.
UNCOUNTED = ("limited", "agent_stopped", "interrupted")


@reads
def of_task(uow: UnitOfWork, task_id: str) -> list[dict[str, Any]]:
    """A task's runs, oldest first, each with its agent, log and outcome."""
    found: dict[str, dict[str, Any]] = {}
    for event in uow.history.about(task_id):
        if event.action in ("run_started", "run_ended"):
            found.setdefault(event.detail["log"], {"at": event.at, "outcome": "running"}).update(event.detail)
    return list(found.values())


class Attempts(NamedTuple):
    failures: list[str]  # of all earlier attempts
    tries: int  # failed attempts since the task came to its stage
    visits: int  # times that it was handed to its stage since a person last reopened it


def past(uow: UnitOfWork, task: Task) -> Attempts:
    failures, tries, visits = [], 0, 0
    for event in uow.history.about(task.id):
        if event.action == "run_ended" and event.detail["outcome"] in ("retry", "failed"):
            failures.append(event.detail["reason"])
            tries += not event.detail.get("errand")
        elif event.action in ("reopened", "repeated"):
            tries = visits = 0
        elif event.action == "moved" and "status" in event.after:
            tries = 0
            visits += word_key(event.after["status"]) == word_key(stage_of(task))
    return Attempts(failures, tries, visits)


def has_run(uow: UnitOfWork, task_id: str, once: str) -> bool:
    """Whether the task has had the run that it gets only once."""
    counted = (run for run in of_task(uow, task_id) if run["outcome"] not in (*UNCOUNTED, "retry"))
    return any(run.get("once") == once for run in counted)


def _busy_with_paths(uow: UnitOfWork, task: Task) -> Task | None:
    """A task that is being worked on and may touch the same files."""
    active = uow.tasks.page(Where("active"), "age") if task.paths else []
    return next(
        (t for t in active if t.id != task.id and not t.stale and paths.overlap(task.paths, t.paths)), None
    )


def begin(uow: UnitOfWork, seen: Task, *, claims: bool, detail: Mapping[str, Any]) -> Task:
    """Record the start of a run, and claim its task. Refused if the task is no longer as it was seen."""
    task = uow.get(seen.id)
    if task.status != seen.status or (detail.get("once") and has_run(uow, task.id, detail["once"])):
        raise Refused("already_claimed", f"{label(task)} was taken by another worker.")
    if uow.caller.policy.hold == "landing" and is_running(uow, task):
        raise Refused("already_claimed", f"The last run of {label(task)} is still in its worktree.")
    if other := _busy_with_paths(uow, task):
        raise Refused(
            "paths_busy", f"its paths overlap with those of {label(other)}, which is being worked on"
        )
    if claims and task.state == "blocked":
        # A claim on a failed task gives it back as failed.
        reopened = transitions.change(uow, task, {"status": PENDING, "blocked_reason": task.blocked_reason})
        started = transitions.change(uow, reopened, {"status": IN_PROGRESS})
        task = uow.save(started, started._replace(stage=task.status), "edited")
    elif claims:
        task = transitions.change(uow, task, {"status": IN_PROGRESS})
    uow.record("run_started", task.id, **detail)
    return task


def fail_for_bouncing(uow: UnitOfWork, seen: Task, visits: int) -> Task:
    reason = f"It was handed to {stage_of(seen)} {visits} times, and keeps coming back."
    return transitions.change(uow, uow.get(seen.id), {"status": FAILED, "blocked_reason": reason})


def end(uow: UnitOfWork, claimed: Task, *, failure: str | None, note: str, detail: Mapping[str, Any]) -> None:
    """Record the end of a run. If the run still has its task, give that back, or fail it."""
    if not (task := uow.tasks.get(claimed.id)):
        return
    held = bool(task.token) and task.token == claimed.token
    edit = _giving_back(task) if held else {}
    if failure is not None and (held or task.state == "open"):
        edit = {"status": FAILED, "blocked_reason": failure}
    if note:
        edit["notes"] = fields.tail("\n".join(filter(None, (task.notes, note))), fields.MAX_TEXT - 8)
    if edit:
        # The run's token has lapsed if the agent gave the task back, so this one goes by force.
        transitions.change(uow, task, edit, force=not held)
    uow.record("run_ended", task.id, **detail)


def _giving_back(task: Task) -> dict[str, str]:
    return {"status": stage_of(task), "blocked_reason": task.blocked_reason}


def is_lost(uow: UnitOfWork, claimed: Task, log: str) -> bool:
    """Whether someone else has ended this run's claim."""
    task = uow.tasks.get(claimed.id)
    ended = claimed.token and not (task and task.token == claimed.token)
    return bool(ended and (move := first_move(uow, claimed.id, log)) and move[0] == "lost")


def first_move(uow: UnitOfWork, task_id: str, log: str) -> tuple[str, str] | None:
    """How a run's claim ended: the action, and the reason or the new status. It is `lost` if someone else ended it."""
    started = False
    for event in uow.history.about(task_id):
        started |= event.action == "run_started" and event.detail["log"] == log
        if started and (event.action == "deleted" or "claimed_at" in event.after):
            status = event.after.get("status", "")
            how = "failed" if word_key(status) == FAILED else event.action
            taken = event.action in ("claimed", "deleted") or "forced" in event.detail
            return "lost" if taken else how, event.after.get("blocked_reason") or status
    return None


def abandon(uow: UnitOfWork, owner_suffix: str) -> list[Task]:
    """Release the claims of a dispatcher that is dead, and close its runs."""
    released = []
    for task in uow.tasks.page(Where("active"), "age"):
        if task.hold in RUN_HOLDS and (task.owner or "").endswith(owner_suffix):
            released.append(transitions.change(uow, task, _giving_back(task), force=True))
    ended = {event.detail["log"] for event in uow.history.with_action("run_ended")}
    for event in uow.history.with_action("run_started"):
        if event.actor.endswith(owner_suffix) and event.detail["log"] not in ended:
            uow.record("run_ended", event.subject, log=event.detail["log"], outcome="interrupted")
    return released


def is_running(uow: UnitOfWork, task: Task) -> bool:
    return not task.stale and any(run["outcome"] == "running" for run in of_task(uow, task.id)[-1:])


def queued(uow: UnitOfWork, task_id: str) -> dict[str, Any] | None:
    """The last step in landing work that was finished, if nothing came of it."""
    for event in reversed(uow.history.about(task_id)):
        if event.action == "queued":
            return dict(event.detail)
        judged = event.action == "run_ended" and event.detail["outcome"] not in (*UNCOUNTED, "lost")
        if judged or event.action in ("completed", "moved", "blocked", "cancelled", "reopened"):
            break
    return None


def landed_blockers(uow: UnitOfWork, task: Task) -> dict[str, str]:
    """The commit with which each of its blockers went through the merge queue, by id."""
    return {
        blocker.id: blocker.proof.value
        for blocker in uow.tasks.many(task.blocked_by)
        if blocker.proof
        and blocker.proof.kind == "commit"
        and any(event.detail.get("commit") == blocker.proof.value for event in uow.history.about(blocker.id))
    }
