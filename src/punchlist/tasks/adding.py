"""Adding tasks in batches, where a task may wait for any other in its batch."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from ..model import fields, graph, lifecycle
from ..model.errors import Code, Refused, invalid, quote
from ..model.event import Action
from ..model.policy import ClaimMode
from ..model.status import PENDING
from ..model.task import NO_CHECK, Task, as_id, derive_id, title_key
from . import plans, subtasks, transitions, validation
from .transactions import writes
from .unit_of_work import UnitOfWork

Draft = Mapping[str, Any]
_GENERATIONS = 3  # of tasks that runs add, from one that a person gave
# Only tasks that come from elsewhere may have these.
OF_IMPORT = ("source_file", "source_boxes", "paths_guessed")
KEPT_AS_GIVEN = ("id", "number", "created_at", "completed_at", "created_by", "found_in", *OF_IMPORT)


class Duplicate(NamedTuple):
    """A draft that was skipped, and the task that has its title."""

    task: Task


Place = tuple[str | None, str | None]  # a plan and a parent, within which a title is unique
Outcome = Task | Duplicate | Refused


class Added(NamedTuple):
    """The tasks that were created, and those whose titles were there already."""

    created: list[Task]
    skipped: list[Task]


@writes(creates=True)
def add(
    uow: UnitOfWork, drafts: Sequence[Draft], *, duplicates: bool = False, distinct: bool = False
) -> Added:
    """Add all the drafts, or none. A title that its plan already has under the same parent is skipped.

    With `distinct`, drafts that share a title and differ otherwise are refused.
    """
    if ours := [name for name in KEPT_AS_GIVEN if any(name in draft for draft in drafts)]:
        raise invalid(f"A new task's {ours[0]} cannot be chosen. Leave it out.")
    if distinct:
        _require_distinct_titles(drafts, uow.now)
    added = Added([], [])
    for outcome in add_all(uow, drafts, duplicates=duplicates):
        if isinstance(outcome, Refused):
            raise outcome
        if isinstance(outcome, Duplicate):
            added.skipped.append(outcome.task)
        else:
            added.created.append(outcome)
    return added


def _require_distinct_titles(drafts: Sequence[Draft], now: str) -> None:
    first: dict[tuple[object, ...], dict[str, Any]] = {}
    for draft in drafts:
        values = fields.clean({"title": "", "status": PENDING, **draft}, now)
        title = values.pop("title")
        if first.setdefault((title_key(title), values.get("plan"), values.get("parent")), values) != values:
            raise Refused(
                Code.DUPLICATE_TITLE,
                f"Two different tasks have the title {quote(title)}, so none was added. Give each its own title.",
            )


def add_one(uow: UnitOfWork, draft: Mapping[str, Any]) -> Task:
    """Add it also if another task has its title."""
    [added] = add_all(uow, [draft], duplicates=True)
    if isinstance(added, Refused):
        raise added
    assert isinstance(added, Task)
    return added


def add_all(uow: UnitOfWork, drafts: Sequence[Draft], *, duplicates: bool = False) -> list[Outcome]:
    """Add the drafts that can be added, and say what became of each."""
    return _Batch(uow, duplicates).add(drafts)


def new_id(uow: UnitOfWork, title: str, is_taken: Callable[[str], bool]) -> str:
    """An id that no task here has ever had."""
    candidates = (derive_id(title, salt) for salt in count())
    return next(
        task_id for task_id in candidates if not is_taken(task_id) and not uow.history.latest(task_id)
    )


def _parents_first(drafts: Sequence[Draft]) -> dict[int, Refused | None]:
    """The drafts' indexes in their order, except that one which another names as its parent goes before that.

    Each that has a cycle among its parents comes with a refusal.
    """
    if not any(draft.get("parent") for draft in drafts):
        return dict.fromkeys(range(len(drafts)))
    named: dict[str, int] = {}
    for key in ("id", "title", "source_id"):
        for index, draft in enumerate(drafts):
            named.setdefault(title_key(str(draft.get(key) or "").strip()), index)
    order: dict[int, Refused | None] = {}
    for index in range(len(drafts)):
        line: dict[int, None] = {}
        at: int | None = index
        while at is not None and at not in order and at not in line:
            line[at] = None
            parent = title_key(str(drafts[at].get("parent") or "").strip())
            at = named.get(parent) if parent else None
        cycle = None if at is None else order.get(at)
        if at in line and at != next(reversed(line)):
            cycle = graph.cycle_error([quote(drafts[each].get("title")) for each in (*line, at)])
        order |= dict.fromkeys(reversed(line), cycle)
    return order


class _Batch:
    def __init__(self, uow: UnitOfWork, duplicates: bool) -> None:
        self._uow = uow
        self._duplicates = duplicates
        self._position = uow.tasks.next_position()
        self._tasks: dict[str, Task] = {}
        self._by_title: dict[str, dict[Place, str]] = {}  # ids by title and place
        self._by_source: dict[str, str] = {}
        self._numbers: dict[str, set[int]] = {}
        self._next_number: dict[str, int] = {}
        self._refused: dict[str, Refused] = {}
        self._given_ids: set[str] = set()
        self._run_task = uow.tasks.get(uow.caller.run_task) if uow.caller.run_task else None

    def add(self, drafts: Sequence[Draft]) -> list[Outcome]:
        self._given_ids = {draft["id"] for draft in drafts if draft.get("id")}
        drafted: dict[int, str | Duplicate | Refused] = {}
        for index, cycle in _parents_first(drafts).items():
            try:
                drafted[index] = cycle or self._draft(drafts[index], self._position + index)
            except Refused as refusal:
                drafted[index] = refusal
        self._insert_in_order()
        if self._uow.unsettled:
            transitions.settle(self._uow)
            self._tasks |= {task.id: task for task in self._uow.tasks.many(list(self._tasks))}
        outcomes: list[Outcome] = []
        for _, entry in sorted(drafted.items()):
            if isinstance(entry, str):
                outcomes.append(self._refused.get(entry) or self._tasks[entry])
            elif isinstance(entry, Duplicate):
                first = entry.task.id
                outcomes.append(self._refused.get(first) or Duplicate(self._tasks.get(first, entry.task)))
            else:
                outcomes.append(entry)
        return outcomes

    def _draft(self, draft: Draft, position: int) -> str | Duplicate:
        uow = self._uow
        values = fields.clean(
            uow.scrubbed({"title": ""} | {k: v for k, v in draft.items() if k not in KEPT_AS_GIVEN}), uow.now
        )
        if note := values.pop("note", ""):
            values["notes"] = note
        if unknown := values.keys() - set(Task._fields):
            raise invalid(f"A new task cannot have {quote(min(unknown))}.")
        task = self._placed(Task("", **values))
        place = task.plan, task.parent
        namesakes = self._by_title.setdefault(title_key(task.title), {})
        if not self._duplicates and not draft.get("id"):
            if place in namesakes:
                return Duplicate(self._tasks[namesakes[place]])
            for other in uow.tasks.titled(task.title):
                if (other.plan, other.parent) == place:
                    return Duplicate(other)
        if task.no_test:
            validation.require_persons_excuse(uow)
        if task.check == NO_CHECK and not uow.origin:
            validation.require_check_unlocked(uow, uow.settings.check, task.check)
        task = task._replace(
            id=draft.get("id") or new_id(uow, task.title, self._is_taken),
            number=self._number(task.plan, draft.get("number")) if task.plan else None,
            position=position,
            **{name: draft[name] for name in OF_IMPORT if name in draft},
            created_at=draft.get("created_at") or uow.now,
            completed_at=draft.get("completed_at"),
            created_by=draft.get("created_by") or uow.caller.name,
            found_in=draft.get("found_in") or (self._run_task and self._run_task.id),
        )
        self._tasks[task.id] = task
        namesakes.setdefault(place, task.id)
        if task.source_id:
            self._by_source.setdefault(task.source_id, task.id)
        return task.id

    def _placed(self, task: Task) -> Task:
        """With its parent as an id. Without a plan of its own, it joins its parent's, or that of the run that adds it."""
        uow = self._uow
        if task.parent:
            parent_id = self._resolve(task, task.parent)
            parent = self._tasks.get(parent_id) or uow.get(parent_id)
            return task._replace(parent=parent.id, plan=task.plan or (None if uow.origin else parent.plan))
        if (
            not task.plan
            and self._run_task
            and (name := self._run_task.plan)
            and plans.get(uow, name).status == "open"
        ):
            return task._replace(plan=name)
        return task

    def _is_part_of_runs_task(self, task: Task) -> bool:
        for _ in range(fields.MAX_DEPTH):
            if not task.parent or task.parent == self._uow.caller.run_task:
                break
            task = self._tasks.get(task.parent) or self._uow.get(task.parent)
        return task.parent == self._uow.caller.run_task

    def _is_taken(self, task_id: str) -> bool:
        return task_id in self._tasks or task_id in self._given_ids

    def _number(self, plan: str, wanted: int | None) -> int:
        taken = self._numbers.setdefault(plan, set())
        following = self._next_number.get(plan) or self._uow.plans.next_number(plan)
        number = (
            wanted
            if wanted and wanted not in taken and not self._uow.tasks.numbered(plan, wanted)
            else following
        )
        taken.add(number)
        self._next_number[plan] = max(following, number + 1)
        return number

    def _resolve(self, task: Task, reference: str) -> str:
        if (task_id := as_id(reference)) in self._tasks:
            return str(task_id)
        if namesakes := self._by_title.get(title_key(reference)):
            nearest = namesakes.get((task.plan, task.parent)) or namesakes.get((task.plan, None))
            return nearest or next(iter(namesakes.values()))
        if reference in self._by_source:
            return self._by_source[reference]
        return validation.find_blocker(self._uow, reference).id

    def _insert_in_order(self) -> None:
        """Each task goes in after its parent, and after its blockers other than its own descendants."""
        for task in list(self._tasks.values()):
            try:
                blocked_by = tuple(dict.fromkeys(self._resolve(task, each) for each in task.blocked_by))
            except Refused as refusal:
                self._refused[task.id], blocked_by = refusal, ()
            self._tasks[task.id] = task._replace(blocked_by=blocked_by) if task.blocked_by else task
        parents = {task.id: task.parent for task in self._tasks.values() if task.parent}
        while parents and (cycle := subtasks.cycle_with(self._uow, self._linked(), are_new=True)):
            self._refused |= dict.fromkeys(self._tasks.keys() & set(cycle), self._cycle_error(cycle))
        earlier = graph.prerequisites({task.id: task.blocked_by for task in self._tasks.values()}, parents)
        ordered, stuck = graph.in_order(earlier)
        if stuck:
            self._refused |= dict.fromkeys(stuck, self._cycle_error(graph.cycle_among(earlier, stuck)))
        for task_id in ordered:
            if task_id not in self._refused:
                try:
                    self._tasks[task_id] = self._insert(self._tasks[task_id])
                except Refused as refusal:
                    self._refused[task_id] = refusal
        for task_id in self._refused:
            self._unlink_from_ancestors(task_id, parents)

    def _unlink_from_ancestors(self, refused: str, parents: Mapping[str, str | None]) -> None:
        """They went in before it, and may name it as a blocker."""
        for task in self._uow.tasks.many(graph.ancestors(refused, parents)):
            left = tuple(blocker for blocker in task.blocked_by if blocker != refused)
            self._uow.save(task, task._replace(blocked_by=left), Action.EDITED)
            self._uow.unsettled[task.id] = None

    def _linked(self) -> dict[str, Task]:
        return {task_id: task for task_id, task in self._tasks.items() if task_id not in self._refused}

    def _cycle_error(self, cycle: list[str]) -> Refused:
        return graph.cycle_error(
            [quote((self._tasks.get(each) or self._uow.get(each)).title) for each in cycle]
        )

    def _insert(self, task: Task) -> Task:
        uow = self._uow
        for needed in (*task.blocked_by, task.parent):
            if needed in self._refused:
                raise self._refused[needed]
        blockers = [self._tasks.get(blocker_id) or uow.get(blocker_id) for blocker_id in task.blocked_by]
        task = validation.validate(uow, None, task, blockers)
        if task.plan:
            plans.ensure(uow, task.plan)
        if self._run_task and (
            why := _why_held(uow, self._run_task, is_part=self._is_part_of_runs_task(task))
        ):
            return uow.insert(lifecycle.hold_for_approval(task, why), Action.ADDED)
        if uow.origin:
            return uow.insert(_as_arrived(task, uow.origin, uow.caller.name, uow.now), Action.ADDED)
        if task.state not in ("active", "done"):
            return uow.insert(task._replace(owner=None), Action.ADDED)
        # Starting and completing have rules, which hold for a new task too.
        added = uow.insert(task._replace(status=PENDING, proof=None, owner=None), Action.ADDED)
        return transitions.change(
            uow, added, {"status": task.status, "proof": task.proof, "owner": task.owner}
        )


def _why_held(uow: UnitOfWork, source: Task, *, is_part: bool) -> str | None:
    """Why a task that a run on `source` adds must wait for a person."""
    if uow.settings.review.new_tasks and not is_part:
        return "A run added it, and it waits for approval."
    for _ in range(_GENERATIONS):
        if not source.found_in or not (earlier := uow.tasks.get(source.found_in)):
            return None
        source = earlier
    return f"Runs have added tasks {_GENERATIONS} generations deep from {source.id}, so this one waits for approval."


def _as_arrived(task: Task, origin: str, actor: str, now: str) -> Task:
    if task.state == "active":
        return task._replace(
            hold=ClaimMode.SHARED, owner=task.owner or actor, stage=PENDING, claimed_at=now, completed_at=None
        )
    if task.state == "done":
        return task._replace(
            owner=None, proof=transitions.attested(task.proof, origin), completed_at=task.completed_at or now
        )
    return task._replace(owner=None, completed_at=None)
