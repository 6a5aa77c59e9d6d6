"""The routing table, within a transaction. Its last event holds it."""

from collections.abc import Sequence

from ..model.errors import NotFound
from ..model.records import ROUTES
from ..model.routing import Route
from .unit import Unit


def current(unit: Unit) -> list[Route]:
    unsaved = [event for event in unit.events if event.subject == ROUTES]
    last = unsaved[-1] if unsaved else unit.history.latest(ROUTES)
    return [Route(*row) for row in last.after[ROUTES]] if last else []


def replace(unit: Unit, routes: Sequence[Route]) -> list[Route]:
    before = current(unit)
    if before != list(routes):
        unit.record("edited", ROUTES, {ROUTES: [*map(list, before)]}, {ROUTES: [*map(list, routes)]})
    return list(routes)


def add(unit: Unit, route: Route, row: int | None = None) -> list[Route]:
    """Put the route at this row, counted from 1, or last. One that is there already stays one."""
    routes = current(unit)
    if route in routes and row is None:
        return routes
    routes = [other for other in routes if other != route]
    routes.insert(len(routes) if row is None else max(row - 1, 0), route)
    return replace(unit, routes)


def remove(unit: Unit, row: int) -> list[Route]:
    routes = current(unit)
    if not 1 <= row <= len(routes):
        raise NotFound("not_found", f"There is no route {row}. `punchlist route list` numbers them.")
    return replace(unit, routes[: row - 1] + routes[row:])
