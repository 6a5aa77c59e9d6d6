"""One conversation with an ACP agent, from its start to how it ended. Only a run of such an agent imports this."""

import asyncio
import contextlib
import json
import logging
import os
import re
import time
from importlib.metadata import version
from queue import SimpleQueue
from threading import Event
from typing import Any, cast

import acp
from acp import schema

from ..execution.executor import Program
from ..model.run import EntryKind
from ..system import process, threads
from . import equipment, errors
from .acp_client import Client
from .acp_permissions import SERVER_NAME
from .errors import blame
from .presets import opencode
from .presets.preset import StreamState, Wait
from .runner import AgentResult, Emit, Invocation, Output, Session

_OUTPUT_KEPT = 2_000  # bytes
_LONGEST_LINE = 64 << 20  # bytes


class AgentProcess:
    """It runs through the executor, which keeps the timeouts and ends all that the program starts."""

    def __init__(self, program: Program, invocation: Invocation, emit: Emit) -> None:
        self._emit = emit
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._line = bytearray()
        self._stop = Event()
        self._logged = StreamState()
        self.printed = process.Tail(_OUTPUT_KEPT)  # besides its messages
        self.has_spoken = False
        reading, writing = os.pipe()
        self._its_end, self._our_end = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        threads.start(self._write_messages)
        self.ending = asyncio.wrap_future(threads.start(lambda: self._run(program, invocation)))
        self.ending.add_done_callback(lambda _: self._inbox.put_nowait(None))

    @property
    def given_up_on(self) -> Wait | None:
        """The provider's error that it has been waiting out for too long."""
        wait = self._logged.wait
        return wait if wait and time.monotonic() >= wait.ends_at else None

    async def send(self, message: dict[str, Any]) -> None:
        self._outbox.put(f"{json.dumps(message)}\n".encode())

    async def receive(self) -> dict[str, Any] | None:
        return await self._inbox.get()

    async def close(self) -> None:
        self._stop.set()
        self._outbox.put(None)
        await asyncio.wait([self.ending])

    def _write_messages(self) -> None:
        with contextlib.suppress(OSError), self._our_end:  # the program has ended, which `receive` reports
            for data in iter(self._outbox.get, None):
                self._our_end.write(data)
                self._our_end.flush()

    def _run(self, program: Program, invocation: Invocation) -> process.Ending:
        agent = invocation.agent
        with self._its_end:
            program = program._replace(
                stdin=self._its_end,
                timeout=agent.timeout,
                stall_timeout=agent.stall_timeout,
                may_be_silent=invocation.is_waiting,
                gives_up=lambda: self.given_up_on is not None,
            )
            return invocation.executor.run(program, self._add, self._stop)

    def _add(self, data: bytes) -> None:
        self._emit(Output(data))
        *ended, rest = data.split(b"\n")
        for part in ended:
            line, self._line = bytes(self._line + part), bytearray()
            self._read(line)
        if len(self._line) < _LONGEST_LINE:
            self._line += rest

    def _read(self, line: bytes) -> None:
        # Its standard error shares the pipe, and may have left a line unfinished.
        for start in (line.find(b"{"), line.rfind(b'{"jsonrpc"')):
            with contextlib.suppress(ValueError, RecursionError):
                if start >= 0 and "jsonrpc" in (message := json.loads(line[start:].decode(errors="replace"))):
                    self.has_spoken, self._logged.wait = True, None
                    self._loop.call_soon_threadsafe(self._inbox.put_nowait, message)
                    return
        self.printed.add(line + b"\n")
        with contextlib.suppress(ValueError):  # the protocol has no message for an error that is waited out
            opencode.read_log(line[:_OUTPUT_KEPT].decode(errors="replace"), self._logged)


_LOOK_EVERY = 0.05  # seconds
_TIME_TO_CANCEL = 0.5  # seconds in which it can save its session
_LOGIN_REQUIRED = acp.RequestError.auth_required().code
_MOST_REFUSALS_NAMED = 5
_TIME_TO_BEGIN = 30.0  # seconds in which it must show that it has not dropped a comment's prompt

# The SDK would print a traceback for each kind of update that it does not know. The run's log has those.
logging.getLogger("acp").addHandler(logging.NullHandler())


class Conversation:
    def __init__(self, invocation: Invocation, emit: Emit) -> None:
        self._invocation = invocation
        self._name = invocation.agent.name
        self._is_resuming = False
        self._emit = emit
        self.client = Client(invocation, emit)
        self.session: str | None = None

    async def run(self, given: Program, cancel: Event) -> AgentResult:
        program = AgentProcess(given, self._invocation, self._emit)
        self._agent = acp.connect_to_agent(
            cast(acp.Client, self.client), program, observers=[self.client.count_tokens]
        )
        talk = asyncio.create_task(self._talk())
        try:
            while not (talk.done() or cancel.is_set() or self.client.error):
                await asyncio.wait([talk], timeout=_LOOK_EVERY)
            if not talk.done():
                await self._cancel(talk)
        finally:
            await self._agent.close()
            talk.cancel()
            (outcome,) = await asyncio.gather(talk, return_exceptions=True)
        self.client.flush()
        if self.client.error:
            raise self.client.error
        try:
            ending = program.ending.result()
        except (OSError, ValueError) as error:
            if program.has_spoken:  # it did start, so this is the machine's fault, such as a full disk
                raise
            return AgentResult(broken=f"its program {given.command[0]} cannot be started: {error}.")
        result = self._with_refusals(self._result(outcome, ending, program))
        if not result.failure or cancel.is_set():
            return result
        said = f"{outcome}\n{self.client.last_piece}\n{program.printed.text}"
        return equipment.advised(result, self._invocation.executor.advice(given, said))

    async def _cancel(self, talk: asyncio.Task[str]) -> None:
        self.client.is_cancelled = True
        if self.session:
            with contextlib.suppress(ConnectionError, TimeoutError):
                async with asyncio.timeout(_TIME_TO_CANCEL):
                    await self._agent.cancel(session_id=self.session)
                    await asyncio.wait([talk])

    async def _talk(self) -> str:
        """Gives the reason for which its last turn stopped."""
        session = self.session = await self._open()
        if len(session) <= 200 and session.isprintable():
            self.client.emit(Session(session))
        self.client.is_prompted = True
        turns: list[asyncio.Task[schema.PromptResponse]] = []
        comments: dict[asyncio.Task[schema.PromptResponse], str] = {}
        held: list[str] = []
        reason, turn_ended_at = "end_turn", 0.0

        def prompt(text: str) -> None:
            turns.append(
                asyncio.create_task(
                    self._agent.prompt(
                        session_id=session, prompt=[schema.TextContentBlock(type="text", text=text)]
                    )
                )
            )

        prompt(self._invocation.prompt)
        try:
            while turns:
                await asyncio.wait(turns, timeout=_LOOK_EVERY, return_when=asyncio.FIRST_COMPLETED)
                for turn in [each for each in turns if each.done()]:
                    turns.remove(turn)
                    turn_ended_at = time.monotonic()
                    if turn in comments and isinstance(turn.exception(), acp.RequestError):
                        held.append(comments[turn])  # it takes one prompt at a time
                    elif turn.exception() and _is_abort(turn.exception()) and turns:
                        continue  # it dropped this turn for the comment's
                    else:
                        reason = turn.result().stop_reason
                if self.client.is_cancelled:
                    continue
                is_silent = self.client.last_update_at <= turn_ended_at < time.monotonic() - _TIME_TO_BEGIN
                if is_silent and all(turn in comments for turn in turns):
                    held += [comments[turn] for turn in turns if turn.cancel()]
                    turns.clear()
                if held and not turns:
                    prompt("\n\n".join(held))
                    held.clear()
                while (messages := self._invocation.messages) and not messages.empty():
                    self.client.show(EntryKind.COMMENT, text := messages.get())
                    prompt(text)
                    comments[turns[-1]] = text
        finally:
            for turn in turns:
                turn.cancel()
            await asyncio.gather(*turns, return_exceptions=True)
        return reason

    async def _open(self) -> str:
        invocation = self._invocation
        hello = await self._agent.initialize(
            protocol_version=acp.PROTOCOL_VERSION,
            client_info=schema.Implementation(name="punchlist", version=version("punchlist")),
        )
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise ValueError(f"It speaks version {hello.protocol_version} of the protocol.")
        place: dict[str, Any] = {"cwd": invocation.executor.folder, "mcp_servers": _servers(invocation)}
        if not invocation.session:
            return (await self._agent.new_session(**place)).session_id
        self._is_resuming = True
        can = hello.agent_capabilities or schema.AgentCapabilities()
        if can.load_session:
            await self._agent.load_session(session_id=invocation.session, **place)
        else:
            await self._agent.resume_session(session_id=invocation.session, **place)
        await asyncio.sleep(_LOOK_EVERY)  # for the last of the history that it replays
        self._is_resuming = False
        return invocation.session

    def _result(
        self, outcome: str | BaseException, ending: process.Ending, program: AgentProcess
    ) -> AgentResult:
        name, agent, answer = self._name, self._invocation.agent, self.client.answer.strip()
        if self.client.is_cancelled:
            return AgentResult(f"{name} was stopped.", answer)
        if outcome == "end_turn":
            # Copilot reports its provider's error as the last piece of a message.
            last = self.client.last_piece
            blamed = blame(name, None, last[:2000]) if last.startswith("Error: ") else None
            return blamed or AgentResult(answer=answer)
        if isinstance(outcome, str):
            return AgentResult(f"{name} ended its turn early: {outcome}.", answer)
        if wait := program.given_up_on:
            status = None if errors.cause_of(None, wait.error) else 503
            if blamed := blame(name, status, wait.error):
                return blamed
        if self._is_resuming and ending != "timeout":
            return AgentResult(f"{name} could not take up its session.", not_resumed=True)
        status = None
        if isinstance(outcome, acp.RequestError):
            error = f"{outcome} {json.dumps(outcome.data, ensure_ascii=False) if outcome.data else ''}"
            status = 401 if outcome.code == _LOGIN_REQUIRED else outcome.code
            status = status if status in range(400, 600) else None
            how = "reported an error"
        elif isinstance(outcome, ValueError):
            error, how = str(outcome), "did not keep to the protocol"
        elif isinstance(outcome, ConnectionError):
            error = program.printed.text[-300:]
            how = process.describe(ending, agent.stall_timeout if ending == "stalled" else agent.timeout)
        else:
            raise outcome
        error = " ".join(error.split())[:2000]
        # Once it is at work, what it prints may be a tool's.
        is_its_own = isinstance(outcome, acp.RequestError) or not self.session
        if is_its_own and (blamed := blame(name, status, error)):
            return blamed
        return AgentResult(
            f"{name} {how}. {error}".strip(),
            answer,
            broken=None
            if self.session
            else f"it {how} before it began. Check its acp setting. {error}".strip(),
            stalled=ending == "stalled",
        )

    def _with_refusals(self, result: AgentResult) -> AgentResult:
        """A refusal ends a turn like any other, so the failure has to name it."""
        refused = list(dict.fromkeys(self.client.refused))[-_MOST_REFUSALS_NAMED:]
        has_answered = not (self._invocation.claim or result.failure) and result.answer
        if not refused or has_answered:
            return result
        said = f"{self._name} was refused permission for: {'; '.join(refused)}."
        return result._replace(failure=f"{result.failure or ''} {said}".strip())


def _is_abort(error: BaseException | None) -> bool:
    if not isinstance(error, acp.RequestError):
        return False
    return bool(re.search("abort|cancel", f"{error} {error.data}", re.I))


def _servers(invocation: Invocation) -> list[schema.McpServerStdio]:
    if not invocation.server:
        return []
    # Some agents keep their variables from a server, and ours may need them to start.
    environment = {**invocation.executor.environment, **invocation.variables}
    variables = [schema.EnvVariable(name=name, value=value) for name, value in environment.items()]
    program, *arguments = invocation.server
    return [schema.McpServerStdio(name=SERVER_NAME, command=program, args=arguments, env=variables)]
