"""Writing and reading a run's transcript: a file of JSON lines beside the logs, on the host that made the run."""

import json
import os
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from ..model import fields, times
from ..model.run import EntryKind, Run, TranscriptEntry
from ..model.task import Task
from ..system import files
from ..system.capped_log import CappedLog
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork
from . import runs

FOLDER = "transcripts"
_KEPT = 2_000_000  # bytes, at each end
_ENTRY_KEPT = 16_000  # bytes


def path_of(run: Run) -> str:
    """For a run as the use cases give it, with the whole path of its log."""
    of_task, name = os.path.split(run.log)
    store = os.path.dirname(os.path.dirname(of_task))
    return os.path.join(store, FOLDER, run.task, os.path.splitext(name)[0] + ".jsonl")


class TranscriptWriter:
    def __init__(self, run: Run) -> None:
        os.makedirs(os.path.dirname(path := path_of(run)), exist_ok=True)
        self._file = CappedLog(path, _KEPT)
        self._count = 0

    def add(self, kind: EntryKind, text: str) -> TranscriptEntry:
        self._count += 1
        entry = TranscriptEntry(
            self._count, times.moment(datetime.now(UTC)), kind, fields.tail(text, _ENTRY_KEPT)
        )
        self._file.write(f"{json.dumps(entry.to_json(), ensure_ascii=False)}\n".encode())
        return entry

    def close(self) -> None:
        self._file.close()


class TranscriptReader:
    """Gives each entry once, also while the file grows or its middle is cut."""

    def __init__(self, run: Run, after: int = 0) -> None:
        self.path = path_of(run)
        self._last = after
        self._offset = 0
        self._line = b""  # the one that ends at the offset

    def read(self) -> list[TranscriptEntry]:
        try:
            with open(self.path, "rb") as file:
                file.seek(self._offset - len(self._line))
                if file.read(len(self._line)) != self._line:
                    self._offset, self._line = file.seek(0), b""
                lines = [line for line in file.readlines() if line.endswith(b"\n")]
        except FileNotFoundError:
            return []
        self._offset += sum(map(len, lines))
        self._line = lines[-1] if lines else self._line
        entries = [entry for entry in map(_entry_of, lines) if entry and entry.number > self._last]
        self._last = entries[-1].number if entries else self._last
        return entries


def _entry_of(line: bytes) -> TranscriptEntry | None:
    """None for what is left of a line at a cut."""
    try:
        entry = TranscriptEntry(**json.loads(line))
        return entry._replace(kind=EntryKind(entry.kind))
    except (ValueError, TypeError):
        return None


def last_entries(run: Run, count: int, before: int = 0) -> list[TranscriptEntry]:
    """Those up to the entry `before`, or up to the end. No earlier line is parsed."""
    try:
        with open(path_of(run), "rb") as file:
            lines = file.readlines()
    except FileNotFoundError:
        return []
    entries = (entry for entry in map(_entry_of, reversed(lines)) if entry and not 0 < before <= entry.number)
    return list(islice(entries, count))[::-1]


_LOG_SHOWN = 64_000  # bytes


class Latest(NamedTuple):
    task: Task
    run: Run | None
    is_alive: bool  # the run is in progress, and so is its dispatcher


@reads
def latest(uow: UnitOfWork, reference: str, run_id: int | None = None) -> Latest:
    """The task with its latest run, or with the run that is named."""
    task = uow.get(reference)
    its = [run for run in uow.runs.of_task(task.id) if run_id in (None, run.id)]
    run = its[-1]._replace(log=uow.project.in_folder(its[-1].log)) if its else None
    return Latest(task, run, any(run and each.id == run.id for each in runs.alive_on(uow, task.id)))


class Follower:
    """Gives each of a run's entries once. Without a transcript it has the end of the log, or else the stored step."""

    def __init__(self, run: Run) -> None:
        self.run_id = run.id
        self.source = "transcript"  # or "log", or "store"
        self._reader = TranscriptReader(run)
        self._step: str | None = None

    def read(self, run: Run, is_alive: bool) -> list[TranscriptEntry]:
        """`run` is as the store has it at present."""
        if os.path.exists(self._reader.path):
            return self._reader.read()
        if self.source == "log" or (is_alive and not run.step):  # its agent may not have started yet
            return []
        at = run.ended_at or run.started_at
        try:
            text, self.source = files.tail(run.log, _LOG_SHOWN), "log"
            return [TranscriptEntry(1, at, EntryKind.OUTPUT, text)] if text else []
        except FileNotFoundError:
            self.source = "store"
        is_new, self._step = run.step != self._step, run.step
        return [TranscriptEntry(0, at, EntryKind.NOTE, run.step)] if run.step and is_new else []
