"""A run's socket. Through it, the `punchlist` command and the tools act as that run, and never open the store."""

import contextlib
import hmac
import io
import os
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from threading import Event, Lock, Semaphore
from typing import Any, NamedTuple, TextIO

from .. import run_client
from ..model.errors import PunchlistError, past_limit
from ..run_client import EXIT, FILE, FILE_DATA, INPUT, MAX_MESSAGE, STDERR, STDOUT
from ..system import private_folders, threads
from ..tasks.context import Context

_MOST_AT_ONCE = 32  # connections of one run. Further ones wait


class Connection:
    """One command of a run, with that command's own streams."""

    def __init__(self, peer: socket.socket) -> None:
        self._peer, self._lock = peer, Lock()
        self._incoming = peer.makefile("rb")
        self.out, self.err = self._stream(STDOUT), self._stream(STDERR)

    def request(self) -> list[str]:
        if (size := int.from_bytes(self._incoming.read(4))) > MAX_MESSAGE:
            raise past_limit("The command is past the limit of 4 MB.")
        return self._incoming.read(size).decode(errors="surrogateescape").split("\0")

    def lines(self) -> Iterator[str]:
        """The command's input. A line past the limit ends it."""
        self.send(INPUT, b"")
        while line := self._incoming.readline(MAX_MESSAGE + 1):
            if len(line) > MAX_MESSAGE:
                print("error: A message is past the limit of 4 MB.", file=self.err, flush=True)
                return
            yield line.decode(errors="replace")

    def file(self, path: str) -> TextIO:
        """The command writes it, so it is inside the sandbox."""
        self.send(FILE, os.fsencode(path))
        return self._stream(FILE_DATA)

    def wait_until_closed(self) -> None:
        with contextlib.suppress(OSError):
            self._peer.recv(1)

    def send(self, kind: bytes, data: bytes) -> None:
        with self._lock:
            self._peer.sendall(kind + len(data).to_bytes(4) + data)

    def _stream(self, kind: bytes) -> TextIO:
        return io.TextIOWrapper(
            io.BufferedWriter(_Frames(partial(self.send, kind))), "utf-8", "backslashreplace"
        )


class _Frames(io.RawIOBase):
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with contextlib.suppress(OSError):  # the command has ended, and what it asked for stands
            self._send(bytes(data))
        return len(data)


Answer = Callable[[Context, Sequence[str], Connection], int]  # runs a command line, and gives its exit code


class Served(NamedTuple):
    folder: str  # has the socket, and a `punchlist` that needs nothing else
    address: str
    command: list[str]


@contextlib.contextmanager
def served(context: Context, token: str, answer: Answer) -> Iterator[Served]:
    """Calls that are in progress when the block ends are cancelled, and waited for."""
    with tempfile.TemporaryDirectory(
        prefix="punchlist-", dir=_parent(), ignore_cleanup_errors=True
    ) as scratch:
        folder = os.path.realpath(scratch)
        listener, address = _listen(folder)
        server = _Server(context, token, answer)
        threads.start(partial(server.accept, listener))
        try:
            yield Served(folder, address, _write_client(folder))
        finally:
            server.is_closed = True
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # on Linux, closing alone would not end `accept`
            listener.close()
            server.end_calls()


def _parent() -> str | None:
    with contextlib.suppress(OSError):
        return private_folders.made(private_folders.SOCKETS)
    return None


def _listen(folder: str) -> tuple[socket.socket, str]:
    if sys.platform == "win32":
        listener = socket.create_server(("127.0.0.1", 0))
        return listener, str(listener.getsockname()[1])
    return socket.create_server(path := os.path.join(folder, "socket"), family=socket.AF_UNIX), path


def _write_client(folder: str) -> list[str]:
    shutil.copyfile(run_client.__file__, client := os.path.join(folder, "client.py"))
    command = [os.path.realpath(sys.executable), "-IS", client]
    if sys.platform == "win32":
        return command
    os.mkdir(programs := os.path.join(folder, "bin"))
    script = Path(programs, "punchlist")
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
    script.chmod(0o700)
    return [str(script)]


class _Server:
    def __init__(self, context: Context, token: str, answer: Answer) -> None:
        self._context, self._token, self._answer = context, token, answer
        self._room = Semaphore(_MOST_AT_ONCE)
        self._calls: dict[socket.socket, tuple[Event, Event]] = {}  # to cancel each, and that it has ended
        self.is_closed = False

    def accept(self, listener: socket.socket) -> None:
        while self._room.acquire():
            peer = listener.accept()[0]
            if self.is_closed:
                return peer.close()
            self._calls[peer] = Event(), Event()
            threads.start(partial(self._serve, peer))

    def end_calls(self) -> None:
        for peer, (cancel, ended) in list(self._calls.items()):
            cancel.set()
            with contextlib.suppress(OSError):
                peer.shutdown(socket.SHUT_RDWR)
            ended.wait()

    def _serve(self, peer: socket.socket) -> None:
        (cancel, ended), connection, code = self._calls[peer], Connection(peer), 1
        try:
            token, *argv = connection.request()
            if hmac.compare_digest(os.fsencode(token), self._token.encode()):
                code = self._answer(self._context.with_cancel(cancel), argv, connection)
        except PunchlistError as error:
            print(f"error: {error}", file=connection.err)
        finally:
            with contextlib.suppress(OSError), peer:
                connection.out.flush()
                connection.err.flush()
                connection.send(EXIT, bytes([code]))
                peer.shutdown(socket.SHUT_RDWR)
            del self._calls[peer]
            self._room.release()
            ended.set()
