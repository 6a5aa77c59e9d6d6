"""Walks over the dependency graph. None recurses, so a chain can be any length."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

from .errors import Refused

Blockers = Mapping[str, Iterable[str]]  # each task's blockers; those that are not keys are ignored


def in_order(blockers: Blockers) -> tuple[list[str], list[str]]:
    """The tasks with every blocker before its dependents, and those that a cycle holds up."""
    dependents: dict[str, list[str]] = defaultdict(list)
    waiting = dict.fromkeys(blockers, 0)
    for task, its_blockers in blockers.items():
        for blocker in its_blockers:
            if blocker in waiting:
                dependents[blocker].append(task)
                waiting[task] += 1
    ordered = [task for task, count in waiting.items() if not count]
    for task in ordered:
        for dependent in dependents[task]:
            waiting[dependent] -= 1
            if not waiting[dependent]:
                ordered.append(dependent)
    return ordered, [task for task, count in waiting.items() if count]


def cycle_among(blockers: Blockers, stuck: list[str]) -> list[str]:
    """One cycle among the tasks that `in_order` could not place."""
    inside = set(stuck)
    steps: dict[str, int] = {}
    task = stuck[0]
    while task not in steps:
        steps[task] = len(steps)
        task = next(blocker for blocker in blockers[task] if blocker in inside)
    return [*list(steps)[steps[task] :], task]


def closing_cycle(
    task: str, new_blockers: Iterable[str], downstream: Iterable[tuple[str, str]]
) -> list[str] | None:
    """The shortest cycle that the new blockers would close, given the (blocker, dependent) edges."""
    dependents: dict[str, list[str]] = defaultdict(list)
    for blocker, dependent in downstream:
        dependents[blocker].append(dependent)
    targets = set(new_blockers)
    waits_for = {task: task}
    queue = deque([task])
    while queue:
        current = queue.popleft()
        if current in targets:
            path = [task, current]
            while path[-1] != task:
                path.append(waits_for[path[-1]])
            return path
        for dependent in dependents[current]:
            if dependent not in waits_for:
                waits_for[dependent] = current
                queue.append(dependent)
    return None


def cycle_error(path: list[str]) -> Refused:
    shown = path if len(path) <= 12 else [*path[:5], f"({len(path) - 10:,} more)", *path[-5:]]
    return Refused(
        "dependency_cycle",
        f"That would make a cycle, each task waiting for the next: {' -> '.join(shown)}. "
        "Leave out one of these blockers.",
    )


def chain_lengths(blockers: Blockers) -> dict[str, int]:
    """For each task, the number of tasks in the longest chain that starts with it."""
    lengths = dict.fromkeys(blockers, 1)
    for task in reversed(in_order(blockers)[0]):
        for blocker in blockers[task]:
            if blocker in lengths:
                lengths[blocker] = max(lengths[blocker], lengths[task] + 1)
    return lengths


def longest_chain(blockers: Blockers) -> list[str]:
    """From its first blocker to its last dependent."""
    depths: dict[str, int] = {}
    previous: dict[str, str | None] = {}
    for task in in_order(blockers)[0]:
        deepest = previous[task] = max(
            filter(depths.__contains__, blockers[task]), key=depths.__getitem__, default=None
        )
        depths[task] = depths[deepest] + 1 if deepest else 1
    chain, last = [], max(depths, key=depths.__getitem__, default=None)
    while last:
        chain.append(last)
        last = previous[last]
    return chain[::-1]
