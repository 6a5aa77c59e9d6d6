"""The three-way merge of one cell: is its difference from the store an edit, an old value or a clash?"""

import json
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, Literal

from ..model.event import Action, Event
from ..model.task import plain
from ..tracker.unit_of_work import UnitOfWork

# `clash` and `undone` leave the store as it is, and get a notice.
Ruling = Literal["ignore", "apply", "clash", "undone"]
ROW = "row"  # a pseudo-field in the readings: "gone" once a row's deletion was read


def comparable(field: str, value: Any) -> str:
    """Text that is equal for values that a board would not tell apart."""
    value = plain(value)
    if value in (None, "", []):
        return ""
    if field == "proof" and isinstance(value, dict):
        value = [value["kind"], value["value"]]
    if field == "blocked_by":
        value = sorted(value)
    return unicodedata.normalize("NFC", json.dumps(value, ensure_ascii=False))


def given_values(events: list[Event], field: str) -> list[tuple[Event, str]]:
    return [(event, comparable(field, event.after[field])) for event in events if field in event.after]


class OwnBase:
    """For a board written from this store: three ways, against the revision that it came from.

    What was already read under that revision counts as part of the base, so that a buffer saved
    twice does not replay its edits.
    """

    def __init__(
        self, uow: UnitOfWork, base: int, has_footer: bool, committed: Callable[[], bool], copy: str
    ) -> None:
        self._uow = uow
        self._base = f"{base}{copy}"
        self.has_footer = has_footer
        self.committed = committed
        self.readings = uow.readings.under(self._base)
        self._dirty: set[str] = set()
        # For each subject that changed since: its fields as they were, or None if it did not exist.
        self.was: dict[str, dict[str, Any] | None] = {}
        for event in reversed(uow.history.since(base)):
            if event.action in (Action.ADDED, Action.RESTORED):
                self.was[event.subject] = None
            elif event.action == Action.DELETED:
                self.was[event.subject] = _Whole(event.before)
            elif event.before:
                later = self.was.get(event.subject) or {}
                self.was[event.subject] = type(later)(later | event.before)

    def is_quiet(self, subject: str) -> bool:
        """Whether the subject is now what it was in the base."""
        return subject not in self.was and subject not in self.readings

    def values(self, subject: str, field: str, now: str) -> list[str]:
        """The cell in the base, then in each save since that changed it."""
        read: list[str] = [*self.readings.get(subject, {}).get(field, ())]
        was = self.was.get(subject, {})
        if was is None:
            return read or [""]
        known = field in was or isinstance(was, _Whole)
        return [comparable(field, was.get(field)) if known else now, *read]

    def rule(self, subject: str, field: str, typed: str, now: str) -> Ruling:
        earlier = self.values(subject, field, now)
        if typed == earlier[-1] or (typed in earlier and self.committed()):
            return "ignore"
        self.remember(subject, field, typed)
        if typed == now:
            return "ignore"
        if typed in earlier:  # an undo in the editor, or another copy of the same board
            return "undone" if now == earlier[-1] else "ignore"
        if now not in (earlier[0], earlier[-1]):
            return "clash"
        return "undone" if not self.has_footer and self._came_from_a_board(subject, field, typed) else "apply"

    def _came_from_a_board(self, subject: str, field: str, typed: str) -> bool:
        """A file with no footer may be a buffer from before the board was adopted."""
        given = given_values(self._uow.history.about(subject), field)
        return any(value == typed and "origin" in event.detail for event, value in given)

    def remember(self, subject: str, field: str, typed: str) -> None:
        self.readings.setdefault(subject, {}).setdefault(field, []).append(typed)
        self._dirty.add(subject)

    def note_added(self, subject: str, values: Mapping[str, Any]) -> None:
        """A row that this reading added has no base but what it was added with."""
        self.was[subject] = None
        for field, value in values.items():
            self.remember(subject, field, comparable(field, value))

    def close(self) -> None:
        for subject in self._dirty:
            self._uow.readings.put(self._base, subject, self.readings[subject])


class _Whole(dict[str, Any]):
    """All that a task had when it was deleted: a field that is not here was empty."""
