"""What follows for a task from its parent and its subtasks. It is stored with the task, so no query walks the tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..model import graph
from ..model.errors import Code, Refused, past_limit, quote
from ..model.fields import MAX_DEPTH
from ..model.task import LinkKind, Task, label
from .unit_of_work import UnitOfWork


def ancestors(uow: UnitOfWork, task: Task) -> Iterator[Task]:
    """Nearest first."""
    while task.parent and (parent := uow.tasks.get(task.parent)):
        yield (task := parent)


def descendants(uow: UnitOfWork, task: Task) -> list[Task]:
    """Level by level."""
    found = [task]
    for each in found:
        found += uow.tasks.children(each.id) if each.subtasks else []
    return found[1:]


def unfinished_blockers(uow: UnitOfWork, task: Task, blockers: Sequence[Task] | None = None) -> list[Task]:
    """Less its own descendants, for which it waits as a parent."""
    named = uow.tasks.many(task.blocked_by) if blockers is None else blockers
    return [
        each for each in named if each.state != "done" and not (task.subtasks and _is_under(uow, each, task))
    ]


def derived(uow: UnitOfWork, task: Task, blockers: Sequence[Task] | None = None) -> Task:
    """The task with its counts as they are now, given that its parent's are."""
    parent = uow.tasks.get(task.parent) if task.parent else None
    holds = int(bool(parent and parent.holds_subtasks))
    return task._replace(
        waiting=len(unfinished_blockers(uow, task, blockers)) + task.subtasks_left + holds,
        parent_holds=holds,
        parent_not_before=(parent and parent.due_at) or None,
    )


def recount(uow: UnitOfWork) -> list[tuple[Task, Task]]:
    """Bring the unsettled tasks up to date, and those below them. Gives each that changed, before and after."""
    uow.tasks.lock_trees()
    changed: dict[str, tuple[Task, Task]] = {}
    while uow.unsettled:
        if not (task := uow.tasks.get(uow.unsettled.popitem()[0])):
            continue
        states = uow.tasks.child_states(task.id)
        total, done = sum(states.values()), states.get("done", 0)
        counted = task._replace(
            subtasks=total, subtasks_done=done, subtasks_left=total - done - states.get("cancelled", 0)
        )
        if (now := derived(uow, counted)) != task:
            uow.tasks.update(task, now)
            changed[task.id] = changed.get(task.id, (task,))[0], now
        if total:
            uow.unsettled |= dict.fromkeys(uow.tasks.children_behind(now))
    return list(changed.values())


def later_work(uow: UnitOfWork, task: Task) -> list[Task]:
    """All that waits for the task, directly or not."""
    return uow.tasks.many(graph.dependents_of(task.id, graph.with_subtasks(*_around(uow, [task.id]))))


def held_up(uow: UnitOfWork, task_ids: list[str]) -> dict[str, int]:
    """For each task, the number of unfinished ones that wait for it, directly or not."""
    waits = graph.with_subtasks(*_around(uow, task_ids))
    unfinished = {task.id for task in uow.tasks.many(list(waits)) if not task.finished}
    awaited = {blocker for blockers in waits.values() for blocker in blockers}
    return {
        each: len(unfinished.intersection(graph.dependents_of(each, waits)))
        for each in awaited.intersection(task_ids)
    }


def cycle_with(uow: UnitOfWork, changed: Mapping[str, Task], *, are_new: bool = False) -> list[str] | None:
    """A cycle that these tasks' blockers and parents would close."""
    starts = [
        *(task.parent for task in changed.values() if task.parent not in changed),
        *(() if are_new else changed),
    ]
    blockers, parents = _around(uow, filter(None, starts))
    blockers |= {task.id: list(task.blocked_by) for task in changed.values()}
    parents |= {task.id: task.parent for task in changed.values()}
    waits = graph.with_subtasks(blockers, parents)
    stuck = graph.in_order(waits)[1]
    return graph.cycle_among(waits, sorted(stuck, key=lambda each: each not in changed)) if stuck else None


def require_depth(uow: UnitOfWork, task: Task, line: Sequence[Task]) -> None:
    """`line` is its ancestors."""
    if task.id in (each.id for each in line):
        raise Refused(
            Code.DEPENDENCY_CYCLE, f"{label(task)} cannot be a subtask of itself, or of one of its subtasks."
        )
    depths = {task.id: len(line)}
    for each in descendants(uow, task):
        depths[each.id] = depths[each.parent or ""] + 1
    if max(depths.values()) > MAX_DEPTH:
        raise past_limit(f"Subtasks go at most {MAX_DEPTH} deep. Give {quote(task.title)} another parent.")


def _is_under(uow: UnitOfWork, task: Task, ancestor: Task) -> bool:
    return task.parent == ancestor.id or any(each.parent == ancestor.id for each in ancestors(uow, task))


def _around(uow: UnitOfWork, starts: Iterable[str]) -> tuple[dict[str, list[str]], dict[str, str | None]]:
    """The blockers and the parents of the tasks that can be reached from these, as far as they are among them."""
    blockers: dict[str, list[str]] = {}
    parents: dict[str, str | None] = {}
    for start in starts:
        if start in blockers:
            continue
        blockers[start] = []
        for kind, source, target in uow.tasks.downstream([start]):
            its = blockers.setdefault(target, [])
            if kind == LinkKind.BLOCKS:
                its.append(source)
            elif kind == LinkKind.PARENT:
                parents[target] = source
    return blockers, parents
