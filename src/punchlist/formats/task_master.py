"""Reading Task Master's tasks.json."""

from collections.abc import Mapping
from typing import Any

from ..model.errors import quote
from ..model.fields import DEFAULT_PRIORITY, MAX_TITLE
from ..model.plan import Plan
from ..model.status import DONE
from .source import Item, Source, bullets, paragraphs, references
from .states import arrival, hold_if_open, priority_of, status_of

_CARRIED = (
    *("id", "title", "description", "details", "testStrategy", "acceptanceCriteria", "status", "priority"),
    *("dependencies", "subtasks", "parentId", "parentTaskId", "updatedAt"),
)


def read(document: Mapping[str, Any]) -> Source:
    """Each tag other than `master` becomes a plan."""
    source = Source("Task Master", unique_keys=False, parents_as_blockers=True)
    tagged = dict(document)
    if isinstance(document.get("tasks"), list):  # as it was written before there were tags
        tagged = {tag: content for tag, content in document.items() if _is_tag(content)}
        master = tagged.pop("master", {"tasks": []})
        tagged = {"master": {"tasks": [*document["tasks"], *master["tasks"]]}} | tagged
    for tag, content in tagged.items():
        if not _is_tag(content):
            source.lose(f"The entry {quote(tag)}, which has no tasks.")
            continue
        plan = None if tag == "master" else tag
        if plan:
            title = str((content.get("metadata") or {}).get("description") or "")
            source.plans.append(Plan(plan, title[:MAX_TITLE]))
        for task in content["tasks"]:
            _add(source, plan, task, str(task["id"]), references(task.get("dependencies")), None)
    return source


def _is_tag(content: Any) -> bool:
    return isinstance(content, dict) and "tasks" in content


def _add(
    source: Source,
    plan: str | None,
    task: Mapping[str, Any],
    number: str,
    after: tuple[str, ...],
    parent: Item | None,
) -> None:
    prefix = f"{plan}/" if plan else ""
    fields = arrival(source, prefix + number, task.get("status")) | {
        "title": task.get("title"),
        "source_id": number,
        "description": paragraphs(task.get("description"), task.get("details")),
        "acceptance": paragraphs(bullets(task.get("acceptanceCriteria")), task.get("testStrategy")),
        "priority": priority_of(
            task.get("priority") or (parent.fields["priority"] if parent else DEFAULT_PRIORITY)
        ),
        "plan": plan,
        "notes": f"Task Master: {number}",
    }
    if parent and status_of(parent.fields["status"]) == DONE:
        hold_if_open(fields, "Its parent is done in Task Master.")
    item = Item(
        prefix + number, fields, tuple(prefix + other for other in after), parent.key if parent else None
    )
    source.add(item)
    source.leave_out(task, _CARRIED)
    subtasks = [(str(each["id"]).rpartition(".")[2], each) for each in task.get("subtasks") or ()]
    siblings = [own for own, _ in subtasks]
    for own, subtask in subtasks:
        # A bare number names a sibling if there is one, else a task.
        named = tuple(
            f"{number}.{other}" if siblings.count(other) > (other == own) else other
            for other in references(subtask.get("dependencies"))
        )
        _add(source, plan, subtask, f"{number}.{own}", named, item)
