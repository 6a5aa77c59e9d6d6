"""The list of tasks, and the board with a column for each status."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalScroll
from textual.widgets import Static

from ...model.display import one_line
from ...model.errors import StoreError
from ...model.policy import ClaimMode
from ...model.status import state_of
from ...model.task import Task
from ...tasks import queries
from ...tasks.context import Context
from ...tasks.queries import Filter
from ..text import tree
from ..text.graph.marks import mark
from .picker import Picker, cell
from .view import Focus, View

HOW_TO_START = (
    "\nThere are no tasks yet.\n\nPress a to add one, or run `punchlist import FILE`.\n"
    "`punchlist init --client claude` connects an agent."
)
_STATES = ("open", "active", "blocked", "done", "cancelled")
_MOST_COLUMNS = 24
_AWAITING: dict[ClaimMode | None, str] = {ClaimMode.REVIEW: "to review", ClaimMode.APPROVAL: "to approve"}


def _tasks_of(context: Context, ids: Sequence[str]) -> list[Task]:
    try:
        return queries.by_ids(context.without_board(), ids)
    except StoreError:  # the heading shows it
        return []


def _filters_text(wanted: Filter) -> str:
    given = {"search": wanted.grep, "tags": wanted.tags, "plan": wanted.plan}
    return "".join(f"  {name}: {one_line(value)}" for name, value in given.items() if value)


def _row(
    width: int,
    sign: Text,
    task_id: str,
    priority: str,
    title: tuple[str, str],
    status: Text,
    who: str,
    tags: str,
) -> Text:
    """`title` is the title and the progress, for which a long title makes room."""
    extra = min(max(width - 84, 0), 24)
    room, (words, progress) = width - 42 - extra, title
    heading = Text(words)
    heading.truncate(max(room - len(progress), 1), overflow="ellipsis")
    cells = [sign, cell(task_id, 8, "dim"), cell(priority, 3), cell(heading.plain + progress, room), status]
    return Text.assemble(*cells, cell(who, 13, "dim"), cell(tags, extra - 1, "blue") if extra > 5 else "")


class ListView(View):
    NAME = "List"
    KEYS = "enter open  v view  / search  a add  e edit  d done  D diff"

    def compose(self) -> ComposeResult:
        self._header, self._picker = Static(classes="header"), Picker(self._lines)
        self._branches: dict[str, str] = {}
        yield from (self._header, self._picker)

    def _lines(self, ids: Sequence[str], width: int) -> dict[str, Text]:
        self._header.update(
            Text(
                " "
                + _row(width, cell("", 1), "ID", "Pri", ("Task", ""), cell("Status", 11), "Who", "Tags").plain
            )
        )
        lines = {}
        for task in _tasks_of(self.context, ids):
            sign, style = mark(task)
            status = cell(
                "stale" if task.stale else _AWAITING.get(task.hold) or one_line(task.status), 11, style
            )
            priority = "" if task.priority is None else str(task.priority)
            title = tree.shortened(self._branches.get(task.id, "")) + one_line(task.title)
            heading = title, task.progress and f" ({task.progress})"
            words = map(one_line, (task.owner or task.assignee or "", ", ".join(task.tags)))
            lines[task.id] = _row(width, cell(sign, 1, style), task.id, priority, heading, status, *words)
        return lines

    def load(self, context: Context, focus: Focus) -> tuple[dict[str, str], Filter, bool]:
        return (
            tree.branches(queries.parents(context, focus.wanted)),
            focus.wanted,
            bool(queries.page(context, Filter(), 1, order="age").total),
        )

    def show(self, loaded: tuple[dict[str, str], Filter, bool]) -> Text:
        self._branches, wanted, any_tasks = loaded
        ids = list(self._branches)
        self._header.display = bool(ids)
        self._picker.empty = (
            "\nNo task matches. v changes the view, and Esc clears the filters."
            if any_tasks
            else HOW_TO_START
        )
        self._picker.set_keys(ids)
        views = (
            Text(name, "bold underline" if name == wanted.view else "dim") for name in queries.VIEW_NAMES
        )
        if filters := _filters_text(wanted):
            return Text(f"{len(ids):,} in {wanted.view}{filters}")
        return Text.assemble(Text("  ").join(views), f"  ({len(ids):,})")

    def enter(self, task_id: str | None) -> None:
        self._picker.set_keys(self._picker.keys, task_id)
        self._picker.focus()

    @property
    def selected(self) -> str | None:
        return self._picker.selected

    def on_picker_picked(self, message: Picker.Picked) -> None:
        self.post_message(self.Open(message.key))


class BoardView(View):
    NAME = "Board"
    KEYS = "←→ column  enter open  e edit  b block  d done"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(-1)", priority=True),
        Binding("right,l", "step(1)", priority=True),
    ]

    def compose(self) -> ComposeResult:
        self._columns = [Picker(self._lines) for _ in range(_MOST_COLUMNS)]
        self._follow: str | None = None
        yield HorizontalScroll(*self._columns, can_focus=False)

    def _lines(self, ids: Sequence[str], _width: int) -> dict[str, Text]:
        return {
            t.id: Text.assemble(mark(t), " ", tree.title_with_progress(t))
            for t in _tasks_of(self.context, ids)
        }

    def load(self, context: Context, focus: Focus) -> tuple[dict[str, list[str]], str]:
        statuses = sorted(queries.statuses(context), key=lambda status: _STATES.index(state_of(status)))
        hidden = (
            f"  ({len(statuses) - _MOST_COLUMNS} more statuses do not fit)"
            if len(statuses) > _MOST_COLUMNS
            else ""
        )
        everything = focus.wanted._replace(view="all")
        columns = {s: queries.ids(context, everything._replace(status=s)) for s in statuses[:_MOST_COLUMNS]}
        return columns or {"pending": []}, f"By status{_filters_text(focus.wanted)}{hidden}"

    def show(self, loaded: tuple[dict[str, list[str]], str]) -> str:
        columns, heading = loaded
        follow, self._follow = self._follow or self.selected, None
        for column in self._columns[len(columns) :]:
            column.display = False
        for column, (status, ids) in zip(self._columns, columns.items(), strict=False):
            column.display, column.styles.width = True, max(self.size.width // len(columns), 20)
            column.border_title = Text(f"{one_line(status)} {len(ids):,}")
            column.empty = "Press a to add a task." if len(columns) == 1 else ""
            column.set_keys(ids, follow if follow in ids else None)
            if follow in ids:
                column.focus()
        if not any(follow in ids for ids in columns.values()) and not self._current():
            self._columns[0].focus()
        return heading

    def _current(self) -> Picker | None:
        return next(
            (column for column in self._columns if column is self.screen.focused and column.display), None
        )

    def action_step(self, step: int) -> None:
        shown = [column for column in self._columns if column.display]
        if current := self._current():
            shown[(shown.index(current) + step) % len(shown)].focus()

    def enter(self, task_id: str | None) -> None:
        self._follow = task_id
        self._columns[0].focus()

    @property
    def selected(self) -> str | None:
        return column.selected if (column := self._current()) else None

    def on_picker_picked(self, message: Picker.Picked) -> None:
        self.post_message(self.Open(message.key))
