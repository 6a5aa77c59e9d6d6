"""The core tools: the whole working loop in few words."""

from typing import Any

from ...model.errors import invalid, quote
from ...model.fields import DEFAULT_PRIORITY, SEPARATORS, declared
from ...model.policy import CORE
from ...model.proof import Proof
from ...model.task import Kind, Task
from ...reports import task_view
from ...reports.task_text import result_of
from ...reports.task_view import TaskView
from ...tasks import actions, adding, queries
from ...tasks.context import Context
from ...tasks.queries import Filter
from .declaration import (
    PROOF,
    Arguments,
    Schema,
    ToolSet,
    boolean,
    compact,
    integer,
    list_of,
    number,
    present,
    record,
    renamed,
    text,
)
from .pages import PAGE, fitting, shortened, start_of

TOOLS = ToolSet(
    "core",
    CORE,
    """\
Punchlist is this project's task list, shared with other agents and with people. Work in this loop:
1. claim_task takes the next ready task and returns all that you need. Work only on a task that you hold.
2. Do the work, then call complete_task. It runs the task's check itself; if that fails, fix the cause and \
call it again. A task with no check needs a proof.
3. To pass the task to another stage, call update_task with that status and a note. To ask a person, give \
status "blocked" and your question as the reason. To give up, call release_task with a note.
4. Repeat until claim_task returns no task.
Plan with add_tasks: one call adds the tasks and their dependencies. To split your task, add its parts \
with it as their parent, then release it. Sub-agents that share this connection each pass their own name as `agent`.""",
)

_LONGEST_PAGE = 1_000
_READ_ON = 'Read on with get_task, field "{field}" and offset {offset}.'
_TASK = text("Id or exact title")
_HOLDER = {"agent": text("Your name, if you are a sub-agent"), "claim": text("Token, if claimed elsewhere")}
_TAGS_FILTER = text("Like: bug and (ui or not api)")


def _schema(kind: Kind, description: str) -> Schema:
    if kind in SEPARATORS:
        return list_of(text(), description)
    return number(description) if kind == "priority" else text(description)


_FIELDS = {
    name: _schema(field.kind, field.tool)
    for name, field in declared("description", "acceptance").items()
    if field.tool is not None
}


def _short(task: Task) -> dict[str, Any]:
    return present(
        id=task.id,
        title=task.title,
        status=task.status,
        availability="stale" if task.stale else task.availability,
        priority=task.priority,
        tags=task.tags,
        owner=task.owner,
        blocked_by=task.blocked_by[:20],
        parent=task.parent,
        progress=task.progress,
    )


def _with_result(task: Task) -> dict[str, Any]:
    return present(id=task.id, title=task.title, status=task.status, result=result_of(task)[-4000:])


def _whole(context: Context, view: TaskView) -> dict[str, Any]:
    details = view.details
    task, plan = details.task, details.plan
    check = context.project.settings.checks.get(details.check or "")
    ancestors = [
        present(id=each.id, title=each.title, description=each.description, acceptance=each.acceptance)
        for each in details.ancestors
    ]
    shown = _short(task)
    more = (*declared(without=(*shown, "check", "proof", "every")), "stage", "found_in")
    return shown | present(
        **{name: getattr(task, name) for name in more},
        check=details.check,
        check_command=check and check.run,
        proof=task.proof and task.proof.to_json(),
        blockers=[_with_result(other) for other in details.blockers],
        dependents=[other.id for other in details.dependents[:50]],
        ancestors=ancestors,
        subtasks=[_with_result(other) for other in details.children],
        found=[other.id for other in view.found[:50]],
        comments=[comment.summary for comment in view.comments],
        plan_title=plan and plan.title,
        plan_spec=plan and plan.spec,
    )


@TOOLS.tool(
    "add_tasks",
    record(
        "tasks",
        tasks=list_of(
            record(
                "title",
                title=text(),
                blocked_by=list_of(text(), "Ids or titles, also from this call"),
                status=text("A stage; default pending"),
                **_FIELDS,
            )
        ),
        plan=text("Group them under this name"),
        agent=_HOLDER["agent"],
    ),
)
def add_tasks(context: Context, arguments: Arguments) -> object:
    """Add tasks with their dependencies, all or none. Titles that exist are skipped."""
    drafts = [
        {"priority": DEFAULT_PRIORITY, "plan": arguments.get("plan"), **task} for task in arguments["tasks"]
    ]
    created, skipped = adding.add(context, drafts, distinct=True)
    room = PAGE // 2 if created and skipped else PAGE
    shown = fitting(({"id": task.id, "title": task.title} for task in created), room)
    return {"tasks": shown, "total": len(created)} | present(skipped=fitting(map(_short, skipped), room))


@TOOLS.tool(
    "list_tasks",
    record(
        view=text("Default current: all unfinished", enum=list(queries.VIEW_NAMES)),
        status=text(),
        tags=_TAGS_FILTER,
        grep=text("Regex over the text"),
        plan=text(),
        limit=integer("Default 20", minimum=0),
        offset=integer(minimum=0),
    ),
    read_only=True,
)
def list_tasks(context: Context, arguments: Arguments) -> object:
    """List tasks in short: active, then ready, then waiting, each by priority."""
    view = arguments.get("view", "all" if "status" in arguments else "current")
    wanted = Filter(view, **renamed(arguments, "status", "tags", "grep", "plan"))
    limit, offset = (
        min(arguments.get("limit", 20) or _LONGEST_PAGE, _LONGEST_PAGE),
        arguments.get("offset", 0),
    )
    page = queries.page(context, wanted, limit, offset)
    shown = fitting([_short(task) for task in page.tasks])
    following = offset + len(shown)
    return {"tasks": shown, "total": page.total} | present(
        next_offset=following if following < page.total else None
    )


@TOOLS.tool(
    "get_task",
    record("task", task=_TASK, field=text("To read on in one that was cut"), offset=integer(minimum=0)),
    read_only=True,
)
def get_task(context: Context, arguments: Arguments) -> object:
    """One task in full, with its blockers' results and why it is not ready."""
    view = task_view.show(context, arguments["task"])
    whole = _whole(context, view) | present(why_not_ready=view.details.why_not_ready)
    if not (field := arguments.get("field")):
        return shortened(whole, _READ_ON)
    if field not in whole:
        raise invalid(f"This task has no {quote(field)}. Use one of: {', '.join(whole)}.")
    value = whole[field] if isinstance(whole[field], str) else compact(whole[field])
    offset = arguments.get("offset", 0)
    part = start_of(value[offset:], PAGE)
    following = offset + len(part)
    return {"text": part} | present(next_offset=following if following < len(value) else None)


@TOOLS.tool(
    "claim_task",
    record(
        task=text("Id or exact title; omit for the next ready task"),
        status=text("Only from this stage"),
        tags=_TAGS_FILTER,
        plan=text(),
        assignee=text(),
        force=boolean("Take it from its holder"),
        agent=_HOLDER["agent"],
    ),
)
def claim_task(context: Context, arguments: Arguments) -> object:
    """Take a task so that nobody else does. Returns all that is needed to start. You hold one at a time."""
    wanted = Filter(**renamed(arguments, "status", "tags", "plan", "assignee"))
    task = actions.claim(context, arguments.get("task"), wanted, force=arguments.get("force", False))
    if not task:
        return {"task": None, "reason": queries.why_nothing(context)}
    whole = _whole(context, task_view.show(context.without_board(), task.id))
    return {"task": shortened(whole, _READ_ON), "claim": task.token}


@TOOLS.tool(
    "complete_task",
    record(
        "task",
        task=_TASK,
        proof=PROOF,
        note=text("For those who build on this"),
        no_test=text("Why no test can show it"),
        met=list_of(text(), "Per criterion: '1: TEST'"),
        unmet=list_of(text(), "'2: WHY'"),
        dispute=text("Why the tester's tests are wrong"),
        **_HOLDER,
    ),
)
def complete_task(context: Context, arguments: Arguments) -> object:
    """Finish a task. Runs its check and refuses if that fails. With no check, give a proof."""
    proof = Proof(**arguments["proof"]) if "proof" in arguments else None
    task, unblocked = actions.complete(
        context,
        arguments["task"],
        proof,
        arguments.get("note", ""),
        **renamed(arguments, "no_test", "met", "unmet", "dispute"),
    )
    landing = (
        "Accepted. The dispatcher lands it when you stop, so stop now." if task.state == "active" else None
    )
    shown = _short(task) | present(verdict=task.proof and task.proof.verdict)
    return {"task": shown, "unblocked": fitting(map(_short, unblocked), PAGE // 2)} | present(next=landing)


@TOOLS.tool(
    "update_task",
    record(
        "task",
        task=_TASK,
        status=text("A stage to hand over to, or blocked, cancelled, pending"),
        reason=text("Why it is blocked or cancelled, or your question"),
        note=text("Added to its notes"),
        title=text(),
        add_blocked_by=list_of(text()),
        remove_blocked_by=list_of(text()),
        **_FIELDS,
        **_HOLDER,
    ),
    clears=("tags", "paths", "parent"),
)
def update_task(context: Context, arguments: Arguments) -> object:
    """Change a task, add a note, hand it to another stage, or block it. A new status ends your claim."""
    same = ("status", "note", "title", "add_blocked_by", "remove_blocked_by", *_FIELDS)
    return _short(
        actions.edit(context, arguments["task"], renamed(arguments, *same, blocked_reason="reason"))
    )


@TOOLS.tool("release_task", record("task", task=_TASK, note=text("Where you got to"), **_HOLDER))
def release_task(context: Context, arguments: Arguments) -> object:
    """Give back a task that you will not finish."""
    return _short(actions.release(context, arguments["task"], arguments.get("note", "")))
