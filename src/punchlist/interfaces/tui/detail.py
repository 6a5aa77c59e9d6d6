"""One task: its fields, its neighbours, its history, and its agent's transcript as it grows."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from ...model.display import one_line, visible
from ...model.event import Event
from ...model.run import Run, TranscriptEntry
from ...model.task import Task
from ...reports import task_text, task_view
from ...tasks import queries
from ...tasks.context import Context
from ...tasks.queries import Details
from ...workers import transcripts
from ..text import transcript
from ..text.graph.marks import mark
from ..text.tree import title_with_progress
from .picker import Picker
from .view import Focus, View

_ENTRIES_SHOWN = 200
_TEXT_SHOWN = 16_000  # characters
_EVENTS_SHOWN = 200


class Loaded(NamedTuple):
    details: Details
    found: list[Task]
    events: list[Event]
    log_title: str
    log: Text


class DetailView(View):
    NAME = "Detail"
    KEYS = "enter jump  tab next pane  esc back  m comment  s stop"
    FOLLOWS_A_LOG = True

    def compose(self) -> ComposeResult:
        self._task_id: str | None = None
        self._follower: transcripts.Follower | None = None
        self._entries: deque[TranscriptEntry] = deque(maxlen=_ENTRIES_SHOWN)
        self._link_lines: dict[str, Text] = {}
        self._facts, self._history, self._log = Static(), Static(), Static()
        self._links = Picker(self._lines, "None.")
        self._panes = [
            VerticalScroll(self._facts),
            self._links,
            VerticalScroll(self._history),
            VerticalScroll(self._log),
        ]
        for pane, title in zip(self._panes, ("Task", "Links", "History", "Transcript"), strict=True):
            pane.border_title = title
        yield Horizontal(*self._panes[:2], id="above")
        yield Horizontal(*self._panes[2:], id="below")

    def _lines(self, ids: Sequence[str], _width: int) -> dict[str, Text]:
        return self._link_lines

    def load(self, context: Context, focus: Focus) -> Loaded | None:
        if not (found := queries.by_ids(context, [focus.task_id or ""])):
            return None
        task = found[0]
        title, log = "", Text()
        view = task_view.show(context, task.id)
        _, run, is_alive = transcripts.latest(context, task.id)
        if run:
            title, log = transcript.heading(run), self._transcript(run, is_alive)
        return Loaded(view.details, view.found, queries.log(context, task.id, _EVENTS_SHOWN), title, log)

    def _transcript(self, run: Run, is_alive: bool) -> Text:
        if not self._follower or self._follower.run_id != run.id:
            self._follower = transcripts.Follower(run)
            self._entries.clear()
        self._entries += self._follower.read(run, is_alive)
        source, room = self._follower.source, _TEXT_SHOWN
        lines: list[Text] = []
        for entry in reversed(self._entries):
            text = transcript.entry_text(entry, source, timed=False)[-room:]
            lines.append(Text(text, transcript.STYLES.get(entry.kind, "")))
            if (room := room - len(text)) <= 0:
                break
        if source in transcript.SOURCES:
            lines.append(Text(transcript.SOURCES[source], "dim"))
        return Text("\n").join(reversed(lines))

    def show(self, loaded: Loaded | None) -> Text | str:
        for pane in self._panes:
            pane.display = bool(loaded)
        if not loaded:
            return "No task is chosen. Pick one in the list (1), or press a to add one."
        task, blockers, dependents, *_ = loaded.details
        facts = Table.grid(padding=(0, 1))
        facts.add_column(style="dim", no_wrap=True)
        facts.add_column(overflow="fold")
        for name, value in task_text.facts(loaded.details):
            facts.add_row(name, Text(visible(value), mark(task)[1] if name == "status" else ""))
        self._facts.update(facts)
        links = {
            "parent ": loaded.details.ancestors[:1],
            "part   ": loaded.details.children,
            "needs  ": blockers,
            "blocks ": dependents,
            "found  ": loaded.found,
        }
        self._link_lines = {}
        for word, others in links.items():
            for other in others:
                line = Text.assemble((word, "dim"), mark(other), " ", title_with_progress(other))
                self._link_lines.setdefault(other.id, line)
        self._links.set_keys(list(self._link_lines))
        self._history.update(Text("\n").join(map(_event_line, reversed(loaded.events))))
        log_pane = self._panes[3]
        log_pane.display, log_pane.border_title = bool(loaded.log_title), Text(one_line(loaded.log_title))
        if log_pane.is_vertical_scroll_end:
            log_pane.scroll_end(animate=False)
        self._log.update(loaded.log)
        return Text.assemble(mark(task), f" {task.id} ", (one_line(task.title), "bold"))

    def enter(self, task_id: str | None) -> None:
        self._task_id = task_id
        self._links.display = True
        self._links.focus()

    @property
    def selected(self) -> str | None:
        return self._task_id

    def on_picker_picked(self, message: Picker.Picked) -> None:
        self.post_message(self.Open(message.key))


def _event_line(event: Event) -> Text:
    when = f"{event.at[5:10]} {event.at[11:19]} "
    what = task_text.event_text(event._replace(detail={n: v for n, v in event.detail.items() if n != "log"}))
    return Text.assemble((when, "dim"), one_line(f"{event.actor} {event.action} "), (one_line(what), "dim"))
