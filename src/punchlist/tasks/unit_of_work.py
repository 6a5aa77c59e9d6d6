"""One transaction: what it reads, the changes that it makes, and their events."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..config.project import Project
from ..model.claim import Caller
from ..model.errors import Code, NotFound, Refused, quote, some
from ..model.event import Action, Event
from ..model.fields import required
from ..model.proof import Proof
from ..model.task import BLANK, Task, as_id, difference, label
from ..store.database import Transaction
from ..store.history import History
from ..store.plans import Plans
from ..store.tasks import Tasks
from .pending_checks import CheckResults

if TYPE_CHECKING:
    from ..store.acceptance import Acceptance
    from ..store.activity import Activity
    from ..store.check_runs import CheckRuns
    from ..store.comments import Comments
    from ..store.forge import ForgeRecords
    from ..store.imports import Imports
    from ..store.notices import Notices, Readings
    from ..store.routes import Routes
    from ..store.runs import Runs, Streaks, Visits
    from ..store.spaces import Spaces
    from ..store.submissions import Submissions
    from ..store.workers import Alerts, Workers

_SUGGEST_AMONG = 5_000


class UnitOfWork:
    def __init__(
        self,
        transaction: Transaction,
        space: str,
        caller: Caller,
        project: Project,
        check_results: CheckResults,
    ) -> None:
        self.sql = transaction
        self.space = space
        self.now = transaction.now
        self.tasks = Tasks(transaction, space)
        self.history = History(transaction, space)
        self.plans = Plans(transaction, space)
        self.caller = caller
        self.project = project
        self.settings = project.settings
        self.check_results = check_results
        self.events: list[Event] = []
        self.claims: list[tuple[Task, Task]] = []  # before and after each start or end of a claim
        # The tasks whose standing among their parents and subtasks `transitions.settle` is yet to work out.
        self.unsettled: dict[str, None] = {}
        self.warnings: list[str] = []  # for the caller, once the transaction has committed
        # Where the changes come from, when they were made elsewhere: work done there is not checked.
        self.origin: str | None = None

    # Most commands use none of these tables, so their modules load on first use.

    @cached_property
    def notices(self) -> "Notices":
        from ..store.notices import Notices

        return Notices(self.sql, self.space)

    @cached_property
    def runs(self) -> "Runs":
        from ..store.runs import Runs

        return Runs(self.sql, self.space)

    @cached_property
    def submissions(self) -> "Submissions":
        from ..store.submissions import Submissions

        return Submissions(self.sql, self.space)

    @cached_property
    def acceptance(self) -> "Acceptance":
        from ..store.acceptance import Acceptance

        return Acceptance(self.sql, self.space)

    @cached_property
    def check_runs(self) -> "CheckRuns":
        from ..store.check_runs import CheckRuns

        return CheckRuns(self.sql, self.space)

    @cached_property
    def streaks(self) -> "Streaks":
        from ..store.runs import Streaks

        return Streaks(self.sql, self.space)

    @cached_property
    def activity(self) -> "Activity":
        from ..store.activity import Activity

        return Activity(self.sql, self.space)

    @cached_property
    def alerts(self) -> "Alerts":
        from ..store.workers import Alerts

        return Alerts(self.sql, self.space)

    @cached_property
    def visits(self) -> "Visits":
        from ..store.runs import Visits

        return Visits(self.sql, self.space)

    @cached_property
    def comments(self) -> "Comments":
        from ..store.comments import Comments

        return Comments(self.sql, self.space)

    @cached_property
    def routes(self) -> "Routes":
        from ..store.routes import Routes

        return Routes(self.sql, self.space)

    @cached_property
    def imports(self) -> "Imports":
        from ..store.imports import Imports

        return Imports(self.sql, self.space)

    @cached_property
    def forge(self) -> "ForgeRecords":
        from ..store.forge import ForgeRecords

        return ForgeRecords(self.sql, self.space)

    @cached_property
    def readings(self) -> "Readings":
        from ..store.notices import Readings

        return Readings(self.sql, self.space)

    @cached_property
    def spaces(self) -> "Spaces":
        from ..store.spaces import Spaces

        return Spaces(self.sql, self.space)

    @cached_property
    def workers(self) -> "Workers":
        from ..store.workers import Workers

        return Workers(self.sql)

    def scrubbed(self, values: dict[str, Any]) -> dict[str, Any]:
        """What a run writes goes onto the board and into commits, so secrets are taken out of it."""
        if not self.caller.is_run:
            return values
        from ..system.masking import scrubbed

        def clean(value: object) -> object:
            if isinstance(value, Proof):
                return value._replace(value=scrubbed(value.value))
            return scrubbed(value) if isinstance(value, str) else value

        return {name: clean(value) for name, value in values.items()}

    def in_space(self, space: str) -> "UnitOfWork":
        """Another space in the same transaction, for reading."""
        return UnitOfWork(self.sql, space, self.caller, self.project, self.check_results)

    def find(self, reference: str, *, lock: bool = False) -> Task | None:
        """The task with this id, in any letter case; else with this exact title; else with this `source_id`."""
        reference = required("task's id or title", reference)
        if (task_id := as_id(reference)) and (task := self.tasks.get(task_id, lock=lock)):
            return task
        titled = self.tasks.titled(reference) or self.tasks.from_source(reference)
        if len(titled) > 1:
            ids = some(f"{task.id} (plan {task.plan})" if task.plan else task.id for task in titled)
            raise Refused(Code.AMBIGUOUS, f"Several tasks are named {quote(reference)}: {ids}. Use an id.")
        if titled and lock:
            return self.tasks.get(titled[0].id, lock=True)
        return titled[0] if titled else None

    def get(self, reference: str, *, lock: bool = False) -> Task:
        if task := self.find(reference, lock=lock):
            return task
        raise NotFound(
            Code.NOT_FOUND, f"There is no task {quote(reference)}. {self._advice(reference.strip())}"
        )

    def _advice(self, reference: str) -> str:
        import difflib

        last = self.history.latest(as_id(reference) or "")
        if last and last.action == Action.DELETED:
            return f"It was deleted; `punchlist restore {last.subject}` brings it back."
        wanted = reference.casefold()[:200]
        names = {name.casefold()[:200]: row[0] for row in self.tasks.names() for name in row}
        nearest = difflib.get_close_matches(wanted, list(names)[-_SUGGEST_AMONG:], n=1, cutoff=0.7)
        nearest = nearest or [name for name in names if wanted in name]
        return (
            f"Did you mean {label(self.get(names[nearest[0]]))}?"
            if nearest
            else "List the tasks to see their ids."
        )

    def record(
        self,
        action: Action,
        subject: str,
        before: Mapping[str, Any] = {},
        after: Mapping[str, Any] = {},
        **detail: Any,
    ) -> None:
        detail = {
            name: value for name, value in {**detail, "origin": self.origin}.items() if value is not None
        }
        self.events.append(
            Event(0, self.now, self.caller.name, action, subject, {**before}, {**after}, detail)
        )

    def revision(self) -> int:
        """The revision that the space has once the events so far are stored."""
        return self.history.revision() + len(self.events)

    def insert(self, task: Task, action: Action) -> Task:
        task = task._replace(updated_at=self.now, read_at=self.now)
        self.tasks.insert(task)
        self._unsettle(task.parent)
        self.record(action, task.id, after=difference(BLANK, task)[1])
        return task

    def save(self, before: Task, after: Task, action: Action, **detail: Any) -> Task:
        if after == before:
            return before
        after = after._replace(updated_at=self.now)
        self._unsettle(*self.tasks.update(before, after))
        if before.parent or after.parent or after.subtasks:
            self._unsettle(after.id, before.parent, after.parent)
        self.record(action, after.id, *difference(before, after), **detail)
        if (before.token, before.hold) != (after.token, after.hold):
            self.claims.append((before, after))
        return after

    def remove(self, task: Task, **detail: Any) -> None:
        self.tasks.delete(task)
        self._unsettle(task.parent)
        self.record(Action.DELETED, task.id, before=difference(task, BLANK)[0], **detail)

    def _unsettle(self, *task_ids: str | None) -> None:
        self.unsettled.update(dict.fromkeys(filter(None, task_ids)))
