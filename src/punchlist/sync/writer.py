"""Rendering the whole board from the store."""

from ..board import render
from ..board.document import Document
from ..board.footer import Footer
from ..board.patch import Region
from ..model.task import Task
from ..store.tasks import Where
from ..tracker import plans, routes
from ..tracker.unit_of_work import UnitOfWork


def _shown_tasks(uow: UnitOfWork) -> list[Task]:
    archived = {plan.name for plan in plans.listed(uow, "archived")}
    return [task for task in uow.tasks.page(Where(), "age") if task.plan not in archived]


def rendered(uow: UnitOfWork, document: Document, identity: str) -> tuple[bytes, list[Region], int]:
    footer = Footer(identity, uow.revision())
    render.update(document, _shown_tasks(uow), routes.current(uow), plans.listed(uow))
    lines, found = render.body(document)
    return render.finish(document, lines, uow.notices.all(), footer), found, footer.revision


def regions(document: Document) -> list[Region]:
    return render.body(document)[1]
