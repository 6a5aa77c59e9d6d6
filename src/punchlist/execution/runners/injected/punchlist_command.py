"""Running the real `cargo` or `go` in place of which one of our programs was started."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import NoReturn


def leave_to(command: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(command[0], command)


def show(text: str, *, is_error: bool = False) -> None:
    stream = (sys.stderr if is_error else sys.stdout).buffer
    stream.write(text.encode(errors="surrogateescape"))
    stream.flush()


def run(command: list[str], hear: Callable[[str], None], *, with_errors: bool = False) -> int:
    """Hands over each line that it prints, and gives its exit code as a shell would."""
    errors = subprocess.STDOUT if with_errors else None
    # Open files are passed on for make's job server.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, close_fds=False) as process:
        assert process.stdout
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: process.send_signal(received))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        pipe, rest, reads_left = process.stdout.fileno(), b"", 2
        # A server that a test leaves behind may hold the pipe open for ever.
        while reads_left:
            reads_left -= process.poll() is not None
            if select.select([pipe], [], [], 0.1)[0]:
                if not (data := os.read(pipe, 1 << 20)):
                    break
                *lines, rest = (rest + data).split(b"\n")
                for line in lines:
                    hear(line.decode(errors="surrogateescape") + "\n")
        if rest:
            hear(rest.decode(errors="surrogateescape"))
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
