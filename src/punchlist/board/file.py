"""The board's file, and what is kept beside it: its last known state, a snapshot, and the boards it replaced."""

import codecs
import contextlib
import json
import os
import time
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from ..config.project import MAX_BOARD
from ..model.errors import Code, StoreError
from ..system.files import write_atomically
from .patch import Region

if TYPE_CHECKING:
    from .document import Document

T = TypeVar("T")
STILL = 0.25  # seconds without a change, after which a save is taken to be complete
_LONGEST_WAIT = 3.0
_SETTLED_NS = 2 * 10**9  # the coarsest clock among common file systems
SMALLEST_SNAPSHOT = 32 * 1024  # bytes; a smaller board is read whole in no time
_KEPT = 8  # replaced boards; an editor that has opened one writes to it within moments
_KEPT_BYTES = 4 * 1024 * 1024  # fewer of a large board are kept, down to the last one
_INCOMPLETE = ".incomplete"
_INCOMPLETE_KEPT = 600  # seconds; these were seen without a footer, so their saves may be paused half-way


class SyncState(NamedTuple):
    """The file as it was last read or written here. Losing it only costs a full read."""

    store: str
    revision: int  # of the last file written here
    digest: str
    written: bool  # by us, so that `regions` is exact and rows can be patched
    regions: list[Region]
    footer: str | None = None  # the file's, as a line
    shows: int | None = (
        None  # the revision that a person's save is up to date with; None if reads leave it as it is
    )
    due: float = (
        0  # when to read it again although it has not changed, because typing in it will have stopped
    )
    excess: tuple[int, int] | None = None  # a revision that was too large to write, and by how many bytes


def digest(data: bytes | None) -> str:
    return "absent" if data is None else f"{len(data)}:{zlib.crc32(data)}"


def parse(data: bytes | None, name: str, last: "SyncState | None" = None) -> "Document":
    from .document import Document

    try:
        text = (data or b"").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise StoreError(
            Code.BOARD_UNREADABLE, f"{name} is not UTF-8 at line {line}. Save it as UTF-8."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise StoreError(Code.BOARD_UNREADABLE, f"{name} has a NUL at line {line}. Save it as UTF-8 text.")
    if "\r" in text.strip() and "\n" not in text.strip():
        raise StoreError(
            Code.BOARD_UNREADABLE, f"{name} ends its lines with CR alone. Save it with LF or CRLF."
        )
    known = [region.fields for region in last.regions] if last else []
    document = Document(
        text, name, parent_columns=[each.index("parent") for each in known if "parent" in each]
    )
    if data and data.startswith(codecs.BOM_UTF8):
        document.encoding = "utf-8-sig"
    return document


def _signature(path: str) -> tuple[int, ...] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_size, stat.st_ino, stat.st_ctime_ns, stat.st_mtime_ns


class _Cached(Generic[T]):
    """What `read` makes of a file, which is read again only if it has changed or is too recent to tell."""

    def __init__(self, path: str, read: Callable[[], T]) -> None:
        self._path = path
        self._read = read
        self._kept: tuple[tuple[int, ...], T] | None = None

    def get(self) -> T:
        signature, kept = _signature(self._path), self._kept
        if kept and kept[0] == signature:
            return kept[1]
        old_enough = signature and time.time_ns() - max(signature[2:]) > _SETTLED_NS
        found = self._read()
        self._kept = (signature, found) if signature and old_enough else None
        return found


class BoardFile:
    def __init__(self, path: str, state_path: str) -> None:
        self.path = path
        self.name = os.path.basename(path)
        self._state_path = state_path
        self._digest = _Cached(path, lambda: digest(self.read()))
        self._state = _Cached(state_path, self._read_state)

    def read(self) -> bytes | None:
        try:
            with open(self.path, "rb") as file:
                if os.fstat(file.fileno()).st_size > MAX_BOARD:
                    raise StoreError(
                        Code.LIMIT_EXCEEDED, f"{self.name} is past the limit of 64 MB. Remove text from it."
                    )
                return file.read()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreError(
                Code.BOARD_UNREADABLE, f"{self.path} cannot be read: {error.strerror}."
            ) from error

    def read_when_still(self) -> tuple[bytes | None, float] | None:
        """The content and the time of its save, once an editor has stopped writing. None if it does not stop."""
        deadline, waited_for = time.monotonic() + _LONGEST_WAIT, None
        while time.monotonic() < deadline:
            before, data = _signature(self.path), self.read()
            if before is None and data is None:
                return None, 0
            age = time.time() - before[-1] / 1e9 if before else 0
            # The time of a file on another machine's disk may lie in the future.
            if before == _signature(self.path) and (age >= STILL or before == waited_for):
                return data, time.time() - max(age, 0)
            waited_for = before
            time.sleep(STILL - min(max(age, 0), STILL))
        return None

    def signature(self) -> tuple[int, ...] | None:
        return _signature(self.path)

    def digest(self) -> str:
        return self._digest.get()

    def replace(self, data: bytes, expected: bytes | None, keep_as: str | None = None) -> bool:
        """Write by rename, unless somebody has saved the file since `expected` was read."""
        target = os.path.realpath(self.path)
        if not target.lower().endswith(".md"):
            raise StoreError(Code.BOARD_UNREADABLE, f"{self.name} links to {target}, which is not Markdown.")
        os.makedirs(os.path.dirname(target), exist_ok=True)
        return write_atomically(target, [data], lambda: self.read() == expected, keep_as)

    def too_large(self) -> StoreError:
        return StoreError(
            Code.LIMIT_EXCEEDED,
            f"{self.name} would be past the limit of 64 MB. Archive plans, or set `board = false`.",
        )

    def state(self) -> SyncState | None:
        return self._state.get()

    def _read_state(self) -> SyncState | None:
        try:
            with open(self._state_path, "rb") as file:
                kept = json.loads(file.read())
            # Up to 0.2.0 it was a list, with one more field.
            state = SyncState(*kept[:6], *kept[7:]) if isinstance(kept, list) else SyncState(**kept)
            return state._replace(regions=[Region(*region) for region in state.regions])
        except (OSError, ValueError, TypeError):
            return None

    def save_state(self, state: SyncState) -> None:
        # Overwritten in place: truncating first makes some file systems flush it to disk.
        flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
        with open(os.open(self._state_path, flags, 0o666), "wb") as file:
            file.write(json.dumps(state._asdict()).encode())
            file.truncate()


class Snapshot(NamedTuple):
    """A copy of a large board as we wrote it, which shows the rows that nobody has edited since."""

    store: str
    revision: int
    regions: list[Region]
    lines: list[str]


class SnapshotFile:
    """It may be older than the board. Losing it only costs a full read, so it is never flushed to disk."""

    def __init__(self, path: str) -> None:
        self._path = path

    def save(self, state: SyncState, data: bytes) -> None:
        self.remove()
        if len(data) >= SMALLEST_SNAPSHOT:
            with contextlib.suppress(OSError), open(self._path, "wb") as file:
                file.write(json.dumps([state.store, state.revision, state.regions, state.digest]).encode())
                file.writelines([b"\n", data])

    def load(self) -> Snapshot | None:
        try:
            with open(self._path, "rb") as file:
                store, revision, regions, expected = json.loads(file.readline())
                if digest(data := file.read()) != expected:
                    return None
            return Snapshot(store, revision, [Region(*each) for each in regions], data.decode().split("\n"))
        except (OSError, ValueError, TypeError):
            return None

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            os.remove(self._path)


class ReplacedBoards:
    """The boards that our writes replaced, kept for a while in case an editor was saving into one.

    A kept file's time is set to zero, so any other time means that somebody wrote to it since.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def replace(self, file: BoardFile, data: bytes, expected: bytes | None, *, incomplete: bool) -> bool:
        os.makedirs(self._folder, exist_ok=True)
        kept = os.path.join(self._folder, f"{time.time_ns()}{_INCOMPLETE * incomplete}")
        if not file.replace(data, expected, kept):
            return False
        with contextlib.suppress(
            FileNotFoundError, PermissionError
        ):  # there was no board, or it is another user's
            os.utime(kept, ns=(0, 0))
            if BoardFile(kept, "").read() != expected:
                os.utime(kept)
        self._prune(min(max(_KEPT_BYTES // len(data), 1), _KEPT))
        return True

    def late_saves(self) -> list[BoardFile]:
        """Those that were saved after our last look at them, oldest first."""
        return [BoardFile(entry.path, "") for entry, saved in self._entries() if saved]

    def _entries(self) -> list[tuple[os.DirEntry[str], bool]]:
        try:
            with os.scandir(self._folder) as entries:
                return [
                    (entry, entry.stat().st_mtime_ns != 0) for entry in sorted(entries, key=lambda e: e.name)
                ]
        except FileNotFoundError:  # there is no folder yet, or a writer is pruning it and will see to these
            return []

    def _prune(self, kept: int) -> None:
        for entry, saved in self._entries()[:-kept]:
            age = time.time() - int(entry.name.removesuffix(_INCOMPLETE)) / 1e9
            if not saved and not (entry.name.endswith(_INCOMPLETE) and age < _INCOMPLETE_KEPT):
                os.remove(entry.path)
