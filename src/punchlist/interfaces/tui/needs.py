"""What waits for a person, each with its action."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from ...model.display import one_line, visible
from ...model.errors import PunchlistError
from ...model.need import Need
from ...reports import needs
from ...tasks.context import Context
from . import forms, review
from .picker import Picker, cell
from .view import Focus, View

_ACTIONS = {
    "review": ("green", "read the diff, then approve or reject"),
    "new_task": ("green", "read it, then approve or reject"),
    "question": ("yellow", "answer and reopen"),
    "stopped": ("yellow", "let it go on"),
    "reverted": ("yellow", "reopen"),
    "held": ("yellow", "reopen"),
    "failed": ("red", "retry"),
    "stuck": ("yellow", "stop waiting"),
    "agent": ("red", "read"),
    "base": ("red", "read"),
    "stale": ("magenta", "release"),
    "decayed": ("red", "reopen"),
    "branch": ("red", "reopen"),
    "queue": ("yellow", "read"),
    "notice": ("cyan", "dismiss"),
}


def _key(need: Need) -> str:
    return need.task or f"{need.kind} {need.key}"


class NeedsView(View):
    NAME = "Needs you"
    KEYS = "enter act on it  2 detail  x cancel the task"

    def compose(self) -> ComposeResult:
        self._needs: dict[str, Need] = {}
        self._picker, self._text = Picker(self._lines, "\nNothing needs you."), Static()
        self._reader = VerticalScroll(self._text)
        yield from (self._picker, self._reader)

    def _lines(self, keys: Sequence[str], width: int) -> dict[str, Text]:
        return {
            _key(need): Text.assemble(
                cell(need.kind, 8, _ACTIONS[need.kind][0]),
                cell(one_line(need.title), width // 3),
                (one_line(need.text[:300]), "dim"),
            )
            for need in map(self._needs.__getitem__, keys)
        }

    def load(self, context: Context, focus: Focus) -> list[Need]:
        return needs.needs(context)

    def show(self, loaded: list[Need]) -> str:
        self._needs = {_key(need): need for need in loaded}
        self._picker.set_keys(list(self._needs))
        self.on_picker_moved()
        return "What waits for a person"

    def on_picker_moved(self) -> None:
        need = self._needs.get(self._picker.selected or "")
        self._reader.display = bool(need)
        if need:
            self._reader.border_title = f"Enter: {_ACTIONS[need.kind][1]}"
            self._text.update(Text(visible(need.text)))

    def on_picker_picked(self, message: Picker.Picked) -> None:
        need = self._needs[message.key]
        try:
            if need.kind in ("review", "new_task"):
                self.app.push_screen(review.Review(self.context, need.key))
            else:
                self.app.push_screen(forms.for_need(self.context, need))
        except PunchlistError as error:
            self.context.engine.warn(error.message)

    def enter(self, task_id: str | None) -> None:
        self._picker.focus()

    @property
    def selected(self) -> str | None:
        need = self._needs.get(self._picker.selected or "")
        return need.task if need else None
