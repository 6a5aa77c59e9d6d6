"""Which queued submissions must wait, for a fault of the machine to pass or for a red base to be mended."""

import math
from collections import defaultdict
from collections.abc import Sequence

from ..model import faults
from ..model.faults import Faults
from .base import Base, Red
from .submissions import QueueEntry

Group = frozenset[int]  # of submissions, by id


class Holds:
    """On a red base, bisecting finds nothing. So all submissions are tried together, and then each alone."""

    def __init__(self, base: Base, machine: Faults, batch: int) -> None:
        self._base = base
        self._faults = machine
        self._batch = batch
        self._failed: set[tuple[Red, Group]] = set()
        self._offered: tuple[Red, Group] | None = None

    def runnable(self, queued: Sequence[QueueEntry], *, within: float = 0) -> list[QueueEntry]:
        """Those that can be checked now, or within so many seconds."""
        free: set[int] = set()
        for check, entries in self._by_check(queued).items():
            pause = self._faults.pause_left(faults.QUEUE, faults.of_check(check))
            if pause <= within and pause != math.inf:
                red = self._base.red(check)
                free |= self._untried(red, entries) if red else _ids(entries)
        return [entry for entry in queued if entry.submission.id in free]

    def next_batch(self, free: Sequence[QueueEntry], *, on_tip: bool) -> list[QueueEntry]:
        """What to stack next. Work for a red check is tried only on the tip, and with no other."""
        red = {check: self._base.red(check) for check in self._by_check(free)}
        if on_tip and (first := red[free[0].check]):
            group = self._by_check(free)[free[0].check]
            self._offered = first, _ids(group)
            return group
        return [entry for entry in free if not red[entry.check]]

    def failed_on_red(self) -> bool:
        """Note that the last group did not turn its check green. False if it was not tried for that."""
        offered, self._offered = self._offered, None
        if offered:
            self._failed.add(offered)
        return offered is not None

    def _untried(self, red: Red, entries: Sequence[QueueEntry]) -> Group:
        groups = [_ids(entries[: self._batch]), *(_ids([entry]) for entry in entries)]
        return next((group for group in groups if (red, group) not in self._failed), frozenset())

    def _by_check(self, entries: Sequence[QueueEntry]) -> dict[str | None, list[QueueEntry]]:
        found = defaultdict(list)
        for entry in entries:
            found[entry.check].append(entry)
        return found


def _ids(entries: Sequence[QueueEntry]) -> Group:
    return frozenset(entry.submission.id for entry in entries)
