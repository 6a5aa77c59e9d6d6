"""What the side bar, the status bar and the diagnostics show of one board."""

from collections.abc import Collection, Mapping
from typing import Any

from ...board import notices
from ...board.sync.board_sync import BoardSync
from ...dispatch import steering
from ...landing import reviews
from ...model.display import one_line, visible, without_colours
from ...model.errors import some
from ...model.failure import reason_of
from ...model.need import Need, first_of_each_kind
from ...model.notice import Notice
from ...model.policy import SUBMITTED_MODES, ClaimMode
from ...model.status import CANCELLED, DONE, IN_PROGRESS, PENDING
from ...model.submission import Submission
from ...model.task import Task
from ...reports import needs as inbox
from ...tasks import actions, queries
from ...tasks.context import Context
from ...tasks.queries import Filter
from ...workers import runs
from . import wording

_GROUPS = {
    "active": "In progress",
    "ready": "Ready",
    "waiting": "Waiting",
    "deferred": "Deferred",
    "completed": "Done",
    "cancelled": "Cancelled",
}
_SHOWN = 200  # tasks in each group
_ANSWERS = {
    "review": ["diff", "approve", "reject"],
    "new_task": ["approve", "reject"],
    "question": ["answer", "retry"],
    **{kind: ["answer", "retry"] for kind in ("stopped", "reverted", "held", "branch")},
    "failed": ["retry"],
    "stale": ["retry"],
    "decayed": ["retry"],
    "stuck": ["stopWaiting"],
    "notice": ["dismiss"],
}
_HOLDS: dict[ClaimMode | None, str] = {
    ClaimMode.REVIEW: "waits for review",
    ClaimMode.QUEUE: "in the merge queue",
}


def _waits_for(task: Task, related: Mapping[str, Task]) -> str:
    """By title, since the side bar is narrow and shows no ids."""
    if task.availability == "deferred":
        return f"until {task.due_at}"
    if task.availability != "waiting":
        return _HOLDS.get(task.hold, "")
    if titles := [related[b].title for b in task.blocked_by if b in related and related[b].state != "done"]:
        return f"waits for {some(titles)}"
    return "waits with its parent" if task.parent_holds else "waits for its subtasks"


def _priority(task: Task | None) -> str:
    return f"P{task.priority}" if task and task.priority is not None else ""


def _actions(task: Task, running: Collection[str]) -> list[str]:
    is_in_review = task.hold == ClaimMode.REVIEW
    offered = {
        "stop": task.id in running,
        "retry": task.stale or task.state == "cancelled",
        "log": True,
        "diff": task.work or task.hold in SUBMITTED_MODES or task.state == "done",
        "approve": is_in_review,
        "reject": is_in_review,
    }
    return [action for action, applies in offered.items() if applies]


def _task(task: Task, related: Mapping[str, Task], running: Collection[str]) -> dict[str, Any]:
    parent = related.get(task.parent or "")
    facts = (
        _priority(task),
        task.state == "done" and task.proof and task.proof.standing,
        _waits_for(task, related),
        task.progress and f"{task.progress} done",
        parent and f"in {parent.title}",
        task.status not in (PENDING, IN_PROGRESS, DONE, CANCELLED) and task.status,  # the group says the rest
        "stale" if task.stale else task.owner,
        ", ".join(task.tags),
    )
    about = one_line(" · ".join(fact for fact in facts if fact))
    more = (task.id, task.title, about, reason_of(task), task.message, task.description)
    return {
        "id": task.id,
        "key": task.id,
        "kind": "task",
        "parent": task.parent,
        "subtasks": task.subtasks,
        "title": one_line(task.title),
        "about": about,
        "more": "\n".join(filter(None, more))[:2000],
        "stamp": actions.stamp(task),
        "actions": _actions(task, running),
    }


def _answers(need: Need) -> list[str]:
    if need.kind == "branch" and need.task:
        return ["retry", "taken"]
    return [
        *_ANSWERS.get(need.kind, ()),
        *(["apply"] if need.applies else []),
        *(["land"] if need.key == "land" else []),
    ]


def _need(need: Need, task: Task | None, work: Submission | None, running: Collection[str]) -> dict[str, Any]:
    text = (
        without_colours(need.text) if need.kind == "question" else wording.message(without_colours(need.text))
    )
    about = (
        _priority(task),
        need.kind.replace("_", " "),
        *((work.level, ", ".join(work.flags)) if work else (text[:200],)),
        f"holds up {need.holds_up}" if need.holds_up else "",
    )
    return {
        "id": need.task or f"{need.kind} {need.key}",
        "key": need.key,
        "kind": need.kind,
        "parent": task and task.parent,
        "subtasks": task.subtasks if task else 0,
        "title": one_line(need.title),
        "about": one_line(" · ".join(filter(None, about))),
        "text": visible(text),
        "more": "\n".join(filter(None, (need.task, need.title, text[:2000]))),
        "stamp": task and actions.stamp(task),
        "actions": sorted(
            {
                *_answers(need),
                *(_actions(task, running) if task else ()),
            }
        ),
    }


def _notice(notice: Notice, lines: list[str]) -> dict[str, Any]:
    """A row that stayed on the board may have moved since; a notice about no line goes on its own."""
    row, own = notice.row, f"<!-- notice {notice.id} -->"
    if row in lines:
        line = lines.index(row) + 1
    else:
        line = notice.line or next((number for number, text in enumerate(lines, 1) if text.endswith(own)), 1)
    return {"key": str(notice.id), "line": line, "text": wording.message(notice.text[:2000])}


def of(context: Context) -> dict[str, Any]:
    file = context.board.file if isinstance(context.board, BoardSync) else None
    counts = queries.counts(context)
    synced = context.without_board()
    counts["needs"] = inbox.count(synced)
    needs = first_of_each_kind(inbox.needs(synced), _SHOWN)
    pages = {view: queries.page(synced, Filter(view), _SHOWN) for view in _GROUPS}
    linked = {need.task for need in needs} | {
        other for page in pages.values() for task in page.tasks for other in (task.parent, *task.blocked_by)
    }
    related = {task.id: task for task in queries.by_ids(synced, list(filter(None, linked)))}
    running = {run.task for run in runs.in_progress(synced) if not run.stopped_by}
    works = reviews.open_submissions(synced, [need.key for need in needs if need.kind == "review"])
    held = [_need(need, related.get(need.task or ""), works.get(need.key), running) for need in needs]
    groups = [{"view": "held", "label": "Needs you", "total": counts["needs"], "tasks": held}]
    for view, (tasks, total) in pages.items():
        rows = [_task(task, related, running) for task in tasks]
        groups.append({"view": view, "label": _GROUPS[view], "total": total, "tasks": rows})
    open_notices = notices.listed(synced)
    text = (file.read() or b"").decode(errors="replace") if file and open_notices else ""
    lines = [line.strip() for line in text.split("\n")]
    return {
        "name": context.space,
        "path": file and file.path,
        "store": context.engine.database.identity if counts["all"] else None,
        "counts": counts,
        "paused": bool(steering.paused(synced)),
        "groups": [group for group in groups if group["total"]],
        "notices": [_notice(notice, lines) for notice in open_notices],
    }
