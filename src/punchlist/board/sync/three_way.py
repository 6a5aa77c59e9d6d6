"""The three-way merge of one cell: is its difference from the store an edit, an old value or a clash?"""

import json
import unicodedata
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...model.event import NOTICES, Action, Event
from ...model.status import PENDING
from ...model.task import plain
from ...tasks.context import BOARD_ACTOR
from ...tasks.unit_of_work import UnitOfWork
from ..file import Snapshot, SyncState
from ..footer import MERGED, Footer

if TYPE_CHECKING:
    from .ancestry import Ancestry

# A cell is `undone` when it goes back to a value that an earlier save had, as in another editor's old copy.
# One is `mended` when it is changed to what the store has. `clash` and `undone` leave the store as it is, and get a notice.
Ruling = Literal["ignore", "mended", "apply", "clash", "undone"]
ROW = "row"  # a pseudo-field in the readings: "gone" once a row's deletion was read
BELOW = "below"  # a pseudo-field in the readings: the task whose row stayed above one that was removed
_MADE = "made"  # a pseudo-subject in the readings: how many events came of this board's saves


class Save(NamedTuple):
    """What is known of a save of the board, besides its text."""

    store: str  # the identity of the store that reads it
    last: SyncState | None = None  # the file as it was last read or written here
    committed: bool = False  # whether git has it as it is, so that git may have put it there
    copy: str = ""  # names this host's board, where several hosts share the store
    age: float | None = None  # seconds since the save; None once the typing counts as finished
    ancestry: "Ancestry | None" = None  # for another store's board
    snapshot: Snapshot | None = None  # of a large board
    visited: bool = False  # whether it is that of a branch that is only being looked at


class Reading(NamedTuple):
    """What came of reading a save."""

    notices: list[str]  # the new ones
    half_typed: list[str]  # what will get a notice, unless more typing mends it
    changed: bool  # whether it changed a task, a plan or a route
    behind: bool  # whether the file lacks something that the store has, other than notices
    lacks_notices: bool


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

    def __init__(self, uow: UnitOfWork, base: int, footer: Footer | None, save: Save) -> None:
        self._uow = uow
        self.has_footer = footer is not None
        self._copy = f"{base}{save.copy}"
        self._base = self._copy + ("" if footer else " without footer")
        self.committed = save.committed
        # Whether the last file here was a save under the same footer, so that this one follows from it.
        self.follows = bool(
            footer and save.last and not save.last.written and save.last.footer == footer.line()
        )
        self.readings = uow.readings.under(self._base)
        events = [event for event in uow.history.since(base) if event.subject != NOTICES]
        made = (self.readings if footer else uow.readings.under(self._copy)).get(_MADE, {})
        self._made: int = made.get("events", 0)
        # Whether the file shows something other than the store. Events are counted because their actor
        # does not tell this board's edits from those of another host's board.
        self.behind = len(events) > self._made or any(event.action == Action.REPEATED for event in events)
        self._dirty: set[str] = set()
        # For each subject that changed since: its fields as they were, or None if it did not exist.
        self.was: dict[str, dict[str, Any] | None] = {}
        for event in reversed(events):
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
        if typed == earlier[-1] or (typed in earlier and self.committed):
            return "ignore"
        self.remember(subject, field, typed)
        if typed == now:
            return "mended"
        if typed in earlier:  # an undo in the editor, or another copy of the same board
            self.behind = True
            return "undone" if now == earlier[-1] else "ignore"
        # A row that was saved with no status became pending by default, which is no clashing edit.
        unset = field == "status" and earlier[0] == "" and now == comparable(field, PENDING)
        if now not in earlier and not unset:
            return "clash"
        return "apply" if self.has_footer else self._rule_without_footer(subject, field, typed)

    def _rule_without_footer(self, subject: str, field: str, typed: str) -> Ruling:
        """The file may be the start of a buffer of any age, so it must not undo what anyone did."""
        events = [event for event in self._uow.history.about(subject) if field in event.after]
        if any(comparable(field, event.before[field]) == typed for event in events if field in event.before):
            return "undone"
        by_others = [event for event in events if event.actor != BOARD_ACTOR and event.action != Action.ADDED]
        return "clash" if by_others and by_others[-1] is events[-1] else "apply"

    def forget(self, subject: str, field: str) -> None:
        """Take back the last `remember`, so that the cell is read again."""
        if read := self.readings.get(subject, {}).get(field):
            read.pop()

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
        if made := sum(event.subject != NOTICES for event in self._uow.events):
            self._uow.readings.put(self._copy, _MADE, {"events": self._made + made})


class _Whole(dict[str, Any]):
    """All that a task had when it was deleted: a field that is not here was empty."""


class ForeignBase:
    """For another store's board: a cell is taken only where it was not changed here."""

    def __init__(self, uow: UnitOfWork, footer: Footer | None, ancestry: "Ancestry | None") -> None:
        self.ancestry = ancestry
        self.store_is_new = not uow.revision()
        self._uow = uow
        self._footer = footer
        self._newest = uow.readings.under("stores").get(footer.store if footer else "", {}).get("revision", 0)
        self.outdated = bool(footer and footer.revision < self._newest)

    def is_quiet(self, subject: str) -> bool:
        return True

    def rule(self, subject: str, field: str, typed: str, now: str) -> Ruling:
        if typed == now or self.outdated or (self.ancestry and self.ancestry.was_read):
            return "ignore"
        events = self._uow.history.about(subject)
        given = given_values(events, field)
        if not given or given[-1][0].action == Action.ADDED or "origin" in given[-1][0].detail:
            return "apply"
        held = {value for _, value in given} | {
            comparable(field, e.before[field]) for e in events if field in e.before
        }
        return "ignore" if typed in held else "clash"

    def note_added(self, subject: str, values: Mapping[str, Any]) -> None:
        """Nothing needs to be kept, since this base reads the history."""

    def close(self) -> None:
        if self.ancestry:
            self.ancestry.remember(self._uow)
        if self._footer and self._footer != MERGED and self._footer.revision > self._newest:
            self._uow.readings.put("stores", self._footer.store, {"revision": self._footer.revision})


MergeBase = OwnBase | ForeignBase
