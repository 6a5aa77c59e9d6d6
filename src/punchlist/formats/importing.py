"""Importing the tasks of a file. What is here already stays as it is, so a second run adds nothing."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from ..model import fields
from ..model.errors import InvalidInput, Refused, quote
from ..model.event import IMPORTS, Action
from ..model.imported import ImportedTask
from ..model.plan import Plan
from ..model.status import PENDING
from ..model.task import Task
from ..store.tasks import Where
from ..tasks import adding, plans, routes, subtasks, transitions, validation
from ..tasks.context import Context
from ..tasks.transactions import read, write
from ..tasks.unit_of_work import UnitOfWork
from . import backup, detect
from .export import Space
from .source import Item, Source


class Imported(NamedTuple):
    source: str
    added: list[Task]
    skipped: int  # tasks that are here already, or were deleted here
    not_carried: list[str]

    def to_json(self) -> dict[str, Any]:
        tasks = [task.to_json() for task in self.added]
        return {
            "source": self.source,
            "tasks": tasks,
            "total": len(tasks),
            "skipped": self.skipped,
            "not_carried": self.not_carried,
        }


class _Undo(Exception):
    """Rolls back a dry run, and carries its result."""


def import_file(
    context: Context,
    path: str,
    read_markdown: Callable[[Context, str, str], Source],
    *,
    text: str | None = None,
    plan: str | None = None,
    columns: Sequence[str] = (),
    dry_run: bool = False,
) -> Imported:
    """Markdown is read as a board is, by `sync`, which is a layer above this one."""
    content = detect.read(path, text, columns)
    if isinstance(content, str):
        content = read_markdown(context, content, detect.name_of(path))
        content = _as_first_read(context, content, plan)
        _note_file(content, Path(path).resolve(), Path(context.project.worktree).resolve())
    if isinstance(content, Source):
        return import_source(context, content, plan=plan, dry_run=dry_run)
    parts = [
        _from_export(context.in_space(name), space, content.version, plan, dry_run)
        for name, space in content.spaces.items()
    ]
    return Imported(
        "an export",
        [task for part in parts for task in part.added],
        sum(part.skipped for part in parts),
        [loss for part in parts for loss in part.not_carried],
    )


def _as_first_read(context: Context, source: Source, plan: str | None) -> Source:
    """A list of boxes can grow into a plan of steps, whose tasks would then be those boxes over again."""
    earlier = read(context.without_board(), lambda uow: dict(uow.imports.all())) if source.otherwise else {}

    def is_known(each: Source) -> bool:
        return any(identity in earlier for identity in _identities(each, plan).values())

    if not (earlier and source.otherwise) or is_known(source):
        return source
    try:
        return other if is_known(other := source.otherwise()) else source
    except InvalidInput:  # then it was never imported like that
        return source


def _identities(source: Source, plan: str | None) -> dict[str, str]:
    """Two plans can each have a "T001 Set up the project". A tracker's own plans are part of its keys."""
    within = not source.unique_keys and (plan or source.whole_plan)
    return {key: f"{each} in {within}" if within else each for key, each in source.identities().items()}


def _note_file(source: Source, file: Path, root: Path) -> None:
    """Boxes in a file of the project are ticked as their tasks land."""
    if (
        file.is_relative_to(root)
        and file.is_file()
        and (name := file.relative_to(root).as_posix()).isprintable()
    ):
        for item in source.items.values():
            if "source_boxes" in item.fields:
                item.fields["source_file"] = name


def _from_export(context: Context, space: Space, version: int, plan: str | None, dry_run: bool) -> Imported:
    if plan is None and backup.restore(context, space, version, dry_run=dry_run):
        return Imported("", space.tasks, 0, [])
    source = as_source("an export", space.tasks)
    source.plans, source.routes = space.plans, space.routes
    imported = import_source(context, source, plan=plan, dry_run=dry_run)
    if imported.added:
        imported.not_carried.append(
            f"The history, runs and comments of {context.space}, which has a history of its own here."
        )
    return imported


def as_source(name: str, tasks: Iterable[Task]) -> Source:
    source = Source(name)
    carried = [*fields.declared(), *adding.KEPT_AS_GIVEN]
    carried = [name for name in carried if name not in ("blocked_by", "parent")]
    for task in tasks:
        source.add(
            Item(task.id, {name: getattr(task, name) for name in carried}, task.blocked_by, task.parent)
        )
    return source


def import_source(
    context: Context, source: Source, *, plan: str | None = None, dry_run: bool = False
) -> Imported:
    """Add the source's tasks that are not here yet. With `plan`, they all join that plan."""
    if plan is not None:
        plan = fields.required("plan", plan)
    edges, parents = source.edges(), source.parents()

    def work(uow: UnitOfWork) -> Imported:
        imported = _Import(uow, source, edges, parents, plan).add()
        if dry_run:
            raise _Undo(imported)
        return imported

    try:
        return write(context, work, creates=not dry_run)
    except _Undo as undone:
        result: Imported = undone.args[0]
        return result


def _fits(spec: str) -> bool:
    return len(spec.encode()) <= fields.MAX_SPEC


class _Import:
    """One source's way into the store, within a transaction."""

    def __init__(
        self,
        uow: UnitOfWork,
        source: Source,
        edges: dict[str, list[str]],
        parents: dict[str, str],
        plan: str | None,
    ) -> None:
        self._uow, self._source, self._edges, self._parents, self._plan = uow, source, edges, parents, plan
        self._earlier = dict(uow.imports.all())
        self._identities = _identities(source, plan)
        self._ids = self._already_here()

    def add(self) -> Imported:
        uow, source, ids = self._uow, self._source, self._ids
        uow.origin = source.name
        old = list(ids)
        new = [item for item in source.items.values() if item.key not in ids]
        taken = {item.fields.get("id") for item in new}
        for item in new:
            ids[item.key] = item.fields.get("id") or adding.new_id(
                uow, item.fields["title"], taken.__contains__
            )
            taken.add(ids[item.key])
        for key in old:
            if any(ids[each] in taken and self._parents.get(each) != key for each in self._edges[key]):
                source.lose_of(
                    key, "its dependency on a new task, since it is here already and stays as it is."
                )
        there = taken | {task.id for task in uow.tasks.many(list(ids.values()))}
        if new:
            plans.require_open(uow, self._plan)
        fresh_plans = self._add_plans(is_new_file=not old)
        drafts = {item.key: self._draft(item, there) for item in new}
        for key, parent in self._parents.items():
            if source.strict and key in drafts and parent in drafts:
                drafts[key]["plan"] = drafts[key]["plan"] or drafts[parent]["plan"]
        added, known = [], {}
        for item, outcome in zip(new, adding.add_all(uow, list(drafts.values())), strict=True):
            if isinstance(outcome, Task):
                added.append(outcome)
                known[self._identities[item.key]] = outcome.id
            elif isinstance(outcome, Refused):
                if source.strict:
                    raise outcome
                source.lose_of(item.key, f"the whole task. {outcome}")
        self._reopen_parents(added)
        for plan in fresh_plans:
            if not uow.tasks.count(Where("current", plan=plan.name)):
                plans.advance(uow, plan.name, plan.status)
        for route in source.routes:
            routes.add(uow, route)
        if known:
            uow.imports.insert(map(ImportedTask._make, known.items()))
            uow.record(Action.IMPORTED, IMPORTS, ids=known)
        return Imported(source.name, added, len(old), source.losses())

    def _add_plans(self, *, is_new_file: bool) -> list[Plan]:
        """Create the plans that are missing, and give them. Another file's text is added to a spec that is here."""
        wanted = self._source.plans
        if self._plan and len(wanted) > 1:
            self._source.lose(f"The file's {len(wanted):,} plans, whose tasks all join {quote(self._plan)}.")
            wanted = []
        elif self._plan:
            wanted = [plan._replace(name=self._plan, status="open") for plan in wanted]
        fresh = []
        for plan in wanted:
            if not (ours := self._uow.plans.get(plan.name)):
                plans.create(self._uow, plan.name, plan.title, plan.spec)
                fresh.append(plan)
            elif plan.spec and not ours.spec:
                plans.set_spec(self._uow, plan.name, plan.spec)
            elif plan.spec in ours.spec:
                continue
            elif is_new_file and not self._source.strict and _fits(both := f"{ours.spec}\n\n{plan.spec}"):
                plans.set_spec(self._uow, plan.name, both)
            else:
                self._source.lose(f"The spec of the plan {quote(plan.name)}, which has another one here.")
        return fresh

    def _draft(self, item: Item, there: set[Any]) -> dict[str, Any]:
        """`there` has the ids that exist or are about to."""
        ids, items = self._ids, self._source.items
        plan = self._plan_of(item)
        blockers = [ids[each] for each in self._edges[item.key] if ids[each] in there]
        for absent in dict.fromkeys(each for each in item.blockers if each not in items):
            if blocker := self._outside(item, absent, "dependency on"):
                blockers.append(blocker.id)
        parent = ids[self._parents[item.key]] if item.key in self._parents else None
        if parent and parent not in there:
            self._source.lose_of(item.key, "its parent, which was deleted here.")
            parent = None
        elif (
            item.parent and item.parent not in items and (above := self._outside(item, item.parent, "parent"))
        ):
            parent, plan = above.id, plan or above.plan
        return item.fields | {"id": ids[item.key], "plan": plan, "blocked_by": blockers, "parent": parent}

    def _outside(self, item: Item, reference: str, relation: str) -> Task | None:
        """The task that an item names and its file lacks. An earlier file from the same tracker may have had it."""
        if self._source.strict:
            return validation.find_blocker(self._uow, reference)
        identity = f"{self._source.name} {reference}"
        if reference.endswith("/"):  # a whole plan, whose last task waits for the others
            ids = [task_id for each, task_id in self._earlier.items() if each.startswith(identity)]
            reference = f"the plan {reference[:-1]}"
        else:
            ids = [self._earlier.get(identity, "")]
        if found := self._uow.tasks.many(ids):
            return max(found, key=lambda task: task.position)
        self._source.lose_of(item.key, f"its {relation} {reference}, which is not in the file.")
        return None

    def _reopen_parents(self, added: list[Task]) -> None:
        """A parent that was finished here is reopened by a new open subtask, as it is by `add`."""
        uow, new = self._uow, {task.id for task in added}
        for task in (
            each for each in added if each.state == "open" and each.parent and each.parent not in new
        ):
            for parent in list(takewhile(lambda each: each.state == "done", subtasks.ancestors(uow, task))):
                try:
                    transitions.change(uow, uow.get(parent.id), {"status": PENDING})
                except Refused as refusal:
                    self._source.lose(f"{task.id} is open under a parent that stays done. {refusal}")
                    break

    def _plan_of(self, item: Item) -> str | None:
        return self._plan or item.fields.get("plan")

    def _already_here(self) -> dict[str, str]:
        """The tasks that items became in an earlier import, or that have their ids or their titles."""
        items, ids = self._source.items, {}
        for key, item in items.items():
            own = item.fields.get("id")
            if task_id := self._earlier.get(self._identities[key]) or (
                own if own and self._uow.history.latest(own) else None
            ):
                ids[key] = task_id
        taken = set(ids.values())
        for key in (*(key for key in items if key not in self._parents), *self._parents):
            namesakes = [] if key in ids else self._uow.tasks.titled(items[key].fields["title"])
            if free := [t.id for t in namesakes if t.id not in taken and self._is_same(items[key], t, ids)]:
                ids[key] = free[0]
                taken.add(free[0])
        return ids

    def _is_same(self, item: Item, namesake: Task, ids: dict[str, str]) -> bool:
        """Whether a task with the item's title is in its place, and has no other id of the same tracker."""
        given = item.fields.get("source_id")
        if self._source.unique_keys and given and namesake.source_id not in (None, given):
            return False
        if parent := self._parents.get(item.key):
            # Release 0.1.0 imported subtasks without their parent.
            is_in_place = parent in ids and namesake.parent in (None, ids[parent])
        else:
            above = self._uow.find(item.parent) if item.parent and namesake.parent else None
            is_in_place = namesake.parent == (above and above.id)
        return is_in_place and namesake.plan == self._plan_of(item)
