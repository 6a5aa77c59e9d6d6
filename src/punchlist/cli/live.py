"""The dispatcher's live display: what has ended scrolls by above what is running."""

import time
from collections.abc import Callable
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..model.dispatch import DispatchEvent, Step
from ..model.display import one_line
from ..present import dispatch as dispatch_text

_STYLES = {"done": "green", "failed": "red", "agent_stopped": "red", "blocked": "yellow", "limited": "yellow"}


class Display:
    def __init__(self, progress: Callable[[], tuple[int, int]]) -> None:
        self._progress = progress
        self._done, self._total = progress()
        self._began = time.monotonic()
        self._running: dict[str, tuple[DispatchEvent, float]] = {}
        self._live = Live(console=Console(), get_renderable=self._picture, transient=True)

    def __enter__(self) -> Self:
        self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, event: DispatchEvent) -> None:
        self._done, self._total = self._progress()
        if event.kind == Step.STARTED:
            self._running[event.task.id] = event, time.monotonic()
            self._live.refresh()
        else:
            self._running.pop(event.task.id, None)
            self._live.console.print(
                Text(one_line(dispatch_text.event_line(event)), _STYLES.get(event.kind, ""))
            )

    def _picture(self) -> Group:
        now = time.monotonic()
        runs = Table.grid(padding=(0, 2))
        for style in ("cyan", "", "blue", "dim", "dim"):
            runs.add_column(style=style, no_wrap=True, max_width=40)
        for event, since in list(self._running.values()):
            assert event.run
            cells = (event.task.id, event.task.title, event.run.agent, f"attempt {event.run.attempt}")
            runs.add_row(*(Text(one_line(cell)) for cell in cells), dispatch_text.clock(now - since))
        doing = f"{len(self._running)} running" if self._running else "waiting"
        status = Table.grid(padding=(0, 2))
        status.add_row(
            ProgressBar(total=max(self._total, 1), completed=self._done, width=24),
            f"{self._done:,} of {self._total:,} done, {doing}, {dispatch_text.clock(now - self._began)}",
        )
        return Group("", runs, status)
