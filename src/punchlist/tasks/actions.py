"""What a worker or a person does to tasks."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model import fields as field_rules
from ..model import graph
from ..model.claim import require_own_task
from ..model.errors import Code, Refused, invalid, quote
from ..model.lifecycle import Verb, require_verb
from ..model.policy import RUN_MODES
from ..model.proof import Proof
from ..model.status import BLOCKED, CANCELLED, DONE, IN_PROGRESS, PENDING, asks_a_person
from ..model.task import Task, label, stage_of
from . import queries, subtasks, transitions
from .context import Context
from .queries import Filter
from .transactions import reads, write, writes
from .unit_of_work import UnitOfWork


class Completed(NamedTuple):
    """The task, and those that its completion made ready."""

    task: Task
    unblocked: list[Task]


class Clash(Refused):
    """Someone else has changed fields that an edit changes too."""

    def __init__(self, theirs: dict[str, str]) -> None:
        changes = (f"its {field_rules.label(name)} to {quote(text, 300)}" for name, text in theirs.items())
        super().__init__(Code.CHANGED_MEANWHILE, f"Someone has set {', and '.join(changes)} meanwhile.")
        self.theirs = theirs


@writes()
def edit(uow: UnitOfWork, reference: str, fields: Mapping[str, Any], *, force: bool = False) -> Task:
    return transitions.change(uow, uow.get(reference), fields, force=force)


@writes()
def edit_as_seen(uow: UnitOfWork, reference: str, typed: Mapping[str, Any], seen: Mapping[str, Any]) -> Task:
    """Apply the fields that were changed from how they were `seen`, unless someone else has changed one too."""
    task = uow.get(reference)
    typed, seen = field_rules.clean(typed, uow.now), field_rules.clean(seen, uow.now)
    edit = {name: value for name, value in typed.items() if name not in seen or value != seen[name]}
    now = {name: getattr(task, name) for name in edit if name in seen}
    clashes = {
        name: field_rules.as_text(task, name)
        for name, value in now.items()
        if (value.replace("\r\n", "\n") if isinstance(value, str) else value) not in (seen[name], edit[name])
    }
    if clashes:
        raise Clash(clashes)
    return transitions.change(uow, task, edit) if edit else task


def claim(
    context: Context, reference: str | None = None, wanted: Filter = Filter(), *, force: bool = False
) -> Task | None:
    """Start the named task, or the next one that matches. None means that nothing is ready."""

    def work(uow: UnitOfWork) -> Task | None:
        if reference:
            task: Task | None = uow.get(reference, lock=True)
        else:
            # A dispatched run that asks for work gets the task that it was started for.
            handed = [
                t for t in uow.tasks.many(list(context.tokens.given)) if t.token == context.tokens.given[t.id]
            ]
            task = handed[0] if handed else queries.next_task(uow, wanted, lock=True)
        if task:
            require_own_task(uow.caller, task, RUN_MODES)
        return task and transitions.change(uow, task, {"status": IN_PROGRESS}, force=force)

    task = write(context, work, exclusive=not reference and bool(wanted.status or wanted.test()))
    if task and task.has_links and context.engine.has_clones():
        from . import blocker_work

        for blocker, commit in blocker_work.missing_here(context, task).items():
            context.engine.warn(
                f"This checkout lacks the work of the blocker {blocker}. `git merge {commit[:12]}` brings it in."
            )
    return task


@writes()
def release(uow: UnitOfWork, reference: str, note: str = "", *, force: bool = False) -> Task:
    """Give up a claim: the task goes back to the stage that it was taken from."""
    task = uow.get(reference)
    require_verb(task, Verb.RELEASE)
    return transitions.change(uow, task, {"status": stage_of(task), "note": note}, force=force)


def complete(
    context: Context,
    reference: str,
    proof: Proof | str | None = None,
    note: str = "",
    *,
    force: bool = False,
    no_test: str = "",
    met: Sequence[str] = (),
    unmet: Sequence[str] = (),
    dispute: str = "",
) -> Completed:
    """Run the task's check and mark it done. A ready task needs no claim first.

    The last four are an agent's account of its work, which goes with its submission.
    """
    edit: dict[str, Any] = {"status": DONE, "proof": proof, "note": note}
    if context.site or no_test or met or unmet:
        from . import accounts

        edit |= accounts.take(context, reference, no_test, met, unmet, dispute)
    return _complete(context, reference, edit, force)


@writes(exclusive=False)
def _complete(uow: UnitOfWork, reference: str, edit: dict[str, Any], force: bool) -> Completed:
    task = uow.get(reference, lock=True)
    require_verb(task, Verb.DONE)
    task = transitions.change(uow, task, edit, force=force)
    finished = [each for each in (task, *subtasks.ancestors(uow, task)) if each.state == "done"]
    dependents = [each for one in finished for each in uow.tasks.dependents(one.id)]
    dependents += [below for each in dependents for below in subtasks.descendants(uow, each)]
    dependents += uow.tasks.many([one.parent for one in finished if one.parent])
    return Completed(task, list({each.id: each for each in dependents if each.ready}.values()))


def block(context: Context, reference: str, reason: str, *, force: bool = False) -> Task:
    return edit(context, reference, {"status": BLOCKED, "blocked_reason": reason}, force=force)


def cancel(context: Context, reference: str, reason: str = "", *, force: bool = False) -> Task:
    return edit(context, reference, {"status": CANCELLED, "blocked_reason": reason}, force=force)


@writes()
def reopen(uow: UnitOfWork, reference: str, answer: str = "", status: str | None = None) -> Task:
    """Put a blocked or finished task back to work. An answer goes to the notes, with its question."""
    task = uow.get(reference)
    if asks_a_person(task.status):  # open, but it waits for an answer as a blocked task does
        stage = status or ("" if asks_a_person(task.last_stage or "") else task.last_stage) or PENDING
    else:
        require_verb(task, Verb.REOPEN)
        stage = status or (task.state == "blocked" and task.last_stage) or PENDING
    return transitions.change(uow, task, {"status": stage, "note": answer})


def answer(context: Context, reference: str, text: str) -> Task:
    if not text.strip():
        raise invalid("Type an answer. To go on without one, use `punchlist reopen`.")
    return reopen(context, reference, text)


@writes()
def named(
    uow: UnitOfWork, references: Sequence[str], answer: str = "", stage: str | None = None
) -> list[Task]:
    return _reopen(uow, [uow.get(reference) for reference in references], answer, stage)


@writes()
def matching(uow: UnitOfWork, wanted: Filter, answer: str = "", stage: str | None = None) -> list[Task]:
    """A filter that names no status takes only blocked and failed tasks, and leaves finished ones alone."""
    found = queries.page(uow, wanted._replace(view="all" if wanted.status else "asked"))
    return _reopen(uow, found.tasks, answer, stage)


def _reopen(uow: UnitOfWork, tasks: list[Task], answer: str, stage: str | None) -> list[Task]:
    blockers = {task.id: task.blocked_by for task in tasks}
    ordered, _ = graph.in_order(blockers)
    # A task cannot be reopened while a finished one builds on it.
    for task_id in reversed(ordered):
        reopen(uow, task_id, answer, stage)
    return uow.tasks.many(list(blockers))


def stamp(task: Task) -> int:
    """It changes when the task is moved or claimed, or asks another question."""
    return zlib.crc32(ascii((task.status, task.hold, task.claimed_at, task.blocked_reason)).encode())


@reads
def require_as_seen(uow: UnitOfWork, reference: str, seen: str) -> None:
    task = uow.get(reference)
    if seen != str(stamp(task)):
        why = f": {quote(task.blocked_reason, 300)}" if task.blocked_reason else ""
        raise Refused(
            Code.CHANGED_MEANWHILE,
            f"{label(task)} has changed meanwhile, and is {task.status}{why}. Do it again if you still mean it.",
        )
