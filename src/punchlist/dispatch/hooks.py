"""The `[hooks]` of the settings: shell lines that are told what has happened."""

import json
import queue
import tempfile
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, Literal, Self

from ..execution.executor import Host, Program
from ..model import fields
from ..model.errors import counted, quote
from ..system import process, threads
from ..tasks.context import Context

Name = Literal["needs_you", "landed", "finished"]
_MOST_TIMEOUTS = 2
_OUTPUT_KEPT = 500  # bytes
_VARIABLE_KEPT = 8_000  # bytes; stdin has the whole text


class Hooks:
    """Each hook runs in a thread of its own, for one event at a time. Its failure is only a warning."""

    def __init__(self, context: Context, tag: str) -> None:
        self._context = context
        self._tag = tag
        self._events: dict[str, queue.SimpleQueue[Mapping[str, Any] | None]] = {}
        self._serving: list[Future[None]] = []
        self._closing = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Wait for the events that are left. A hook that keeps timing out loses the rest of its own."""
        self._closing = True
        for events in self._events.values():
            events.put(None)
        for serving in self._serving:
            serving.result()

    def has(self, name: Name) -> bool:
        return bool(getattr(self._context.project.settings.hooks, name))

    def send(self, name: Name, event: Mapping[str, Any]) -> None:
        if not self.has(name):
            return
        if self._events.setdefault(name, new := queue.SimpleQueue[Mapping[str, Any] | None]()) is new:
            self._serving.append(threads.start(lambda: self._serve(name)))
        self._events[name].put({"event": name, **event})

    def _serve(self, name: str) -> None:
        timeouts = 0  # in a row
        while event := self._events[name].get():
            hooks = self._context.project.settings.hooks
            output = process.Tail(_OUTPUT_KEPT)
            try:
                ending = self._run(getattr(hooks, name), hooks.timeout, event, output)
            except OSError as error:
                self._context.engine.warn(f"The hook {quote(name)} could not be started: {error}")
                continue
            if ending != 0:
                how = process.describe(ending, hooks.timeout)
                self._context.engine.warn(f"The hook {quote(name)} {how}. {output.text}".strip())
            timeouts = timeouts + 1 if ending == "timeout" else 0
            if timeouts >= _MOST_TIMEOUTS and self._closing and (left := self._events[name].qsize() - 1) > 0:
                self._context.engine.warn(
                    f"The hook {quote(name)} was not run for {counted(left, 'more event')}."
                )
                return

    def _run(
        self, line: str, timeout: float, event: Mapping[str, Any], output: process.Tail
    ) -> process.Ending:
        variables = {
            f"PUNCHLIST_{key.upper()}": fields.tail(event.get(key) or "", _VARIABLE_KEPT)
            for key in ("event", "task", "title", "text")
        }
        with tempfile.TemporaryFile() as stdin:
            stdin.write(f"{json.dumps(event)}\n".encode())
            stdin.seek(0)
            program = Program(line, variables, stdin, timeout)
            return Host(self._context.project.worktree, tag=self._tag).run(program, output.add)
