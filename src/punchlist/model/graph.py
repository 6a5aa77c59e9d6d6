"""Walks over the dependency graph. None recurses, so a chain can be any length."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from .errors import Code, Refused
from .fields import MAX_DEPTH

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


def with_subtasks(blockers: Blockers, parents: Mapping[str, str | None]) -> dict[str, list[str]]:
    """What each task waits for, once parents wait for their subtasks, and subtasks for their ancestors' blockers.

    A blocker that is a descendant of the task which names it is not inherited.
    """
    waits = {task: list(its) for task, its in blockers.items()}
    lines = {task: ancestors(task, parents) for task, parent in parents.items() if parent}
    inherited = {
        parent: [blocker for blocker in waits.get(parent, ()) if parent not in lines.get(blocker, ())]
        for parent in set(parents.values())
        if parent
    }
    for task, line in lines.items():
        if task in waits:
            waits[task] += [blocker for ancestor in line for blocker in inherited[ancestor]]
            if line[0] in waits:
                waits[line[0]].append(task)
    return waits


def prerequisites(blockers: Blockers, parents: Mapping[str, str | None]) -> dict[str, list[str]]:
    """What must be stored before each task: its parent, and its blockers other than its own descendants."""
    return {
        task: [
            *(each for each in its if each != task and task not in ancestors(each, parents)),
            *filter(None, [parents.get(task)]),
        ]
        for task, its in blockers.items()
    }


def ancestors(task: str, parents: Mapping[str, str | None]) -> list[str]:
    """Nearest first. The list stops at a cycle, and just past the limit on depth."""
    line: list[str] = []
    while (
        (parent := parents.get(line[-1] if line else task)) and parent not in line and len(line) <= MAX_DEPTH
    ):
        line.append(parent)
    return line


def dependents_of(task: str, blockers: Blockers) -> list[str]:
    """All that wait for the task, directly or not."""
    dependents: dict[str, list[str]] = defaultdict(list)
    for each, its_blockers in blockers.items():
        for blocker in its_blockers:
            dependents[blocker].append(each)
    reached, seen = [task], {task}
    for each in reached:
        new = [dependent for dependent in dict.fromkeys(dependents[each]) if dependent not in seen]
        seen.update(new)
        reached += new
    return reached[1:]


def cycle_among(blockers: Blockers, stuck: list[str]) -> list[str]:
    """One cycle among the tasks that `in_order` could not place."""
    inside = set(stuck)
    steps: dict[str, int] = {}
    task = stuck[0]
    while task not in steps:
        steps[task] = len(steps)
        task = next(blocker for blocker in blockers[task] if blocker in inside)
    return [*list(steps)[steps[task] :], task]


def cycle_error(path: list[str]) -> Refused:
    shown = path if len(path) <= 12 else [*path[:5], f"({len(path) - 10:,} more)", *path[-5:]]
    return Refused(
        Code.DEPENDENCY_CYCLE,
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
