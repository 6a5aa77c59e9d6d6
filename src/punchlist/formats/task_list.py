"""Reading a list of tasks in JSON that was written for Punchlist, by hand, by a script or by `plan draft`."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..model import fields
from ..model.errors import invalid, quote
from ..model.plan import Plan
from ..model.status import DONE
from ..model.task import title_key
from .source import Item, Source, bullets, references
from .states import not_running, priority_of, status_of

_ALSO = (
    "id",
    "source_id",
    "acceptance",
    "priority",
    "status",
    "done",
    "completed",
    "plan",
    "parent",
    "subtasks",
)
# A list is often a model's work, so it chooses no check, and brings no proof or claim.
_COPIED = tuple(fields.declared(without=(*_ALSO, "blocked_by", "check", "every", "proof", "owner")))
_BLOCKERS = ("blocked_by", "depends_on", "dependencies")


def read(document: Any) -> Source:
    """A list of tasks, or an object with `tasks` and a `plan`. Any fault in it is refused."""
    source = Source("a list of tasks", unique_keys=False, strict=True)
    plan = None
    if isinstance(document, dict):
        if plan := _plan(document.get("plan")):
            source.plans.append(plan)
            source.whole_plan = plan.name
        for name in sorted(document.keys() - {"plan", "tasks"}):
            source.lose(f"The field {quote(name)} of the list.")
        document = document.get("tasks")
    for key, task, parent in _flattened(document, None, 0):
        values = {name: task.get(name) for name in _COPIED} | {
            "source_id": task.get("source_id") or _id(task),
            "acceptance": bullets(task.get("acceptance")),
            "priority": priority_of(task.get("priority")),
            "status": not_running(source, status_of(str(task.get("status"))) or task.get("status")),
            "plan": task.get("plan") or (plan and plan.name),
        }
        if task.get("done") is True or task.get("completed") is True:
            values["status"] = DONE
        blockers = tuple(each for name in _BLOCKERS for each in references(task.get(name)))
        source.add(Item(key, values, blockers, parent or str(task.get("parent") or "").strip() or None))
        source.leave_out(task, (*_COPIED, *_ALSO, *_BLOCKERS))
    _resolve_titles(source)
    return source


def _plan(given: Any) -> Plan | None:
    if not given:
        return None
    if not isinstance(given, dict):
        return Plan(fields.required("plan", given))
    return Plan(
        fields.required("plan's name", given.get("name")),
        fields.name_or_none("plan's title", given.get("title")) or "",
        spec=fields.text("spec", given.get("spec"), fields.MAX_SPEC),
    )


def _id(task: Mapping[str, Any]) -> str:
    return "" if task.get("id") is None else str(task["id"]).strip()


def _flattened(
    tasks: Any, parent: str | None, depth: int
) -> Iterator[tuple[str, dict[str, Any], str | None]]:
    """Each task with its key and its parent's. Without an id, the key is its title after those of its ancestors."""
    if not isinstance(tasks, list):
        raise invalid(f"The {'subtasks' if parent else 'tasks'} must be a list, not {quote(tasks)}.")
    if tasks and depth > fields.MAX_DEPTH:
        raise invalid(f"Subtasks go at most {fields.MAX_DEPTH} deep.")
    for each in tasks:
        task = {"title": each} if isinstance(each, str) else each
        if not isinstance(task, dict) or not isinstance(task.get("title"), str):
            raise invalid(f"A task must be an object with a title, not {quote(task)}.")
        key = _id(task) or (f"{parent} > " if parent else "") + task["title"].strip()
        yield key, task, parent
        yield from _flattened(task.get("subtasks") or [], key, depth + 1)


def _resolve_titles(source: Source) -> None:
    """Turn references by title into keys. Of several tasks with the title, a sibling is meant."""
    titled: dict[str, list[Item]] = {}
    for item in source.items.values():
        titled.setdefault(title_key(item.fields["title"]), []).append(item)

    def key_of(item: Item, reference: str) -> str:
        found = titled.get(title_key(reference), [])
        is_id = reference in source.items and source.items[reference].fields["title"] != reference
        if is_id or not found:
            return reference
        others = [each for each in found if each.key != item.key] or found
        nearest = [each for each in others if each.parent == item.parent] or others
        if len(nearest) > 1 and reference not in source.items:
            raise invalid(f"Several tasks have the title {quote(reference)}. Give them ids, and name one.")
        return nearest[0].key if len(nearest) == 1 else reference

    for key, item in source.items.items():
        parent = item.parent if not item.parent or item.parent in source.items else key_of(item, item.parent)
        source.items[key] = item._replace(
            blockers=tuple(key_of(item, b) for b in item.blockers), parent=parent
        )
