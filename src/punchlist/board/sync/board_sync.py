"""Synchronises one board with the store: its edits are read before a call, and it is written after."""

import contextlib
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ...config.project import DEFAULT_WORKSPACE, MAX_BOARD
from ...model.errors import Code, Refused, StoreError
from ...model.task import TYPING, as_id
from ...system.locks import file_error
from ...tasks import queries, transactions
from ...tasks.context import Context
from ...tasks.unit_of_work import UnitOfWork
from .. import file as board_file
from ..file import BoardFile, ReplacedBoards, SnapshotFile, SyncState
from ..footer import MERGED, Footer
from ..patch import Region, patch_rows

if TYPE_CHECKING:
    from ..document import Document
    from .three_way import Reading, Save

T = TypeVar("T")
_MOST_PATCHED = 200  # events; past this, rendering the whole board is quicker
_SNAPSHOT_EVERY = 200  # revisions, while rows are only patched
_TRIES = 5  # at writing a file that somebody keeps saving
_VISITED = "visited"  # in place of the digest, while the file is that of a branch that is only looked at
_VISIT_TRUSTED = 5.0  # seconds for which a server does not ask git again about such a file


class _Visited(Exception):
    """The file is that of a branch that is only looked at, so it is neither read nor written."""


class BoardSync:
    def __init__(self, context: Context) -> None:
        """The board's edits are made through `context`."""
        project = context.project
        self._context = context
        self._engine = context.engine
        self.file = BoardFile(
            project.board_path(context.space), os.path.join(project.folder, f"{context.space}.mark")
        )
        self._replaced = ReplacedBoards(project.in_folder(f"replaced/{context.space}"))
        self._snapshot = SnapshotFile(os.path.join(project.folder, f"{context.space}.snapshot"))
        self._is_first_read = True
        self._visit: tuple[object, float] = (None, 0)  # the signature of a visited board, and until when
        self._takes_branch = False
        # What the call in progress has seen. The folder's lock guards these.
        self._data: bytes | None = None
        self._state: SyncState | None = None
        self._document: Document | None = None  # if the file had to be read, with its rows identified
        self._reading: Reading | None = None  # and what came of that
        self._still_at = 0.0  # when the typing in it will count as stopped
        self._is_late = False  # whether `_document` is a save that our last write replaced
        self._last_warning: str | None = None  # why the file can be neither read nor written
        if project.worktree != project.root:
            self._warn_of_edited_copy()

    @property
    def path(self) -> str:
        return self.file.path

    def has_board(self) -> bool:
        data = self.file.read()
        document = self._parse(data)
        if not document.is_board and (hint := document.hint):
            self._warn(f"{self.file.name}: {hint[1]}")
        return document.is_board

    def refresh(self) -> None:
        """Before a read: apply the board's edits, and finish a write that a crash cut short."""
        database = self._engine.database
        try:
            if self._is_current():
                return
            with self._engine.lock:
                if self._read_edits():
                    self._write_board(wrote=False)
        except StoreError as error:
            if not database.exists() or error.code not in (
                Code.READ_ONLY,
                Code.DISK_FULL,
                Code.LIMIT_EXCEEDED,
                Code.BOARD_UNREADABLE,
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
        if self._replaced.late_saves():
            return False
        if state.excess:
            self._warn_unwritten(self.file.too_large())
            return True
        if state.due:
            return time.time() < state.due
        shows = state.revision if state.written else state.shows
        return shows is None or shows == queries.revision(self._context)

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

    def take_branch(self) -> None:
        """Read the board of the branch that is checked out, although it is not one of the person's."""
        with self._engine.lock:
            self._takes_branch, self._visit = True, (None, 0)
            try:
                if self._read_edits():
                    self._write_board(wrote=False)
            finally:
                self._takes_branch = False

    def disown(self) -> None:
        """Make the board count as another store's, before this store's history is replaced."""
        self._snapshot.remove()
        data = self.file.read() or b""
        if footer := self._parse(data).footer:
            self.file.replace(data.replace(footer.line().encode(), MERGED.line().encode()), data)

    def _read_edits(self) -> bool:
        """Read the file and apply its edits. False means that it must be left alone."""
        self._document, self._is_late = None, False
        if time.time() < self._visit[1] and self._visit[0] == self.file.signature():
            return False
        try:
            state = self.file.state() if self._engine.database.exists() else None
            self._state = state = state if state and state.store == self._engine.database.identity else None
            late = self._read_late_saves() if state else None
            self._data, self._still_at = self.file.read(), state.due if state else 0
            if not state or state.digest != board_file.digest(self._data):
                if not (saved := self.file.read_when_still()):
                    self._warn(
                        f"{self.file.name} keeps changing, so it is read and written at the next call."
                    )
                    return False
                self._data, self._still_at = saved[0], saved[1] + TYPING
                self._merge()
            elif late:
                (self._document, self._reading), self._is_late = late, True
            elif state.due:
                self._merge()
        except _Visited:
            return False
        except StoreError as error:
            if (
                error.code not in (Code.BOARD_UNREADABLE, Code.LIMIT_EXCEEDED)
                or not self._engine.database.exists()
            ):
                raise
            self._warn(f"{error} Until then it is neither read nor written.")
            return False
        if not (state and state.excess):
            self._last_warning = None
        return True

    def _parse(self, data: bytes | None) -> "Document":
        document = board_file.parse(data, self.file.name, self._state)
        foreign = data and data.strip() and not document.is_board and not self.file.state()
        if foreign and self._context.space != DEFAULT_WORKSPACE:
            raise Refused(
                Code.INVALID_WORKSPACE, f"{self.file.name} is not a board. Choose another workspace name."
            )
        return document

    def _merge(self) -> None:
        document = self._parse(self._data)
        state = self._state
        # Git cannot have put back a file that is as we wrote it, so a plain command need not run git.
        is_ours = state and state.written and not state.due and state.digest == board_file.digest(self._data)
        committed = not is_ours and self._is_committed()
        self._document, self._reading = document, self._read(document, state, self._still_at, committed)

    def _read_late_saves(self) -> "tuple[Document, Reading] | None":
        """Read what editors saved into files that we had replaced. Gives the last, whose prose is to be kept."""
        last = None
        for file in self._replaced.late_saves():
            if not (saved := file.read_when_still()):
                continue
            with contextlib.suppress(StoreError):  # a paused save may end in the middle of a character
                document = board_file.parse(saved[0], self.file.name, self._state)
                if document.footer or (document.is_board and time.time() > saved[1] + TYPING):
                    assert self._state
                    state = self._state._replace(written=True)
                    reading = self._read(document, state, saved[1] + TYPING, self._is_committed(), late=True)
                    last = (document, reading) if document.footer else last
                    os.remove(file.path)
                    continue
            if time.time() > saved[1] + TYPING:
                os.remove(file.path)
        return last

    def _read(
        self,
        document: "Document",
        last: SyncState | None,
        still_at: float,
        committed: bool,
        *,
        late: bool = False,
    ) -> "Reading":
        import socket

        from . import ancestry, branches
        from .reader import read_edits
        from .three_way import Save

        database = self._engine.database
        place = os.fsencode(f"{socket.gethostname()} {self.file.path}")
        age = time.time() - (still_at - TYPING)
        save = Save(
            database.identity,
            last,
            committed,
            copy=f" {board_file.digest(place)}" if database.remote else "",
            age=age if age < TYPING and not committed else None,
            ancestry=ancestry.look_up(self._context, self.file.path, self._data or b"", document),
            snapshot=self._snapshot.load(),
        )
        branch = branches.visited(self.file.path) if not late and self._may_be_visited(save) else None
        save = save._replace(visited=bool(branch))
        try:
            reading = transactions.write(
                self._context, lambda uow: read_edits(uow, document, save), creates=True
            )
        except branches.Unmerged as changes:
            self._warn(f"{self.file.name}: {branches.give_notice(self._context, branch or '', str(changes))}")
            if self._state:  # so that whichever board comes next is read
                self.file.save_state(self._state._replace(digest=_VISITED))
            self._visit = self.file.signature(), time.time() + _VISIT_TRUSTED
            raise _Visited from None
        # A one-shot command must warn about half-typed rows now. A server reads them again later.
        if not self._engine.shows_notices:
            for text in (reading.notices + reading.half_typed * self._is_first_read)[:10]:
                self._engine.warn(f"{self.file.name}: {text}")
        self._is_first_read = False
        return reading

    def _may_be_visited(self, save: "Save") -> bool:
        """Whether the file is one that git put there, with or without typing on top."""
        tips = save.ancestry.current.parents if save.ancestry else []
        from_git = save.committed or any(not tip.is_met for tip in tips)
        if self._takes_branch or not (from_git or (save.last and save.last.digest == _VISITED)):
            return False
        return bool(self._data and queries.revision(self._context))

    def _write_board(self, wrote: bool) -> None:
        """Write the board. The store has the change already, so a failure here is only a warning."""
        try:
            for _ in range(_TRIES):
                if self._write_once(wrote) or not self._read_edits():
                    return
            self._warn(f"{self.file.name} kept changing, and is written at the next call.")
        except _Visited:
            return
        except (OSError, StoreError) as error:
            cause = file_error(error, self.file.path) if isinstance(error, OSError) else error
            self._warn_unwritten(cause)

    def _warn_unwritten(self, cause: object) -> None:
        self._warn(f"The store has every change, but the board was not written. {cause}")

    def _write_once(self, wrote: bool) -> bool:
        """False means that somebody saved the file meanwhile, so it must be read again."""
        identity, state = self._engine.database.identity, self._state
        if self._data is None and self._would_block_a_switch(wrote):
            return True
        if state and not self._document:
            if state.excess and self._is_still_too_large(state, *state.excess):
                raise self.file.too_large()
            if not wrote and not state.written and state.shows in (None, queries.revision(self._context)):
                return True
            if not wrote and self._engine.database.remote and self._is_committed():
                return True  # a read must not dirty a clean checkout just to show other hosts' changes
            if state.written and (
                patched := transactions.read(self._context, lambda uow: self._patched(uow, state, identity))
            ):
                return self._replace(*patched, due=0)

        from .. import notices
        from . import writer

        if not self._document:
            self._merge()
        document, reading = self._document, self._reading
        assert document and reading
        due = self._still_at if reading.half_typed else 0
        if not wrote and (kept := self._state_if_left_alone(document, reading)):
            if state or document.is_board:
                self.file.save_state(kept._replace(regions=writer.regions(document), due=kept.due or due))
            return True
        data, regions, revision, moved = transactions.read(
            self._context, lambda uow: writer.rendered(uow, document, identity)
        )
        if moved:
            notices.move(self._context, moved)
        return self._replace(data, regions, revision, due=due)

    def _would_block_a_switch(self, wrote: bool) -> bool:
        from . import branches

        if branch := branches.keeping(self.file.path):
            if wrote:
                self._warn_unwritten(
                    f"This branch lacks {self.file.name}, and a new one would keep git from switching to {branch}. "
                    "To have it here, run `punchlist init`."
                )
            self.file.save_state(self._state_as_read()._replace(shows=None, due=0))
        return bool(branch)

    def _is_still_too_large(self, state: SyncState, revision: int, excess: int) -> bool:
        """Rendering such a board takes seconds, so it is tried again only once enough text may have gone."""
        events = transactions.read(self._context, lambda uow: uow.history.since(revision))
        for event in events:
            if not as_id(event.subject):
                return False  # as when a plan is archived
            excess -= 2 * max(len(ascii(event.before)) - len(ascii(event.after)), 0)
        if events and excess > 0:
            self.file.save_state(state._replace(excess=(events[-1].revision, excess)))
        return excess > 0

    def _state_as_read(self) -> SyncState:
        """The state for a file that stays as it is."""
        state, digest = self._state, board_file.digest(self._data)
        if state and state.digest == digest:
            return state
        footer = self._document and self._document.footer
        revision = state.revision if state else queries.revision(self._context)
        regions = state.regions if state else []
        return SyncState(
            self._engine.database.identity,
            revision,
            digest,
            False,
            regions,
            footer.line() if footer else None,
        )

    def _state_if_left_alone(self, document: "Document", reading: "Reading") -> SyncState | None:
        """A call that changed nothing rewrites the file only if that is behind, and nobody is typing in it."""
        state, digest, revision = self._state, board_file.digest(self._data), queries.revision(self._context)
        if self._is_late or (state and state.written and state.digest == digest):
            return None
        footer = document.footer and document.footer.line()
        kept = SyncState(
            self._engine.database.identity,
            state.revision if state else revision,
            digest,
            False,
            [],
            footer,
        )
        # A write that waited for the typing to stop is still owed if that very save was committed meanwhile.
        postponed = state and state.due and state.digest == digest
        if (not document.is_board and not revision) or (not postponed and self._is_committed()):
            return kept
        # Writing a notice puts its cell back, under the cursor of someone who may be about to mend it.
        if not (reading.behind or (reading.lacks_notices and not self._engine.shows_notices)):
            return kept._replace(shows=revision)
        # A merged footer means that git wrote the file. A lost footer with no edit means a truncated save.
        had_no_footer = state and not state.footer and not state.written
        typed_in = document.footer != MERGED if document.footer else reading.changed or had_no_footer
        if time.time() < self._still_at and ((state and typed_in) or reading.half_typed):
            return kept._replace(due=self._still_at)
        return None

    def _replace(self, data: bytes, regions: list[Region], revision: int, *, due: float) -> bool:
        identity, old = self._engine.database.identity, self._data
        if (excess := len(data) - MAX_BOARD) > 0:
            self.file.save_state(self._state_as_read()._replace(due=0, excess=(revision, excess)))
            raise self.file.too_large()
        incomplete = bool(self._document and not self._document.footer)
        if data != old and not self._replaced.replace(self.file, data, old, incomplete=incomplete):
            return False
        footer = Footer(identity, revision).line()
        fresh = SyncState(identity, revision, board_file.digest(data), True, regions, footer, due=due)
        if fresh != self._state:
            self.file.save_state(fresh)
            self._renew_snapshot(fresh, data)
        return data == old or not self._replaced.late_saves()

    def _renew_snapshot(self, fresh: SyncState, data: bytes) -> None:
        if fresh.due:
            return  # a row with half-typed text does not show its task
        last = self._state
        if (
            self._document
            or not last
            or last.revision // _SNAPSHOT_EVERY != fresh.revision // _SNAPSHOT_EVERY
        ):
            self._snapshot.save(fresh, data)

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

    def _is_committed(self) -> bool:
        from ... import git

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
            from ... import git

            if git.file_status(copy):
                self._engine.warn(
                    f"{copy} was edited, but it is this worktree's copy. The live board is {self.file.path}."
                )
