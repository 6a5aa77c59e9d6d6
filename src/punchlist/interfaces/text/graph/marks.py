"""How a task's condition is shown: by a sign as well as a colour, for screens that have none."""

from ....model.task import Task

MARKS = {
    "ready": ("○", "cyan"),
    "waiting": ("·", ""),
    "deferred": ("·", "dim"),
    "active": ("▶", "yellow"),
    "stale": ("?", "red"),
    "blocked": ("!", "red"),
    "done": ("✓", "green"),
    "cancelled": ("✗", "dim"),
}


def condition(task: Task) -> str:
    return "stale" if task.stale else task.availability


def mark(task: Task) -> tuple[str, str]:
    return MARKS[condition(task)]
