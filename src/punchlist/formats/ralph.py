"""Reading Ralph's prd.json."""

import math
from collections.abc import Mapping
from typing import Any

from ..model import fields
from ..model.errors import quote
from ..model.plan import Plan
from ..model.status import DONE, PENDING
from .source import Item, Source, bullets, paragraphs, references
from .states import arrival, hold_if_open, priority_of

LISTS = ("userStories", "user_stories", "stories")
_CRITERIA = ("acceptanceCriteria", "acceptance_criteria", "steps")
_BLOCKERS = ("dependsOn", "depends_on", "dependencies", "blockedBy")
_HELD = ("blocked", "skipped", "deferred")
_CARRIED = (
    "id",
    "title",
    "description",
    "priority",
    "passes",
    "status",
    "notes",
    *_CRITERIA,
    *_BLOCKERS,
    *_HELD,
)


def read(document: Mapping[str, Any]) -> Source:
    """The stories, in the order of their ranks. The branch names their plan, and the description is its spec."""
    source = Source("Ralph", unique_keys=False)
    listed = next(name for name in (*LISTS, "tasks") if isinstance(document.get(name), list))
    plan = fields.name_or_none("branchName", document.get("branchName"))
    carried = [listed]
    if plan:
        plan = plan.removeprefix("ralph/") or plan
        spec = fields.text("description", paragraphs(document.get("description")), fields.MAX_SPEC)
        source.plans.append(Plan(plan, paragraphs(document.get("project"))[: fields.MAX_TITLE], spec=spec))
        carried += ["branchName", "project", "description"]
    for name in document:
        if name not in carried and document[name]:
            source.lose(f"The field {quote(name)} of the file.")
    prefix = f"{plan}/" if plan else ""
    for story in sorted(document[listed], key=_rank):
        title = story.get("title") or story.get("description")
        key = prefix + str(story.get("id", title))
        values = _state(source, key, story) | {
            "title": title,
            "source_id": paragraphs(story.get("id")),
            "description": story.get("title") and story.get("description"),
            "acceptance": paragraphs(*(bullets(story.get(name)) for name in _CRITERIA)),
            "priority": priority_of(story.get("priority")) if _rank(story) == math.inf else None,
            "notes": bullets(story.get("notes") or None),
            "plan": plan,
        }
        blockers = (prefix + each for name in _BLOCKERS for each in references(story.get(name)))
        source.add(Item(key, values, tuple(blockers)))
        source.leave_out(story, _CARRIED)
    return source


def _rank(story: Mapping[str, Any]) -> float:
    given = str(story.get("priority"))
    return float(given) if given.replace(".", "", 1).isdecimal() else math.inf


def _state(source: Source, key: str, story: Mapping[str, Any]) -> dict[str, Any]:
    """`passes` is true or false, but agents also write a word there, or add a status."""
    passes = str(story.get("passes") or False).strip().lower()
    word = {"true": DONE, "1": DONE, "false": story.get("status") or PENDING}.get(passes, passes)
    state = arrival(source, key, word)
    for mark in _HELD:
        if story.get(mark):
            hold_if_open(state, f"It is {mark} in Ralph's list.")
    return state
