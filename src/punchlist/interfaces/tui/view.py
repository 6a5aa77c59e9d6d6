"""What every view has."""

from typing import Any, NamedTuple

from rich.text import Text
from textual.containers import Vertical
from textual.message import Message

from ...tasks.context import Context
from ...tasks.queries import Filter


class Focus(NamedTuple):
    """What the person is looking at."""

    wanted: Filter
    task_id: str | None


class View(Vertical):
    NAME = ""
    KEYS = ""  # the few that the last line shows
    FOLLOWS_A_LOG = False  # and so changes while the store does not

    class Changed(Message):
        """Load this view again."""

    class Open(Message):
        """Show this task in detail."""

        def __init__(self, task_id: str) -> None:
            super().__init__()
            self.task_id = task_id

    def __init__(self, context: Context) -> None:
        super().__init__(id=type(self).__name__)
        self.context = context

    def load(self, context: Context, focus: Focus) -> Any:
        """Read what `show` needs. This runs in a thread, and touches no widget."""
        raise NotImplementedError

    def show(self, loaded: Any) -> Text | str:
        """Gives the line that goes above the view."""
        raise NotImplementedError

    def enter(self, task_id: str | None) -> None:
        """Take the keyboard, with the cursor on this task where the view can."""
        raise NotImplementedError

    @property
    def selected(self) -> str | None:
        raise NotImplementedError
