"""The earlier versions of a board that came through git, back to those that this store has met.

They tell which cells a teammate changed, and what the teammate was looking at. The board alone cannot: a row that
it lacks may have been deleted, or never seen.
"""

import hashlib
import os
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from ... import git
from ...model.errors import StoreError
from ...model.task import derive_id
from ...tasks import transactions
from ...tasks.context import Context
from ...tasks.unit_of_work import UnitOfWork
from .. import file as board_file
from ..document import Document
from ..footer import MERGED
from . import matching
from .matching import Entry

_MOST_COMMITS = 500
_MOST_REMEMBERED = 5_000
_KEY_LENGTH = 16
_LATEST = "tip "  # before the key of a version that was read itself, and not only by way of a later one


class Version:
    """The board in one commit, or in the working tree."""

    def __init__(self, key: str, authored: float) -> None:
        self.key = key
        self.authored = authored
        self.digest = ""
        self.parents: list[Version] = []
        self.document: Document | None = None  # None if it is absent, unreadable or not needed
        self.read_at: int | None = None  # this store's revision once it had read this version, or a later one
        self.written_at: int | None = None  # the revision that this store wrote it from

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        tables = self.document.tables("tasks") if self.document else []
        entries = [Entry(table, row) for table in tables for row in table.entries()]
        if self.document:
            matching.attach_details(self.document, entries)
        by_first_title = {derive_id(entry.title): entry for entry in entries if not entry.id}
        return by_first_title | {entry.id or entry.title: entry for entry in entries}

    def entry(self, task_id: str, title: str) -> Entry | None:
        return self._entries.get(task_id) or self._entries.get(title)

    @property
    def is_met(self) -> bool:
        return self.read_at is not None or self.written_at is not None

    @cached_property
    def met_at(self) -> int | None:
        """This store's revision at the latest version that it met, among this one and those before it."""
        found, queue, visited = [], [self], {self}
        for version in queue:
            if (
                revision := version.read_at if version.written_at is None else version.written_at
            ) is not None:
                found.append(revision)
            else:
                queue += [parent for parent in version.parents if parent not in visited]
                visited.update(version.parents)
        return max(found, default=None)

    def seen_by_author(self) -> list["Version"]:
        """The versions before this one, back to those that were met, less any that it was rebased onto."""
        seen, queue, visited = [], [*self.parents], {*self.parents}
        for version in queue:
            if was_there := version.authored <= self.authored:
                seen.append(version)
            if not (was_there and version.is_met):
                queue += [parent for parent in version.parents if parent not in visited]
                visited.update(version.parents)
        return seen


class Ancestry(NamedTuple):
    current: Version
    keys: list[str]  # of the current version and all that it came from, oldest first
    superseded: Version | None  # the committed version, if it is older than one that was read

    @property
    def was_read(self) -> bool:
        """Whether the board is, byte for byte, one that was read or that a later one replaced."""
        current, old = self.current, self.superseded
        return current.read_at is not None or bool(old and old.digest == current.key)

    def is_superseded_row(self, task_id: str, title: str) -> bool:
        return bool(self.superseded and self.superseded.entry(task_id, title))

    def note_if_cut(self, uow: UnitOfWork, task_id: str, title: str) -> None:
        """Note a row that was removed here and not by a commit, since it may be pasted back."""
        if any(tip.entry(task_id, title) for tip in self.current.parents[:1]):
            uow.readings.put("cut rows", task_id, {"from": self.current.parents[0].key})

    def was_cut(self, uow: UnitOfWork, task_id: str) -> bool:
        source = uow.readings.under("cut rows").get(task_id, {}).get("from")
        return any(tip.key == source for tip in self.current.parents[:1])

    def remember(self, uow: UnitOfWork) -> None:
        """Note these versions as read, so that none of them changes anything when it is checked out."""
        met, revision = _met(uow), uow.revision()
        if fresh := {key: revision for key in self.keys if key not in met}:
            uow.readings.put("boards", "versions", dict([*(met | fresh).items()][-_MOST_REMEMBERED:]))


def _met(uow: UnitOfWork) -> dict[str, int]:
    return uow.readings.under("boards").get("versions", {})


def look_up(context: Context, path: str, data: bytes, document: Document) -> Ancestry | None:
    """The ancestry of another store's board. It runs git, so it comes before the transaction."""
    identity = context.engine.database.identity
    if not document.footer or document.footer.store == identity:
        return None
    met, stores, revision = transactions.read(
        context, lambda uow: (_met(uow), uow.readings.under("stores"), uow.revision())
    )
    folder, name = os.path.split(os.path.realpath(path))
    current = Version(_digest(data), float("inf"))
    current.document, current.read_at = board_file.parse(data, name), met.get(current.key)
    versions: dict[str, Version] = {}
    current.parents = [tip for head in ("HEAD", "MERGE_HEAD") if (tip := _log(folder, name, head, versions))]

    def load(version: Version) -> None:
        shown = git.attempt(folder, "cat-file", "blob", version.key).stdout if version.key else ""
        content = shown.encode(errors="surrogateescape")
        version.document, version.digest = _parsed(content, name), _digest(content)
        version.read_at = met.get(version.key)
        footer = version.document.footer if version.document else None
        if footer and footer.store == identity and footer.revision <= revision:
            version.written_at = footer.revision
        elif footer and not met and footer.revision <= stores.get(footer.store, {}).get("revision", -1):
            version.read_at = revision  # 0.1.0 noted only the newest revision that it read of each store

    if revision:
        _walk(current, load)
        footers = [parent.document.footer for parent in current.parents if parent.document]
        if document.footer not in (MERGED, *footers):
            current.parents = []  # it was copied in, so it does not come from the commit that is checked out
            return Ancestry(current, [current.key], None)
    tip = current.parents[0] if current.parents else None
    is_old = tip and tip.read_at is not None and _LATEST + tip.key not in met
    keys = [version.key for version in reversed(versions.values()) if version.key]
    latest = [_LATEST + tip.key] if tip and not is_old else []
    return Ancestry(current, [*keys, *latest, current.key], tip if is_old else None)


def _walk(current: Version, load: Callable[[Version], None]) -> None:
    """Load the versions back to those that were met, and on to any that a rebased commit started from."""
    queue = [(parent, current.authored) for parent in current.parents]
    visited = set(current.parents)
    for version, earliest in queue:
        load(version)
        if not version.is_met or version.authored > earliest:
            limit = min(earliest, version.authored)
            queue += [(parent, limit) for parent in version.parents if parent not in visited]
            visited.update(version.parents)


def _log(folder: str, name: str, head: str, versions: dict[str, Version]) -> Version | None:
    """Add the commits that changed the file to `versions`, and give the latest."""
    options = ("--parents", "--format=%at", f"--max-count={_MOST_COMMITS}")
    listed = git.attempt(folder, "rev-list", *options, head, "--", f":(literal){name}").stdout
    commits = [entry.split() for entry in listed.split("commit ")[1:]]
    if not commits:
        return None
    blobs = git.blobs_at(folder, name, [commit for commit, *_ in commits])
    for (commit, *_, authored), blob in zip(commits, blobs, strict=False):
        versions.setdefault(commit, Version((blob or "")[:_KEY_LENGTH], int(authored)))
    for commit, *parents, _ in commits[: len(blobs)]:
        versions[commit].parents = [versions[parent] for parent in parents if parent in versions]
    return versions.get(commits[0][0])


def _digest(data: bytes) -> str:
    """The same whichever line ends git checks the file out with."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:_KEY_LENGTH]


def _parsed(data: bytes, name: str) -> Document | None:
    try:
        document = board_file.parse(data, name)
    except StoreError:
        return None
    return document if document.tables("tasks") else None
