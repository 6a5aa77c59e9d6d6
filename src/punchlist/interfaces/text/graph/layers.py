"""Placing a graph's tasks in columns and rows, with every blocker to the left of its dependents."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from statistics import median_low
from typing import NamedTuple

from ....model import graph


class Node(NamedTuple):
    task: str
    passing: bool  # it only carries the task's edges through a column
    row: int
    sources: list[int]  # rows in the column before


def components(blockers: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """The groups of tasks that edges connect, largest first."""
    neighbours = {task: [*others] for task, others in blockers.items()}
    for task, others in blockers.items():
        for other in others:
            neighbours[other].append(task)
    age, groups = {task: index for index, task in enumerate(blockers)}, []
    for start in blockers:
        if start in neighbours:
            group, reached = [], [start]
            for task in reached:
                if task in neighbours:
                    group.append(task)
                    reached += neighbours.pop(task)
            groups.append(sorted(group, key=age.__getitem__))
    return sorted(groups, key=len, reverse=True)


def columns(blockers: Mapping[str, Sequence[str]]) -> list[list[Node]]:
    depth: dict[str, int] = {}
    last_needed: dict[str, int] = defaultdict(int)
    for task in graph.in_order(blockers)[0]:
        depth[task] = max((depth[blocker] + 1 for blocker in blockers[task]), default=0)
        for blocker in blockers[task]:
            last_needed[blocker] = max(last_needed[blocker], depth[task])
    first_needed: dict[str, int] = {}
    for task in sorted(depth, key=depth.__getitem__, reverse=True):
        first_needed |= dict.fromkeys(blockers[task], depth[task])
    # A task that waits for nothing stands just before its first dependent, which spares a long edge.
    depth |= {task: level - 1 for task, level in first_needed.items() if not blockers[task]}
    by_depth = defaultdict(list)
    for task in blockers:
        by_depth[depth[task]].append(task)
    # Neighbours in the first column should feed the same tasks.
    fed = {blocker: index for index, task in reversed([*enumerate(depth)]) for blocker in blockers[task]}
    placed = [
        [
            Node(task, False, row, [])
            for row, task in enumerate(sorted(by_depth[0], key=lambda t: fed.get(t, 0)))
        ]
    ]
    for level in range(1, len(by_depth)):
        rows = {node.task: node.row for node in placed[-1] if last_needed[node.task] >= level}
        wanted = [Node(task, False, 0, [rows[b] for b in blockers[task]]) for task in by_depth[level]]
        wanted += [Node(task, True, 0, [row]) for task, row in rows.items() if last_needed[task] > level]
        placed.append(_with_rows(wanted))
    return placed


def _with_rows(nodes: list[Node]) -> list[Node]:
    """Each node gets the free row nearest its sources on which its edge cannot be taken for another."""
    fan_out = Counter(row for node in nodes for row in node.sources)
    taken: dict[int, Node] = {}
    for node in sorted(nodes, key=lambda node: (len(node.sources) or 1e9, not node.passing)):
        middle = median_low(node.sources or [max(taken)])
        for row in (middle + side * step for step in count() for side in (1, -1)):
            straight = row in node.sources and (len(node.sources) == 1 or fan_out[row] == 1)
            if row >= 0 and row not in taken and (straight or row not in fan_out):
                taken[row] = node._replace(row=row)
                break
    return list(taken.values())
