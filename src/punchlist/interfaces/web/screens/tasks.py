"""Many tasks at once: the board and the list."""

from typing import NamedTuple

from ....model.errors import invalid, quote
from ....model.status import BLOCKED, CANCELLED, DONE, IN_PROGRESS, PENDING, word_key
from ....model.task import Task
from ....tasks import bulk, deletion, plans, queries
from ....tasks.queries import Filter
from ...text.tree import in_tree_order
from .. import templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_CARDS = 25  # in each column
_ROWS = 100
_STAGES = 8  # that get a column


class Column(NamedTuple):
    title: str
    status: str | None  # that a card gets when it is moved here
    wanted: Filter
    tasks: list[Task]
    total: int


@ROUTES.page("/board")
def board(visit: Visit) -> str:
    context, wanted = visit.context, _filter(visit)
    stages = [s for s in queries.stages(context) if word_key(s) != PENDING][:_STAGES]
    context = context.without_board()

    def column(title: str, status: str | None, view: str, stage: str | None = None) -> Column:
        its = wanted._replace(view=view, status=stage)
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
    return templates.page(
        "board.html",
        visit,
        columns=columns,
        moves=moves,
        parents={t.id: t for t in parents},
        plans=plans.listed(context),
    )


@ROUTES.page("/tasks")
def listing(visit: Visit) -> str:
    view, offset = visit.query.get("view") or "current", visit.number("offset")
    wanted = _filter(visit)._replace(view=queries.require_view(view), status=visit.query.get("status"))
    page = queries.page(visit.context, wanted, _ROWS, offset)
    return templates.page(
        "list.html",
        visit,
        rows=in_tree_order(page.tasks),
        total=page.total,
        offset=offset,
        size=_ROWS,
        view=view,
        views=queries.VIEW_NAMES,
        plans=plans.listed(visit.context.without_board()),
    )


@ROUTES.action("/tasks")
def act_on_many(visit: Visit) -> Done:
    """All or none."""
    ids, field = visit.form.getlist("task"), visit.text("field")
    if not ids:
        raise invalid("Tick the tasks to act on first.")
    if field == "delete":
        return Done(
            f"Deleted {len(deletion.delete(visit.context, ids)):,}. `punchlist restore` brings one back."
        )
    if field in ("add_tags", "remove_tags"):
        tasks = bulk.change_tags(visit.context, ids, visit.text("value"), remove=field == "remove_tags")
        return Done(f"Updated {len(tasks):,}.")
    if field.startswith("status:"):
        edit = {"status": field.removeprefix("status:")}
    elif field in ("priority", "tags", "plan", "assignee", "parent", "status"):
        edit = {field: visit.text("value")}
    else:
        raise invalid(f"{quote(field)} cannot be set on many tasks.")
    return Done(f"Updated {len(bulk.edit_each(visit.context, ids, edit)):,}.")


def _filter(visit: Visit) -> Filter:
    given = {name: visit.query.get(name, "").strip() or None for name in ("plan", "tags", "q")}
    return Filter(plan=given["plan"], tags=given["tags"], words=given["q"])
