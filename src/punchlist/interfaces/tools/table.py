"""The table tools: a Markdown table of tasks, with tags and priorities."""

from collections.abc import Sequence
from typing import Any

from ...formats import file_tasks
from ...model.errors import counted, some
from ...model.policy import TABLE
from ...model.task import Task
from ...tasks import adding, bulk
from ...tasks.adding import Added
from ...tasks.context import Context
from ...tasks.queries import Filter
from .declaration import OFFSET, Arguments, ToolSet, list_of, number, record, renamed, text
from .pages import listed

TOOLS = ToolSet(
    "table",
    TABLE,
    """\
Tasks live in a shared Markdown table, which people and other agents also change. Use the task tools, and do \
not rewrite the file.
1. Break the work into tasks with createTasks, or make one per file with loadFileNameAsTask.
2. Take one with getTasks(status: "pending", newStatus: "in-progress"). That is atomic: no other agent gets the \
same task. Lower priority numbers go first, and a task cannot start while a more urgent one with its status is ready.
3. When you finish, call updateTask with the status "done" and a message. If the task has a check, it is run, \
and the update is refused when it fails. Use "failed" with the error as the message if you cannot finish, or \
another status to hand the task to the next stage.
4. Repeat until getTasks returns [].
searchTasks finds tasks, bulkUpdateTasks changes many, and deleteTask removes them. `workspace` picks another table.""",
)

_WORKSPACE = text("Another table: 'frontend' means frontend.md")
_NAME = text("A task's exact name, or else a regular expression")
_STATUS = text("Only tasks with this status, such as pending")
_CONDITION = text("A condition on tags, like: bug and (frontend or not backend)")
_TAGS = text("Tags, with commas between them")
_PRIORITY = number("Lower numbers go first; none is the most urgent")
_CHANGES = {
    "status": text("The new status"),
    "message": text("The new message"),
    "tags": text("Tags with commas, in place of the old ones"),
    "priority": _PRIORITY,
}
_CLEARS = ("message", "tags", "priority")


def _struct(task: Task) -> dict[str, Any]:
    return {
        "taskName": task.title,
        "status": task.status,
        "message": task.message,
        "tags": ", ".join(task.tags),
        "priority": task.priority,
    }


def _structs(tasks: Sequence[Task], advice: str, offset: int = 0) -> list[dict[str, Any]]:
    return listed(map(_struct, tasks[offset:]), len(tasks), advice, offset)


def _summary(added: Added) -> str:
    names = f" ({some(task.title[:80] for task in added.skipped)})" if added.skipped else ""
    return f"Created {counted(len(added.created), 'task')}; ignored {counted(len(added.skipped), 'duplicate')}{names}."


@TOOLS.tool(
    "loadFileNameAsTask",
    record(
        "regex",
        regex=text("Matched against each path from the project's root, written with /"),
        initialStatus=text("Default pending"),
        tags=_TAGS,
        priority=_PRIORITY,
        workspace=_WORKSPACE,
    ),
)
def load_file_names(context: Context, arguments: Arguments) -> object:
    """Create a task for each file whose path matches. Ignored files, and those that have a task, are skipped."""
    fields = renamed(arguments, "tags", "priority", status="initialStatus")
    return _summary(file_tasks.add_for_files(context, arguments["regex"], fields))


@TOOLS.tool(
    "createTasks",
    record(
        "tasks",
        tasks=list_of(
            record(
                "taskName",
                taskName=text("The name that identifies it"),
                status=text("Default pending"),
                message=text("Context or notes"),
                tags=_TAGS,
                priority=_PRIORITY,
            )
        ),
        workspace=_WORKSPACE,
    ),
)
def create_tasks(context: Context, arguments: Arguments) -> object:
    """Create tasks. A name that exists is skipped."""
    drafts = [renamed(task, *_CHANGES, title="taskName") for task in arguments["tasks"]]
    return _summary(adding.add(context, drafts))


@TOOLS.tool(
    "getTasks",
    record(
        status=_STATUS,
        tags=_CONDITION,
        taskName=text("One task's exact name"),
        newStatus=text("Move the tasks to this status in the same step, such as in-progress"),
        limit=number("The most tasks to get; default 1", minimum=1, maximum=2**31),
        workspace=_WORKSPACE,
    ),
)
def get_tasks(context: Context, arguments: Arguments) -> object:
    """Get the most urgent matching tasks. With newStatus, take them atomically, so that no other agent does."""
    wanted = Filter(**renamed(arguments, "status", "tags"))
    limit = int(arguments.get("limit", 1))
    tasks = bulk.take(context, arguments.get("taskName"), wanted, limit, arguments.get("newStatus"))
    moved = "They were moved too, and searchTasks shows them. " if "newStatus" in arguments else ""
    return _structs(tasks, f"{moved}Narrow it with status, tags or a lower limit.")


@TOOLS.tool(
    "updateTask", record("taskName", taskName=_NAME, **_CHANGES, workspace=_WORKSPACE), clears=_CLEARS
)
def update_task(context: Context, arguments: Arguments) -> object:
    """Change one task; fields that you leave out stay. Refused if the name matches several."""
    return _struct(bulk.edit_one(context, arguments["taskName"], renamed(arguments, *_CHANGES)))


@TOOLS.tool(
    "bulkUpdateTasks",
    record("taskName", taskName=_NAME, currentStatus=_STATUS, **_CHANGES, workspace=_WORKSPACE),
    clears=_CLEARS,
)
def bulk_update_tasks(context: Context, arguments: Arguments) -> object:
    """Change every matching task, or none if one is refused."""
    wanted = Filter(status=arguments.get("currentStatus"))
    tasks = bulk.edit_all(context, arguments["taskName"], wanted, renamed(arguments, *_CHANGES))
    return _structs(tasks, "They were updated too. To see them, narrow a searchTasks call.")


@TOOLS.tool(
    "searchTasks",
    record(
        taskName=text("A regular expression for the name"),
        status=text("A regular expression for the status"),
        tags=_CONDITION,
        query=text("A regular expression for the message"),
        offset=OFFSET,
        workspace=_WORKSPACE,
    ),
    read_only=True,
)
def search_tasks(context: Context, arguments: Arguments) -> object:
    """Find the tasks that meet all the given conditions."""
    wanted = Filter(**renamed(arguments, "tags", status_pattern="status", message="query"))
    tasks = bulk.search(context, arguments.get("taskName"), wanted)
    return _structs(
        tasks,
        "Narrow it with taskName, status, tags or query, or go on with offset {offset}.",
        arguments.get("offset", 0),
    )


@TOOLS.tool(
    "deleteTask",
    record(taskName=_NAME, status=_STATUS, tags=_CONDITION, workspace=_WORKSPACE),
    destructive=True,
)
def delete_task(context: Context, arguments: Arguments) -> object:
    """Delete the tasks that meet all the given conditions. At least one is needed."""
    tasks = bulk.delete_all(
        context, arguments.get("taskName"), Filter(**renamed(arguments, "status", "tags"))
    )
    return f"Deleted {counted(len(tasks), 'task')}."
