"""Finding what a teammate changed on a board that came through git, and whether it was changed here too."""

from collections.abc import Callable
from functools import cache
from typing import Literal

from ...model.event import Action
from ...model.task import Task, title_key
from ...tasks.unit_of_work import UnitOfWork
from ..footer import MERGED
from .ancestry import Version
from .matching import Entry
from .rows import EDITABLE, WITH_STATUS
from .three_way import ROW, comparable, given_values

# `agreed`: they changed what the store still has. `crossed`: both sides changed it.
Change = Literal["none", "agreed", "crossed", "unknown"]
_PRESENT = "present"
_WORK_HERE = (Action.COMMENTED, Action.RUN_STARTED, Action.RESTORED)


class ForeignChanges:
    def __init__(self, uow: UnitOfWork, current: Version, typed: Callable[[Entry, str], str]) -> None:
        """`typed` gives the comparable form of a row's cell."""
        self._current = current
        self._typed = typed
        self._events = cache(uow.history.about)

    def of_cell(self, task: Task, field: str) -> Change:
        return self._judge(task, field, (field,))

    def of_reopening(self, task: Task) -> Change:
        """This and a deletion are agreed only if their author saw the whole task as it is."""
        merged = [f for f in EDITABLE if self._shown(self._current, task, f) == self._now(task, f)]
        return self._judge(task, "status", tuple(f for f in EDITABLE if f in WITH_STATUS or f not in merged))

    def of_deletion(self, task: Task) -> Change:
        return self._judge(task, ROW, tuple(EDITABLE))

    def is_new_row(self, task: Task) -> bool:
        """Whether somebody put the row there after a version that this store has met."""
        return any(author.met_at is not None for author in self._authors(task, ROW))

    def _judge(self, task: Task, field: str, must_match: tuple[str, ...]) -> Change:
        if self._current.read_at is None and self._current.met_at is None:
            return "unknown"
        authors = [a for a in self._authors(task, field) if not self._repeats_ours(a, task, field)]
        if not authors:
            return "none"
        if any(self._saw_it_as_it_is(author, task, field, must_match) for author in authors):
            return "agreed"
        return "crossed"

    def _authors(self, task: Task, field: str) -> list[Version]:
        """The unread versions that gave the cell the value that it has, found as `git blame` would."""
        value = self._shown(self._current, task, field)
        found, queue, visited = [], [self._current], {self._current}
        for version in queue:
            if version.read_at is not None:
                continue
            if version.written_at is not None:
                if value != self._stored(task, field, version.written_at):
                    found.append(version)  # it was edited by hand, or merged under our closing comment
                continue
            parents = [parent for parent in version.parents if parent.document]
            alike = [parent for parent in parents if self._shown(parent, task, field) == value]
            if not alike and (parents or value):
                found.append(version)
            queue += [parent for parent in alike if parent not in visited]
            visited.update(alike)
        return found

    def _repeats_ours(self, author: Version, task: Task, field: str) -> bool:
        """Whether this is a change of our own, in a commit that was rebased or typed here."""
        if author.written_at is None and not (author.document and author.document.footer == MERGED):
            return False
        value = self._shown(author, task, field)
        given = given_values(self._events(task.id), field)
        return any(event.revision > (author.met_at or 0) and was == value for event, was in given)

    def _saw_it_as_it_is(self, author: Version, task: Task, field: str, must_match: tuple[str, ...]) -> bool:
        if (seen := author.met_at) is None:
            return False
        later = [event for event in self._events(task.id) if event.revision > seen]
        if field == ROW and any(event.action in _WORK_HERE for event in later):
            return False
        now = {name: self._now(task, name) for name in must_match}
        for name in must_match:
            if any(name in event.before for event in later) and self._stored(task, name, seen) == now[name]:
                return False  # it was changed here and changed back, as by reopening and finishing again
        if all(self._stored(task, name, seen) == now[name] for name in must_match) and any(
            version.written_at == seen for version in (author, *author.seen_by_author())
        ):
            return True
        return any(
            all(self._shown(version, task, name) == now[name] for name in must_match)
            for version in author.seen_by_author()
        )

    def _shown(self, version: Version, task: Task, field: str) -> str | None:
        """The cell in that version, or None if it lacks the row."""
        entry = version.entry(task.id, title_key(task.title))
        if field == ROW:
            return _PRESENT if entry else ""
        if not entry:
            return None
        return self._typed(entry, field) if field in entry.cells else ""

    def _now(self, task: Task, field: str) -> str:
        return comparable(field, getattr(task, field))

    def _stored(self, task: Task, field: str, revision: int) -> str | None:
        """What `_shown` would give for a board written from this revision."""
        events = self._events(task.id)
        existence = (Action.ADDED, Action.RESTORED, Action.DELETED)
        actions = [e.action for e in events if e.revision <= revision and e.action in existence]
        exists = bool(actions) and actions[-1] != Action.DELETED
        if field == ROW:
            return _PRESENT if exists else ""
        if not exists:
            return None
        later = (
            comparable(field, e.before[field]) for e in events if e.revision > revision and field in e.before
        )
        return next(later, self._now(task, field))
