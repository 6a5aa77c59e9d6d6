"""The rows of a board that comes from elsewhere."""

from typing import Any

from ..model.errors import Refused, quote
from ..model.status import state_of
from ..model.task import Task, as_id, derive_id
from ..tracker import deletion
from .matching import Entry, known_now
from .rows import WITH_STATUS, Edit, Rows
from .three_way import comparable


class ForeignRows(Rows):
    """Another store's board adds and completes tasks. It never deletes or reopens one."""

    def take(self) -> None:
        matching, now = self._matching, known_now(self._tasks.values())
        matching.by_id(now)
        matching.by_title(now)
        matching.by_first_title(now)
        existing = list(matching.taken.items())
        for entry in matching.unmatched():
            if deletion.deletion_of(self._uow, task_id := entry.id or derive_id(entry.title)):
                matching.pair(entry, task_id)  # it was deleted here, and stays so
        self._add(matching.unmatched())
        for task_id, entry in existing:
            self._read_cells(entry, self._tasks[task_id])
        self._apply_edits()

    def _to_add(self, entry: Entry, draft: Edit, new_ids: set[str]) -> Edit:
        # A blocker in an archived plan is on no board, and one that was deleted here stays so.
        absent = [
            r
            for r in draft["blocked_by"]
            if (i := as_id(r)) and i not in new_ids and i not in self._tasks and r not in self._names
        ]
        if absent and "id" in draft:
            text = f"{quote(entry.title)} was added without {', '.join(absent)}: no such blocker is on this board."
            self._notices.say(entry.row.line, text)
            return draft | {"blocked_by": [r for r in draft["blocked_by"] if r not in absent]}
        return draft

    def _added(self, task: Task, draft: Edit) -> None:
        """It arrived as it is."""

    def _rule(self, task: Task, field: str, value: Any, typed: str) -> str:
        ruling = super()._rule(task, field, value, typed)
        if field in WITH_STATUS and field != "status":
            status = self._edits.get(task.id, {}).get("status")
            if status or ruling != "apply" or (task.finished and field != "blocked_reason"):
                return "apply" if status and typed != comparable(field, getattr(task, field)) else "ignore"
        if field != "status" or ruling == "ignore" or isinstance(value, Refused):
            return ruling
        if task.finished:
            return (
                "ignore" if state_of(value) == task.state else "Another store's board never reopens a task."
            )
        return "apply" if state_of(value) == "done" else ruling
