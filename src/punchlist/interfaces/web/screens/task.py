"""One task: its page, the forms that add and edit it, and its moves."""

from typing import Any, NamedTuple

from ....dispatch import steering
from ....model import fields
from ....model.errors import Code, Refused, invalid, quote
from ....model.event import Action
from ....model.fields import DEFAULT_PRIORITY
from ....model.task import Task
from ....reports import task_text, task_view
from ....reports.task_view import TaskView
from ....tasks import actions, adding, deletion, plans, queries
from ...text.steering import delivery_text
from .. import templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_FIRST = (
    "title",
    "description",
    "acceptance",
    "priority",
    "status",
    "tags",
    "plan",
    "parent",
    "blocked_by",
    "paths",
)
_LAST = ("message", "notes")  # the form for a new task leaves these out
_FIELDS = {
    name: field
    for name, field in fields.declared(*fields.declared(*_FIRST, without=_LAST)).items()
    if field.form is not None
}
_EVENTS_SHOWN = 200
_SHOWN_AS_RECORDS = (Action.COMMENTED, Action.RUN_STARTED, Action.RUN_ENDED)


class Moment(NamedTuple):
    at: str
    kind: str
    record: object


@ROUTES.page("/tasks/{task}")
def show(visit: Visit) -> str:
    view = task_view.show(visit.context, visit.task)
    facts = task_text.facts(view.details)
    return templates.page(
        "task.html", visit, view=view, task=view.details.task, facts=facts, timeline=_timeline(visit, view)
    )


@ROUTES.page("/new-task")
def add_form(visit: Visit) -> str:
    draft = Task(
        "", "", priority=DEFAULT_PRIORITY, plan=visit.query.get("plan"), parent=visit.query.get("parent")
    )
    return _form(visit, draft)


@ROUTES.page("/tasks/{task}/edit")
def edit_form(visit: Visit) -> str:
    return _form(visit, queries.get(visit.context, visit.task))


@ROUTES.action("/new-task")
def add(visit: Visit) -> Done:
    created, skipped = adding.add(visit.context, [{"priority": DEFAULT_PRIORITY, **_fields(visit)}])
    if skipped:
        raise Refused(Code.DUPLICATE_TITLE, f"{skipped[0].id} already has that title. Choose another.")
    return Done(f"Added {created[0].id}.", visit.url(f"/tasks/{created[0].id}"))


@ROUTES.action("/tasks/{task}/edit")
def edit(visit: Visit) -> Done:
    task = actions.edit_as_seen(visit.context, visit.task, _fields(visit), _fields(visit, "seen_"))
    return Done("Saved.", visit.url(f"/tasks/{task.id}"))


@ROUTES.action("/tasks/{task}/move")
def move(visit: Visit) -> Done:
    typed = _fields(visit) | ({"proof": proof} if (proof := visit.text("proof").strip()) else {})
    task = actions.edit_as_seen(visit.context, visit.task, typed, _fields(visit, "seen_"))
    return Done(f"{task.id} is {task.status}.")


@ROUTES.action("/tasks/{task}/comment")
def comment(visit: Visit) -> Done:
    place = visit.text("path") or None, visit.number("line") or None
    sent = steering.comment(
        visit.context,
        visit.task,
        visit.text("text"),
        *place,
        now=bool(visit.text("now")),
        deleted=visit.form.get("deleted"),
    )
    return Done(delivery_text(sent))


@ROUTES.action("/tasks/{task}/do/{verb}")
def do(visit: Visit) -> Done:
    context, reference, words = visit.context, visit.task, visit.text("text")
    if seen := visit.text("stamp"):
        actions.require_as_seen(context, reference, seen)
    match visit.request.path_params["verb"]:
        case "answer":
            task = actions.answer(context, reference, words)
        case "reopen":
            task = actions.reopen(context, reference, words)
        case "done":
            task = actions.complete(context, reference, words).task
        case "block":
            task = actions.block(context, reference, words)
        case "cancel":
            task = actions.cancel(context, reference, words)
        case "release":
            task = actions.release(context, reference, words)
        case "stop":
            task = steering.stop(context, reference, words)
        case "unlink":
            task = actions.edit(context, reference, {"remove_blocked_by": visit.form.getlist("blocker")})
        case "delete":
            [task] = deletion.delete(context, [reference])
            return Done("Deleted.", visit.url("/tasks", deleted=task.id))
        case verb:
            raise invalid(f"{quote(verb)} is nothing that can be done to a task.")
    return Done(f"{task.id} is {task.status}.{hand_to_chosen_agent(visit, task)}")


def hand_to_chosen_agent(visit: Visit, task: Task) -> str:
    """For a form that puts a task back to work. Gives a sentence that says so, if the person chose one."""
    if not (agent := visit.text("agent")) or task.state != "open":
        return ""
    actions.edit(visit.context, task.id, {"assignee": agent})
    return f" It goes to {agent}, unless a dispatch names another agent."


def _form(visit: Visit, task: Task) -> str:
    shown = {name: field for name, field in _FIELDS.items() if task.id or name not in _LAST}
    values = {name: fields.as_text(task, name) for name in shown}
    return templates.page(
        "edit.html", visit, task=task, fields=shown, values=values, plans=plans.listed(visit.context)
    )


def _fields(visit: Visit, prefix: str = "") -> dict[str, Any]:
    return fields.from_form(
        {name: visit.text(prefix + name) for name in _FIELDS if prefix + name in visit.form}
    )


def _timeline(visit: Visit, view: TaskView) -> list[Moment]:
    events = queries.log(visit.context.without_board(), view.details.task.id, _EVENTS_SHOWN)
    moments = [
        *(Moment(event.at, "event", event) for event in events if event.action not in _SHOWN_AS_RECORDS),
        *(Moment(run.started_at, "run", run) for run in view.runs),
        *(Moment(each.at, "comment", each) for each in view.comments),
    ]
    return sorted(moments, key=lambda moment: moment.at)
