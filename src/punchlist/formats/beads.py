"""Reading Beads' issues, as `bd export` or `bd list --json` prints them."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..model.status import word_key
from .source import Item, Source, paragraphs
from .states import arrival, hold_if_open

_COPIED = {
    "title": "title",
    "acceptance_criteria": "acceptance",
    "assignee": "assignee",
    "defer_until": "not_before",
    "created_at": "created_at",
    "closed_at": "completed_at",
}
_ALSO = (
    *("id", "status", "priority", "description", "design", "notes", "comments", "labels", "issue_type"),
    *("close_reason", "dependencies", "parent", "updated_at", "content_hash", "_type"),
    *("dependency_count", "dependent_count", "comment_count"),
)
# Beads never offers these as work.
_HELD_MARKS = {"pinned": "pinned", "is_template": "a template", "ephemeral": "ephemeral"}
_HELD_TYPES = ("gate", "molecule", "message", "agent", "role", "rig", "merge-request")


def read(records: Iterable[Mapping[str, Any]]) -> Source:
    source = Source("Beads", parents_as_blockers=True)
    issues: dict[tuple[str, str], Mapping[str, Any]] = {}
    for record in records:
        if record.get("_type", "issue") != "issue":
            source.lose_many(f"A record of the type {record['_type']}.")
            continue
        # A merge in git can leave two versions of one issue.
        same = str(record["id"]), str(record.get("title"))
        if same in issues:
            source.lose_of(same[0], "an earlier line with the same id and title.")
        issues[same] = record
    for (key, _), record in issues.items():
        if record.get("status") == "tombstone":
            source.lose_of(key, "it was deleted in Beads.")
            continue
        source.add(Item(key, _fields(source, key, record), *_links(source, key, record)))
        source.leave_out(record, (*_COPIED, *_ALSO, *_HELD_MARKS))
    return source


def _fields(source: Source, key: str, record: Mapping[str, Any]) -> dict[str, Any]:
    comments = (f"{each.get('author')}: {each.get('text')}" for each in record.get("comments") or ())
    kind = record.get("issue_type") or "task"
    fields = {field: record.get(name) for name, field in _COPIED.items()} | {
        "source_id": key,
        "priority": record.get("priority", 0),  # Beads leaves out a zero
        "description": paragraphs(record.get("description"), record.get("design")),
        "notes": paragraphs(f"Beads: {key}", record.get("notes"), *comments),
        "tags": [*(record.get("labels") or ()), *([] if kind == "task" else [kind])],
    }
    fields |= arrival(source, key, record.get("status"), record.get("close_reason"))
    for mark, word in _HELD_MARKS.items():
        if record.get(mark):
            hold_if_open(fields, f"It is {word} in Beads.")
    if kind in _HELD_TYPES:
        hold_if_open(fields, f"Its type in Beads is {kind}, which is not offered as work.")
    return fields


def _links(source: Source, key: str, record: Mapping[str, Any]) -> tuple[tuple[str, ...], str | None]:
    """Its blockers and its parent."""
    blockers, parent = [], str(record.get("parent") or "") or None
    for link in record.get("dependencies") or ():
        # `bd show --json` lists the other issues themselves.
        kind = link.get("type") or link.get("dependency_type") or "blocks"
        other = str(link["id" if "dependency_type" in link else "depends_on_id"])
        if word_key(kind) in ("blocks", "waitsfor", "conditionalblocks"):
            blockers.append(other)
            if word_key(kind) == "conditionalblocks":
                source.lose_of(key, "the condition that it runs only if its blocker fails.")
        elif word_key(kind) == "parentchild":
            if parent not in (None, other):
                source.lose_of(key, "all but the last of its parents.")
            parent = other
        else:
            source.lose_of(key, f"its {kind} links.")
    return tuple(blockers), parent
