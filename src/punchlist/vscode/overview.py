"""What the side bar, the status bar and the diagnostics show of one board."""

from typing import Any

from ..model.display import one_line
from ..model.failure import reason_of
from ..model.need import Need, first_of_each_kind
from ..model.notice import Notice
from ..model.task import Task
from ..tracker import inbox, notices, queries
from ..tracker.context import Context
from ..tracker.queries import Filter

_GROUPS = {
    "active": "In progress",
    "ready": "Ready",
    "waiting": "Waiting",
    "deferred": "Deferred",
    "completed": "Done",
}
_SHOWN = 200  # tasks in each group


def _task(task: Task) -> dict[str, str]:
    about = (task.status, "stale" if task.stale else task.owner, ", ".join(task.tags))
    more = (task.id, task.title, reason_of(task), task.message, task.description)
    return {
        "id": task.id,
        "title": one_line(task.title),
        "about": one_line(" · ".join(filter(None, about))),
        "more": "\n".join(filter(None, more))[:2000],
    }


def _need(need: Need) -> dict[str, str]:
    return {
        "id": need.task or f"{need.kind} {need.key}",
        "title": one_line(need.title),
        "about": one_line(" · ".join(filter(None, (need.kind, need.text[:200])))),
        "more": "\n".join(filter(None, (need.task, need.title, need.text[:2000], need.command))),
    }


def _notice(notice: Notice, lines: list[str]) -> dict[str, Any]:
    """A row that stayed on the board may have moved since; a notice about no line goes on its own."""
    row, own = notice.row, f"<!-- notice {notice.id} -->"
    if row in lines:
        line = lines.index(row) + 1
    else:
        line = notice.line or next((number for number, text in enumerate(lines, 1) if text.endswith(own)), 1)
    return {"line": line, "text": notice.text[:2000]}


def of(context: Context) -> dict[str, Any]:
    file = context.board.file if context.board else None
    counts = queries.counts(context)
    synced = context.without_board()
    counts["needs"] = inbox.count(synced)
    needs = list(map(_need, first_of_each_kind(inbox.needs(synced), _SHOWN)))
    groups = [{"view": "held", "label": "Needs you", "total": counts["needs"], "tasks": needs}]
    for view, label in _GROUPS.items():
        tasks, total = queries.page(synced, Filter(view), _SHOWN)
        groups.append({"view": view, "label": label, "total": total, "tasks": list(map(_task, tasks))})
    open_notices = notices.listed(synced)
    text = (file.read() or b"").decode(errors="replace") if file and open_notices else ""
    lines = [line.strip() for line in text.split("\n")]
    return {
        "name": context.space,
        "path": file and file.path,
        "counts": counts,
        "groups": [group for group in groups if group["total"]],
        "notices": [_notice(notice, lines) for notice in open_notices],
    }
