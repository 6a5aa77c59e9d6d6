"""The dispatcher's live display: what has ended scrolls by above what is running."""

import time
from collections.abc import Callable, Mapping
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ...model.dispatch import DispatchEvent, Step
from ...model.display import one_line
from ...model.run import Progress
from ...reports import summary_text as dispatch_text
from ..text.transcript import step_text

_STYLES = {"done": "green", "failed": "red", "agent_stopped": "red", "blocked": "yellow", "limited": "yellow"}


class Display:
    def __init__(
        self, progress: Callable[[], tuple[int, int]], steps: Callable[[], Mapping[str, Progress]]
    ) -> None:
        self._steps = steps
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
        steps, lines = self._steps(), []
        for event, since in list(self._running.values()):
            assert event.run
            title = Text(one_line(event.task.title))
            title.truncate(40, overflow="ellipsis")
            about = f"attempt {event.run.attempt}  {dispatch_text.clock(now - since)}"
            cells = (
                Text(event.task.id, "cyan"),
                title,
                Text(one_line(event.run.agent), "blue"),
                Text(about, "dim"),
            )
            lines.append(Text("  ", no_wrap=True, overflow="ellipsis").join(cells))
            if step := step_text(steps.get(event.task.id, Progress())):
                lines.append(Text(f"  {step}", "dim", no_wrap=True, overflow="ellipsis"))
        doing = f"{len(self._running)} running" if self._running else "waiting"
        status = Table.grid(padding=(0, 2))
        status.add_row(
            ProgressBar(total=max(self._total, 1), completed=self._done, width=24),
            f"{self._done:,} of {self._total:,} done, {doing}, {dispatch_text.clock(now - self._began)}",
        )
        return Group("", *lines, status)
