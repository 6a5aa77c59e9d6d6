"""Tasks as a tree, with each parent above its subtasks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...model import graph
from ...model.display import one_line
from ...model.task import Task


def branches(parents: Mapping[str, str | None]) -> dict[str, str]:
    """The ids in the order of a tree, each with the lines that are drawn before it.

    `parents` gives each task's parent, and a task whose parent is not among them is a root. A parent takes the
    place of the first task in its subtree, so one with an urgent subtask stays near the top of a list.
    """
    if not any(parents.values()):
        return dict.fromkeys(parents, "")
    among = {task: parent if parent in parents else None for task, parent in parents.items()}
    children: dict[str | None, dict[str, None]] = defaultdict(dict)
    for task in among:
        for each in (task, *graph.ancestors(task, among)):
            children[among[each]][each] = None
    drawn: dict[str, str] = {}
    stack = [(root, "", "") for root in reversed(children[None])]
    while stack:
        task, drawn[task], below = stack.pop()
        for index, child in enumerate(reversed(children.get(task, {}))):
            stack.append((child, below + ("├ " if index else "└ "), below + ("│ " if index else "  ")))
    return drawn


def shortened(lines: str) -> str:
    """The last few levels of a task's lines, so that a narrow screen has room left for its title."""
    return lines[-12:]


def in_tree_order(tasks: Sequence[Task]) -> list[tuple[str, Task]]:
    """Each task, after the lines that are drawn before it."""
    by_id = {task.id: task for task in tasks}
    return [(lines, by_id[i]) for i, lines in branches({task.id: task.parent for task in tasks}).items()]


def title_with_progress(task: Task) -> str:
    """Like: Sign-in (3 of 5)"""
    return one_line(task.title) + (f" ({task.progress})" if task.progress else "")


def tree_lines(tasks: Sequence[Task]) -> list[str]:
    """A line for each task, like: ├ T-4K2P9X Sign-in (3 of 5) [pending] after T-8M1Q2Z"""
    return [
        f"{lines}{task.id} {title_with_progress(task)} [{one_line(task.status)}]"
        + (f" after {', '.join(task.blocked_by)}" if task.blocked_by else "")
        for lines, task in in_tree_order(tasks)
    ]
