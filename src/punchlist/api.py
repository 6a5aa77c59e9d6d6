"""The Python interface."""

import builtins
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, Unpack

from .bootstrap import open_context
from .dispatch import steering
from .landing import reviews, verification
from .landing.verification import Finding
from .model import times
from .model.comment import Comment
from .model.event import Event
from .model.fields import DEFAULT_PRIORITY
from .model.plan import Plan
from .model.policy import LONG_LEASE
from .model.proof import Proof
from .model.routing import Route, make_route
from .model.submission import Submission
from .model.task import Fields as Fields
from .model.task import Task
from .reports import task_view
from .reports.status import Status, status
from .tasks import actions, adding, deletion, plans, queries, routes
from .tasks.actions import Completed
from .tasks.adding import Added
from .tasks.queries import Filter


class Tracker:
    """The tasks of one project, as one actor sees them. It can be shared between threads.

    A reference is a task's id in any letter case, its exact title, or a `source_id` that only it has. A call
    that is refused raises a `PunchlistError` and changes nothing.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        actor: str | None = None,
        workspace: str | None = None,
        session: str | None = None,
        claim: str | None = None,
    ) -> None:
        """Options that are left out are found as the command line finds them."""
        self._context = open_context(
            root, warnings.warn, actor=actor, workspace=workspace, session=session, claim=claim
        )

    def close(self) -> None:
        self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, title: str, **fields: Unpack[Fields]) -> Task:
        """Add a task. If its plan has that title already, warn and give the existing task."""
        created, skipped = self.add_many([{"title": title, **fields}])
        if skipped:
            warnings.warn(f"{skipped[0].id} already has that title, so nothing was added.", stacklevel=2)
        return (created or skipped)[0]

    def add_many(self, tasks: Iterable[Mapping[str, Any]]) -> Added:
        """Add all or none. Each has a `title` and any `Fields`, and may be blocked by any of the others."""
        return adding.add(self._context, [{"priority": DEFAULT_PRIORITY, **task} for task in tasks])

    def get(self, reference: str) -> Task:
        return queries.get(self._context, reference)

    def children(self, reference: str) -> builtins.list[Task]:
        """Its subtasks, oldest first."""
        return queries.details(self._context, reference).children

    def list(
        self,
        view: str = "all",
        *,
        status: str | None = None,
        tags: str | None = None,
        grep: str | None = None,
        plan: str | None = None,
        assignee: str | None = None,
        limit: int | None = None,
    ) -> builtins.list[Task]:
        """Active tasks first, then ready, waiting and finished ones, each by priority and age."""
        wanted = Filter(queries.require_view(view), status, plan, assignee, tags=tags, grep=grep)
        return queries.page(self._context, wanted, limit).tasks

    def next(
        self,
        *,
        status: str | None = None,
        tags: str | None = None,
        plan: str | None = None,
        assignee: str | None = None,
        include_unassigned: bool = False,
    ) -> Task | None:
        """The task that `claim` would take."""
        wanted = Filter("all", status, plan, assignee, include_unassigned, tags)
        return queries.next_task(self._context, wanted)

    def claim(
        self,
        reference: str | None = None,
        *,
        status: str | None = None,
        tags: str | None = None,
        plan: str | None = None,
        assignee: str | None = None,
        include_unassigned: bool = False,
        lease: float | str = LONG_LEASE,
        force: bool = False,
    ) -> Task | None:
        """Take the named task, or the next that matches; None if none is ready.

        This tracker remembers the task's `token`, which proves the claim anywhere else.
        """
        context = self._context.with_lease(times.duration(lease))
        wanted = Filter("all", status, plan, assignee, include_unassigned, tags)
        return actions.claim(context, reference, wanted, force=force)

    def release(self, reference: str, *, note: str = "", force: bool = False) -> Task:
        return actions.release(self._context, reference, note, force=force)

    def complete(
        self, reference: str, proof: Proof | str | None = None, *, note: str = "", force: bool = False
    ) -> Completed:
        """Run the task's check, and mark it done if that passes. A proof can be given as `KIND:VALUE`."""
        return actions.complete(self._context, reference, proof, note, force=force)

    def edit(
        self,
        reference: str,
        *,
        title: str | None = None,
        note: str = "",
        add_blocked_by: Sequence[str] = (),
        remove_blocked_by: Sequence[str] = (),
        force: bool = False,
        **fields: Unpack[Fields],
    ) -> Task:
        """Change the given fields. `note` is added to the notes; an open `status` hands the task over."""
        more = {"note": note, "add_blocked_by": add_blocked_by, "remove_blocked_by": remove_blocked_by}
        edit = {**fields, **{name: value for name, value in more.items() if value}}
        return actions.edit(
            self._context, reference, edit | ({} if title is None else {"title": title}), force=force
        )

    def block(self, reference: str, reason: str, *, force: bool = False) -> Task:
        return actions.block(self._context, reference, reason, force=force)

    def cancel(self, reference: str, reason: str = "", *, force: bool = False) -> Task:
        return actions.cancel(self._context, reference, reason, force=force)

    def reopen(self, reference: str, answer: str = "") -> Task:
        return actions.reopen(self._context, reference, answer)

    def reopen_many(self, references: Iterable[str], answer: str = "") -> builtins.list[Task]:
        """Reopen all or none."""
        if isinstance(references, str):
            references = [references]
        return actions.named(self._context, list(references), answer)

    def comment(
        self,
        reference: str,
        text: str,
        *,
        path: str | None = None,
        line: int | None = None,
        now: bool = False,
    ) -> Comment:
        """Add a remark, on a line of the task's work if `path` and `line` are given. `now` interrupts its agent."""
        return steering.comment(self._context, reference, text, path, line, now=now).comment

    def stop(self, reference: str, reason: str = "") -> Task:
        """End the task's run, keep its work, and block the task."""
        return steering.stop(self._context, reference, reason)

    def pause(self) -> None:
        """Have no dispatcher of the project start a run, until `resume`."""
        steering.pause(self._context)

    def resume(self) -> None:
        steering.resume(self._context)

    def submission(self, reference: str) -> Submission | None:
        """The work that was last offered for the task, with its flags."""
        return task_view.show(self._context, reference).submission

    def diff(self, reference: str) -> str:
        """The patch of that work."""
        from .landing import diffs

        return diffs.of_task(self._context, reference).text

    def approve(self, reference: str, *, head: str | None = None) -> Task:
        """Queue held work and run the queue if nobody is, or release a held new task.

        With `head`, refuse unless the work is still that commit.
        """
        from .dispatch import decisions

        return decisions.approve(self._context, [reference], head).judged[0].task

    def reject(self, reference: str, why: str, *, head: str | None = None) -> Task:
        """Send the work back. Gives the task that is to be worked on: this one, or its follow-up."""
        judged = reviews.reject(self._context, reference, why, head)
        return judged.follow_up or judged.task

    def revert(self, reference: str, why: str, *, cascade: bool = False) -> builtins.list[Task]:
        """Take landed work off the branch. Gives the tasks whose work went, which are blocked."""
        from .dispatch import decisions

        return decisions.revert(self._context, reference, why, cascade=cascade)

    def delete(self, *references: str, force: bool = False) -> builtins.list[Task]:
        return deletion.delete(self._context, references, force=force)

    def restore(self, reference: str) -> Task:
        return deletion.restore(self._context, reference)

    def history(
        self, reference: str | None = None, *, since: int | str | datetime = 0, limit: int | None = None
    ) -> builtins.list[Event]:
        """The events after `since`, which is a revision or a time like "12h", oldest first."""
        return queries.log(self._context, reference, limit, since)

    def status(self, since: str | datetime | None = None) -> Status:
        """What needs a person, and what has happened since a time like "12h", or else in the latest dispatch."""
        return status(self._context, since)

    def create_plan(self, name: str, title: str = "", spec: str = "") -> Plan:
        """The `spec` is text that reaches every agent that works on the plan's tasks."""
        return plans.create(self._context, name, title, spec)

    def plan(self, name: str) -> Plan:
        return plans.get(self._context, name)

    def plans(self, status: str | None = None) -> builtins.list[Plan]:
        """The plans that are open, closed or archived, or `all`; without a status, all but the archived."""
        return plans.listed(self._context, status)

    def close_plan(self, name: str) -> Plan:
        return plans.advance(self._context, name, "closed")

    def archive_plan(self, name: str) -> Plan:
        return plans.advance(self._context, name, "archived")

    def verify(self, plan: str | None = None) -> builtins.list[Finding]:
        """Check the proofs of a plan's or the project's finished tasks again."""
        return verification.verify(self._context, plan)

    def routes(self) -> builtins.list[Route]:
        return routes.current(self._context)

    def set_routes(self, table: Iterable[Route]) -> None:
        checked = [make_route(*route) for route in table]
        routes.replace(self._context, checked)
