"""The graph in box-drawing characters. Where two edges only cross, the upright one passes over."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from rich.cells import chop_cells
from rich.text import Text

from ....model.display import one_line
from ....model.task import Task
from ....reports.graphs import Excerpt
from . import layers
from .layers import Node
from .marks import MARKS, condition, mark

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_LINES = " │││─┘┐┤─└┌├─┴┬┼"  # by the sum of a cell's directions
_EDGE, _CRITICAL = "dim", "bold bright_blue"


class Spot(NamedTuple):
    row: int
    start: int  # in characters of its line
    stop: int


class Drawing(NamedTuple):
    lines: list[Text]
    spots: dict[str, Spot]


def legend(excerpt: Excerpt) -> Text:
    shown = [name for name in MARKS if name in set(map(condition, excerpt.tasks.values()))]
    text = Text("  ").join(Text(f"{MARKS[name][0]} {name}", MARKS[name][1]) for name in shown)
    return text.append("  * critical path", _CRITICAL) if excerpt.critical_path() else text


def draw(excerpt: Excerpt, *, ids: bool = True, width: int = 32) -> Drawing:
    blockers, path = excerpt.edges(), [each for each in excerpt.critical_path() if each in excerpt.tasks]
    critical, steps = set(path), dict(pairwise(path))
    drawing = Drawing([], {})

    def label(task: Task, most: int) -> Text:
        sign, style = mark(task)
        text = Text(f"{sign} {f'{task.id} ' * ids}{one_line(task.title)}", style)
        text.truncate(most, overflow="ellipsis")
        return Text.assemble(
            text,
            (task.progress and f" ({task.progress})", style),
            ("*" if task.id in critical else "", _CRITICAL),
        )

    spaced = False
    for group in layers.components(blockers):
        drawing.lines.extend([Text()] * spaced)
        spaced = len(group) > 1
        labels = {task: label(excerpt.tasks[task], width if spaced else 76) for task in group}
        _draw_group(drawing, layers.columns({task: blockers[task] for task in group}), labels, steps)
    # An edge means waiting, so what was found during a task is said in words.
    if findings := excerpt.found():
        drawing.lines.append(Text())
    for source, found in findings:
        drawing.lines.append(
            Text.assemble(label(found, width), (" found during ", _EDGE), label(source, width))
        )
    for line in drawing.lines:
        line.rstrip()
    return drawing


def fitted(excerpt: Excerpt, width: int) -> list[Text]:
    """For a screen that would wrap wider lines: with shorter labels and then, if need be, in strips."""
    for lines in (draw(excerpt).lines, draw(excerpt, ids=False, width=24).lines):
        if all(line.cell_len <= width for line in lines):
            return lines
    parts = [line.divide(accumulate(map(len, chop_cells(line.plain, width)))) for line in lines]
    shown: list[Text] = []
    for strip in zip_longest(*parts, fillvalue=Text()):
        if used := [row for row, line in enumerate(strip) if line]:
            shown += [Text("continued:", _EDGE), *strip[: used[-1] + 1], Text()]
    return shown[1:-1]


def _draw_group(
    drawing: Drawing, columns: list[list[Node]], labels: Mapping[str, Text], steps: Mapping[str, str]
) -> None:
    top = len(drawing.lines)
    lines = [Text() for _ in range(1 + max(node.row for column in columns for node in column))]
    reached: set[str] = set()

    def is_critical(source: Node, target: Node) -> bool:
        following = steps.get(source.task)
        return bool(following) and (following not in reached if target.passing else following == target.task)

    for column, following in zip(columns, [*columns[1:], []], strict=True):
        nodes = {node.row: node for node in column}
        reached |= {node.task for node in following if not node.passing}
        edges = {(row, t.row): is_critical(nodes[row], t) for t in following for row in t.sources}
        leaving: dict[int, bool] = defaultdict(bool)
        for (row, _), critical in edges.items():
            leaving[row] |= critical
        width = max(labels[node.task].cell_len + 1 for node in column if not node.passing)
        for row, line in enumerate(lines):
            used = 0
            if row in nodes and not nodes[row].passing:
                label = labels[nodes[row].task]
                drawing.spots[nodes[row].task] = Spot(top + row, len(line), len(line) + len(label))
                line.append_text(label).append(" ")
                used = label.cell_len + 1
            line.append(
                ("─" if row in leaving else " ") * (width - used), _CRITICAL if leaving.get(row) else _EDGE
            )
        _draw_channel(lines, edges, {node.row for node in following if node.sources and not node.passing})
    drawing.lines.extend(lines)


def _draw_channel(lines: list[Text], edges: Mapping[tuple[int, int], bool], arrows: set[int]) -> None:
    """The edges between two columns. Each source has an upright track, which others use where it is free."""
    spans: dict[int, list[int]] = defaultdict(list)
    for source, target in edges:
        spans[source] += [source, target]
    track: dict[int, int] = {}
    busy_until: list[int] = []
    for source, rows in sorted(spans.items(), key=lambda entry: min(entry[1])):
        free = next((index for index, row in enumerate(busy_until) if row < min(rows)), len(busy_until))
        busy_until[free : free + 1] = [max(rows)]
        track[source] = 1 + 2 * free
    width = 2 * len(busy_until) + 1
    cells: dict[tuple[int, int], int] = defaultdict(int)
    bold: set[tuple[int, int]] = set()
    for (source, target), critical in edges.items():
        x, step = track[source], 1 if target > source else -1
        route = [(source, i) for i in range(-1, x)] + [(row, x) for row in range(source, target, step)]
        route += [(target, i) for i in range(x, width + 1)]
        for a, b in pairwise(route):
            out, back = (_RIGHT, _LEFT) if a[0] == b[0] else (_DOWN, _UP) if step > 0 else (_UP, _DOWN)
            cells[a] |= out
            cells[b] |= back
        bold.update(route if critical else ())
    for source, rows in spans.items():
        for row in set(range(min(rows), max(rows))) - set(rows):
            cells[row, track[source]] = _UP | _DOWN
    for row, line in enumerate(lines):
        for x in range(width):
            line.append(_LINES[cells.get((row, x), 0)], _CRITICAL if (row, x) in bold else _EDGE)
        end = "> " if row in arrows else "──" if (row, width) in cells else "  "
        line.append(end, _CRITICAL if (row, width) in bold else _EDGE)
