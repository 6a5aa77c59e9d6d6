"""Rendering the whole board from the store."""

from ...board import render
from ...board.document import Document
from ...board.splice import Region
from ...board.stamp import Stamp
from ...model.task import Task
from ...store.tasks import Where
from .. import plans, routes
from ..unit import Unit


def _shown_tasks(unit: Unit) -> list[Task]:
    archived = {plan.name for plan in plans.listed(unit, "archived")}
    return [task for task in unit.tasks.page(Where(), "age") if task.plan not in archived]


def rendered(unit: Unit, document: Document, identity: str) -> tuple[bytes, list[Region], int]:
    stamp = Stamp(identity, unit.revision())
    render.update(document, _shown_tasks(unit), routes.current(unit), plans.listed(unit))
    lines, found = render.body(document)
    return render.finish(document, lines, unit.shelf.notices(), stamp), found, stamp.revision


def regions(document: Document) -> list[Region]:
    return render.body(document)[1]
