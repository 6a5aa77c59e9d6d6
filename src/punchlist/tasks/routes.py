"""The routing table."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.errors import Code, NotFound
from ..model.event import ROUTES, Action
from ..model.routing import Route
from .queries import Filter
from .transactions import reads, writes
from .unit_of_work import UnitOfWork


@reads
def current(uow: UnitOfWork) -> list[Route]:
    return uow.routes.all()


@writes(creates=True)
def replace(uow: UnitOfWork, routes: Sequence[Route]) -> list[Route]:
    before = current(uow)
    if before != list(routes):
        uow.routes.replace(routes)
        uow.record(Action.EDITED, ROUTES, {ROUTES: [*map(list, before)]}, {ROUTES: [*map(list, routes)]})
    return list(routes)


@writes(creates=True)
def add(uow: UnitOfWork, route: Route, row: int | None = None) -> list[Route]:
    """Put the route at this row, counted from 1, or last. One that is there already stays one."""
    routes = current(uow)
    if route in routes and row is None:
        return routes
    routes = [other for other in routes if other != route]
    routes.insert(len(routes) if row is None else max(row - 1, 0), route)
    return replace(uow, routes)


@writes()
def remove(uow: UnitOfWork, row: int) -> list[Route]:
    routes = current(uow)
    if not 1 <= row <= len(routes):
        raise NotFound(Code.NOT_FOUND, f"There is no route {row}. `punchlist route list` numbers them.")
    return replace(uow, routes[: row - 1] + routes[row:])


class DispatchRequest(NamedTuple):
    """What the user asked the dispatcher for."""

    wanted: Filter = Filter()
    agent: str | None = None
    instruction: str = ""  # makes every run an errand
