"""Rendering the whole board from the store."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.notice import Notice
from ...model.task import Task
from ...tasks import plans, routes
from ...tasks.unit_of_work import UnitOfWork
from .. import columns, render
from ..document import Document
from ..footer import Footer
from ..patch import Region
from . import unchanged


def _shown_tasks(uow: UnitOfWork, document: Document) -> list[Task]:
    archived = {plan.name for plan in plans.listed(uow, "archived")}
    return [task for task in uow.tasks.all_but(document.unchanged) if task.plan not in archived]


def _tasks_to_render(uow: UnitOfWork, document: Document) -> list[Task]:
    """Rows that were unchanged when the file was read are left out, unless they must change now."""
    if document.unchanged and document.footer:
        changed = unchanged.changed_since(uow, document.footer.revision)
        if changed is not None:
            document.unchanged -= changed
            tasks = _shown_tasks(uow, document)
            # Any other new column is empty in the unchanged rows.
            without_ids = [table.fields for table in document.tables("tasks") if "id" not in table.fields]
            if not any("id" in columns.needed(task, fields) for fields in without_ids for task in tasks):
                return tasks
    document.unchanged = set()
    return _shown_tasks(uow, document)


class Rendered(NamedTuple):
    data: bytes
    regions: list[Region]
    revision: int
    moved_notices: Sequence[Notice] = ()


def rendered(uow: UnitOfWork, document: Document, identity: str) -> Rendered:
    footer = Footer(identity, uow.revision())
    render.update(document, _tasks_to_render(uow, document), routes.current(uow), plans.listed(uow))
    lines, found = render.body(document)
    stored = uow.notices.all()
    placed = render.placed(document, stored)
    moved = [notice for notice in placed if notice not in stored]
    return Rendered(render.finish(document, lines, placed, footer), found, footer.revision, moved)


def regions(document: Document) -> list[Region]:
    return render.body(document)[1]
