"""Making a plan from a pasted checklist or spec."""

import json

from ....board.sync.markdown_import import read_markdown
from ....formats import draft as drafts
from ....formats import importing
from ....formats.importing import Imported
from ....language_model import drafting
from ....model.errors import counted, invalid
from ....model.task import Task
from ...text.tree import in_tree_order
from .. import templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()


@ROUTES.page("/new-plan")
def form(visit: Visit) -> str:
    return templates.page("new_plan.html", visit)


@ROUTES.action("/new-plan/preview")
def preview(visit: Visit) -> Done:
    if visit.text("kind") == "spec":
        draft = drafting.make(visit.context, visit.text("plan"), visit.text("text"))
        return _tree(visit, draft.tasks, draft.skipped, [], json.dumps(draft.document))
    imported = _import(visit, dry_run=True)
    return _tree(visit, imported.added, imported.skipped, imported.not_carried, "")


@ROUTES.action("/new-plan")
def add(visit: Visit) -> Done:
    if visit.text("draft"):
        try:
            document = dict(json.loads(visit.text("draft")))
        except (ValueError, TypeError, RecursionError):
            raise invalid("The draft cannot be read. Make it again.") from None
        tasks = drafts.add(visit.context, document).tasks
    else:
        tasks = _import(visit, dry_run=False).added
    return Done(
        f"Added {counted(len(tasks), 'task')}.", visit.url("/tasks", plan=tasks and tasks[0].plan, view="all")
    )


def _import(visit: Visit, *, dry_run: bool) -> Imported:
    plan = visit.text("plan").strip() or None
    return importing.import_file(
        visit.context, "-", read_markdown, text=visit.text("text"), plan=plan, dry_run=dry_run
    )


def _tree(visit: Visit, tasks: list[Task], skipped: int, losses: list[str], draft: str) -> Done:
    titles = {task.id: task.title for task in tasks}
    values = {
        "rows": in_tree_order(tasks),
        "titles": titles,
        "skipped": skipped,
        "losses": losses,
        "draft": draft,
    }
    return Done(html=templates.fragment("plan_tree.html", visit, **values))
