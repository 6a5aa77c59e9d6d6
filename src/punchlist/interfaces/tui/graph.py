"""The dependency graph, with a cursor that walks it."""

from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size, Spacing
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Static

from ...model.display import one_line
from ...model.task import Task
from ...reports import graphs
from ...reports.graphs import Excerpt
from ...tasks.context import Context
from ..text.graph import drawing
from ..text.graph.drawing import Drawing
from .picker import strip_of
from .view import Focus, View

_MOST_TASKS = 60


class Canvas(ScrollView, can_focus=True):
    DEFAULT_CSS = "Canvas { scrollbar-size: 1 1; padding: 1 1 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self.drawing = Drawing([], {})
        self.selected: str | None = None

    def place_of(self, task_id: str) -> Region:
        row, start, stop = self.drawing.spots[task_id]
        line = self.drawing.lines[row].plain
        return Region(cell_len(line[:start]), row, cell_len(line[start:stop]), 1)

    def render_line(self, y: int) -> Strip:
        row = y + self.scroll_offset.y
        line = self.drawing.lines[row].copy() if row < len(self.drawing.lines) else Text()
        if (spot := self.drawing.spots.get(self.selected or "")) and spot.row == row:
            line.stylize("reverse", spot.start, spot.stop)
        return strip_of(self, line, self.scroll_offset.x)


class GraphView(View):
    NAME = "Graph"
    KEYS = "arrows walk  enter open  c centre here  e edit"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "walk(-1, 0)", priority=True),
        Binding("right,l", "walk(1, 0)", priority=True),
        Binding("up,k", "walk(0, -1)", priority=True),
        Binding("down,j", "walk(0, 1)", priority=True),
        Binding("enter", "open"),
        Binding("c", "centre"),
    ]

    def compose(self) -> ComposeResult:
        self._canvas, self._legend = Canvas(), Static(classes="legend")
        self._excerpt = Excerpt({}, 0, None)
        self._centre: str | None = None
        self._reveal = False
        yield from (self._canvas, self._legend)

    def load(self, context: Context, focus: Focus) -> tuple[Excerpt, Drawing]:
        excerpt = graphs.excerpt(context, focus.wanted._replace(view="all"), _MOST_TASKS, self._centre)
        return excerpt, drawing.draw(excerpt, ids=False, width=24)

    def show(self, loaded: tuple[Excerpt, Drawing]) -> str:
        canvas = self._canvas
        self._excerpt, canvas.drawing = loaded
        lines, spots = canvas.drawing
        canvas.virtual_size = Size(max((line.cell_len for line in lines), default=0), len(lines))
        if canvas.selected not in spots:
            canvas.selected = next(iter(spots), None)
        if self._reveal and canvas.selected:
            self._reveal = False
            self.call_after_refresh(self._select, canvas.selected)
        canvas.refresh()
        self._legend.update(drawing.legend(self._excerpt))
        task = self._excerpt.tasks.get(canvas.selected or "")
        about = self._about(task) if task else "No tasks to show. Press a to add one."
        return ": ".join(filter(None, (self._excerpt.caption, about)))

    def _about(self, task: Task) -> str:
        """The selected task, with the links that its label does not show."""
        tasks = self._excerpt.tasks
        parts = [f"{task.id} {one_line(task.title)}"]
        for words, other in (("part of", task.parent), ("found during", task.found_in)):
            if other:
                parts.append(f"{words} {one_line(tasks[other].title) if other in tasks else other}")
        return " · ".join(parts)

    def _select(self, task_id: str) -> None:
        canvas = self._canvas
        if task_id in canvas.drawing.spots:
            canvas.selected = task_id
            canvas.scroll_to_region(canvas.place_of(task_id).grow(Spacing(1, 8, 1, 8)), animate=False)
            canvas.refresh()
            self.post_message(self.Changed())

    def action_walk(self, across: int, down: int) -> None:
        """Sideways along an edge if there is one, and else to the nearest task that way."""
        canvas = self._canvas
        if not (selected := canvas.selected):
            return
        here, blockers = canvas.place_of(selected), self._excerpt.edges()

        def distance(task_id: str) -> tuple[bool, int, int]:
            there = canvas.place_of(task_id)
            linked = across and (task_id in blockers[selected] or selected in blockers[task_id])
            return not linked, abs(there.x - here.x), abs(there.y - here.y)

        places = {task_id: canvas.place_of(task_id) for task_id in canvas.drawing.spots}
        if ahead := [i for i, p in places.items() if (p.x - here.x) * across + (p.y - here.y) * down > 0]:
            self._select(min(ahead, key=distance))

    def action_open(self) -> None:
        if self.selected:
            self.post_message(self.Open(self.selected))

    def action_centre(self) -> None:
        self.enter(self.selected)
        self.post_message(self.Changed())

    def enter(self, task_id: str | None) -> None:
        self._centre = self._canvas.selected = task_id
        self._reveal = True
        self._canvas.focus()

    @property
    def selected(self) -> str | None:
        return self._canvas.selected
