"""Synchronises one board with the store: its edits are read before a call, and it is written after."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from ..board import file as board_file
from ..board.file import BoardFile, SyncState
from ..board.footer import MERGED, Footer
from ..board.patch import Region, patch_rows
from ..config.project import DEFAULT_WORKSPACE
from ..model.errors import Refused, StoreError
from ..model.task import as_id
from ..system.locks import file_error
from ..tracker import queries, transactions
from ..tracker.context import Context
from ..tracker.unit_of_work import UnitOfWork

if TYPE_CHECKING:
    from ..board.document import Document

T = TypeVar("T")
_MOST_PATCHED = 200  # events; past this, rendering the whole board is quicker
_TRIES = 5  # at writing a file that somebody keeps saving


class BoardSync:
    def __init__(self, context: Context) -> None:
        """The board's edits are made through `context`."""
        project = context.project
        self._context = context
        self._engine = context.engine
        self.file = BoardFile(
            project.board_path(context.space), os.path.join(project.folder, f"{context.space}.mark")
        )
        # What the call in progress has seen. The folder's lock guards these.
        self._data: bytes | None = None
        self._state: SyncState | None = None
        self._document: Document | None = None  # if the file had to be read, with its rows identified
        self._last_warning: str | None = None  # why the file can be neither read nor written
        if project.worktree != project.root:
            self._warn_of_edited_copy()

    def has_board(self) -> bool:
        data = self.file.read()
        return data is not None and self._parse(data).is_board

    def refresh(self) -> None:
        """Before a read: take in edits, and finish a write that a crash cut short."""
        database = self._engine.database
        try:
            if self._is_current():
                return
            with self._engine.lock:
                if self._read_edits():
                    self._write_board(wrote=False)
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
        database, state = self._engine.database, self.file.state()
        if (
            not state
            or not database.exists()
            or (state.store, state.digest) != (database.identity, self.file.digest())
        ):
            return False
        return not state.written or state.revision == queries.revision(self._context)

    def around(self, commit: Callable[[], tuple[T, bool]]) -> T:
        """Commit a write between reading the board and writing it."""
        with self._engine.lock:
            readable, wrote = self._read_edits(), False
            try:
                result, wrote = commit()
                return result
            finally:
                if readable:
                    self._write_board(wrote)

    def write(self) -> None:
        """Write the board although nothing changed, making it if there is none."""
        with self._engine.lock:
            if self._read_edits():
                self._write_board(wrote=True)

    def disown(self) -> None:
        """Make the board count as another store's, before this store's history is replaced."""
        data = self.file.read() or b""
        if footer := self._parse(data).footer:
            self.file.replace(data.replace(footer.line().encode(), MERGED.line().encode()), data)

    def _read_edits(self) -> bool:
        """Read the file and take in its edits. False means that it must be left alone."""
        self._document = None
        try:
            self._data = self.file.read()
            self._state = self.file.state() if self._engine.database.exists() else None
            if self._state and self._state.store != self._engine.database.identity:
                self._state = None
            if not self._state or self._state.digest != board_file.digest(self._data):
                self._merge()
        except StoreError as error:
            if error.code not in ("board_unreadable", "limit_exceeded") or not self._engine.database.exists():
                raise
            self._warn(f"{error} Until then it is neither read nor written.")
            return False
        self._last_warning = None
        return True

    def _parse(self, data: bytes | None) -> "Document":
        document = board_file.parse(data, self.file.name)
        foreign = data and data.strip() and not document.is_board and not self.file.state()
        if foreign and self._context.space != DEFAULT_WORKSPACE:
            raise Refused(
                "invalid_workspace", f"{self.file.name} is not a board. Choose another workspace name."
            )
        return document

    def _merge(self) -> None:
        import socket

        from . import ancestry
        from .reader import read_edits

        document = self._parse(self._data)
        identity = self._engine.database.identity
        committed = cache(self._is_committed)
        place = os.fsencode(f"{socket.gethostname()} {self.file.path}")
        copy = f" {board_file.digest(place)}" if self._engine.database.remote else ""
        earlier = ancestry.look_up(self._context, self.file.path, self._data or b"", document)
        raised = transactions.write(
            self._context,
            lambda uow: read_edits(uow, document, identity, self._state, committed, copy, earlier),
            creates=True,
        )
        self._document = document
        for text in raised[:10]:
            self._engine.warn(f"{self.file.name}: {text}")

    def _write_board(self, wrote: bool) -> None:
        """Write the board. The store has the change already, so a failure here is only a warning."""
        try:
            for _ in range(_TRIES):
                if self._write_once(wrote) or not self._read_edits():
                    return
            self._warn(f"{self.file.name} kept changing, and is written at the next call.")
        except (OSError, StoreError) as error:
            cause = file_error(error, self.file.path) if isinstance(error, OSError) else error
            self._warn(f"The store has every change, but the board was not written. {cause}")

    def _write_once(self, wrote: bool) -> bool:
        identity = self._engine.database.identity
        state, written = self._state, None
        if state and not self._document:
            if not state.written and not wrote:
                return True
            if not wrote and self._engine.database.remote and self._is_committed():
                return True  # other hosts' work is no reason for a read to dirty this checkout
            if state.written:
                written = transactions.read(self._context, lambda uow: self._patched(uow, state, identity))
        if not written:
            from . import writer

            if not self._document:
                self._merge()
            document = self._document
            assert document
            healing = state and state.written and state.digest == board_file.digest(self._data)
            if not wrote and not healing and self._should_stay(document):
                revision = state.revision if state else queries.revision(self._context)
                if state or document.is_board:
                    self.file.save_state(
                        SyncState(
                            identity, revision, board_file.digest(self._data), False, writer.regions(document)
                        )
                    )
                return True
            written = transactions.read(self._context, lambda uow: writer.rendered(uow, document, identity))
        data, regions, revision = written
        if data != self._data and not self.file.replace(data, self._data):
            return False
        fresh = SyncState(identity, revision, board_file.digest(data), True, regions)
        if fresh != state:
            self.file.save_state(fresh)
        return True

    def _patched(
        self, uow: UnitOfWork, state: SyncState, identity: str
    ) -> tuple[bytes, list[Region], int] | None:
        events = uow.history.since(state.revision, _MOST_PATCHED)
        if len(events) == _MOST_PATCHED or not all(as_id(event.subject) for event in events):
            return None
        changed = {event.subject: uow.tasks.get(event.subject) for event in events}
        for task_id, task in changed.items():
            if task and task.plan and (plan := uow.plans.get(task.plan)) and plan.status == "archived":
                changed[task_id] = None
        revision = events[-1].revision if events else state.revision
        result = patch_rows(self._data or b"", state.regions, changed, Footer(identity, revision))
        return result and (*result, revision)

    def _should_stay(self, document: "Document") -> bool:
        """Whether a call that changed nothing leaves the file as it is."""
        nothing_to_show = not document.is_board and not queries.revision(self._context)
        return nothing_to_show or self._is_committed()

    def _is_committed(self) -> bool:
        from .. import git

        status = git.file_status(self.file.path)
        return status is not None and status[1:2] in ("", " ")

    def _warn(self, warning: str) -> None:
        if warning != self._last_warning:  # a server would say it at every call
            self._engine.warn(warning)
        self._last_warning = warning

    def _warn_of_edited_copy(self) -> None:
        project = self._context.project
        copy = os.path.join(project.worktree, os.path.relpath(self.file.path, project.root))
        if os.path.exists(copy):
            from .. import git

            if git.file_status(copy):
                self._engine.warn(
                    f"{copy} was edited, but it is this worktree's copy. The live board is {self.file.path}."
                )
