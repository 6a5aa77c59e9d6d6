"""Reading the rows of the tasks tables: new ones, edited ones and missing ones."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from ...model import graph, times
from ...model.errors import Code, Refused, invalid, quote
from ...model.event import Action
from ...model.status import PENDING, state_of, word_key
from ...model.task import Task, as_id, label, title_key
from ...tasks import adding, deletion, plans, transitions, validation
from ...tasks.adding import Duplicate
from ...tasks.context import BOARD_ACTOR
from ...tasks.unit_of_work import UnitOfWork
from .. import cells, columns
from ..document import Document
from ..offers import Offer
from ..table import ends_in_first_cell, split
from . import matching
from .matching import OVERFLOW, Entry, Matching
from .notices import RULINGS, NoticeCollector
from .three_way import MergeBase, comparable

EDITABLE = [field for field in columns.COLUMNS["tasks"] if field not in ("id", "number", "hold")]
WITH_STATUS = ("status", "owner", "proof", "blocked_reason")  # cells that one move takes together
_SET_BY_A_MOVE = {
    "proof",
    "number",
}  # details that a typed edit gives a task, and that can wait for the next write
RECENT = 600  # seconds for which a row that was typed may grow, and one that was cut may be pasted

Edit = dict[str, Any]


class Rows(ABC):
    """What holds for any board. The subclasses say what a new or a missing row means."""

    def __init__(
        self, uow: UnitOfWork, document: Document, merge_base: MergeBase, notices: NoticeCollector
    ) -> None:
        self._uow = uow
        self._document = document
        self._merge_base = merge_base
        self._notices = notices
        self._tasks = {task.id: task for task in uow.tasks.all_but(document.unchanged)}
        self._entries = [
            Entry(table, row) for table in document.tables("tasks") for row in document.rows_to_read(table)
        ]
        matching.attach_details(document, self._entries, uow.history.latest, notices.unread)
        self._matching = Matching(
            self._entries,
            lambda entry: self._typed(entry, "parent")[0] if entry.cells.get("parent") else None,
        )
        self._grown: set[str] = set()  # the tasks whose rows were typed here, and typed on since
        self._edits: dict[str, Edit] = {}
        self._names = {entry.title for entry in self._entries}
        self._own_ids = self._titles_by_own_id()

    def _titles_by_own_id(self) -> dict[str, str]:
        """For a table that numbers its rows itself, and names blockers and parents by those numbers."""
        titles = {}
        for table in self._document.tables("tasks"):
            headers = [word_key(header) for header in split(table.header.text)]
            for index in [
                i for i, header in enumerate(headers) if header in ("id", "#") and not table.fields[i]
            ]:
                for entry in self._entries:
                    if entry.table is table and index < len(typed := table.split(entry.row)):
                        titles[cells.name(typed[index]).lstrip("#")] = entry.title
        return titles

    def _names_a_row(self, title: str) -> bool:
        unchanged = self._document.unchanged
        return title_key(title) in self._names or bool(
            unchanged and any(task.id in unchanged for task in self._uow.tasks.titled(title))
        )

    def _references(self, entry: Entry) -> list[str]:
        """The blockers as typed. A title may have commas of its own."""
        references = []
        for part in entry.value("blocked_by"):
            pieces = part.split(",")
            while pieces:
                longest = range(min(len(pieces), 8), 1, -1)
                size = next((n for n in longest if self._names_a_row(",".join(pieces[:n]).strip())), 1)
                references.append(",".join(pieces[:size]).strip())
                del pieces[:size]
        return [self._own_ids.get(r.lstrip("#"), r) for r in references if r and word_key(r) != "none"]

    def _parent(self, entry: Entry) -> str | None:
        """The parent as typed."""
        typed: str | None = entry.value("parent")
        if not typed or (word_key(typed) == "none" and not self._names_a_row(typed)):
            return None
        return self._own_ids.get(typed.lstrip("#"), typed)

    def _id_of(self, reference: str) -> str:
        return as_id(reference) or validation.find_blocker(self._uow, reference).id

    def _draft(self, entry: Entry) -> Edit:
        if entry.table.overflows(entry.row):
            raise invalid(OVERFLOW)
        if entry.table.closed and ends_in_first_cell(entry.row.text):
            raise invalid("Its name may be half typed. End it with a |.")
        draft = {
            field: entry.value(field)
            for field in {"title": ""} | entry.cells
            if field not in ("blocked_by", "hold")
        }
        if entry.id in self._matching.taken:
            del draft["id"]  # copied from another row
        if draft.get("owner") and state_of(draft.get("status", PENDING)) != "active":
            draft["assignee"] = draft.get("assignee") or draft["owner"]
        return draft | {"blocked_by": self._references(entry), "parent": self._parent(entry)}

    def _add(self, entries: Sequence[Entry]) -> None:
        since = times.later(self._uow.now, -RECENT)
        recent = [
            t for t in self._tasks.values() if (t.typed_at or "") > since and t.created_by == BOARD_ACTOR
        ]
        grown = self._matching.by_growth(entries, recent)
        drafted: list[tuple[Entry, Edit]] = []
        ids = set()
        for entry in [entry for entry in entries if not entry.row.subject]:
            try:
                draft = self._draft(entry)
                if draft.get("id") in ids:
                    del draft["id"]
                ids.add(draft.get("id") or "")
                drafted.append((entry, draft))
            except Refused as refusal:
                self._notices.unread(entry.row, refusal.message)
        outcomes = adding.add_all(self._uow, [self._to_add(entry, draft, ids) for entry, draft in drafted])
        for (entry, draft), outcome in zip(drafted, outcomes, strict=True):
            if isinstance(outcome, Refused):
                self._notices.unread(entry.row, outcome.message)
            elif isinstance(outcome, Duplicate):
                self._notices.unread(entry.row, f"Another row is named {quote(entry.title)}.")
            else:
                self._matching.pair(entry, outcome.id)
                self._added(outcome, draft)
        for entry, task in grown:
            self._grown.add(task.id)
            self._read_cells(entry, task)

    def lacks_rows(self) -> bool:
        """Whether the file lacks a task or a detail that it should show."""
        archived = {plan.name for plan in plans.listed(self._uow, "archived")}
        unshown = [
            i
            for i, task in self._tasks.items()
            if i not in self._matching.taken and task.plan not in archived
        ]
        without_details = (
            columns.details_of(self._tasks[task_id], entry.table.fields).keys()
            - entry.details.keys()
            - _SET_BY_A_MOVE
            for task_id, entry in self._matching.taken.items()
            if task_id in self._tasks
        )
        return bool(self._uow.tasks.many(unshown)) or any(without_details)

    def lacks_consequences(self) -> bool:
        """Whether the edits finished or reopened a parent whose row does not say so."""
        moved = [e.subject for e in self._uow.events if e.action in (Action.COMPLETED, Action.REOPENED)]
        return any(
            task.subtasks and self._shown_state(task.id) != task.state for task in self._uow.tasks.many(moved)
        )

    def _shown_state(self, task_id: str) -> str | None:
        entry = self._matching.taken.get(task_id)
        status = self._typed(entry, "status")[0] if entry and "status" in entry.cells else None
        return state_of(status) if isinstance(status, str) else None

    def _delete(self, task_ids: Sequence[str]) -> Mapping[str, Refused]:
        """Delete those that can be, and say why each other one stays. They go in one step, or the loss of a
        subtask could finish a parent that goes too."""
        going = {task.id: task for task in self._uow.tasks.many(task_ids)}
        holders = {i: [*task.blocked_by, *filter(None, [task.parent])] for i, task in going.items()}
        refused, queue = {}, list(going)
        for task_id in queue:
            if task_id in going:
                try:
                    deletion.require_deletable(self._uow, going[task_id], going)
                except Refused as refusal:
                    refused[task_id] = refusal
                    del going[task_id]
                    queue += holders[task_id]
        deletion.delete_all(self._uow, list(going.values()))
        return refused

    def read(self) -> None:
        self.apply()
        matching.mark_details_read(self._entries)

    @abstractmethod
    def apply(self) -> None:
        """Apply what the rows say."""

    @abstractmethod
    def _to_add(self, entry: Entry, draft: Edit, new_ids: set[str]) -> Edit:
        """What a new row's task is added with."""

    @abstractmethod
    def _added(self, task: Task, draft: Edit) -> None:
        """What follows once it is added."""

    def _typed(self, entry: Entry, field: str) -> tuple[Any, str]:
        """The cell's value, or why it has none; and its comparable form."""
        try:
            value: Any
            if field == "blocked_by":
                value = list(dict.fromkeys(map(self._id_of, self._references(entry))))
            elif field == "parent":
                value = (parent := self._parent(entry)) and self._id_of(parent)
            else:
                value = entry.value(field)
        except Refused as refusal:
            return refusal, "!" + entry.cells[field]
        return value, comparable(field, value)

    def _read_cells(self, entry: Entry, task: Task) -> None:
        """Note the edits in an existing task's row."""
        if entry.table.overflows(entry.row):
            text = (
                f"The row of {label(task)} was put back as it was. {OVERFLOW} Row: {entry.row.text.strip()}"
            )
            if self._notices.typing:
                entry.row.half_typed = tuple(entry.table.fields)
                self._notices.wait(entry.row.line, text, task.id)
            else:
                self._notices.say(entry.row.line, text, task.id)
            return
        quiet = self._merge_base.is_quiet(task.id)
        for field in EDITABLE:
            cell, now = entry.cells.get(field), getattr(task, field)
            if cell is None or (quiet and cell == columns.write("tasks", field, now)):
                continue
            value, typed = self._typed(entry, field)
            ruling = self._rule(task, field, value, typed)
            if ruling == "apply" and not isinstance(value, Refused):
                self._edits.setdefault(task.id, {})[field] = value
            elif ruling == "mended":
                self._notices.mended(task.id, field)
            elif ruling == "undone" and not isinstance(value, Refused):
                offer = {"value": value} if field in ("blocked_by", "parent") else {"cell": cell}
                self._refuse(entry, task, field, RULINGS[ruling], offer=offer)
            elif ruling != "ignore":
                why = value.message if isinstance(value, Refused) else RULINGS.get(ruling, ruling)
                self._refuse(entry, task, field, why, may_grow=isinstance(value, Refused))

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
        self._notices.cell(
            entry.place_of(field), task.id, label(task), field, why, may_grow=may_grow, offer=offer
        )

    def _rule(self, task: Task, field: str, value: Any, typed: str) -> str:
        """A ruling, or a reason for a notice."""
        return self._merge_base.rule(task.id, field, typed, comparable(field, getattr(task, field)))

    def _apply_edits(self) -> None:
        """Blockers go before their dependents, and subtasks before their parents.

        What is refused gets a second try the other way round, which is the order for reopening, and then goes
        cell by cell.
        """
        known = {
            task_id: self._tasks[task_id].blocked_by if task_id in self._tasks else ()
            for task_id in self._edits
        }
        blockers = {i: self._edits[i].get("blocked_by", known[i]) for i in known}
        ordered, stuck = graph.in_order(graph.with_subtasks(blockers, self._parents() if known else {}))
        # A task that arrives under a parent does so before the parent can be finished by its other subtasks.
        ordered.sort(key=lambda task_id: not self._edits[task_id].get("parent"))
        refused = [task_id for task_id in ordered + stuck if self._refusal(task_id, self._edits[task_id])]
        refused = [task_id for task_id in reversed(refused) if self._refusal(task_id, self._edits[task_id])]
        for task_id in reversed(refused):
            edit, entry = self._edits[task_id], self._matching.taken[task_id]
            together = WITH_STATUS if "status" in edit else ()
            move = {field: edit.pop(field) for field in together if field in edit}
            for part in [*({field: value} for field, value in edit.items()), move]:
                if part and (refusal := self._refusal(task_id, part)):
                    for field in part:
                        if entry.cells.get(field) or len(part) == 1:
                            self._refuse(
                                entry,
                                self._uow.get(task_id),
                                field,
                                refusal.message,
                                may_grow=refusal.code in (Code.UNKNOWN_CHECK, Code.DUPLICATE_TITLE)
                                or field == "parent",
                            )

    def _parents(self) -> dict[str, str]:
        """Those of the tasks that are read, and of their ancestors."""
        parents = {i: task.parent for i, task in self._tasks.items() if task.parent}
        above = set(parents.values())
        while unread := (above & self._document.unchanged) - parents.keys():
            found = {task.id: task.parent for task in self._uow.tasks.many(sorted(unread)) if task.parent}
            parents |= found
            above = set(found.values())
        return parents

    def _refusal(self, task_id: str, edit: Edit) -> Refused | None:
        task = self._uow.get(task_id)
        edit = dict(edit)
        state = state_of(edit.get("status", task.status))
        try:
            if "owner" in edit and state != "active" and (owner := edit.pop("owner")):
                edit.setdefault("assignee", owner)  # only a started task has an owner
            if "proof" in edit and not edit["proof"] and state == "done" == task.state:
                raise invalid("A task that is done keeps its proof. Reopen it to drop that.")
            if "owner" in edit and task.state == "active":
                transitions.change_owner(self._uow, task, edit.pop("owner"))
                task = self._uow.get(task_id)
            transitions.change(self._uow, task, edit)
        except Refused as refusal:
            return refusal
        for field in edit:
            self._notices.mended(task_id, field)
        return None
