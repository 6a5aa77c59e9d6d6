"""Reading Felan's state.json."""

from collections.abc import Mapping
from typing import Any

from ..model.task import as_id
from .source import Item, Source, bullets, references
from .states import arrival

_COPIED = {
    "title": "title",
    "description": "description",
    "acceptanceCriteria": "acceptance",
    "priority": "priority",
    "notes": "notes",
    "blockedReason": "blocked_reason",
    "createdAt": "created_at",
    "completedAt": "completed_at",
}


def read(document: Mapping[str, Any]) -> Source:
    source = Source("Felan")
    for task in document["tasks"]:
        fields = {field: task.get(name) for name, field in _COPIED.items()}
        fields |= {"id": as_id(task["id"]), "acceptance": bullets(fields["acceptance"])}
        fields |= arrival(source, task["id"], task.get("status"), task.get("result"))
        source.add(Item(task["id"], fields, references(task.get("blockedBy"))))
        source.leave_out(
            task,
            (*_COPIED, "id", "status", "result", "blockedBy", "ownerSessionId", "claimedAt", "updatedAt"),
        )
    return source
