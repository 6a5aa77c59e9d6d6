"""Many tasks at once: the board and the list."""

from typing import NamedTuple

from starlette.responses import HTMLResponse, Response

from ....model import graph
from ....model.errors import Code, Refused, counted, invalid, quote, some
from ....model.status import BLOCKED, CANCELLED, DONE, IN_PROGRESS, PENDING, word_key
from ....model.task import Task
from ....tasks import bulk, deletion, plans, queries
from ....tasks.context import Context
from ....tasks.queries import Filter
from ...text.tree import branches
from .. import templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_CARDS = 25  # in each column
_ROWS = 100
_STAGES = 8  # that get a column
_WORDS_OF_A_MOVE = {PENDING: "note", DONE: "proof", BLOCKED: "blocked_reason", CANCELLED: "blocked_reason"}
_SETTABLE = ("priority", "tags", "plan", "assignee", "parent", "status")


class Column(NamedTuple):
    title: str
    status: str | None  # that a card gets when it is moved here
    wanted: Filter
    tasks: list[Task]
    total: int


@ROUTES.page("/board")
def board(visit: Visit) -> Response:
    context, wanted = visit.context, _filter(visit)
    stages = [s for s in queries.stages(context) if word_key(s) != PENDING][:_STAGES]
    context = context.without_board()
    problem = _problem_with(context, wanted)

    def column(title: str, status: str | None, view: str, stage: str | None = None) -> Column:
        its = wanted._replace(view=view, status=stage)
        if problem:
            return Column(title, status, its, [], 0)
        return Column(
            title,
            status,
            its,
            *queries.page(context, its, _CARDS, order="latest" if status == DONE else "next"),
        )

    columns = [
        column("To do", PENDING, "pending", PENDING),
        *(column(stage, stage, "pending", stage) for stage in stages),
        column("In progress", IN_PROGRESS, "worked_on"),
        column("In review", None, "review"),
        column("Blocked", BLOCKED, "asked"),
        column("Done", DONE, "completed"),
    ]
    moves = {each.status: each.title for each in columns if each.status} | {CANCELLED: "Cancelled"}
    parents = queries.by_ids(context, list({t.parent for each in columns for t in each.tasks if t.parent}))
    page = templates.page(
        "board.html",
        visit,
        columns=columns,
        moves=moves,
        problem=problem,
        parents={t.id: t for t in parents},
        plans=plans.listed(context),
    )
    return HTMLResponse(page, 422 if problem else 200)


@ROUTES.page("/tasks")
def listing(visit: Visit) -> Response:
    view, offset = visit.query.get("view") or "current", visit.number("offset")
    wanted = _filter(visit)._replace(view=queries.require_view(view), status=visit.query.get("status"))
    problem = _problem_with(visit.context, wanted)
    parents = {} if problem else queries.parents(visit.context, wanted)
    lines = branches(parents)
    shown = list(lines)[offset : offset + _ROWS]
    # A page that begins among subtasks repeats their ancestors.
    above = [each for each in reversed(graph.ancestors(shown[0], parents)) if each in lines] if shown else []
    tasks = {task.id: task for task in queries.by_ids(visit.context.without_board(), above + shown)}
    page = templates.page(
        "list.html",
        visit,
        rows=[(lines[each], tasks[each]) for each in above + shown if each in tasks],
        total=len(lines),
        offset=offset,
        size=_ROWS,
        view=view,
        views=queries.VIEW_NAMES,
        problem=problem,
        plans=plans.listed(visit.context.without_board()),
    )
    return HTMLResponse(page, 422 if problem else 200)


@ROUTES.action("/tasks")
def act_on_many(visit: Visit) -> Done:
    """All or none."""
    ids, value = visit.form.getlist("task"), visit.text("value").strip()
    verb, _, what = visit.text("action").partition(":")
    if not ids:
        raise invalid("Tick the tasks to act on first.")
    if verb == "delete":
        return _delete(visit, ids)
    if verb in ("set", "add", "remove") and not value:
        raise invalid(
            f"Type the {what} first." + (" Clearing it is a choice of its own." if verb == "set" else "")
        )
    if verb in ("add", "remove"):
        tasks = bulk.change_tags(visit.context, ids, value, remove=verb == "remove")
    elif verb == "move" and what in _WORDS_OF_A_MOVE:
        tasks = bulk.edit_each(
            visit.context, ids, {"status": what} | ({_WORDS_OF_A_MOVE[what]: value} if value else {})
        )
    elif verb in ("set", "clear") and what in _SETTABLE:
        tasks = bulk.edit_each(visit.context, ids, {what: value if verb == "set" else ""})
    else:
        raise invalid(f"{quote(visit.text('action'))} cannot be done to many tasks.")
    return Done(f"Updated {counted(len(tasks), 'task')}.")


@ROUTES.action("/restore")
def restore(visit: Visit) -> Done:
    tasks = deletion.restore_all(visit.context, visit.text("tasks").split(","))
    place = visit.url("/tasks") if tasks[1:] else visit.url(f"/tasks/{tasks[0].id}")
    return Done(f"Restored {counted(len(tasks), 'task')}.", place)


def _delete(visit: Visit, ids: list[str]) -> Done:
    if not visit.text("sure"):
        titles = some((quote(task.title) for task in queries.by_ids(visit.context, ids)), 10)
        raise Refused(Code.NOT_CONFIRMED, f"Delete {counted(len(ids), 'task')}? {titles}")
    deleted = deletion.delete(visit.context, ids)
    return Done(
        f"Deleted {counted(len(deleted), 'task')}.",
        visit.url("/tasks", deleted=",".join(t.id for t in deleted)),
    )


def _problem_with(context: Context, wanted: Filter) -> str | None:
    try:
        queries.require_valid(context, wanted)
    except Refused as refusal:
        return refusal.message
    return None


def _filter(visit: Visit) -> Filter:
    given = {name: visit.query.get(name, "").strip() or None for name in ("plan", "tags", "q")}
    return Filter(plan=given["plan"], tags=given["tags"], words=given["q"])
