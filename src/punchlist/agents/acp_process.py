"""An ACP agent's process, as a transport for the protocol's SDK."""

import asyncio
import contextlib
import json
import os
import time
from collections.abc import Mapping, Sequence
from queue import SimpleQueue
from threading import Event
from typing import Any

from ..execution.executor import Program
from ..system import process, threads
from .presets import opencode
from .presets.preset import StreamState, Wait
from .runner import Emit, Invocation, Output

_OUTPUT_KEPT = 2_000  # bytes
_LONGEST_LINE = 64 << 20  # bytes


class AgentProcess:
    """It runs through the executor, which keeps the timeouts and ends all that the program starts."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], invocation: Invocation, emit: Emit
    ) -> None:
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
        self.ending = asyncio.wrap_future(threads.start(lambda: self._run(command, environment, invocation)))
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

    def _run(
        self, command: Sequence[str], environment: Mapping[str, str], invocation: Invocation
    ) -> process.Ending:
        agent = invocation.agent
        with self._its_end:
            program = Program(
                command,
                variables=environment,
                stdin=self._its_end,
                timeout=agent.timeout,
                stall_timeout=agent.stall_timeout,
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
