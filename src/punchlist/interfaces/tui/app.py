"""The frame around the views: the keys, the status line, and the loop that keeps them current."""

import asyncio
import os
import threading
import time
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import ContentSwitcher, Static
from textual.worker import WorkerFailed

from ...bootstrap import open_engine
from ...config.project import DEFAULT_WORKSPACE
from ...dispatch import steering
from ...model.display import one_line, visible
from ...model.errors import PunchlistError
from ...model.fields import DEFAULT_PRIORITY
from ...model.run import Pause, Run
from ...model.task import Task
from ...reports import needs
from ...tasks import actions, queries
from ...tasks.context import Context
from ...tasks.feed import ChangeFeed
from ...tasks.queries import Filter
from ...workers import runs
from ..text.transcript import step_text
from . import forms
from .detail import DetailView
from .dialogs import Form, Help
from .graph import GraphView
from .lists import BoardView, ListView
from .needs import NeedsView
from .review import Review
from .view import Focus, View

_LOG_INTERVAL = 0.2  # seconds between looks at a log
_CLOCK = 0.8  # and between looks for what time alone changes; longer where a look is slow
_LIST, _DETAIL = 0, 1
_RUNS_SHOWN = 4


class _Overview(NamedTuple):
    """What the frame shows around any view."""

    counts: dict[str, int]
    running: list[Text]
    paused: Pause | None


class Punchlist(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number + 1), f"go({number})") for number in range(5)),
        Binding("t,ctrl+shift+t", "cycle"),
        Binding("escape", "step_back"),
        Binding("v", "next_filter"),
        Binding("slash", "filter('grep', 'Search')"),
        Binding("number_sign", "filter('tags', 'Tags')"),
        Binding("P", "filter('plan', 'Plan')"),
        Binding("a", "add"),
        *(Binding(key, f"form('{key}')") for key in forms.BY_KEY),
        Binding("D", "review"),
        Binding("z", "pause_or_resume"),
        Binding("plus", "nudge(-1)"),
        Binding("minus", "nudge(1)"),
        Binding("question_mark", "help"),
        Binding("q,ctrl+c", "quit"),
    ]

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.crash: BaseException | None = None
        self._stop = threading.Event()
        self._tasks_context = context = context.with_cancel(self._stop)
        context.engine.warn = self._warn
        # A connection of its own, so that a slow look holds up no scrolling.
        self._watcher = context._replace(engine=open_engine(context.project, self._warn))
        self._feed = ChangeFeed(lambda: [self._watcher])
        self._views: list[View] = [
            kind(context) for kind in (ListView, DetailView, GraphView, BoardView, NeedsView)
        ]
        self._trail: list[tuple[int, str | None]] = []
        self._index = _LIST
        self._wanted = Filter("current")

    @property
    def view(self) -> View:
        return self._views[self._index]

    @property
    def is_showing(self) -> bool:
        """False from the start of shutdown, which takes the views apart well before `on_unmount`."""
        return self.is_running and self.view.is_attached

    def compose(self) -> ComposeResult:
        self._bars = {name: Static(id=name) for name in ("tabs", "heading", "running", "status", "keys")}
        self._switcher = ContentSwitcher(*self._views, initial=self.view.id)
        yield from (
            self._bars["tabs"],
            self._bars["heading"],
            self._switcher,
            self._bars["running"],
            self._bars["status"],
            self._bars["keys"],
        )

    def on_mount(self) -> None:
        self._switch(_LIST, None)
        self.run_worker(self._keep_current())

    def on_unmount(self) -> None:
        self._stop.set()
        self._feed.wake()

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public hook for the exception with which an app ends."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self._stop.set()
        self._feed.wake()
        super()._handle_exception(error)

    def _warn(self, text: str) -> None:
        self.notify(visible(text), severity="warning", markup=False)

    async def _keep_current(self) -> None:
        with self._feed:
            while not self._stop.is_set():
                began, view = time.monotonic(), self.view
                try:
                    loaded, overview = await asyncio.to_thread(
                        _look, self._watcher, view, Focus(self._wanted, view.selected)
                    )
                    if view is self.view and self.is_showing:
                        self._show(loaded, overview)
                except PunchlistError as error:
                    if self.is_showing:
                        self._bars["heading"].update(Text(one_line(error.message), "red"))
                pause = _LOG_INTERVAL if view.FOLLOWS_A_LOG else max(_CLOCK, 10 * (time.monotonic() - began))
                await asyncio.to_thread(self._feed.wait, pause)

    def _show(self, loaded: Any, overview: _Overview) -> None:
        counts, running, paused = overview
        self._bars["heading"].update(Text.assemble(self.view.show(loaded)))
        parts = [f"{counts['completed']:,} of {counts['all']:,} done"]
        parts += [f"{counts[name]:,} {name}" for name in ("active", "ready", "blocked", "stale")]
        self._bars["status"].update(" · ".join(parts))
        if paused:
            banner = f" PAUSED by {one_line(paused.actor)}: no run starts until z resumes "
            running = [*running, Text(banner, "bold reverse yellow")]
        self._bars["running"].display = bool(running)
        self._bars["running"].update(Text("\n").join(running))
        names = [f"{number} {view.NAME}" for number, view in enumerate(self._views, 1)]
        names[-1] += f" ({counts['needs']:,})" if counts["needs"] else ""
        tabs = [Text(f" {name} ", "reverse bold" if i == self._index else "") for i, name in enumerate(names)]
        place = (
            os.path.basename(self._tasks_context.project.root)
            if self._tasks_context.space == DEFAULT_WORKSPACE
            else self._tasks_context.space
        )
        self._bars["tabs"].update(Text.assemble(*tabs, (f"  {one_line(place)}", "dim")))

    def _switch(self, index: int, task_id: str | None) -> None:
        self._index = index
        self._switcher.current = self.view.id
        self.view.enter(task_id)
        self._bars["keys"].update(f"{self.view.KEYS}  ? keys  q quit")
        self._feed.wake()

    def on_view_changed(self) -> None:
        self._feed.wake()

    def on_view_open(self, message: View.Open) -> None:
        self._trail.append((self._index, self.view.selected))
        self._switch(_DETAIL, message.task_id)

    def action_go(self, index: int) -> None:
        self._trail.clear()
        self._switch(index, self.view.selected)

    def action_cycle(self) -> None:
        self.action_go((self._index + 1) % len(self._views))

    def action_step_back(self) -> None:
        if self._trail:
            self._switch(*self._trail.pop())
        elif self._index == _DETAIL:
            self.action_go(_LIST)
        else:
            self._wanted = Filter(self._wanted.view)
            self._feed.wake()

    def action_next_filter(self) -> None:
        names = queries.VIEW_NAMES
        self._wanted = self._wanted._replace(view=names[(names.index(self._wanted.view) + 1) % len(names)])
        self.action_go(_LIST)

    def action_filter(self, field: str, label: str) -> None:
        def submit(typed: dict[str, str]) -> None:
            changed: dict[str, Any] = {field: typed[label].strip() or None} if typed else {}
            wanted = self._wanted._replace(**changed)
            queries.require_valid(self._watcher.without_board(), wanted)
            self._wanted = wanted

        hint = {
            "grep": "A regular expression.",
            "tags": "Like: bug and (ui or not api)",
            "plan": "A plan's name.",
        }
        self._open(Form(f"{label} filter", {label: getattr(self._wanted, field) or ""}, submit, hint[field]))

    def _open(self, form: Form) -> None:
        self.push_screen(form, lambda _: self._feed.wake())

    def action_add(self) -> None:
        self._open(forms.add(self._tasks_context, self._wanted.plan))

    def _selected(self) -> Task | None:
        try:
            return next(
                iter(queries.by_ids(self._tasks_context.without_board(), [self.view.selected or ""])), None
            )
        except PunchlistError as error:
            self._warn(error.message)
            return None

    def action_form(self, key: str) -> None:
        if task := self._selected():
            self._open(forms.BY_KEY[key](self._tasks_context, task))

    def action_review(self) -> None:
        if task_id := self.view.selected:
            self.push_screen(Review(self._tasks_context, task_id))

    async def action_nudge(self, step: int) -> None:
        if task := self._selected():
            priority = (DEFAULT_PRIORITY if task.priority is None else task.priority) + step
            try:
                await asyncio.to_thread(actions.edit, self._tasks_context, task.id, {"priority": priority})
            except PunchlistError as error:
                self._warn(error.message)
            self._feed.wake()

    async def action_pause_or_resume(self) -> None:
        def switch(context: Context) -> None:
            if not steering.resume(context):
                steering.pause(context)

        try:
            await asyncio.to_thread(switch, self._tasks_context)
        except PunchlistError as error:
            self._warn(error.message)
        self._feed.wake()

    def action_help(self) -> None:
        self.push_screen(Help())


def _look(context: Context, view: View, focus: Focus) -> tuple[Any, _Overview]:
    counts = queries.counts(context)
    synced = context.without_board()
    running = _run_lines(synced, runs.in_progress(synced), focus.task_id)
    overview = _Overview(counts | {"needs": needs.count(synced)}, running, steering.paused(synced))
    return view.load(synced, focus), overview


def _run_lines(context: Context, running: list[Run], chosen: str | None) -> list[Text]:
    """Where not all fit, the chosen task's run is among those shown."""
    shown = sorted(sorted(running, key=lambda run: run.task != chosen)[:_RUNS_SHOWN])
    titles = {task.id: task.title for task in queries.by_ids(context, [run.task for run in shown])}
    lines = []
    for run in shown:
        title = Text(one_line(titles.get(run.task, run.task)))
        title.truncate(20, overflow="ellipsis", pad=True)
        lines.append(Text.assemble(title, (f" {one_line(run.agent)}  ", "blue"), (step_text(run), "dim")))
    if hidden := len(running) - len(shown):
        lines.append(Text(f"and {hidden:,} more running", "dim"))
    return lines
