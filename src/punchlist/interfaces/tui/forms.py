"""Each change that the keyboard can make, as a form over a use case."""

from collections.abc import Callable
from typing import Any

from ...board import notices
from ...dispatch import steering
from ...model import fields
from ...model.failure import reason_of
from ...model.fields import DEFAULT_PRIORITY
from ...model.need import Need
from ...model.policy import ClaimMode
from ...model.task import Task
from ...tasks import actions, adding, queries
from ...tasks.context import Context
from ..text.steering import delivery_text
from .dialogs import Form

_FIRST = ("title", "priority", "status", "tags", "blocked_by", "parent", "plan", "assignee", "check")
_LEFT_OUT = ("paths", "not_before", "every", "notes")  # so that the form fits a small terminal
_FIELDS = {
    "After (ids)" if name == "blocked_by" else fields.label(name).capitalize(): name
    for name, field in fields.declared(*_FIRST, "description", "acceptance", without=_LEFT_OUT).items()
    if field.form is not None
}


def _shown(task: Task, *labels: str) -> dict[str, str]:
    return {label: fields.as_text(task, _FIELDS[label]) for label in labels or _FIELDS}


def _fields(typed: dict[str, str]) -> dict[str, Any]:
    return fields.from_form({_FIELDS[label]: value for label, value in typed.items()})


def _as_seen(context: Context, task: Task) -> str:
    """The task's id, unless it has moved on while the form was open."""
    actions.require_as_seen(context, task.id, str(actions.stamp(task)))
    return task.id


def add(context: Context, plan: str | None) -> Form:
    def submit(typed: dict[str, str]) -> str:
        created, skipped = adding.add(
            context, [{"priority": DEFAULT_PRIORITY, "plan": plan, **_fields(typed)}]
        )
        return f"Added {created[0].id}" if created else f"{skipped[0].id} has that title already."

    return Form("Add a task", _shown(Task("", "", priority=DEFAULT_PRIORITY, plan=plan)), submit)


def edit(context: Context, task: Task, *labels: str) -> Form:
    return Form(
        f"Edit {task.id}",
        _shown(task, *labels),
        lambda typed: f"Updated {actions.edit(context, task.id, _fields(typed)).id}",
    )


def _prioritise(context: Context, task: Task) -> Form:
    return edit(context, task, "Priority")


def block(context: Context, task: Task) -> Form:
    def submit(typed: dict[str, str]) -> str:
        return f"Blocked {actions.block(context, _as_seen(context, task), typed.get('Reason', '')).id}"

    return Form(f"Block {task.title}", {"Reason": ""}, submit)


def cancel(context: Context, task: Task) -> Form:
    def submit(typed: dict[str, str]) -> str:
        return f"Cancelled {actions.cancel(context, _as_seen(context, task), typed.get('Reason', '')).id}"

    return Form(f"Cancel {task.title}", {"Reason": ""}, submit)


def complete(context: Context, task: Task) -> Form:
    def submit(typed: dict[str, str]) -> str:
        _, unblocked = actions.complete(context, _as_seen(context, task), typed.get("Proof"))
        return f"Done: {task.id}" + (f", which unblocked {len(unblocked):,}" if unblocked else "")

    check = context.project.settings.check_for(task.check)
    about = (
        f"This runs the check {check}." if check else "A proof is commit:SHA, file:PATH or your own words."
    )
    return Form(f"Complete {task.title}", {"Proof": ""}, submit, about)


def put_back(context: Context, task: Task) -> Form:
    """Release an active task, or reopen a blocked or finished one."""

    def release(typed: dict[str, str]) -> str:
        actions.release(context, _as_seen(context, task), typed.get("Note", ""), force=not task.stale)
        return f"Released {task.id}"

    def reopen(typed: dict[str, str]) -> str:
        return f"Reopened {actions.reopen(context, _as_seen(context, task), typed.get('Answer', '')).id}"

    if task.state == "active":
        about = "Its lease has ended." if task.stale else f"This takes it from {task.owner}, by force."
        if task.hold == ClaimMode.REVIEW:
            about = "This withdraws its work from review. To reject it with a reason, press Esc and then D."
        return Form(f"Release {task.title}", {"Note": ""}, release, about)
    return Form(f"Reopen {task.title}", {"Answer": ""}, reopen, reason_of(task)[:600])


def comment(context: Context, task: Task, *, now: bool = False) -> Form:
    def submit(typed: dict[str, str]) -> str:
        return delivery_text(steering.comment(context, task.id, typed.get("Comment", ""), now=now), "M")

    about = "This interrupts a running agent, which then goes on with it." if now else ""
    return Form(f"Comment on {task.title}", {"Comment": ""}, submit, about)


def _interrupt(context: Context, task: Task) -> Form:
    return comment(context, task, now=True)


def stop(context: Context, task: Task) -> Form:
    def submit(typed: dict[str, str]) -> str:
        return f"Stopped {steering.stop(context, _as_seen(context, task), typed.get('Reason', '')).id}"

    about = "This ends its run, keeps the work and blocks the task. r lets it go on."
    return Form(f"Stop {task.title}", {"Reason": ""}, submit, about)


BY_KEY: dict[str, Callable[[Context, Task], Form]] = {
    "e": edit,
    "p": _prioritise,
    "b": block,
    "x": cancel,
    "d": complete,
    "r": put_back,
    "m": comment,
    "M": _interrupt,
    "s": stop,
}


def for_need(context: Context, need: Need) -> Form:
    def dismiss(_typed: dict[str, str]) -> None:
        notices.dismiss_numbered(context, int(need.key))

    def stop_waiting(_typed: dict[str, str]) -> str:
        return f"Updated {actions.edit(context, need.key, {'remove_blocked_by': need.blockers}).id}"

    if need.kind == "stuck":
        return Form(f"Let {need.title} go on without it", {}, stop_waiting, need.text[:600])
    if not need.task and need.kind != "notice":
        about = (
            f"{need.text[:600]}\n{'Run' if need.kind == 'queue' else 'Mend that, then run'} `{need.command}`."
        )
        return Form(need.title, {}, lambda _typed: None, about)
    if need.kind == "notice":
        return Form("Dismiss this notice", {}, dismiss, need.text[:600])
    return put_back(context, queries.get(context.without_board(), need.key))
