"""Running an agent that is a program: a preset's CLI, or any command."""

import contextlib
import json
import os
import tempfile
import time
from threading import Event

from ..config.rules import UNLIMITED
from ..config.schema import Agent
from ..execution.executor import Program
from ..model.run import EntryKind
from ..system import process
from . import equipment, errors
from .equipment import Equipment
from .errors import blame
from .presets import PRESETS
from .presets.preset import ANSWER_KEPT, Launch, Preset, Start, StreamState
from .runner import Activity, AgentResult, Emit, Invocation, Output, Session, Usage

_OUTPUT_KEPT = 8_000  # bytes
_LONGEST_LINE = 4 << 20  # bytes; a longer one is a tool's output


class SubprocessRunner:
    def run(self, invocation: Invocation, emit: Emit, cancel: Event) -> AgentResult:
        agent, executor = invocation.agent, invocation.executor
        name, *arguments = agent.command or (agent.preset,)
        if not (found := executor.find(name)):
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
                given = equipment.of(invocation, preset, [found, *arguments, *agent.args])
                start, (variables, access) = Start([*agent.args], {}), given
                if preset:
                    made = tempfile.TemporaryDirectory(prefix="punchlist-", ignore_cleanup_errors=True)
                    scratch = os.path.realpath(stack.enter_context(made))
                    stream.begin(start := preset.start(_launch(invocation, preset, given, scratch)))
                    stack.enter_context(preset.tidying(invocation.clone or executor.folder))
                    access = access._replace(folders=[*access.folders, scratch])
                program = Program(
                    [found, *arguments, *start.arguments],
                    variables={**variables, **start.environment},
                    access=access,
                    stdin=stdin,
                    timeout=agent.timeout,
                    stall_timeout=agent.stall_timeout,
                    may_be_silent=invocation.is_waiting,
                    gives_up=stream.has_waited_too_long,
                    grace=not (preset and preset.forgets_when_asked_to_end),
                )
                ending = executor.run(program, stream.add, cancel)
            except (OSError, ValueError) as error:
                if stream.has_output:  # it did start, so this is the machine's fault, such as a full disk
                    raise
                return AgentResult(broken=f"its program {name} cannot be started: {error}.")

        output = stream.tail.text
        if not preset:
            stream.show()
            failure = (
                None
                if ending == 0
                else f"{_ended(agent, ending)}\n{output}{executor.advice(program, output)}".strip()
            )
            return AgentResult(failure, output, stalled=ending == "stalled")
        seen = stream.finish(ending)
        result = _result(agent, seen, ending, output)
        if not result.failure or cancel.is_set():
            return result
        if invocation.session and not seen.has_worked:
            # A new conversation would meet the same limit or login, and this one would be lost for nothing.
            is_account = errors.cause_of(seen.status, result.failure) in (errors.LOGIN, errors.CREDIT)
            result = result._replace(not_resumed=result.limited is None and not is_account)
        return equipment.advised(result, executor.advice(program, f"{seen.error}\n{output}"))


def _launch(invocation: Invocation, preset: Preset, given: Equipment, scratch: str) -> Launch:
    agent, executor, server = invocation.agent, invocation.executor, invocation.server
    runs_commands = executor.is_sandbox or preset.has_own_sandbox
    return Launch(
        server=[*server, "--tools=core,check"] if server and not runs_commands else server,
        tool_timeout=invocation.tool_timeout,
        arguments=agent.args,
        environment={**executor.environment, **given.variables},
        scratch=scratch,
        session=invocation.session,
        files=given.access.cli_files,
        is_sandboxed=executor.is_sandbox,
        budget=None if agent.max_cost == UNLIMITED else agent.max_cost - invocation.spent,
    )


class _Stream:
    """Turns a program's output into events as it arrives."""

    def __init__(self, preset: Preset | None, emit: Emit) -> None:
        self._preset = preset
        self._emit = emit
        self._line = bytearray()
        self._seen = StreamState()
        self.tail = process.Tail(_OUTPUT_KEPT)
        self.has_output = False
        self._start = Start([], {})

    def begin(self, start: Start) -> None:
        self._start = start
        if start.session:
            self._emit(Session(start.session))

    def add(self, data: bytes) -> None:
        self.has_output = True
        self._emit(Output(data))
        self.tail.add(data)
        if self._preset:
            *ended, rest = data.split(b"\n")
            for part in ended:
                self._line += part
                self._read_line()
            if len(self._line) < _LONGEST_LINE:
                self._line += rest
        else:
            self._line += data
            # A line that never ends, such as a progress bar, is shown in parts.
            self.show(self._line.rfind(b"\n") + 1 or (len(self._line) > _OUTPUT_KEPT) * len(self._line))

    def show(self, length: int | None = None) -> None:
        """Make one entry of so many bytes of a command's output, or of all that is left."""
        text = self._line[:length].decode(errors="replace").rstrip()
        del self._line[:length]
        if text:
            self._emit(Activity(EntryKind.OUTPUT, text))

    def has_waited_too_long(self) -> bool:
        wait = self._seen.wait
        return wait is not None and time.monotonic() >= wait.ends_at

    def finish(self, ending: process.Ending) -> StreamState:
        self._read_line()
        seen = self._seen
        seen.end_words()
        self._pass_on_entries()
        if (wait := seen.wait) and not (ending == 0 and seen.succeeded):
            seen.fail(wait.error, wait.status)
            if not isinstance(ending, int):
                # Whatever its words, a CLI waits only for what it expects to pass.
                seen.status = wait.status or (None if errors.cause_of(None, wait.error) else 503)
            seen.resets_in = wait.seconds
            seen.drop_malformed()
        if self._preset and isinstance(ending, int) and (status := self._preset.status_of_exit.get(ending)):
            seen.fail(
                seen.error or ("" if seen.started else self.tail.text[-300:]) or f"exit {ending}", status
            )
        return seen

    def _read_line(self) -> None:
        line, self._line, seen = self._line, bytearray(), self._seen
        if not self._preset:
            return
        usage, session = Usage(seen.tokens, seen.cost), seen.session
        # What is not an event, or lacks a figure, tells us nothing more.
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if line.startswith(b"{"):
                event = json.loads(line)
                seen.started = True
                self._preset.read(event, seen)
            elif self._preset.read_log:
                self._preset.read_log(line[:_OUTPUT_KEPT].decode(errors="replace"), seen)
        seen.drop_malformed()
        self._pass_on_entries()
        if (seen.tokens, seen.cost) != usage:
            tokens = seen.tokens and max(seen.tokens - self._start.tokens_before, 0)
            self._emit(Usage(tokens, seen.cost and max(seen.cost - self._start.cost_before, 0)))
        if seen.session and seen.session != session:
            self._emit(Session(seen.session))

    def _pass_on_entries(self) -> None:
        entries, self._seen.entries = self._seen.entries, []
        for kind, text in entries:
            # JSON can hold half of a surrogate pair, which no file can.
            self._emit(Activity(kind, text.encode(errors="replace").decode()))


def _ended(agent: Agent, ending: process.Ending) -> str:
    if ending == "stalled":
        return f"{agent.name} {process.describe(ending, agent.stall_timeout)}. If it needs longer, raise its stall_timeout."
    return f"{agent.name} {process.describe(ending, agent.timeout)}."


def _result(agent: Agent, seen: StreamState, ending: process.Ending, output: str) -> AgentResult:
    result = AgentResult(answer=seen.answer[-ANSWER_KEPT:])
    if ending == 0 and seen.succeeded:
        return result
    never_began = not seen.started and isinstance(ending, int) and ending > 0
    # Before its first event, all that a CLI prints is its own words and not the model's.
    error = " ".join(seen.error.split()) or (" ".join(output.split())[-300:] if never_began else "")
    if blamed := blame(agent.name, seen.status, error, seen.resets_in):
        return blamed._replace(answer=result.answer)
    said = seen.error or ("" if ending == "stalled" else "It did not report a successful run.")
    return result._replace(
        failure=f"{_ended(agent, ending)} {said}".strip(),
        broken=f"it exited with {ending} before it began: {error}" if never_began else None,
        stalled=ending == "stalled",
    )
