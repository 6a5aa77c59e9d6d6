"""The merge queue's policy: a pure function from its state and the time to the next actions.

Queued submissions are stacked into batches. A batch that passes lands. One that fails is halved until one submission
is left, which is checked again and then blamed. `queue.py` carries the actions out, and reports back through
`with_batch`, `with_result`, `after_landing` and `abandoned`.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..config.schema import Queue as QueueSettings
from ..model import faults
from ..model.check_run import CheckRun

FILL_WAIT = 60.0  # seconds for which a batch that is not full lets the gates' runs go first


class Entry(NamedTuple):
    """A submission that is under way."""

    id: int
    check: str | None = None
    shared: bool = True  # whether one run of its check can judge it together with others
    commands: object = None  # when these change, earlier runs of the check no longer count
    has_intent: bool = False


class Facts(NamedTuple):
    """What the store, the settings and the machine say."""

    queued: Sequence[Entry]  # in the order in which they are to land
    to_examine: Sequence[Entry] = ()  # this worker's submissions whose gates have yet to run
    examining: Collection[int] = ()  # those whose gates are running
    settings: QueueSettings = QueueSettings()
    red: Mapping[str, int] = {}  # for each check that fails on the tip, the run that showed it
    paused_until: Mapping[str, float] = {}  # by the subject of a fault
    leads: bool = True  # whether this worker has the queue's lease
    is_moving: bool = False  # whether an action that stacks work or moves the branch is in progress
    should_follow: bool = False  # whether it is time to look for the person's new commits


class Stacked(NamedTuple):
    entry: Entry
    parent: str
    commit: str  # the parent, if it changes nothing there


Group = tuple[int, frozenset[int]]  # a red run of a check, and submissions that may turn it green together


@dataclass(frozen=True)
class Batch:
    stacked: tuple[Stacked, ...]
    group: Group | None = None
    failures: int = 0  # runs of the check that have failed on its top
    run: int | None = None  # numbers the run that was last started for it
    result: CheckRun | None = None

    @property
    def check(self) -> str | None:
        return self.stacked[0].entry.check

    @property
    def parent(self) -> str:
        return self.stacked[0].parent

    @property
    def top(self) -> str:
        return self.stacked[-1].commit

    @property
    def has_failed(self) -> bool:
        return bool(self.failures or (self.result and self.result.failure))


@dataclass(frozen=True)
class State:
    batches: tuple[Batch, ...] = ()  # each stands on the one before, and the first on the tip
    suspects: tuple[Stacked, ...] = ()  # while a batch is bisected, those that fail together on the tip
    has_passed_since: bool = False  # whether the tip has passed its check since they first failed
    size: float = math.inf  # of the next batch, if that is under the setting. It halves when one fails
    failed_groups: frozenset[Group] = frozenset()
    conflicting: frozenset[int] = frozenset()  # those that cannot be stacked on the present batches
    filling_since: float | None = None
    runs: int = 0
    checking: frozenset[int] = field(
        default_factory=frozenset
    )  # the runs that were started and not cancelled


class Examine(NamedTuple):
    """Run one submission's gates."""

    id: int


class StopExamining(NamedTuple):
    id: int


class Stack(NamedTuple):
    """Make a batch of up to `room` of these. Work that conflicts with the tip itself goes back to its task."""

    entries: Sequence[Entry]
    room: int
    onto: str | None  # None for the tip
    group: Group | None


class Check(NamedTuple):
    run: int
    batch: Batch


class StopChecking(NamedTuple):
    run: int


class Land(NamedTuple):
    batch: Batch


class Blame(NamedTuple):
    """Send the work back if the check passes without it. With `is_certain`, that is known already."""

    stacked: Stacked
    result: CheckRun
    is_certain: bool


class Settle(NamedTuple):
    """Find out what came of the attempts to move the branch that a crash cut short."""


class Follow(NamedTuple):
    """Bring the person's new commits onto the branch."""


Action = Examine | StopExamining | Stack | Check | StopChecking | Land | Blame | Settle | Follow


def plan(state: State, facts: Facts, now: float) -> tuple[State, list[Action]]:
    actions = _gate_actions(facts, now)
    if not facts.is_moving:
        state, move = _next_move(_without_outdated(state, facts), facts, now)
        actions += [] if move is None else [move]
    state, checks = _check_actions(state)
    return state, actions + checks


def with_batch(state: State, stack: Stack, stacked: Sequence[Stacked]) -> State:
    if not stacked:
        return replace(state, conflicting=state.conflicting.union(entry.id for entry in stack.entries))
    return replace(state, batches=(*state.batches, Batch(tuple(stacked), stack.group)), filling_since=None)


def with_result(state: State, run: int, result: CheckRun | None) -> State:
    """Without a result, the machine has failed."""
    if not result:
        return abandoned(state) if run in state.checking else state
    return replace(
        state, batches=tuple(replace(b, result=result) if b.run == run else b for b in state.batches)
    )


def after_landing(state: State, batch: Batch) -> State:
    if not state.batches or state.batches[0].run != batch.run:
        return state
    state = replace(state, batches=state.batches[1:], has_passed_since=True, conflicting=frozenset())
    if not state.suspects:
        return replace(state, size=state.size * 2)
    rest = state.suspects[len(batch.stacked) :]
    return _bisecting(state, rest) if rest else replace(state, suspects=())


def abandoned(state: State, first: int = 0) -> State:
    """Without the batches from this one on. Their submissions are stacked again."""
    return replace(state, batches=state.batches[:first], suspects=(), conflicting=frozenset())


def runnable(state: State, facts: Facts, by: float) -> list[Entry]:
    """The queued work that can be checked by that time. On a red base, all is tried together, and then each alone."""
    free: set[int] = set()
    for check in {entry.check for entry in facts.queued}:
        if _is_free(facts, by, faults.QUEUE, faults.of_check(check)):
            ids = [entry.id for entry in facts.queued if entry.check == check]
            groups = map(frozenset, (ids[: facts.settings.batch], *([each] for each in ids)))
            red = facts.red.get(check or "")
            free.update(
                ids if red is None else next((g for g in groups if (red, g) not in state.failed_groups), ())
            )
    return [entry for entry in facts.queued if entry.id in free]


def examinable(facts: Facts, entry: Entry, by: float) -> bool:
    return _is_free(facts, by, faults.GATES, faults.of_check(entry.check))


def _is_free(facts: Facts, by: float, *subjects: str) -> bool:
    until = max(facts.paused_until.get(subject, -math.inf) for subject in subjects)
    return until <= by and until != math.inf


def _gate_actions(facts: Facts, now: float) -> list[Action]:
    """One more is examined than there are lanes, so that its clone is ready when a lane comes free."""
    due = [
        entry.id
        for entry in facts.to_examine
        if entry.id not in facts.examining and examinable(facts, entry, now)
    ]
    room = max(facts.settings.lanes + 1 - len(facts.examining), 0)
    withdrawn = set(facts.examining).difference(entry.id for entry in facts.to_examine)
    return [*map(StopExamining, sorted(withdrawn)), *map(Examine, due[:room])]


def _check_actions(state: State) -> tuple[State, list[Action]]:
    actions: list[Action] = []
    batches, runs = list(state.batches), state.runs
    for index, batch in enumerate(batches):
        if batch.run is None:
            batches[index] = replace(batch, run=(runs := runs + 1))
            actions.append(Check(runs, batches[index]))
    checking = frozenset(batch.run for batch in batches if batch.run and not batch.result)
    stops = [StopChecking(run) for run in sorted(state.checking - checking)]
    return replace(state, batches=tuple(batches), runs=runs, checking=checking), [*stops, *actions]


def _without_outdated(state: State, facts: Facts) -> State:
    """Work that was withdrawn, or whose check was changed, takes its batch with it, and all that stand on that."""
    current = set(facts.queued) if facts.leads else set()
    for index, stacked in enumerate(
        [state.suspects] if state.suspects else [b.stacked for b in state.batches]
    ):
        if any(each.entry not in current for each in stacked):
            return abandoned(state, index)
    return state


def _next_move(state: State, facts: Facts, now: float) -> tuple[State, Action | None]:
    if state.batches and (result := state.batches[0].result):
        return _judged(state, facts, result, now)
    if not _is_free(facts, now, faults.QUEUE):
        return state, None
    if facts.leads and any(entry.has_intent for entry in facts.queued):
        return state, Settle()
    if facts.should_follow and not state.batches:
        return state, Follow()
    return _next_stack(state, facts, now) if facts.leads else (state, None)


def _judged(state: State, facts: Facts, result: CheckRun, now: float) -> tuple[State, Action | None]:
    batch = state.batches[0]
    if not result.failure:
        return state, Land(batch)
    if batch.group and (batch.check or "") in facts.red:
        return _next_move(
            replace(abandoned(state), failed_groups=state.failed_groups | {batch.group}), facts, now
        )
    if len(batch.stacked) > 1:
        if not state.suspects:
            state = replace(
                state, size=max(min(state.size, facts.settings.batch) // 2, 1), has_passed_since=False
            )
        return _bisecting(state, batch.stacked), None
    if batch.failures < facts.settings.reruns:
        again = replace(batch, failures=batch.failures + 1, run=None, result=None)
        return replace(state, batches=(again, *state.batches[1:])), None
    return abandoned(state), Blame(batch.stacked[0], result, bool(state.suspects) and state.has_passed_since)


def _bisecting(state: State, suspects: tuple[Stacked, ...]) -> State:
    """Check the first half of submissions that fail together. If there is only one, it has failed once already."""
    half = Batch(suspects[: max(len(suspects) // 2, 1)], failures=int(len(suspects) == 1))
    return replace(state, batches=(half,), suspects=suspects, conflicting=frozenset())


def _next_stack(state: State, facts: Facts, now: float) -> tuple[State, Action | None]:
    """Nothing is stacked on a batch that has failed, since it would most likely be stacked again."""
    lanes = facts.settings.lanes
    in_use = sum(not batch.result for batch in state.batches)
    if state.suspects or in_use >= lanes or any(batch.has_failed for batch in state.batches):
        return state, None
    taken = {each.entry.id for batch in state.batches for each in batch.stacked}
    taken |= state.conflicting if state.batches else set()
    free = runnable(
        state, facts._replace(queued=[entry for entry in facts.queued if entry.id not in taken]), now
    )
    if state.batches:  # work for a red check is tried only on the tip
        free = [entry for entry in free if (entry.check or "") not in facts.red]
    if not free:
        return replace(state, filling_since=None), None

    first = free[0]
    red = facts.red.get(first.check or "")
    end = next((at for at, entry in enumerate(free) if entry.check != first.check), len(free))
    entries = free[:end] if red is None else [entry for entry in free if entry.check == first.check]
    room = int(min(state.size, facts.settings.batch)) if first.shared else 1
    gates = sum(examinable(facts, entry, now) for entry in facts.to_examine)
    since = now if state.filling_since is None else state.filling_since
    if first.check and len(entries) < room and gates + in_use >= lanes and now < since + FILL_WAIT:
        return replace(state, filling_since=since), None
    group = None if red is None else (red, frozenset(entry.id for entry in entries))
    onto = state.batches[-1].top if state.batches else None
    return state if onto else replace(state, conflicting=frozenset()), Stack(entries, room, onto, group)
