"""The plan tools: named groups of tasks that outlive a session and need proof."""

from collections.abc import Mapping
from typing import Any

from ...model.fields import DEFAULT_PRIORITY, PRIORITY_NAMES
from ...model.policy import PLANS
from ...model.proof import Proof
from ...model.status import DONE, IN_PROGRESS
from ...tasks import plan_tasks, plans
from ...tasks.context import Context
from ...tasks.plan_tasks import PlanTask
from ...tasks.plans import Progress
from ...tasks.queries import Filter
from .declaration import OFFSET, PROOF, Arguments, ToolSet, boolean, list_of, present, record, renamed, text
from .pages import listed

TOOLS = ToolSet(
    "plans",
    PLANS,
    """\
A plan holds tasks that outlive this session. Its tools' names begin with agentstategraph_.
1. list_plans and get_plan show where the work stands. create_plan and add_task record new work.
2. Ask next_task (or next_task_for, with your name) what to do, and call start_task before you work on it.
3. complete_task needs a proof: a commit, a file, a test run, a review or a text. Commits and files are looked up. \
abandon_task drops a task that no longer matters.
4. When next_task returns null and nothing is open, call close_plan.""",
)

_STATUS_OF_STATE = {
    "open": "pending",
    "active": "in_progress",
    "blocked": "blocked",
    "done": "done",
    "cancelled": "abandoned",
}
_VIEW_OF_STATUS = dict(
    zip(_STATUS_OF_STATE.values(), ("pending", "active", "held", "completed", "cancelled"), strict=True)
)
_PRIORITY_OF_NUMBER: dict[float | None, str] = {number: name for name, number in PRIORITY_NAMES.items()}
_PLAN = text("The plan's name")
_ASSIGNEE = text("An agent's id, like agent/release-bot")
_TASK = {"plan": _PLAN, "id": text("The task's id in the plan, like task-1")}


def _task(shown: PlanTask) -> dict[str, Any]:
    task = shown.task
    return {
        "id": shown.id,
        "plan": task.plan,
        "title": task.title,
        "status": _STATUS_OF_STATE[task.state],
        "priority": _PRIORITY_OF_NUMBER.get(task.priority, task.priority),
        "blockers": shown.blockers,
        "assignee": task.assignee,
        "proof": task.proof and task.proof._replace(output=None).to_json(),
    } | present(description=task.description, reason=task.blocked_reason, owner=task.owner)


def _plan(progress: Progress) -> dict[str, Any]:
    shown = {
        name: value for name, value in progress.to_json().items() if name != "spec"
    }  # it may not fit a page
    return {"plan": progress.plan.name, **shown}


def _tasks(context: Context, plan: str, view: str = "all", offset: int = 0) -> list[dict[str, Any]]:
    tasks = plan_tasks.listed(context, plan, view)
    advice = "Narrow it with list_tasks and a status, or go on with list_tasks and offset {offset}."
    return listed(map(_task, tasks[offset:]), len(tasks), advice, offset)


def _change(context: Context, arguments: Arguments, fields: Mapping[str, Any]) -> object:
    return _task(plan_tasks.edit(context, arguments["plan"], arguments["id"], fields))


def _next(context: Context, arguments: Arguments) -> object:
    wanted = Filter("ready", **renamed(arguments, "plan", "assignee", or_unassigned="include_unassigned"))
    first = plan_tasks.first(context, wanted)
    return first and _task(first)


@TOOLS.tool("agentstategraph_create_plan", record("plan", plan=_PLAN, title=text("What the plan is for")))
def create_plan(context: Context, arguments: Arguments) -> object:
    """Create a plan, to which tasks can then be added."""
    name, title = arguments["plan"], arguments.get("title", "")
    return _plan(plans.progress(context, plans.create(context, name, title).name))


@TOOLS.tool(
    "agentstategraph_add_task",
    record(
        "plan",
        "title",
        plan=_PLAN,
        title=text("What is to be done"),
        description=text("More about it"),
        priority=text("Default medium", enum=list(PRIORITY_NAMES)),
        blockers=list_of(text(), "Ids of the tasks that must be done first"),
        assignee=_ASSIGNEE,
    ),
)
def add_task(context: Context, arguments: Arguments) -> object:
    """Add a task to a plan."""
    fields = {
        "priority": DEFAULT_PRIORITY,
        **renamed(arguments, "title", "description", "priority", "assignee"),
    }
    return _task(plan_tasks.add(context, arguments["plan"], fields, arguments.get("blockers", ())))


@TOOLS.tool("agentstategraph_start_task", record(*_TASK, **_TASK))
def start_task(context: Context, arguments: Arguments) -> object:
    """Mark a task as in progress. Refused if it is blocked or was started already."""
    return _change(context, arguments, {"status": IN_PROGRESS})


@TOOLS.tool(
    "agentstategraph_complete_task",
    record(
        *_TASK,
        **_TASK,
        proof=PROOF,
    ),
)
def complete_task(context: Context, arguments: Arguments) -> object:
    """Complete a started task, with a proof. If it has a check, that is run and must pass."""
    proof = Proof(**arguments["proof"]) if "proof" in arguments else None
    return _change(context, arguments, {"status": DONE, "proof": proof})


@TOOLS.tool("agentstategraph_next_task", record("plan", plan=_PLAN), read_only=True)
def next_task(context: Context, arguments: Arguments) -> object:
    """The most urgent pending task whose blockers are done, or null."""
    return _next(context, arguments)


@TOOLS.tool(
    "agentstategraph_next_task_for",
    record(
        "plan",
        "assignee",
        plan=_PLAN,
        assignee=_ASSIGNEE,
        include_unassigned=boolean("Also consider tasks with no assignee"),
    ),
    read_only=True,
)
def next_task_for(context: Context, arguments: Arguments) -> object:
    """The next task among one assignee's, or null."""
    return _next(context, arguments)


@TOOLS.tool("agentstategraph_assign_task", record(*_TASK, "assignee", **_TASK, assignee=_ASSIGNEE))
def assign_task(context: Context, arguments: Arguments) -> object:
    """Give a task to an agent."""
    return _change(context, arguments, {"assignee": arguments["assignee"]})


@TOOLS.tool("agentstategraph_unassign_task", record(*_TASK, **_TASK))
def unassign_task(context: Context, arguments: Arguments) -> object:
    """Take a task's assignee off it."""
    return _change(context, arguments, {"assignee": None})


@TOOLS.tool(
    "agentstategraph_abandon_task",
    record(*_TASK, **_TASK, reason=text("Why it is dropped")),
    destructive=True,
)
def abandon_task(context: Context, arguments: Arguments) -> object:
    """Drop a task for good. Tasks that it blocks stay blocked."""
    return _change(context, arguments, {"status": "abandoned", "blocked_reason": arguments.get("reason")})


@TOOLS.tool(
    "agentstategraph_list_plans",
    record(status=text("Default: all but the archived", enum=[*plans.STATUSES, "all"]), offset=OFFSET),
    read_only=True,
)
def list_plans(context: Context, arguments: Arguments) -> object:
    """List the plans, with their progress."""
    found = plans.progress_of_all(context, arguments.get("status"))
    offset, advice = arguments.get("offset", 0), "Narrow it with a status, or go on with offset {offset}."
    return listed(map(_plan, found[offset:]), len(found), advice, offset)


@TOOLS.tool(
    "agentstategraph_list_tasks",
    record(
        "plan",
        plan=_PLAN,
        status=text("Only tasks with this status", enum=list(_VIEW_OF_STATUS)),
        offset=OFFSET,
    ),
    read_only=True,
)
def list_tasks(context: Context, arguments: Arguments) -> object:
    """List a plan's tasks, oldest first."""
    view = _VIEW_OF_STATUS.get(arguments.get("status", ""), "all")
    return _tasks(context, arguments["plan"], view, arguments.get("offset", 0))


@TOOLS.tool("agentstategraph_get_plan", record("plan", plan=_PLAN), read_only=True)
def get_plan(context: Context, arguments: Arguments) -> object:
    """A plan with its tasks, and their statuses, blockers and proofs."""
    name = arguments["plan"]
    return _plan(plans.progress(context, name)) | {"tasks": _tasks(context, name)}


@TOOLS.tool("agentstategraph_close_plan", record("plan", plan=_PLAN))
def close_plan(context: Context, arguments: Arguments) -> object:
    """Close a plan. Refused while it has open tasks."""
    return _plan(plans.progress(context, plans.advance(context, arguments["plan"], "closed").name))


@TOOLS.tool("agentstategraph_archive_plan", record("plan", plan=_PLAN))
def archive_plan(context: Context, arguments: Arguments) -> object:
    """Take a finished plan off the list and the board. Its tasks and history are kept."""
    return _plan(plans.progress(context, plans.advance(context, arguments["plan"], "archived").name))
