"""The rows of a board that was written from this store."""

from ..board.document import Document
from ..model import graph
from ..model.errors import Refused, invalid
from ..model.status import PENDING, state_of
from ..model.task import Task, derive_id, label
from ..tracker import deletion, plans
from ..tracker.unit_of_work import UnitOfWork
from .matching import Entry, known_in_base, known_now
from .notices import RULINGS, NoticeCollector
from .rows import EDITABLE, Edit, Rows
from .three_way import ROW, OwnBase, comparable


class OwnRows(Rows):
    def __init__(
        self,
        uow: UnitOfWork,
        document: Document,
        merge_base: OwnBase,
        notices: NoticeCollector,
        order: list[str],
    ) -> None:
        super().__init__(uow, document, merge_base, notices)
        self._own = merge_base
        self._base = known_in_base(merge_base, self._tasks)
        self._order = order

    def take(self) -> None:
        matching, now = self._matching, known_now(self._tasks.values())
        matching.by_id({**now, **self._base})
        matching.by_title(self._base)
        matching.by_title(now)
        listed = set(self._order)
        matching.by_place(
            self._order + [i for i in self._base if i not in listed], self._base, self._is_renamed
        )
        existing = list(matching.taken.items())
        self._add([entry for entry in matching.unmatched() if not self._was_deleted(entry, existing)])
        for task_id, entry in existing:
            if task := self._tasks.get(task_id):
                self._read_cells(entry, task)
            else:
                self._read_deleted(entry, task_id)
        self._apply_edits()
        if self._own.has_footer and self._document.tables("tasks"):
            self._delete_missing()

    def _last_read(self, task_id: str, field: str) -> str:
        return self._own.values(
            task_id, field, comparable(field, getattr(self._tasks.get(task_id), field, None))
        )[-1]

    def _is_renamed(self, entry: Entry, task_id: str) -> bool:
        others = (field for field in EDITABLE if field in entry.cells and field != "title")
        gone = self._own.readings.get(task_id, {}).get(ROW, [""])[-1] == "gone"
        return not gone and all(self._typed(entry, f)[1] == self._last_read(task_id, f) for f in others)

    def _was_deleted(self, entry: Entry, existing: list[tuple[str, Entry]]) -> bool:
        """Deal with a new row that is a deleted task's: pasted back with its id, or in an old copy."""
        task_id = entry.id if self._own.has_footer else entry.id or derive_id(entry.title)
        deleted = task_id and task_id not in self._matching.taken and deletion.deletion_of(self._uow, task_id)
        if not task_id or not deleted:
            return False
        try:
            if self._own.has_footer:
                task = self._tasks[task_id] = deletion.restore_from(self._uow, deleted)
                self._own.note_added(task_id, {field: getattr(task, field) for field in EDITABLE})
                existing.append((task_id, entry))
            else:
                self._say_deleted(entry, task_id)
            self._matching.pair(entry, task_id)
        except Refused as refusal:
            self._notices.unread(entry.row, refusal.message)
        return True

    def _read_deleted(self, entry: Entry, task_id: str) -> None:
        edited = False
        for field in EDITABLE:
            if field in entry.cells:
                typed = self._typed(entry, field)[1]
                if typed not in self._own.values(task_id, field, ""):
                    self._own.remember(task_id, field, typed)
                    edited = True
        put_back = (
            self._own.readings.get(task_id, {}).get(ROW, [""])[-1] == "gone" and not self._own.committed()
        )
        if put_back:
            self._own.remember(task_id, ROW, "back")
        if edited or put_back:
            self._say_deleted(entry, task_id)

    def _say_deleted(self, entry: Entry, task_id: str) -> None:
        self._notices.say(
            entry.row.line,
            f"{task_id} was deleted; `punchlist restore {task_id}` brings it back. Row: {entry.row.text.strip()}",
        )

    def _to_add(self, entry: Entry, draft: Edit, new_ids: set[str]) -> Edit:
        # A row typed as started or done is added first and moved after, so a refusal leaves a task.
        moves = state_of(draft.get("status", PENDING)) in ("active", "done")
        return draft | ({"status": PENDING, "proof": None} if moves else {})

    def _added(self, task: Task, draft: Edit) -> None:
        self._own.note_added(
            task.id, {f: draft[f] for f in EDITABLE if f in draft} | {"blocked_by": task.blocked_by}
        )
        if draft.get("status", PENDING) != task.status:
            move = {field: draft[field] for field in ("status", "owner", "proof") if draft.get(field)}
            self._edits[task.id] = move
            self._tasks[task.id] = task

    def _delete_missing(self) -> None:
        archived = {plan.name for plan in plans.listed(self._uow, "archived")}
        missing = {
            task_id: task
            for task_id, task in self._tasks.items()
            if task_id not in self._matching.taken
            and self._own.was.get(task_id, {}) is not None
            and task.plan not in archived
            and ROW not in self._own.readings.get(task_id, {})
        }
        for task_id in reversed(graph.in_order({task.id: task.blocked_by for task in missing.values()})[0]):
            task = missing[task_id]
            self._own.remember(task_id, ROW, "gone")
            try:
                if self._notices.new_unread_rows:
                    raise invalid("A row that could not be read may be this task's.")
                if self._changed_since(task):
                    raise invalid(RULINGS["clash"])
                deletion.delete_all(self._uow, [self._uow.get(task_id)])
            except Refused as refusal:
                self._notices.say(
                    None, f"The row of {label(task)} was removed, but the task stays. {refusal}"
                )

    def _changed_since(self, task: Task) -> bool:
        for field in EDITABLE:
            now = comparable(field, getattr(task, field))
            earlier = self._own.values(task.id, field, now)
            if now not in (earlier[0], earlier[-1]):
                return True
        return False
