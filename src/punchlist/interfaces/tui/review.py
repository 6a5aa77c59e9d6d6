"""Reading a task's diff, or a new task, and approving or rejecting what was read."""

import asyncio
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Static

from ...landing import diffs, reviews
from ...model.display import one_line, visible
from ...model.errors import PunchlistError
from ...model.policy import ClaimMode
from ...model.task import Task
from ...reports import task_text
from ...tasks import queries
from ...tasks.context import Context
from ..text import diffs as diff_lines
from .dialogs import Form
from .picker import Line, Pager

_STYLES = {
    "heading": "bold",
    "flag": "bold yellow",
    "hunk": "cyan",
    "added": "green",
    "deleted": "red",
    "remark": "yellow",
}


class Shown(NamedTuple):
    task: Task
    head: str  # of the submission; empty for a new task, so that an answer to it matches no later work
    lines: list[Line]

    @property
    def waits(self) -> bool:
        return self.task.hold in (ClaimMode.REVIEW, ClaimMode.APPROVAL)


def _load(context: Context, task_id: str) -> Shown:
    details = queries.details(context, task_id)
    task = details.task
    if task.hold == ClaimMode.APPROVAL:
        facts = [line for name, value in task_text.facts(details) for line in _fact(name, value)]
        return Shown(task, "", [Line(f"{task.id} {one_line(task.title)}", "bold"), Line(""), *facts])
    diff = diffs.of_task(context, task_id)
    lines = [
        Line(text, _STYLES.get(role, ""), role == "heading" and text.startswith("diff --git "))
        for role, text in diff_lines.whole(diff)
    ]
    if task.acceptance:
        lines[1:1] = _fact("Acceptance", task.acceptance)
    return Shown(diff.task or task, diff.submission.head if diff.submission else "", lines)


def _fact(name: str, value: str) -> list[Line]:
    return [Line(line) for line in visible(f"{name}: {value}").split("\n")]


class Review(ModalScreen[None]):
    """It is loaded once, so that an answer is always about what the person has had on the screen."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("a", "approve"),
        Binding("r", "reject"),
    ]

    def __init__(self, context: Context, task_id: str) -> None:
        super().__init__()
        self._tasks_context, self._task_id = context, task_id
        self._shown: Shown | None = None

    def compose(self) -> ComposeResult:
        self._pager, self._keys = Pager(), Static("Loading…")
        yield from (self._pager, self._keys)

    def on_mount(self) -> None:
        self.run_worker(self._show())

    async def _show(self) -> None:
        try:
            shown = await asyncio.to_thread(_load, self._tasks_context, self._task_id)
        except PunchlistError as error:
            self._pager.show([Line(one_line(error.message), "red")])
            self._keys.update("esc back")
            return
        self._shown = shown
        self._pager.show(shown.lines)
        self._keys.update(
            Text(
                "a approve  r reject  " * shown.waits
                + ("n p next and previous file  " if shown.task.hold != ClaimMode.APPROVAL else "")
                + "esc back"
            )
        )

    def action_approve(self) -> None:
        if (shown := self._shown) and shown.waits:
            self._shown = None
            # The app's worker, since the queue goes on long after this screen is closed.
            self.app.run_worker(_approve(self.app, self._tasks_context, shown))
            self.dismiss()

    def action_reject(self) -> None:
        if not ((shown := self._shown) and shown.waits):
            return

        def submit(typed: dict[str, str]) -> str:
            reviews.reject(
                self._tasks_context, shown.task.id, typed.get("Reason", ""), shown.head, was_open=True
            )
            self._shown = None
            return f"Rejected {shown.task.id}"

        def close_if_rejected(_result: None) -> None:
            if not self._shown:
                self.dismiss()

        about = "The agent's next prompt starts with your words." if shown.head else ""
        self.app.push_screen(
            Form(f"Reject {shown.task.title}", {"Reason": ""}, submit, about), close_if_rejected
        )


async def _approve(app: App[None], context: Context, shown: Shown) -> None:
    app.notify(f"Approving {shown.task.id}…", markup=False, timeout=3)
    try:
        task = await asyncio.to_thread(_approve_and_land, context, shown)
    except PunchlistError as error:
        if app.is_running:
            app.notify(visible(error.message), severity="error", markup=False, timeout=15)
        return
    if not app.is_running:
        return
    if not shown.head:
        app.notify(f"Approved {task.id}", markup=False)
    elif task.state == "done":
        app.notify(f"Landed {task.id}", markup=False)
    elif task.hold == ClaimMode.QUEUE:
        app.notify(f"Approved {task.id}, which is in the merge queue", markup=False)
    else:
        app.notify(f"{task.id} has not landed. Its history says why.", severity="warning", markup=False)


def _approve_and_land(context: Context, shown: Shown) -> Task:
    from ...dispatch import decisions

    return decisions.approve(context, [shown.task.id], head=shown.head).judged[0].task
