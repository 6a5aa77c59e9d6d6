"""What a preset provides: how its CLI is started, and how that CLI's events are read."""

import contextlib
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...execution.executor import CliFiles
from ...model.run import EntryKind
from .needs import Needs

ANSWER_KEPT = 32_000  # characters
LONGEST_WAIT = 180.0  # seconds for which a CLI may wait out an error by itself, which saves its conversation
_ARGUMENTS_SHOWN = 200  # characters
Event = dict[str, Any]


class Launch(NamedTuple):
    server: Sequence[str]  # our MCP server's command; none for a run that only answers a question
    tool_timeout: int  # how long one of our tools may take
    arguments: Sequence[str]  # the user's own
    environment: Mapping[str, str]
    scratch: str  # a folder that lasts as long as the run
    session: str | None = None  # the conversation to go on with
    files: CliFiles = CliFiles()
    is_sandboxed: bool = False
    budget: float | None = None  # the US dollars that it may still spend

    @property
    def records(self) -> Path:
        """Where the CLI's records of its sessions really are."""
        folder = self.files.sessions[0]
        return Path(self.files.kept_at(folder) if self.is_sandboxed else folder)

    @property
    def moved(self) -> tuple[str, str] | None:
        """The tops of the checkout and of the clone, where a CLI would take the clone for another project."""
        checkout, _, clone = self.environment.get("PUNCHLIST_REDIRECT", "").partition("\n")
        return (checkout, clone) if clone and not self.is_sandboxed else None


class Start(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]
    session: str | None = None  # chosen by us, for a CLI that names its own too late
    tokens_before: int = 0  # for a CLI that reports the whole session's
    cost_before: float = 0  # likewise


def server_entry(launch: Launch, **more: Any) -> dict[str, Any]:
    return {"command": launch.server[0], "args": list(launch.server[1:]), **more}


def last_figure(records: Iterable[Path], mark: bytes, read: Callable[[Event], float]) -> float:
    """A running total from a CLI's own record of a session, whose lines are JSON. It is 0 if there is none."""
    figure = 0.0
    for record in filter(Path.is_file, records):  # an agent may have left a pipe there
        with contextlib.suppress(OSError), record.open("rb") as lines:
            for line in lines:
                if mark in line:
                    with contextlib.suppress(ValueError, LookupError, TypeError):
                        figure = float(read(json.loads(line)))
    return figure


class Wait(NamedTuple):
    """An error that the CLI does not end on. It waits, and tries again."""

    error: str
    ends_at: float  # when we end the run, by the monotonic clock
    status: int | None = None
    seconds: float | None = None  # for which the CLI means to wait


@dataclass
class StreamState:
    """What the events so far have said. Only a CLI's own error fields count as errors, never the model's words."""

    started: bool = False  # whether the CLI got as far as an event
    succeeded: bool = False
    has_worked: bool = False  # whether the model has replied
    wait: Wait | None = None
    answer: str = ""
    error: str = ""
    status: int | None = None  # of the error, in HTTP's terms
    resets_in: float | None = None  # seconds
    session: str | None = None
    tokens: int | None = None
    cost: float | None = None
    tokens_by_reply: dict[str, int] = field(default_factory=dict)  # for a CLI that repeats a reply's figures
    entries: list[tuple[EntryKind, str]] = field(default_factory=list)  # not yet passed on
    words: str = ""  # of a reply that comes in pieces, and not yet in an entry
    calls: dict[str, tuple[str, str | None]] = field(default_factory=dict)  # open ones, with the file to edit

    def add(self, kind: EntryKind, text: object) -> None:
        self.has_worked = True
        if isinstance(text, str) and text.strip():
            self.entries.append((kind, text.strip()))

    def end_words(self) -> None:
        if self.words:
            self.add(EntryKind.SAID, self.words)
        self.words = ""

    def call(self, call_id: str, tool: str, arguments: object, edits: str | None = None) -> None:
        """The model calls a tool. One that `edits` a file is shown by that path, and not by its contents."""
        shown = edits or arguments or ""
        text = shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)
        text = text if len(text) <= _ARGUMENTS_SHOWN else f"{text[:_ARGUMENTS_SHOWN]}..."
        self.calls[call_id] = (described := " ".join([tool, *text.split()]), edits)
        self.add(EntryKind.TOOL, described)

    def end_call(
        self, call_id: str, *, succeeded: bool = False, refused: bool = False, error: object = None
    ) -> None:
        described, edits = self.calls.pop(call_id, ("", None))
        if refused:
            self.add(EntryKind.REFUSED, described)
        elif error and described:  # it has none if its refusal was shown
            self.add(EntryKind.FAILED, failed_call(described, error))
        elif succeeded:
            self.add(EntryKind.EDIT, edits)

    def fail(self, error: object, status: int | None = None) -> None:
        self.succeeded, self.error, self.status = False, str(error or "an error")[:2000], status
        self.wait = None

    def end_wait_in(
        self, longest: float, error: str, status: int | None = None, seconds: float | None = None
    ) -> None:
        """End the run unless the CLI gets past this error in time. Meeting it again gains it no time."""
        ends_at = min(time.monotonic() + longest, self.wait.ends_at if self.wait else float("inf"))
        self.wait = Wait(error[:2000], ends_at, status, seconds)

    def drop_malformed(self) -> None:
        """An event's fields are whatever JSON the CLI printed."""

        def number(value: object) -> float | None:
            return value if isinstance(value, int | float) and abs(value) < 2**53 else None

        self.answer = self.answer if isinstance(self.answer, str) else ""
        self.session = (
            self.session[:200] if isinstance(self.session, str) and self.session.isprintable() else None
        )
        self.status = self.status if isinstance(self.status, int) else None
        self.cost, self.resets_in = number(self.cost), number(self.resets_in)
        self.tokens = None if (tokens := number(self.tokens)) is None else int(tokens)

    def count(self, *tokens: int | None) -> None:
        self.tokens = (self.tokens or 0) + sum(filter(None, tokens))


class Preset(NamedTuple):
    start: Callable[[Launch], Start]
    read: Callable[[Event, StreamState], None]
    needs: Callable[[Mapping[str, str], Sequence[str]], Needs]  # from its variables and its arguments
    status_of_exit: Mapping[int, int] = {}  # exit codes that stand for an HTTP status
    read_log: Callable[[str, StreamState], None] | None = None  # reads a line that is not JSON
    forgets_when_asked_to_end: bool = False  # so it is killed, which keeps its conversation
    has_own_sandbox: bool = False  # in which it runs commands where we have none
    # Undoes what the CLI itself changes in the project's folder.
    tidying: Callable[[str], AbstractContextManager[object]] = contextlib.nullcontext


def failed_call(described: str, error: object) -> str:
    said = error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
    return f"{described.partition(' ')[0]}: {' '.join(said.split())[:_ARGUMENTS_SHOWN]}"
