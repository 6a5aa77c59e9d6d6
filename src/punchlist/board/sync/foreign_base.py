"""The three-way merge of one cell of a board that comes from another store."""

from collections.abc import Mapping
from typing import Any

from ...model.event import Action
from ...tasks.unit_of_work import UnitOfWork
from ..footer import MERGED, Footer
from .ancestry import Ancestry
from .three_way import OwnBase, Ruling, comparable, given_values


class ForeignBase:
    """For another store's board: a cell is taken only where it was not changed here."""

    def __init__(self, uow: UnitOfWork, footer: Footer | None, ancestry: Ancestry | None) -> None:
        self.ancestry = ancestry
        self.store_is_new = not uow.revision()
        self._uow = uow
        self._stamp = footer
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
        if self._stamp and self._stamp != MERGED and self._stamp.revision > self._newest:
            self._uow.readings.put("stores", self._stamp.store, {"revision": self._stamp.revision})


MergeBase = OwnBase | ForeignBase
