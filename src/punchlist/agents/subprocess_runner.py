"""Running an agent that is a program: a preset's CLI, or any command."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from datetime import datetime
from threading import Event

from ..system import process
from . import errors
from .presets import PRESETS
from .presets.preset import ANSWER_KEPT, Launch, Preset, Start, Transcript
from .runner import AgentResult, Emit, Invocation, Output, Session, Usage

_OUTPUT_KEPT = 8_000  # bytes
_LONGEST_LINE = 4 << 20  # bytes; a longer one is a tool's output


class SubprocessRunner:
    def run(self, invocation: Invocation, emit: Emit, cancel: Event) -> AgentResult:
        agent, folder = invocation.agent, invocation.folder
        # So that the agent finds the `punchlist` that started it, if it has no other.
        path = os.pathsep.join(
            [invocation.environment.get("PATH", os.defpath), os.path.dirname(sys.executable)]
        )
        environment = {**invocation.environment, "PATH": path, "PWD": folder}
        name, *arguments = agent.command or (agent.preset,)
        found = shutil.which(os.path.join(folder, name) if os.path.dirname(name) else name, path=path)
        if not found:
            return AgentResult(
                broken=f"its program {name} was not found. Install it, or correct its command."
            )

        preset = PRESETS.get(agent.preset)
        stream = _Stream(preset, emit)
        with contextlib.ExitStack() as stack:
            stdin = stack.enter_context(tempfile.TemporaryFile())
            stdin.write(invocation.prompt.encode())
            stdin.seek(0)
            try:
                start = Start([*agent.args], {})
                if preset:
                    scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
                    start = preset.start(
                        Launch(invocation.server, invocation.tool_timeout, agent.args, environment, scratch)
                    )
                ending = process.run(
                    [found, *arguments, *start.arguments],
                    cwd=folder,
                    env={**environment, **start.environment},
                    stdin=stdin,
                    output=stream.add,
                    timeout=agent.timeout,
                    cancel=cancel,
                    tag=invocation.tag,
                )
            except (OSError, ValueError) as error:
                return AgentResult(broken=f"its program {name} cannot be started: {error}.")

        ended, output = f"{agent.name} {process.describe(ending, agent.timeout)}.", stream.tail.text
        if not preset:
            return AgentResult(None if ending == 0 else f"{ended}\n{output}".strip(), output)
        return _result(stream.finish(ending), ending, ended, output)


class _Stream:
    """Turns a program's output into events as it arrives."""

    def __init__(self, preset: Preset | None, emit: Emit) -> None:
        self._preset = preset
        self._emit = emit
        self._line = bytearray()
        self._seen = Transcript()
        self.tail = process.Tail(_OUTPUT_KEPT)

    def add(self, data: bytes) -> None:
        self._emit(Output(data))
        self.tail.add(data)
        if self._preset:
            *ended, rest = data.split(b"\n")
            for part in ended:
                self._line += part
                self._read_line()
            if len(self._line) < _LONGEST_LINE:
                self._line += rest

    def finish(self, ending: process.Ending) -> Transcript:
        self._read_line()
        seen = self._seen
        if self._preset and isinstance(ending, int) and (status := self._preset.status_of_exit.get(ending)):
            seen.fail(seen.error or f"it exited with {ending}", status)
        return seen

    def _read_line(self) -> None:
        line, self._line, seen = self._line, bytearray(), self._seen
        if not self._preset or not line.startswith(b"{"):
            return
        usage, session = Usage(seen.tokens, seen.cost), seen.session
        # What is not an event, or lacks a figure, tells us nothing more.
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            event = json.loads(line)
            seen.started = True
            self._preset.read(event, seen)
        seen.drop_malformed()
        if (seen.tokens, seen.cost) != usage:
            self._emit(Usage(seen.tokens, seen.cost))
        if seen.session and seen.session != session:
            self._emit(Session(seen.session))


def _result(seen: Transcript, ending: process.Ending, ended: str, output: str) -> AgentResult:
    result = AgentResult(answer=seen.answer[-ANSWER_KEPT:])
    if ending == 0 and seen.succeeded:
        return result
    result = result._replace(failure=f"{ended} {seen.error or 'It did not report a successful run.'}")
    if errors.is_limit(seen.status, seen.error):
        stated = seen.resets_in or errors.seconds_to_reset(seen.error, datetime.now().astimezone())
        return result._replace(limited=max(stated, 0))
    if errors.is_bad_key(seen.status, seen.error):
        return result._replace(
            broken=f"its key or login was refused. Sign in again. {' '.join(seen.error.split())}"
        )
    if not seen.started and isinstance(ending, int) and ending > 0:
        return result._replace(
            broken=f"it exited with {ending} before it began: {' '.join(output.split())[-300:]}"
        )
    return result
