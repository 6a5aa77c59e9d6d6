"""The windows that open over a view."""

import asyncio
from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Label, Static, TextArea

from ...model.display import one_line, visible
from ...model.errors import PunchlistError

Submit = Callable[[dict[str, str]], str | None]  # the fields that were changed, to what is said of it
KEYS = {
    "1 to 5": "list, detail, graph, board, needs you",
    "t, Ctrl+Shift+T": "the next of those",
    "arrows, hjkl": "move; Enter opens, Esc goes back",
    "v": "the list's next view: current, ready, active…",
    "/  #  P": "search, filter by tags, filter by plan",
    "a  e": "add, edit",
    "p  +  -": "set the priority, raise it, lower it",
    "b  d  x": "block, complete, cancel",
    "r": "release a claim, or reopen",
    "D": "read the diff; there, a approves and r rejects",
    "m  M": "comment; comment and interrupt the agent",
    "s  z": "stop the task's run; pause or resume dispatch",
    "q": "quit",
}


class Form(ModalScreen[None]):
    """It stays open, with what was typed, until the tracker has accepted it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss"), Binding("enter,ctrl+s", "submit")]
    AUTO_FOCUS = "Input, TextArea"

    def __init__(self, title: str, fields: Mapping[str, str], submit: Submit, about: str = "") -> None:
        super().__init__()
        self._title, self._about, self._submit = title, about, submit
        self._initial = {name: visible(value) for name, value in fields.items()}
        self._working = False

    def compose(self) -> ComposeResult:
        self._editors = {
            name: TextArea(value, compact=True)
            if "\n" in value
            else Input(value, compact=True, select_on_focus=False)
            for name, value in self._initial.items()
        }
        self._message = Static(Text(visible(self._about)))
        with VerticalScroll(classes="dialog", can_focus=False) as dialog:
            dialog.border_title, dialog.border_subtitle = (
                Text(one_line(self._title)),
                "Enter accepts, Esc closes",
            )
            for name, editor in self._editors.items():
                yield Horizontal(Label(name), editor)
            yield self._message

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        typed = {name: e.value if isinstance(e, Input) else e.text for name, e in self._editors.items()}
        if not self._working:
            self._working = True
            self._message.update("Working…")
            # The app's worker, since a long check goes on if the form is closed.
            self.app.run_worker(
                self._send({n: value for n, value in typed.items() if value != self._initial[n]})
            )

    async def _send(self, changed: dict[str, str]) -> None:
        app = self.app
        try:
            said = await asyncio.to_thread(self._submit, changed)
        except PunchlistError as error:
            self._working = False
            if not app.is_running:
                return
            if app.screen is self:
                self._message.update(Text(visible(error.message), "red"))
            else:
                app.notify(visible(error.message), severity="error", markup=False)
            return
        if not app.is_running:  # its screens are gone, or going
            return
        if app.screen is self:
            self.dismiss()
        if said:
            app.notify(one_line(said), markup=False, timeout=max(3, len(said) / 12))


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        keys = Table.grid(padding=(0, 2))
        for key, meaning in KEYS.items():
            keys.add_row(Text(key, "bold"), meaning)
        dialog = VerticalScroll(Static(keys), classes="dialog")
        dialog.border_title, dialog.border_subtitle = "Keys", "Esc closes"
        yield dialog
