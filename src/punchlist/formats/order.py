"""The blockers that put the tasks of a file in its order."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ..model.errors import past_limit
from ..model.fields import MAX_BLOCKERS

MAX_EDGES = 100_000


class Step(NamedTuple):
    key: str
    section: tuple[str, ...]
    parallel: bool


def blockers_in_order(lists: Iterable[list[Step]]) -> dict[str, tuple[str, ...]]:
    """In each list of unfinished siblings, a stage waits for the one before it, and so for all before it."""
    waits: dict[str, tuple[str, ...]] = {}
    edges = 0
    for steps in lists:
        before: tuple[str, ...] = ()
        for stage in _stages(steps):
            for index, key in enumerate(stage):
                # The next stage cannot name more blockers than the limit, so a wider one runs in that many lanes.
                waits[key] = before if index < MAX_BLOCKERS else (stage[index - MAX_BLOCKERS],)
                edges += len(waits[key])
            before = tuple(stage[-MAX_BLOCKERS:])
    require_few(edges)
    return waits


def require_few(edges: int) -> None:
    if edges > MAX_EDGES:
        raise past_limit(f"The checklist's order needs more than {MAX_EDGES:,} dependencies. Split it.")


def _stages(steps: list[Step]) -> Iterator[list[str]]:
    """A stage is one task, or the parallel tasks that follow each other under one heading."""
    for (_, parallel), run in groupby(steps, lambda step: (step.section, step.parallel)):
        keys = [step.key for step in run]
        yield from [keys] if parallel else ([key] for key in keys)
