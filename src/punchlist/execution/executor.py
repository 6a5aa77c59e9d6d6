"""The one way to run a program for a task: an agent, `setup`, a check or a git hook."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from threading import Event
from typing import IO, TYPE_CHECKING, NamedTuple, Protocol

from ..config.settings import DATABASE_VARIABLE
from ..model.secrets import is_secret_variable
from ..model.task import Task
from ..system import process
from ..system.process import Ending
from . import grants

if TYPE_CHECKING:
    from ..git.repository import Repository

_MEANT_TO_FAIL = (
    r"(^|[;&|({]|\b(if|then|while|until))\s*!\s[^;&]*(>&\d[^;&]*)?[^|]\|[^|]"  # ! tests | grep FAILED
    r"|\|\s*grep\s+(-\w*q|--quiet)|\byes\b[^|]*\|"  # the reader leaves early, and the writer is killed
)
_NOT_INHERITED = ("PUNCHLIST_TASK", "PUNCHLIST_TITLE", "PUNCHLIST_CLAIM", "PUNCHLIST_SOCKET")


class CliFiles(NamedTuple):
    """What an agent's CLI needs of the person's home folder, by whole paths."""

    settings: Sequence[str] = ()  # files and folders. Changes to them are dropped
    logins: Sequence[str] = ()  # JSON files. One that is refreshed is saved
    sessions: Sequence[str] = ()  # folders that start empty, and last as long as `kept_in` does
    kept_in: str = ""

    def kept_at(self, folder: str) -> str:
        """Where one of the folders of sessions really is."""
        return os.path.join(self.kept_in, str(list(self.sessions).index(folder)))


class Access(NamedTuple):
    """What one program reaches in a sandbox, besides what all do."""

    named: Sequence[str] = ()  # its command's words from the settings. It can read the files among them
    folders: Sequence[str] = ()  # of ours, that it can write
    ports: Collection[int] = ()
    cli_files: CliFiles = CliFiles()
    sees_checkout: bool = False  # read-only, at PUNCHLIST_MAIN
    sees_dependencies: bool = True


class Program(NamedTuple):
    command: str | Sequence[str]  # a shell line, or a program and its arguments
    variables: Mapping[str, str] = {}  # besides the executor's own
    stdin: IO[bytes] | None = None
    timeout: float | None = None
    stall_timeout: float | None = None  # seconds without output, after which it is ended
    may_be_silent: Callable[[], bool] = lambda: False
    gives_up: Callable[[], bool] = lambda: False  # asked while it runs; True ends it
    grace: bool = True  # whether it is asked to end before it is killed
    access: Access = Access()


class Place(NamedTuple):
    """One copy of the project."""

    folder: str  # the project's, on the host
    scratch: str  # where each program's private home is made
    tag: str = ""  # if we are killed, `process.end_tagged` finds the programs by any word of it
    repository: "Repository | None" = None
    clone: str | None = None  # the top of the clone, unless the programs work in `folder` itself
    objects: str = ""  # the path by which the clone borrows the repository's objects
    variables: Mapping[str, str] = {}
    caches: str = ""  # where we keep those of the toolchains' caches that the person has none of
    fills_caches: bool = False  # only while the copy has nothing but the person's own code


class Executor(Protocol):
    """Runs programs in one copy of the project."""

    @property
    def is_sandbox(self) -> bool: ...

    @property
    def folder(self) -> str:
        """The project's folder, as the programs see it."""

    @property
    def environment(self) -> Mapping[str, str]: ...

    def find(self, name: str) -> str | None:
        """The program with this name. One with a folder in it is taken from the project."""

    def run(self, program: Program, output: Callable[[bytes], None], cancel: Event | None = None) -> Ending:
        """Another thread hands `output` what it prints. All that it started has ended when this returns."""

    def advice(self, program: Program, output: str) -> str:
        """Lines to add to the output of a failure: what was withheld that may have caused it."""


def environment_for(granted: Collection[str], folder: str) -> dict[str, str]:
    """Ours, less the secret variables that are not granted."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in _NOT_INHERITED and (not is_secret_variable(name, value) or _is_granted(name, granted))
    }
    # A program finds the `punchlist` that started it, if it has no other.
    path = kept.get("PATH", os.defpath) + os.pathsep + os.path.dirname(sys.executable)
    return kept | {"PATH": path, "PWD": folder}


def granted(patterns: Collection[str]) -> dict[str, str]:
    """Those of our secret variables whose names match."""
    return {
        name: value
        for name, value in os.environ.items()
        if _is_granted(name, patterns) and is_secret_variable(name, value)
    }


def _is_granted(name: str, patterns: Collection[str]) -> bool:
    """No grant opens the store."""
    return name != DATABASE_VARIABLE and any(fnmatchcase(name, pattern) for pattern in patterns)


def from_settings(line: str, timeout: float, variables: Mapping[str, str] = {}) -> Program:
    """A shell line of the settings. It gets the variables and the files that it names."""
    words = [word.strip("\"'") for word in re.findall(r"""\"[^"]*\"|'[^']*'|[^\s;&|<>()=]+""", line)]
    secrets = granted(re.findall(r"[$%]\{?(\w+)", line))
    return Program(shell_line(line), secrets | dict(variables), timeout=timeout, access=Access(words))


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

    is_sandbox = False

    def __init__(self, folder: str, environment: Mapping[str, str] | None = None, tag: str = "") -> None:
        """Without an `environment`, programs get all of ours, as what a person runs does."""
        self.folder = folder
        self.environment = environment or environment_for(["*"], folder) | _of_store()
        self._tag = tag

    def find(self, name: str) -> str | None:
        wanted = os.path.join(self.folder, name) if os.path.dirname(name) else name
        return shutil.which(wanted, path=self.environment["PATH"])

    def advice(self, program: Program, output: str) -> str:
        return grants.joined(grants.about_variables({**self.environment, **program.variables}, output))

    def run(self, program: Program, output: Callable[[bytes], None], cancel: Event | None = None) -> Ending:
        return process.run(
            program.command,
            cwd=self.folder,
            env={**self.environment, **program.variables},
            output=output,
            stdin=program.stdin,
            timeout=program.timeout,
            stall_timeout=program.stall_timeout,
            may_be_silent=program.may_be_silent,
            cancel=cancel,
            gives_up=program.gives_up,
            grace=program.grace,
            tag=self._tag,
        )


def _of_store() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name == DATABASE_VARIABLE}
