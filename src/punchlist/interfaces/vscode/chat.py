"""Dispatching from the editor's chat. The dispatcher drives, and asks the editor to start each sub-agent."""

import re
import threading
from collections.abc import Callable
from itertools import takewhile

from ...dispatch.dispatcher import Dispatcher
from ...dispatch.loop import Options
from ...dispatch.run_socket import Answer
from ...language_model import request
from ...model import fields
from ...model.dispatch import DispatchEvent, Summary
from ...model.display import one_line, visible
from ...model.errors import counted
from ...model.run import EntryKind, Outcome, Run
from ...reports import summary_text as dispatch_text
from ...tasks import queries, routes
from ...tasks.context import Context
from ...tasks.routes import DispatchRequest
from ...workers import transcripts
from . import settings as editor_settings
from . import wording
from .subagents import SubagentRunner

_LISTED = 100
_WORDS_SHOWN = 2_000  # bytes
_SPOKEN = (EntryKind.SAID, EntryKind.OUTPUT)


def _last_words(run: Run) -> str:
    """What the agent said or printed last, with no other step in between."""
    entries = transcripts.Follower(run).read(run, is_alive=False)
    while entries and entries[-1].kind not in _SPOKEN:
        entries.pop()
    last = list(takewhile(lambda entry: entry.kind in _SPOKEN, reversed(entries)))
    text = "\n".join(entry.text.rstrip("\n") for entry in reversed(last))
    return visible(fields.tail(text.strip(), _WORDS_SHOWN))


def _closing_lines(summary: Summary) -> list[str]:
    """After Stop the chat takes no more text, so the first line is what the editor says in a notification."""
    lines = [
        re.sub(r"^( +)> (punchlist .*?)(  # .*)?$", r"\1`\2`", wording.message(line))
        for line in dispatch_text.summary_lines(summary)
    ]
    if not summary.interrupted:
        return lines
    released = len(summary.ended(Outcome.INTERRUPTED))
    what = f"Released {counted(released, 'task')} for the next dispatch." if released else "No task was held."
    return [f"Stopped. {what}", *lines]


class Chats:
    def __init__(self, send: Callable[..., None], answer: Answer) -> None:
        self._send = send
        self._answer = answer
        self._stops: dict[int, threading.Event] = {}
        self._runners: dict[int, SubagentRunner] = {}

    @staticmethod
    def agent_names(context: Context) -> list[str]:
        return list(
            dict.fromkeys(
                [*context.project.settings.agents, *(route.agent for route in routes.current(context))]
            )
        )

    def tokens(self) -> list[str]:
        return [token for runner in list(self._runners.values()) for token in runner.claims()]

    def dispatch(self, context: Context, run: int, answer: str | None, limits: dict[str, int]) -> list[str]:
        """`answer` is the model's reading of a request. Gives the closing lines."""
        stop = self._stops.setdefault(run, threading.Event())
        order, lists = (
            (DispatchRequest(), False) if answer is None else request.read(answer, self.agent_names(context))
        )
        if answer is not None:
            self._send("progress", run=run, kind="order", line=dispatch_text.request_line(order))
        if lists:
            tasks, total = queries.page(context, order.wanted, _LISTED)
            heading = f"{len(tasks):,} of {total:,} shown:" if total > len(tasks) else f"{total:,} found."
            return [heading, *(f"  {task.id} {one_line(task.title)} ({task.status})" for task in tasks)]
        context = context.with_settings(editor_settings.overriding(limits))
        context.engine.warn = lambda text: self._send(
            "progress", run=run, kind="warning", line=wording.message(text)
        )
        runner = self._runners[run] = SubagentRunner(self._send, run)
        options = Options(external=runner)
        quoted: set[int] = set()

        def emit(event: DispatchEvent) -> None:
            words = ""
            if event.run and isinstance(event.kind, Outcome) and event.run.id not in quoted:
                quoted.add(event.run.id)  # the merge queue reports on the same run again
                words = _last_words(event.run._replace(log=context.project.in_folder(event.run.log)))
            self._send(
                "progress", run=run, kind=event.kind, line=dispatch_text.event_line(event), words=words
            )

        try:
            return _closing_lines(
                Dispatcher(context.with_cancel(stop), order, options, self._answer).run(emit)
            )
        finally:
            del self._runners[run]
            context.close()

    def stop(self, run: int) -> None:
        self._stops.setdefault(run, threading.Event()).set()

    def stop_all(self) -> None:
        for run in list(self._stops):
            self.stop(run)

    def agent_ended(self, job: str, text: str, failed: bool) -> None:
        for runner in list(self._runners.values()):
            runner.ended(job, text, failed)
