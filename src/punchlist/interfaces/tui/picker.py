"""Widgets that render only the lines on screen: a list whose cursor keeps to its entry, and a pager for long text."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rich.cells import chop_cells
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

Lines = Callable[[Sequence[str], int], dict[str, Text]]  # keys and a width, to their lines


def strip_of(widget: ScrollView, text: Text, start: int = 0) -> Strip:
    """As much of the text as the widget shows."""
    style, width = widget.rich_style, widget.scrollable_content_region.width
    segments = Text.assemble(text).render(widget.app.console)
    return Strip(segments).apply_style(style).crop_extend(start, start + width, style)


class Picker(ScrollView, can_focus=True):
    DEFAULT_CSS = "Picker { overflow-x: hidden; scrollbar-size-vertical: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "turn(-1)"),
        Binding("pagedown", "turn(1)"),
        Binding("home", "move(-999999999)"),
        Binding("end", "move(999999999)"),
        Binding("enter", "pick"),
    ]

    class Moved(Message):
        """The cursor is on another entry."""

    class Picked(Message):
        def __init__(self, key: str) -> None:
            super().__init__()
            self.key = key

    def __init__(self, lines: Lines, empty: str = "") -> None:
        super().__init__()
        self.keys: Sequence[str] = ()
        self.cursor = 0
        self.empty = empty
        self._lines = lines
        self._loaded: dict[str, Text] = {}

    @property
    def selected(self) -> str | None:
        return self.keys[self.cursor] if self.keys else None

    def set_keys(self, keys: Sequence[str], select: str | None = None) -> None:
        """The cursor stays on its entry, and on its line of the screen."""
        wanted, before = select or self.selected, self.cursor
        self.keys, self._loaded = keys, {}
        self.cursor = keys.index(wanted) if wanted and wanted in keys else max(min(before, len(keys) - 1), 0)
        self.virtual_size = Size(1, len(keys))
        if self.cursor != before:
            self.scroll_to(y=self.scroll_y + self.cursor - before, animate=False)
        self.refresh()

    def action_move(self, steps: int) -> None:
        self.cursor = max(min(self.cursor + steps, len(self.keys) - 1), 0)
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True)
        self.refresh()
        self.post_message(self.Moved())

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * self.size.height)

    def action_pick(self) -> None:
        if self.selected:
            self.post_message(self.Picked(self.selected))

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.action_move(self.scroll_offset.y + offset.y - self.cursor)
            if event.chain == 2:
                self.action_pick()

    def on_resize(self) -> None:
        self._loaded = {}

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render_line(self, y: int) -> Strip:
        top, width = self.scroll_offset.y, self.scrollable_content_region.width
        if top + y >= len(self.keys):
            advice = [] if self.keys else self.empty.split("\n")
            return strip_of(self, Text(f" {advice[y]}" if y < len(advice) else "", "dim"))
        key = self.keys[top + y]
        if key not in self._loaded:
            on_screen = self.keys[top : top + self.size.height]
            self._loaded = dict.fromkeys(on_screen, Text()) | self._lines(on_screen, width - 1)
        line = self._loaded.get(key, Text()).copy()
        line.truncate(width - 1, overflow="ellipsis", pad=True)
        if top + y == self.cursor and self.has_focus:
            return strip_of(self, Text(f"▌{line.plain}", "reverse"))
        return strip_of(self, Text.assemble(" ", line))


def cell(text: str, width: int, style: str = "") -> Text:
    """A column of this width, with a space after it."""
    shown = Text(text, style)
    shown.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return Text.assemble(shown, " ")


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
