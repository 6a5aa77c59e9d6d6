"""Long text, folded so that none of it lies beyond the screen's edge. Only the lines on screen are rendered."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.cells import chop_cells
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from .picker import strip_of


class Line(NamedTuple):
    text: str
    style: str = ""
    starts_section: bool = False


class Pager(ScrollView, can_focus=True):
    DEFAULT_CSS = "Pager { overflow-x: hidden; overflow-y: scroll; scrollbar-size-vertical: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("space", "page_down"),
        Binding("n", "section(1)"),
        Binding("p", "section(-1)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._lines: Sequence[Line] = ()
        self._folded: list[Line] = []
        self._folded_to = 0

    def show(self, lines: Sequence[Line]) -> None:
        self._lines, self._folded_to = lines, 0
        self.on_resize()

    def on_resize(self) -> None:
        if (width := max(self.scrollable_content_region.width, 20)) == self._folded_to:
            return
        self._folded_to = width
        self._folded = [
            Line(part, line.style, line.starts_section and not index)
            for line in self._lines
            for index, part in enumerate(chop_cells(line.text.expandtabs(4), width) or [""])
        ]
        self.virtual_size = Size(1, len(self._folded))
        self.refresh()

    def action_section(self, step: int) -> None:
        further = range(self.scroll_offset.y + step, len(self._folded) if step > 0 else -1, step)
        start = next((y for y in further if self._folded[y].starts_section or not y), None)
        self.scroll_to(y=start, animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        line = self._folded[index] if index < len(self._folded) else Line("")
        return strip_of(self, Text(line.text, line.style))
