"""Running a program with a timeout, and ending every process that it started."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import wait
from typing import IO, TYPE_CHECKING, Literal

from ..model import fields
from . import process_records, threads
from .masking import MaskedStream

if TYPE_CHECKING:
    import psutil

Ending = int | Literal["timeout", "stopped", "stalled"]
_GRACE = 2.0  # seconds between asking a program to end and ending it
_TAGS = "PUNCHLIST_FAMILY"


def run(
    command: str | Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    output: Callable[[bytes], None],
    stdin: IO[bytes] | None = None,
    timeout: float | None = None,
    cancel: threading.Event | None = None,
    tag: str = "",
    stall_timeout: float | None = None,
    may_be_silent: Callable[[], bool] = lambda: False,
    gives_up: Callable[[], bool] = lambda: False,
    grace: bool = True,
    may_leave_daemons: bool = False,
    is_wrapper: bool = False,
) -> Ending:
    """Run a shell line or an argument list. Another thread hands `output` what it prints, as it arrives.

    Several programs can share a `tag`. If we are killed, `end_tagged` finds them by it.
    A program has stalled once it prints nothing for `stall_timeout`, unless it waits for a check of ours.
    It is stopped once `cancel` is set, or `gives_up` says so.
    Without `grace`, it is then killed without being asked to end.
    A command that `is_wrapper` would kill its program at once, so only its descendants are asked.
    With `may_leave_daemons`, what it started goes on if it ends by itself.
    """
    import psutil  # slow to load, and looking up a proof imports this module but runs nothing

    own_tag = os.urandom(8).hex()
    tags = f"{os.environ.get(_TAGS, '')} {tag} {own_tag}".strip()
    older, listed_at = set(psutil.pids()), time.monotonic()
    child = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        bufsize=0,
        cwd=cwd,
        env={**env, _TAGS: tags},
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    record = process_records.Record(child.pid, tags)
    exited, reader = threads.start(child.wait), _Reader(child, output)
    deadline = time.monotonic() + (timeout or float("inf"))
    try:
        while True:
            if wait([exited], 0.1).done:
                return child.returncode
            if reader.has_failed or (cancel and cancel.is_set()) or gives_up():
                return "stopped"
            if time.monotonic() > deadline:
                return "timeout"
            if may_be_silent():
                reader.active_at = time.monotonic()
            if stall_timeout and time.monotonic() > reader.active_at + stall_timeout:
                if not _has_nested_run(child.pid, own_tag):
                    return "stalled"
                reader.active_at = time.monotonic()
            if time.monotonic() > listed_at + 1:
                # An id that comes free may go to one of the program's children.
                older, listed_at = older.intersection(psutil.pids()), time.monotonic()
                record.renew()
    finally:
        descendants, has_ended = [], child.returncode is not None
        if not has_ended:
            descendants = _descendants(child.pid)  # once it has ended, they are no longer its children
            if grace:
                _terminate(descendants) if is_wrapper else _signal_group(child, signal.SIGTERM)
                wait([exited], _GRACE)
        if not (has_ended and may_leave_daemons):
            _signal_group(child, getattr(signal, "SIGKILL", signal.SIGTERM))
            _kill(descendants)
            end_tagged(own_tag, older)
        record.remove()
        reader.finish()


def _has_nested_run(pid: int, tag: str) -> bool:
    """Whether a descendant was started by `run` in another process, as a check is. It has its own timeout."""
    started = process_records.recorded()
    return any(each.pid in started or _tags_of(each)[-1:] not in ([], [tag]) for each in _descendants(pid))


def _descendants(pid: int) -> list["psutil.Process"]:
    import psutil

    try:
        return psutil.Process(pid).children(recursive=True)
    except (psutil.Error, OSError):
        return []


def _tags_of(process: "psutil.Process") -> list[str]:
    """There are none where the system hides the environment, as macOS does."""
    import psutil

    try:
        return process.environ().get(_TAGS, "").split()
    except (psutil.Error, OSError):
        return []


def _terminate(processes: Iterable["psutil.Process"]) -> None:
    import psutil

    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            process.terminate()


def _kill(processes: Iterable["psutil.Process"]) -> list["psutil.Process"]:
    """Gives those that were running."""
    import psutil

    killed = []
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                killed.append(process)
    return killed


class _Reader:
    def __init__(self, child: subprocess.Popen[bytes], output: Callable[[bytes], None]) -> None:
        self._child = child
        self._output: MaskedStream | None = MaskedStream(output)
        self.active_at = time.monotonic()
        self._reading = threads.start(self._read)

    @property
    def has_failed(self) -> bool:
        """As with a full disk under the log."""
        return self._reading.done() and self._reading.exception() is not None

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as pipe:
            while (data := pipe.read(1 << 16)) and (output := self._output):
                self.active_at = time.monotonic()
                output.add(data)
        if output := self._output:
            output.flush()

    def finish(self) -> None:
        wait([self._reading], _GRACE)  # a process that we could not find may keep the pipe open for good
        self._output = None
        if self._reading.done():
            self._reading.result()


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, number)


def end_tagged(tag: str, older: Collection[int] = ()) -> None:
    """End the processes that inherited this tag, also those that left their process group.

    They are known by their environment, or by belonging to a recorded program or descending from one.
    Reading an environment is slow, so processes that are `older` than the tag are passed over.
    """
    import psutil

    members = {pid for tags, pids in process_records.recorded(older).values() if tag in tags for pid in pids}
    found: set[psutil.Process] = set()
    for pid in sorted(set(psutil.pids()).difference(older, [os.getpid()])):
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process in found or process.status() == psutil.STATUS_ZOMBIE:
                continue
            if pid in members:
                found.update([process, *_descendants(pid)])
            elif tag in _tags_of(process):
                found.add(process)
    ended = _kill(sorted(found, key=lambda process: process.pid))
    deadline = time.monotonic() + _GRACE
    for process in ended:
        with contextlib.suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.005)
    if ended and time.monotonic() < deadline:
        end_tagged(tag, older)  # one of them may have started another meanwhile


class Tail:
    """The end of a program's output."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept = b""

    def add(self, data: bytes) -> None:
        self._kept = (self._kept + data)[-self._size - 1 :]

    @property
    def text(self) -> str:
        return fields.tail(self._kept.decode(errors="replace"), self._size).strip()


def describe(ending: Ending, timeout: float | None) -> str:
    if ending == "timeout":
        return f"timed out after {timeout:g} s"
    if ending == "stalled":
        return f"printed nothing for {timeout:g} s, and was ended"
    return "was stopped" if ending == "stopped" else f"exited with {ending}"


def is_in_use(folder: str) -> bool:
    """Whether some process has its working directory in the folder."""
    import psutil

    inside = os.path.join(os.path.realpath(folder), "")
    for pid in psutil.pids() if os.path.isdir(folder) else ():
        with contextlib.suppress(psutil.Error, OSError):
            # Through /proc, this is many times quicker than making a Process.
            cwd = os.readlink(f"/proc/{pid}/cwd") if sys.platform == "linux" else psutil.Process(pid).cwd()
            if os.path.join(cwd, "").startswith(inside):
                return True
    return False
