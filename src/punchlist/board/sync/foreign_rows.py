"""The rows of a board that comes from elsewhere."""

import re
from typing import Any

from ...model import graph
from ...model.errors import Refused, invalid, quote
from ...model.event import Action
from ...model.policy import ClaimMode
from ...model.status import PENDING, state_of, word_key
from ...model.task import BLANK, Task, as_id, derive_id, label, patched, title_key
from ...tasks import deletion, subtasks, transitions
from ...tasks.unit_of_work import UnitOfWork
from .. import cells, columns
from ..document import Document
from . import awaiting
from .foreign_changes import Change, ForeignChanges
from .matching import Entry, known_now
from .notices import NoticeCollector
from .rows import WITH_STATUS, Edit, Rows
from .three_way import ForeignBase, comparable

_RUN_OWNER = r".+#[0-9a-f]{6}"
_CHANGED_HERE = "It was changed here since the version that the other board saw."
_NO_ANCESTRY = "Git's history does not show that the other board saw the task as it is here."


class ForeignRows(Rows):
    """Another store's board changes a task where the task was not changed here since its author saw it."""

    def __init__(
        self, uow: UnitOfWork, document: Document, merge_base: ForeignBase, notices: NoticeCollector
    ) -> None:
        super().__init__(uow, document, merge_base, notices)
        self._foreign = merge_base
        self._is_rebuild = merge_base.store_is_new and bool(document.footer)
        self._freed = 0
        ancestry = merge_base.ancestry
        self._changes = ancestry and ForeignChanges(
            uow, ancestry.current, lambda entry, field: self._typed(entry, field)[1]
        )

    def apply(self) -> None:
        matching, now = self._matching, known_now(self._tasks.values())
        matching.by_id(now)
        matching.by_title(now)
        matching.by_first_title(now)
        existing = list(matching.taken.items())
        parents = {e.id: as_id(e.cells.get("parent", "")) for e in matching.unmatched() if e.id}
        for entry in sorted(matching.unmatched(), key=lambda e: len(graph.ancestors(e.id or "", parents))):
            self._pair_if_deleted(entry)
        self._add(matching.unmatched())
        ancestry = self._foreign.ancestry
        for task_id, entry in existing:
            if ancestry and ancestry.current.met_at is not None:
                # A field that was cleared has no row of details, and only the history tells that from one never seen.
                entry.cells = dict.fromkeys(columns.LONG, "") | entry.cells
            self._read_cells(entry, self._tasks[task_id])
        self._apply_edits()
        self._reopen_parents()
        self._follow_awaiting()
        if self._changes and not self._foreign.outdated and self._document.tables("tasks"):
            self._delete_missing(self._changes)
        self._report_undoing()
        if self._is_rebuild and matching.taken:
            self._report_rebuild()

    def _reopen_parents(self) -> None:
        """A subtask that arrives unfinished reopens a done parent, unless that arrives as done with it."""
        changed = (e.subject for e in self._uow.events if "parent" in e.after or e.action == Action.REOPENED)
        for task in self._uow.tasks.many(list(dict.fromkeys(changed))):
            for parent in () if task.finished else subtasks.ancestors(self._uow, task):
                was_done = parent.id in self._tasks and self._tasks[parent.id].state == "done"
                if parent.state != "done" or (not was_done and self._shown_state(parent.id) == "done"):
                    break
                if refusal := self._refusal(parent.id, {"status": PENDING}):
                    text = f"{label(parent)} stays done, though its subtask {label(task)} is not. {refusal}"
                    self._notices.say(None, text)
                    break

    def _follow_awaiting(self) -> None:
        for task_id, entry in self._matching.taken.items():
            known, said = self._tasks.get(task_id), awaiting.shown(entry)
            if known and (self._foreign.outdated or said == ClaimMode.APPROVAL):
                continue  # a task waits for approval only from its start
            if (said or (known and known.hold == ClaimMode.REVIEW)) and (
                task := self._uow.tasks.get(task_id)
            ):
                awaiting.follow(self._uow, task, entry)

    def _pair_if_deleted(self, entry: Entry) -> None:
        """Keep the row of a deleted task from adding it again. A teammate may have restored it, though."""
        task_id = entry.id or derive_id(entry.title)
        changes, ancestry = self._changes, self._foreign.ancestry
        if deleted := deletion.deletion_of(self._uow, task_id):
            self._matching.pair(entry, task_id)
            is_back = changes and changes.is_new_row(patched(BLANK, deleted.before)._replace(id=task_id))
            is_back = is_back or (ancestry and ancestry.was_cut(self._uow, task_id))
            if is_back and "origin" in deleted.detail and not self._foreign.outdated:
                try:
                    deletion.restore_from(self._uow, deleted)
                except Refused as refusal:
                    self._notices.unread(entry.row, refusal.message)
        elif ancestry and ancestry.is_superseded_row(task_id, entry.title):
            self._matching.pair(entry, task_id)  # it was deleted before this store first read the board

    def _delete_missing(self, changes: ForeignChanges) -> None:
        shown_plans = {
            cells.name(typed.get("name", ""))
            for table in self._document.tables("plans")
            for typed in map(table.cells, table.entries())
            if word_key(typed.get("status", "")) != "archived"
        }
        missing = {
            task_id: task
            for task_id, task in self._tasks.items()
            # Archiving a plan takes its rows off the board too.
            if task_id not in self._matching.taken
            and not (task.plan and task.finished and task.plan not in shown_plans)
        }
        going, refused = [], {}
        for task_id, task in missing.items():
            if (change := changes.of_deletion(task)) in ("none", "unknown"):
                continue
            try:
                if change == "crossed":
                    raise invalid(_CHANGED_HERE)
                if self._notices.new_unread_rows:
                    raise invalid("A row that could not be read may be this task's.")
                going.append(task_id)
            except Refused as refusal:
                refused[task_id] = refusal
        refused |= self._delete(going)
        for task_id, why in refused.items():
            self._notices.say(
                None, f"Another board deleted {label(missing[task_id])}, but the task stays. {why}"
            )
        for task_id in going:
            if task_id not in refused and (ancestry := self._foreign.ancestry):
                ancestry.note_if_cut(self._uow, task_id, title_key(missing[task_id].title))

    def _report_undoing(self) -> None:
        """A pull says nothing of tasks, so say what can be put back."""
        for event in self._uow.events:
            if event.action == Action.DELETED:
                name = f"{event.subject} {quote(event.before['title'])}"
                self._notices.raised.append(
                    f"Another board deleted {name}. `punchlist restore` brings it back."
                )
            elif event.action == Action.REOPENED:
                self._notices.raised.append(f"Another board reopened {label(self._uow.get(event.subject))}.")

    def _report_rebuild(self) -> None:
        count = len(self._matching.taken)
        freed = (
            f" Claims of runs that this store never had were freed: {self._freed:,}." if self._freed else ""
        )
        self._notices.raised.insert(
            0,
            f"The store had none of its tasks, so {count:,} {'was' if count == 1 else 'were'} rebuilt from it. "
            f"A board has no history, comments, runs or archived plans, and its proofs count as attested.{freed}",
        )

    def _to_add(self, entry: Entry, draft: Edit, new_ids: set[str]) -> Edit:
        started = state_of(draft.get("status", PENDING)) == "active"
        # Work in review outlasts its run. Freed here, it would be done again, and withdrawn where it waits.
        running = started and awaiting.shown(entry) != ClaimMode.REVIEW
        if self._is_rebuild and running and re.fullmatch(_RUN_OWNER, draft.get("owner") or ""):
            # No dispatcher would ever end this claim, since the run's record went with its store.
            draft = draft | {"status": PENDING, "owner": None}
            self._freed += 1
        # A blocker or a parent in an archived plan is on no board, and one that was deleted here stays so.
        absent = [r for r in draft["blocked_by"] if self._is_absent(r, new_ids)]
        if (parent := draft["parent"]) and self._is_absent(parent, new_ids) and "id" in draft:
            text = f"{quote(entry.title)} was added without its parent {parent}, which is not on this board."
            self._notices.say(entry.row.line, text)
            draft = draft | {"parent": None}
        if absent and "id" in draft:
            text = f"{quote(entry.title)} was added without {', '.join(absent)}: no such blocker is on this board."
            self._notices.say(entry.row.line, text)
            return draft | {"blocked_by": [r for r in draft["blocked_by"] if r not in absent]}
        return draft

    def _is_absent(self, reference: str, new_ids: set[str]) -> bool:
        task_id = as_id(reference)
        return (
            bool(task_id)
            and task_id not in new_ids
            and task_id not in self._tasks
            and reference not in self._names
        )

    def _added(self, task: Task, draft: Edit) -> None:
        """It arrived as it is."""

    def _rule(self, task: Task, field: str, value: Any, typed: str) -> str:
        if typed == comparable(field, getattr(task, field)) or self._foreign.outdated:
            return "ignore"
        if task.id in self._grown or (field in WITH_STATUS and "status" in self._edits.get(task.id, {})):
            return "apply"
        if field == "status" and not isinstance(value, Refused):
            return self._rule_on_status(task, value, typed)
        ruling = self._rule_on_cell(task, field, typed)
        if field in WITH_STATUS and field != "status":
            status = self._typed(self._matching.taken[task.id], "status")[0]
            same_state = isinstance(status, str) and state_of(status) == task.state
            if not same_state or (task.finished and field != "blocked_reason"):
                return "ignore"  # it goes with a status that was not taken
            return "ignore" if ruling != "apply" and field != "blocked_reason" else ruling
        return ruling

    def _change(self, task: Task, field: str) -> Change:
        return self._changes.of_cell(task, field) if self._changes else "unknown"

    def _rule_on_cell(self, task: Task, field: str, typed: str) -> str:
        change, now = self._change(task, field), comparable(field, getattr(task, field))
        if change in ("none", "agreed"):
            return "ignore" if change == "none" else "apply"
        ruling = self._foreign.rule(task.id, field, typed, now)
        return "clash" if change == "crossed" and ruling == "ignore" else ruling

    def _rule_on_status(self, task: Task, status: str, typed: str) -> str:
        ruling, state = self._rule_on_cell(task, "status", typed), state_of(status)
        if state == task.state:
            return "ignore" if task.finished else ruling
        if state == "done":
            return "ignore" if ruling == "ignore" else "apply" if not task.finished else ruling
        if not task.finished and task.state != "blocked":
            return ruling
        change = self._changes.of_reopening(task) if self._changes else "unknown"
        if change != "unknown":
            return {"none": "ignore", "agreed": "apply", "crossed": _CHANGED_HERE}[change]
        if ruling == "ignore" and not self._document.footer:
            return ruling  # a copy of the file from before it was adopted
        return "apply" if ruling == "apply" and not task.finished else _NO_ANCESTRY

    def _refusal(self, task_id: str, edit: Edit) -> Refused | None:
        task = self._uow.get(task_id)
        if "owner" in edit and task.hold == ClaimMode.REVIEW:  # the work was sent back, and taken up again
            awaiting.set_hold(self._uow, task, ClaimMode.SHARED)
        if state_of(edit.get("status", PENDING)) == "active" and (task.finished or task.state == "blocked"):
            try:  # the teammate reopened it and then started it
                transitions.change(self._uow, task, {"status": PENDING})
            except Refused as refusal:
                return refusal
        return super()._refusal(task_id, edit)
