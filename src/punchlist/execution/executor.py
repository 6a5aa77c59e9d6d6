"""The one way to run a program for a task: an agent, `setup`, a check or a git hook."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import IO, NamedTuple, Protocol

from ..model.task import Task
from ..system import process
from ..system.process import Ending

_MEANT_TO_FAIL = (
    r"(^|[;&|({]|\b(if|then|while|until))\s*!\s[^;&]*(>&\d[^;&]*)?[^|]\|[^|]"  # ! tests | grep FAILED
    r"|\|\s*grep\s+(-\w*q|--quiet)|\byes\b[^|]*\|"  # the reader leaves early, and the writer is killed
)
_NOT_INHERITED = ("PUNCHLIST_TASK", "PUNCHLIST_TITLE", "PUNCHLIST_CLAIM")


class Program(NamedTuple):
    command: str | Sequence[str]  # a shell line, or a program and its arguments
    variables: Mapping[str, str] = {}  # besides the executor's own
    stdin: IO[bytes] | None = None
    timeout: float | None = None
    stall_timeout: float | None = None  # seconds without output, after which it is ended
    gives_up: Callable[[], bool] = lambda: False  # asked while it runs; True ends it
    grace: bool = True  # whether it is asked to end before it is killed


class Executor(Protocol):
    """Runs programs in one copy of the project."""

    @property
    def folder(self) -> str:
        """The project's folder, as the programs see it."""

    @property
    def environment(self) -> Mapping[str, str]: ...

    def find(self, name: str) -> str | None:
        """The program with this name. One with a folder in it is taken from the project."""

    def scratch(self) -> AbstractContextManager[str]:
        """A new folder that we and the programs both see at this path."""

    def run(self, program: Program, output: Callable[[bytes], None], cancel: Event | None = None) -> Ending:
        """Another thread hands `output` what it prints. All that it started has ended when this returns."""


def variables_of(task: Task | None) -> dict[str, str]:
    return {"PUNCHLIST_TASK": task.id, "PUNCHLIST_TITLE": task.title} if task else {}


def shell_line(line: str) -> str | list[str]:
    """The line as a command that fails when any part of a pipe does, as in `tests | tail`.

    A line that negates a pipe, or cuts one short on purpose, would change its meaning, and stays as it is.
    """
    is_plain_pipe = re.search(r"(?<!\|)\|(?!\|)", line) and not re.search(_MEANT_TO_FAIL, line)
    bash = shutil.which("bash") if is_plain_pipe and sys.platform != "win32" else None
    return [bash, "--posix", "-o", "pipefail", "-c", line] if bash else line


class Host:
    """Runs programs as they are, with our own user's rights."""

    def __init__(
        self,
        folder: str,
        variables: Mapping[str, str] = {},
        tag: str = "",
        base: Mapping[str, str] = os.environ,
    ) -> None:
        """If we are killed, `process.end_tagged` finds the programs by any word of `tag`."""
        inherited = {name: value for name, value in base.items() if name not in _NOT_INHERITED}
        # A program finds the `punchlist` that started it, if it has no other.
        path = inherited.get("PATH", os.defpath) + os.pathsep + os.path.dirname(sys.executable)
        self.folder = folder
        self.environment = {**inherited, "PATH": path, "PWD": folder, **variables}
        self._tag = tag

    def find(self, name: str) -> str | None:
        wanted = os.path.join(self.folder, name) if os.path.dirname(name) else name
        return shutil.which(wanted, path=self.environment["PATH"])

    @contextlib.contextmanager
    def scratch(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(prefix="punchlist-", ignore_cleanup_errors=True) as folder:
            yield folder

    def run(self, program: Program, output: Callable[[bytes], None], cancel: Event | None = None) -> Ending:
        return process.run(
            program.command,
            cwd=self.folder,
            env={**self.environment, **program.variables},
            output=output,
            stdin=program.stdin,
            timeout=program.timeout,
            stall_timeout=program.stall_timeout,
            cancel=cancel,
            gives_up=program.gives_up,
            grace=program.grace,
            tag=self._tag,
        )
