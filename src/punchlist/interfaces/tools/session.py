"""The session tools: a graph of tasks that a root agent shares with its sub-agents."""

from typing import Any

from ...model.fields import DEFAULT_PRIORITY
from ...model.policy import SESSION
from ...model.proof import Proof
from ...model.status import DONE, IN_PROGRESS
from ...model.task import Task
from ...tasks import queries, session_tasks
from ...tasks.context import Context
from .declaration import OFFSET, Arguments, ToolSet, boolean, integer, list_of, present, record, renamed, text
from .pages import PAGE, fitting, size

TOOLS = ToolSet(
    "session",
    SESSION,
    """\
Track work of several steps as a graph of tasks, which you share with your sub-agents.
1. TaskCreate adds a task; `blocked_by` names those that must be completed first.
2. TaskList(view: "ready") shows what can start. Claim one with TaskUpdate(status: "in_progress") before you work \
on it. Each agent holds one task at a time, and sub-agents on this connection pass their own name as `agent`.
3. Finish with the status "completed" and a `result`, or "blocked" and a `blocked_reason`. "pending" gives the task \
back; leave `notes` for whoever takes it next.
Use `force` only to recover a task whose owner is gone.""",
)

_STATUS_OF_STATE = {
    "open": "pending",
    "active": "in_progress",
    "blocked": "blocked",
    "done": "completed",
    "cancelled": "cancelled",
}
_OUR_WORD = {"in_progress": IN_PROGRESS, "completed": DONE}
_ID = text("A task's id, like T-4K2P9X")
_FIELDS = {
    "title": text("A short statement of the outcome"),
    "description": text("What is to be done"),
    "acceptance_criteria": text("How to tell that it is done"),
    "priority": integer("0 is the most urgent; default 2", minimum=0, maximum=4),
}


def _fields(arguments: Arguments, *more: str) -> dict[str, Any]:
    return renamed(arguments, "title", "description", "priority", *more, acceptance="acceptance_criteria")


def _shown(task: Task) -> dict[str, Any]:
    status = _STATUS_OF_STATE[task.state]
    return {
        "id": task.id,
        "title": task.title,
        "priority": task.priority,
        "status": status,
        "availability": status if task.state != "open" else "ready" if task.ready else "waiting",
        "blockedBy": task.blocked_by,
    } | present(
        description=task.description,
        acceptanceCriteria=task.acceptance,
        ownerSessionId=task.owner,
        claimedAt=task.claimed_at,
        stale=task.stale or None,
        notes=task.notes,
        result=task.proof and task.proof.value,
        blockedReason=task.blocked_reason,
        createdAt=task.created_at,
        updatedAt=task.updated_at,
        completedAt=task.completed_at,
    )


def _answer(task: Task, revision: int, **more: object) -> dict[str, Any]:
    return {"revision": revision, "task": _shown(task) | more}


@TOOLS.tool("TaskCreate", record("title", **_FIELDS, blocked_by=list_of(_ID, "Its prerequisites")))
def task_create(context: Context, arguments: Arguments) -> object:
    """Create a pending task, and return it with its id."""
    draft = {"priority": DEFAULT_PRIORITY, **_fields(arguments, "blocked_by")}
    return _answer(*session_tasks.create(context, draft))


@TOOLS.tool(
    "TaskUpdate",
    record(
        "task_id",
        task_id=_ID,
        force=boolean("Change a task that another agent has claimed"),
        **_FIELDS,
        status=text("in_progress claims it, and pending gives it back", enum=[*_STATUS_OF_STATE.values()]),
        add_blocked_by=list_of(_ID, "Prerequisites to add"),
        remove_blocked_by=list_of(_ID, "Prerequisites to remove"),
        notes=text("Progress or handoff notes, in place of the old ones"),
        result=text("What came of it; needed to complete"),
        blocked_reason=text("What it waits for; needed to block"),
        agent=text("Your name, if you are a sub-agent"),
    ),
)
def task_update(context: Context, arguments: Arguments) -> object:
    """Change a task's fields, prerequisites or status."""
    fields = _fields(arguments, "add_blocked_by", "remove_blocked_by", "notes", "blocked_reason")
    if "result" in arguments:
        fields["proof"] = Proof("text", arguments["result"])
    if status := arguments.get("status"):
        fields["status"] = _OUR_WORD.get(status, status)
    return _answer(
        *session_tasks.update(context, arguments["task_id"], fields, force=arguments.get("force", False))
    )


@TOOLS.tool(
    "TaskList",
    record(
        view=text("Default current: all unfinished", enum=list(queries.VIEW_NAMES)),
        limit=integer("Default 50", minimum=1),
        offset=OFFSET,
    ),
    read_only=True,
)
def task_list(context: Context, arguments: Arguments) -> object:
    """List tasks: in progress first, then ready, then waiting, each by priority and age."""
    view = arguments.get("view", "current")
    limit, offset = arguments.get("limit", 50), arguments.get("offset", 0)
    page, revision = session_tasks.listed(context, view, min(offset + limit, 2**31))
    shown = fitting(map(_shown, page.tasks[offset:]))
    following = offset + len(shown)
    return {"revision": revision, "view": view, "total": page.total, "tasks": shown} | present(
        nextOffset=following if following < len(page.tasks) else None
    )


@TOOLS.tool("TaskGet", record("task_id", task_id=_ID), read_only=True)
def task_get(context: Context, arguments: Arguments) -> object:
    """One task, with its prerequisites and its dependents."""
    details, revision = session_tasks.details(context, arguments["task_id"])
    room = max(PAGE - size(_shown(details.task)), 2_000)
    prerequisites = fitting(map(_shown, details.blockers), room // 2 if details.dependents else room)
    dependents = fitting(map(_shown, details.dependents), room - size(prerequisites))
    omitted = len(details.blockers) + len(details.dependents) - len(prerequisites) - len(dependents)
    return _answer(
        details.task,
        revision,
        prerequisites=prerequisites,
        dependents=dependents,
        **present(omitted=omitted or None),
    )
