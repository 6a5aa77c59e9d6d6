"""A plan's dependencies as a picture."""

from itertools import pairwise
from typing import NamedTuple

from ....model.task import Task
from ....reports import graphs
from ....reports.graphs import Excerpt
from ....tasks import plans
from ....tasks.queries import Filter
from ...text.graph import layers
from .. import templates
from ..routes import Routes
from ..visit import Visit

ROUTES = Routes()
_TASKS_SHOWN = 300
_WIDTH, _HEIGHT = 220, 48  # of a task
_COLUMN, _ROW = 280, 64
_LONE_IN_A_ROW = 4  # tasks that have no edge


class Box(NamedTuple):
    task: Task
    x: int
    y: int


class Picture(NamedTuple):
    boxes: list[Box]
    edges: list[tuple[str, bool]]  # each as an SVG path, and whether it is on the critical path
    width: int
    height: int


@ROUTES.page("/graph")
def graph(visit: Visit) -> str:
    wanted = Filter("all" if visit.query.get("finished") else "current", plan=visit.query.get("plan") or None)
    around = visit.query.get("around")
    excerpt = graphs.excerpt(visit.context, wanted, _TASKS_SHOWN, around, narrow=bool(around))
    critical = excerpt.critical_path()
    return templates.page(
        "graph.html",
        visit,
        excerpt=excerpt,
        critical=set(critical),
        picture=_picture(excerpt, set(pairwise(critical))),
        size=(_WIDTH, _HEIGHT),
        plans=plans.listed(visit.context.without_board()),
    )


def _picture(excerpt: Excerpt, critical: set[tuple[str, str]]) -> Picture:
    blockers, boxes, edges, top = excerpt.edges(), [], [], 0
    groups = layers.components(blockers)
    for group in (each for each in groups if len(each) > 1):
        columns = layers.columns({task: blockers[task] for task in group})
        for level, (before, column) in enumerate(zip([[], *columns], columns, strict=False)):
            sources = {node.row: node.task for node in before}
            for node in column:
                x, y = level * _COLUMN, (top + node.row) * _ROW
                if not node.passing:
                    boxes.append(Box(excerpt.tasks[node.task], x, y))
                for row in node.sources:
                    is_critical = (sources[row], node.task) in critical
                    edges.append((_edge(x, (top + row) * _ROW, y, passing=node.passing), is_critical))
        top += 1 + max(node.row for column in columns for node in column)
    for index, [lone] in enumerate(each for each in groups if len(each) == 1):
        row, level = divmod(index, _LONE_IN_A_ROW)
        boxes.append(Box(excerpt.tasks[lone], level * _COLUMN, (top + row) * _ROW))
    width, height = (
        max((box.x for box in boxes), default=0) + _WIDTH,
        max((box.y for box in boxes), default=0) + _HEIGHT,
    )
    return Picture(boxes, edges, width, max(height, top * _ROW))


def _edge(x: int, source_y: int, y: int, *, passing: bool) -> str:
    """From the column before. An edge that only passes goes on to the far side of this one."""
    start, middle = x - _COLUMN + _WIDTH, x - (_COLUMN - _WIDTH) // 2
    source_y, y = source_y + _HEIGHT // 2, y + _HEIGHT // 2
    return f"M{start} {source_y}C{middle} {source_y} {middle} {y} {x} {y}" + f"h{_WIDTH}" * passing
