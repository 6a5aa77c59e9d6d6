"""Keeping one board and the store in step: its edits go in before a call, and it is written after."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from ..board import file as board_file
from ..board.file import BoardFile, Mark
from ..board.splice import Region, splice
from ..board.stamp import MERGED, Stamp
from ..host.locks import file_error
from ..host.project import DEFAULT_WORKSPACE
from ..model.errors import Refused, StoreError
from ..model.task import as_id
from .evidence import Evidence, Owed
from .unit import Unit

if TYPE_CHECKING:
    from ..board.document import Document
    from .desk import Desk

T = TypeVar("T")
_MOST_SPLICED = 200  # events; past this, rendering the whole board is quicker
_TRIES = 5  # at writing a file that somebody keeps saving


class Keeper:
    def __init__(self, scribe: "Desk") -> None:
        """`scribe` is the desk through which the board's edits are made."""
        project = scribe.project
        self._scribe = scribe
        self._office = scribe.office
        self.file = BoardFile(
            project.board_path(scribe.space), os.path.join(project.folder, f"{scribe.space}.mark")
        )
        # What the call in progress has seen. The folder's lock guards these.
        self._data: bytes | None = None
        self._mark: Mark | None = None
        self._document: Document | None = None  # if the file had to be read, with its rows identified
        self._trouble: str | None = None  # why the file can be neither read nor written
        if project.worktree != project.root:
            self._warn_of_edited_copy()

    def has_board(self) -> bool:
        data = self.file.read()
        return data is not None and self._parse(data).is_board

    def refresh(self) -> None:
        """Before a read: take in edits, and finish a write that a crash cut short."""
        database = self._office.database
        try:
            if self._is_current():
                return
            with self._office.lock:
                if self._absorb():
                    self._publish(wrote=False)
        except StoreError as error:
            if not database.exists() or error.code not in (
                "read_only",
                "disk_full",
                "limit_exceeded",
                "board_unreadable",
            ):
                raise
            self._warn(f"The board's edits were not read. {error}")

    def _is_current(self) -> bool:
        database, mark = self._office.database, self.file.mark()
        if (
            not mark
            or not database.exists()
            or (mark.store, mark.digest) != (database.identity, self.file.digest())
        ):
            return False
        return not mark.written or mark.revision == self._scribe.snapshot(Unit.revision)

    def around(self, commit: Callable[[], tuple[T, Unit]]) -> T:
        """Commit a write between reading the board and writing it."""
        with self._office.lock:
            readable, wrote = self._absorb(), False
            try:
                result, unit = commit()
                wrote = bool(unit.events)
                return result
            finally:
                if readable:
                    self._publish(wrote)

    def write(self) -> None:
        """Write the board although nothing changed, making it if there is none."""
        with self._office.lock:
            if self._absorb():
                self._publish(wrote=True)

    def disown(self) -> None:
        """Make the board count as another store's, before this store's history is replaced."""
        data = self.file.read() or b""
        if stamp := self._parse(data).stamp:
            self.file.replace(data.replace(stamp.line().encode(), MERGED.line().encode()), data)

    def _absorb(self) -> bool:
        """Read the file and take in its edits. False means that it must be left alone."""
        self._document = None
        try:
            self._data = self.file.read()
            self._mark = self.file.mark() if self._office.database.exists() else None
            if self._mark and self._mark.store != self._office.database.identity:
                self._mark = None
            if not self._mark or self._mark.digest != board_file.digest(self._data):
                self._merge()
        except StoreError as error:
            if error.code not in ("board_unreadable", "limit_exceeded") or not self._office.database.exists():
                raise
            self._warn(f"{error} Until then it is neither read nor written.")
            return False
        self._trouble = None
        return True

    def _parse(self, data: bytes | None) -> "Document":
        document = board_file.parse(data, self.file.name)
        foreign = data and data.strip() and not document.is_board and not self.file.mark()
        if foreign and self._scribe.space != DEFAULT_WORKSPACE:
            raise Refused(
                "invalid_workspace", f"{self.file.name} is not a board. Choose another workspace name."
            )
        return document

    def _merge(self) -> None:
        import socket

        from .sync.intake import take_in

        document = self._parse(self._data)
        identity = self._office.database.identity
        evidence = Evidence(self._scribe.project)
        committed = cache(self._is_committed)
        place = os.fsencode(f"{socket.gethostname()} {self.file.path}")
        copy = f" {board_file.digest(place)}" if self._office.database.remote else ""
        while True:
            try:
                raised, _ = self._scribe.commit(
                    lambda unit: take_in(unit, document, identity, self._mark, committed, copy), evidence
                )
                break
            except Owed:
                evidence.settle()
        self._document = document
        for text in raised[:10]:
            self._office.warn(f"{self.file.name}: {text}")

    def _publish(self, wrote: bool) -> None:
        """Write the board. The store has the change already, so a failure here is only a warning."""
        try:
            for _ in range(_TRIES):
                if self._write_once(wrote) or not self._absorb():
                    return
            self._warn(f"{self.file.name} kept changing, and is written at the next call.")
        except (OSError, StoreError) as error:
            cause = file_error(error, self.file.path) if isinstance(error, OSError) else error
            self._warn(f"The store has every change, but the board was not written. {cause}")

    def _write_once(self, wrote: bool) -> bool:
        identity = self._office.database.identity
        mark, written = self._mark, None
        if mark and not self._document:
            if not mark.written and not wrote:
                return True
            if not wrote and self._office.database.remote and self._is_committed():
                return True  # other hosts' work is no reason for a read to dirty this checkout
            if mark.written:
                written = self._scribe.snapshot(lambda unit: self._spliced(unit, mark, identity))
        if not written:
            from .sync import output

            if not self._document:
                self._merge()
            document = self._document
            assert document
            healing = mark and mark.written and mark.digest == board_file.digest(self._data)
            if not wrote and not healing and self._should_stay(document):
                revision = mark.revision if mark else self._scribe.snapshot(Unit.revision)
                if mark or document.is_board:
                    self.file.set_mark(
                        Mark(
                            identity, revision, board_file.digest(self._data), False, output.regions(document)
                        )
                    )
                return True
            written = self._scribe.snapshot(lambda unit: output.rendered(unit, document, identity))
        data, regions, revision = written
        if data != self._data and not self.file.replace(data, self._data):
            return False
        fresh = Mark(identity, revision, board_file.digest(data), True, regions)
        if fresh != mark:
            self.file.set_mark(fresh)
        return True

    def _spliced(self, unit: Unit, mark: Mark, identity: str) -> tuple[bytes, list[Region], int] | None:
        events = unit.history.since(mark.revision, _MOST_SPLICED)
        if len(events) == _MOST_SPLICED or not all(as_id(event.subject) for event in events):
            return None
        changed = {event.subject: unit.tasks.get(event.subject) for event in events}
        for task_id, task in changed.items():
            if task and task.plan and (plan := unit.shelf.plan(task.plan)) and plan.status == "archived":
                changed[task_id] = None
        revision = events[-1].revision if events else mark.revision
        result = splice(self._data or b"", mark.regions, changed, Stamp(identity, revision))
        return result and (*result, revision)

    def _should_stay(self, document: "Document") -> bool:
        """Whether a call that changed nothing leaves the file as it is."""
        nothing_to_show = not document.is_board and not self._scribe.snapshot(Unit.revision)
        return nothing_to_show or self._is_committed()

    def _is_committed(self) -> bool:
        from ..host import git

        status = git.file_status(self.file.path)
        return status is not None and status[1:2] in ("", " ")

    def _warn(self, trouble: str) -> None:
        if trouble != self._trouble:  # a server would say it at every call
            self._office.warn(trouble)
        self._trouble = trouble

    def _warn_of_edited_copy(self) -> None:
        project = self._scribe.project
        copy = os.path.join(project.worktree, os.path.relpath(self.file.path, project.root))
        if os.path.exists(copy):
            from ..host import git

            if git.file_status(copy):
                self._office.warn(
                    f"{copy} was edited, but it is this worktree's copy. The live board is {self.file.path}."
                )
