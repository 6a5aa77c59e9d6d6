"""The routing table: which agent works on which tasks."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from . import fields, tags
from .errors import invalid, quote
from .status import state_of, word_key
from .task import Task, stage_of


class Route(NamedTuple):
    """One row. An empty `status` or `tags` matches anything; `next` is the stage after a good run."""

    status: str
    tags: str
    agent: str
    next: str = ""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def make_route(status: str, condition: str, agent: str, next_stage: str = "") -> Route:
    tags.matcher(condition)
    if state_of(next_stage) == "active":
        raise invalid(f"{quote(next_stage)} cannot be a next stage. Name an open status, or done.")
    return Route(
        fields.name_or_none("status", status) or "",
        condition.strip(),
        fields.required("route's agent", agent),
        fields.name_or_none("next stage", next_stage) or "",
    )


def names_status(named: str, status: str) -> bool:
    """Whether a route or a request that says `named` means this status. All words for done agree."""
    return word_key(named) == word_key(status) or state_of(named) == state_of(status) == "done"


def first_route(routes: Iterable[Route], task: Task) -> Route | None:
    """The first matching row. Only a row that names its status takes a task that is not open."""
    stage = stage_of(task)
    for route in routes:
        fits = names_status(route.status, stage) if route.status else state_of(stage) == "open"
        if fits and tags.matcher(route.tags)(task.tags):
            return route
    return None
