"""Rendering the whole board from the store."""

from collections.abc import Sequence
from typing import NamedTuple

from ..board import render
from ..board.document import Document
from ..board.footer import Footer
from ..board.patch import Region
from ..model.notice import Notice
from ..model.task import Task
from ..store.tasks import Where
from ..tracker import plans, routes
from ..tracker.unit_of_work import UnitOfWork


def _shown_tasks(uow: UnitOfWork) -> list[Task]:
    archived = {plan.name for plan in plans.listed(uow, "archived")}
    return [task for task in uow.tasks.page(Where(), "age") if task.plan not in archived]


class Rendered(NamedTuple):
    data: bytes
    regions: list[Region]
    revision: int
    moved_notices: Sequence[Notice] = ()


def rendered(uow: UnitOfWork, document: Document, identity: str) -> Rendered:
    footer = Footer(identity, uow.revision())
    render.update(document, _shown_tasks(uow), routes.current(uow), plans.listed(uow))
    lines, found = render.body(document)
    stored = uow.notices.all()
    placed = render.placed(document, stored)
    moved = [notice for notice in placed if notice not in stored]
    return Rendered(render.finish(document, lines, placed, footer), found, footer.revision, moved)


def regions(document: Document) -> list[Region]:
    return render.body(document)[1]
