"""The rows of a board that was written from this store."""

import difflib
from collections.abc import Iterable

from ...model import times
from ...model.errors import Refused, invalid
from ...model.event import PLAN, Action, Event
from ...model.policy import ClaimMode
from ...model.status import PENDING, state_of
from ...model.task import Task, derive_id, label
from ...store.tasks import Where
from ...tasks import deletion, plans
from ...tasks.context import BOARD_ACTOR
from ...tasks.unit_of_work import UnitOfWork
from .. import columns
from ..document import Document
from ..offers import Offer
from . import awaiting
from .matching import Entry, known_in_base, known_now
from .notices import RULINGS, NoticeCollector
from .rows import EDITABLE, RECENT, Edit, Rows
from .three_way import BELOW, ROW, OwnBase, comparable

_ALIKE = 0.75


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
        self._pasted: set[str] = set()  # deleted tasks whose rows are new in this file

    def apply(self) -> None:
        matching, now = self._matching, known_now(self._tasks.values())
        matching.by_id({**now, **self._base})
        matching.by_title(self._base)
        matching.by_title(now)
        if not self._own.has_footer:
            matching.by_first_title(now)
        listed = set(self._order)
        matching.by_place(
            self._order + [i for i in self._base if i not in listed], self._base, self._is_renamed
        )
        new = [entry for entry in matching.unmatched() if not self._pair_with_deleted(entry)]
        existing = list(matching.taken.items())
        self._restore_pasted([task_id for task_id, _ in existing if task_id not in self._tasks])
        self._add(new)
        for task_id, entry in existing:
            if task := self._tasks.get(task_id):
                self._read_cells(entry, task)
                self._read_awaiting(entry, task)
                if self._is_gone(task_id):
                    self._own.remember(task_id, ROW, "back")
                    self._notices.mended(task_id, ROW)
            elif entry.row.subject:
                self._read_deleted(entry, task_id)
        self._keep_work_in_review()
        self._apply_edits()
        self._drop_half_typed_plans()
        if self._own.has_footer and self._document.tables("tasks"):
            self._delete_missing()

    def _read_awaiting(self, entry: Entry, task: Task) -> None:
        """The cell is only ever written, so what is typed in it gets a notice."""
        cell = entry.cells.get("hold")
        if cell is None or cell == columns.write("tasks", "hold", task.hold):
            return
        self._own.behind = True
        if (
            cell
            and not awaiting.shown(entry)
            and self._own.rule(task.id, "hold", cell, "") not in ("ignore", "mended")
        ):
            why = awaiting.advice(task) if task.hold in columns.AWAITING else "Nothing waits for approval."
            self._refuse(entry, task, "hold", f"The board cannot approve. {why}", may_grow=True)

    def _keep_work_in_review(self) -> None:
        for task_id, edit in self._edits.items():
            task, entry = self._tasks.get(task_id), self._matching.taken[task_id]
            if task and "status" in edit and awaiting.withdraws_by_mistake(task, entry.cells["status"]):
                del edit["status"]
                why = f"Its work waits for review. {awaiting.advice(task)}"
                self._refuse(entry, task, "status", why, may_grow=True)

    def _is_gone(self, task_id: str) -> bool:
        return bool(self._own.readings.get(task_id, {}).get(ROW, [""])[-1] == "gone")

    def _refuse(
        self,
        entry: Entry,
        task: Task,
        field: str,
        why: str,
        *,
        may_grow: bool = False,
        offer: Offer | None = None,
    ) -> None:
        super()._refuse(entry, task, field, why, may_grow=may_grow, offer=offer)
        if may_grow and self._notices.typing:
            self._own.forget(task.id, field)

    def _last_read(self, task_id: str, field: str) -> str:
        return self._own.values(
            task_id, field, comparable(field, getattr(self._tasks.get(task_id), field, None))
        )[-1]

    def _is_renamed(self, entry: Entry, task_id: str) -> bool:
        if entry.title and self._own.was.get(task_id, {}) is None:
            # The base lacks this task, so the row may be a new one in a buffer that never had it.
            titles = entry.title[:200], self._base[task_id][0][:200]
            if difflib.SequenceMatcher(None, *titles).ratio() < _ALIKE:
                return False
        others = (field for field in EDITABLE if field in entry.cells and field != "title")
        return not self._is_gone(task_id) and all(
            self._typed(entry, f)[1] == self._last_read(task_id, f) for f in others
        )

    def _pair_with_deleted(self, entry: Entry) -> bool:
        """Whether a new row is a deleted task's: pasted back, or in an old copy."""
        task_id = entry.id or derive_id(entry.title)
        deleted = None if task_id in self._matching.taken else deletion.deletion_of(self._uow, task_id)
        if not deleted or (self._own.has_footer and not entry.id and not self._was_cut(deleted)):
            return False
        self._matching.pair(entry, task_id)
        self._pasted.add(task_id)
        return True

    def _was_cut(self, deleted: Event) -> bool:
        return deleted.actor == BOARD_ACTOR and deleted.at > times.later(self._uow.now, -RECENT)

    def _rows_above(self, order: Iterable[str]) -> dict[str, str]:
        """For each row, the nearest above it that stays and that every copy of the base has. "" at the top."""
        above, last = {}, ""
        for task_id in order:
            above[task_id] = last
            if self._marks_a_place(task_id):
                last = task_id
        return above

    def _marks_a_place(self, task_id: str) -> bool:
        stays = task_id in self._matching.taken and task_id in self._tasks
        return stays and self._own.was.get(task_id, {}) is not None

    def _put_back(self, task_ids: list[str]) -> set[str]:
        """The removed rows that are back in another place. An old copy has them where they were."""
        gone = set(filter(self._is_gone, task_ids))
        if not gone or self._own.committed:
            return set()
        order = [entry.row.subject for entry in self._entries if entry.row.subject]
        above = self._rows_above(order)
        places = {"", *filter(self._marks_a_place, order)}
        return {i for i in gone if self._own.readings[i].get(BELOW, [None])[-1] in places - {above[i]}}

    def _restore_pasted(self, task_ids: list[str]) -> None:
        """Bring back the deleted tasks whose rows someone put back, blockers and parents first."""
        if not self._own.has_footer:
            return
        put_back = self._put_back(task_ids)
        deletions = {
            task_id: deleted
            for task_id in task_ids
            if (deleted := deletion.deletion_of(self._uow, task_id))
            and (task_id in self._pasted or (self._was_cut(deleted) and task_id in put_back))
        }
        for task_id in deletion.in_order_of_restoring(deletions):
            try:
                task = self._tasks[task_id] = deletion.restore_from(self._uow, deletions[task_id])
            except Refused as refusal:
                self._notices.unread(self._matching.taken[task_id].row, refusal.message)
                continue
            awaiting.follow(self._uow, task, self._matching.taken[task_id])
            self._tasks[task_id] = self._uow.get(task_id)
            self._own.note_added(task_id, {field: getattr(task, field) for field in EDITABLE})

    def _drop_half_typed_plans(self) -> None:
        """A plan's name starts a plan at every save while it is typed. Only the last of them has a task."""
        left = {self._tasks[i].plan for i, edit in self._edits.items() if "plan" in edit and i in self._tasks}
        shown = {row.subject for table in self._document.tables("plans") for row in table.entries()}
        for name in left - shown:
            if (
                name
                and self._own.was.get(PLAN + name, {}) is None
                and not self._uow.tasks.count(Where(plan=name))
            ):
                self._uow.plans.remove(name)
                self._uow.record(Action.DELETED, PLAN + name, before={"name": name})

    def _read_deleted(self, entry: Entry, task_id: str) -> None:
        """The row of a task that stays deleted gets a notice if someone typed in it, or put it back."""
        self._own.behind = True
        edited = False
        for field in EDITABLE:
            if field in entry.cells:
                typed = self._typed(entry, field)[1]
                if typed not in self._own.values(task_id, field, ""):
                    self._own.remember(task_id, field, typed)
                    edited = True
        if put_back := self._is_gone(task_id) and not self._own.committed:
            self._own.remember(task_id, ROW, "back")
        if put_back and not edited:
            text = (
                f"{task_id} was deleted, and its row {entry.row.text.strip()} may be back from an old copy."
            )
            self._notices.say(entry.row.line, text, task_id, ROW, {"restore": True})
        elif edited or task_id in self._pasted:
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
            task.id,
            {f: draft[f] for f in EDITABLE if f in draft}
            | {"blocked_by": task.blocked_by, "parent": task.parent},
        )
        if draft.get("status", PENDING) != task.status:
            move = {field: draft[field] for field in ("status", "owner", "proof") if draft.get(field)}
            self._edits[task.id] = move
            self._tasks[task.id] = task

    def _delete_missing(self) -> None:
        archived = {plan.name for plan in plans.listed(self._uow, "archived")}
        # A task that the base lacks was in this buffer only if it was in the save before.
        last_saved = set(self._order) if self._own.follows else set()
        missing = {
            task_id: task
            for task_id, task in self._tasks.items()
            if task_id not in self._matching.taken
            and (
                self._own.was.get(task_id, {}) is not None
                or (task_id in last_saved and not self._own.committed)
            )
            and task.plan not in archived
            and not self._is_gone(task_id)
        }
        if missing and self._notices.new_unread_rows and self._notices.typing:
            return  # the row that is being typed may yet turn out to be one of these
        above = self._rows_above(self._order) if missing else {}
        refused: dict[str, Refused] = {}
        offered = set()
        for task_id, task in missing.items():
            # Some copy of this base lacks the row already, if the task is newer or its row was removed before.
            goes_back = self._own.was.get(task_id, {}) is None or ROW in self._own.readings.get(task_id, {})
            self._own.remember(task_id, ROW, "gone")
            self._own.remember(task_id, BELOW, above.get(task_id, ""))
            try:
                if self._notices.new_unread_rows:
                    raise invalid("A row that could not be read may be this task's.")
                if task.hold == ClaimMode.REVIEW:  # the row may only have been cut, to be pasted elsewhere
                    raise invalid("Its work waits for review. Cancel the task to drop that work.")
                if goes_back:
                    offered.add(task_id)
                    raise invalid("This save may come from an old copy.")
                if self._changed_since(task):
                    raise invalid(RULINGS["clash"])
            except Refused as refusal:
                refused[task_id] = refusal
        refused |= self._delete([task_id for task_id in missing if task_id not in refused])
        for task_id, why in refused.items():
            text = f"The row of {label(missing[task_id])} was removed, but the task stays. {why}"
            self._notices.say(None, text, task_id, ROW, {"delete": True} if task_id in offered else None)

    def _changed_since(self, task: Task) -> bool:
        for field in EDITABLE:
            now = comparable(field, getattr(task, field))
            earlier = self._own.values(task.id, field, now)
            if now not in (earlier[0], earlier[-1]):
                return self._uow.history.about(task.id)[-1].actor != BOARD_ACTOR or not self._own.follows
        return False
