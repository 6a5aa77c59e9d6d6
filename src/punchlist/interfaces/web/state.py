"""What all requests to one server share: its warnings, its background work and the dispatchers that it started."""

import contextlib
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple, Self

from ...model.errors import Code, PunchlistError, Refused
from ...system import files, log, program, threads
from ...tasks.context import SESSION, Context
from . import wording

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
    """Each dispatcher is a process of its own, which goes on when the server ends."""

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


def _space_option(space: str) -> str:
    return f"--session={space.removeprefix(SESSION)}" if space.startswith(SESSION) else f"--workspace={space}"


class ServerState:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.id = os.urandom(4).hex()
        self.dispatches = Dispatches()
        self.checks: dict[str, str] = {}  # the check that each request waits for, by the request's id
        self.warnings: deque[tuple[int, str]] = deque(maxlen=20)  # numbered, for every open page to show once
        self._numbers = count(1)
        self._cancels: set[threading.Event] = set()
        self._background: list[Future[None]] = []

    def __enter__(self) -> Self:
        self.context.engine.warn = self.warn
        return self

    def __exit__(self, *_: object) -> None:
        """End the checks that are running. Work that was queued stays so."""
        for cancel in list(self._cancels):
            cancel.set()
        wait(self._background)

    def warn(self, text: str) -> None:
        self.warnings.append((next(self._numbers), wording.message(text)))

    @contextmanager
    def cancellable(self, context: Context) -> Iterator[Context]:
        self._cancels.add(cancel := threading.Event())
        try:
            yield context.with_cancel(cancel)
        finally:
            self._cancels.discard(cancel)

    def in_background(self, context: Context, work: Callable[[Context], None]) -> None:
        def run() -> None:
            with self.cancellable(context) as own:
                try:
                    work(own)
                except (PunchlistError, OSError) as error:
                    self.warn(str(error))
                except Exception as error:
                    self.warn(log.crash(error))

        self._background = [*(each for each in self._background if not each.done()), threads.start(run)]
