"""Dispatchers that the web app has started. Each is a process of its own, which goes on when the server ends."""

import contextlib
import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from ...model.errors import Code, Refused
from ...system import files, program
from ...tasks.context import SESSION, Context

_START = 1.5  # seconds within which a dispatcher refuses what it cannot do
_OUTPUT_SHOWN = 4_000  # bytes


class Started(NamedTuple):
    process: subprocess.Popen[bytes]
    log: str

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    @property
    def output(self) -> str:
        return files.tail(self.log, _OUTPUT_SHOWN)


class Dispatches:
    def __init__(self) -> None:
        self._latest: dict[str, Started] = {}  # by space

    def latest(self, context: Context) -> Started | None:
        return self._latest.get(context.space)

    def start(self, context: Context, options: Sequence[str]) -> None:
        if (latest := self.latest(context)) and latest.is_running:
            raise Refused(
                Code.ACTOR_BUSY, "The dispatch that was started here is still running. End it first."
            )
        os.makedirs(folder := context.project.in_folder("logs/dispatch"), exist_ok=True)
        log = os.path.join(folder, f"{os.urandom(4).hex()}.log")
        command = [
            *program.exactly(),
            "dispatch",
            f"--as={context.actor}",
            _space_option(context.space),
            *options,
        ]
        with open(log, "wb") as output:
            process = subprocess.Popen(
                command,
                cwd=context.project.worktree,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        started = self._latest[context.space] = Started(process, log)
        with contextlib.suppress(subprocess.TimeoutExpired):
            if process.wait(_START) and started.output.startswith("error: "):
                del self._latest[context.space]
                raise Refused(Code.CANNOT_WORK, started.output.removeprefix("error: ").partition(" See `")[0])

    def end(self, context: Context) -> None:
        if latest := self.latest(context):
            latest.process.terminate()


def _space_option(space: str) -> str:
    return f"--session={space.removeprefix(SESSION)}" if space.startswith(SESSION) else f"--workspace={space}"
