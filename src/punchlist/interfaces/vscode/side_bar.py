"""What a person does from the side bar. Each action takes a row's key, and gives a sentence about the result."""

from collections.abc import Callable

from ...board import notices
from ...dispatch import decisions, steering
from ...landing import reviews
from ...model.errors import invalid
from ...model.policy import ClaimMode
from ...model.task import label
from ...tasks import actions, queries
from ...tasks.context import Context


def _answer(context: Context, key: str, text: str) -> str:
    if not text.strip():
        raise invalid("Type an answer. To go on without one, use Try Again.")
    task = actions.reopen(context, key, text)
    return f"Answered {label(task)}, which is {task.status} again."


def _retry(context: Context, key: str) -> str:
    task = (actions.release if queries.get(context, key).stale else actions.reopen)(context, key)
    return f"{label(task)} is {task.status} again."


def _stop(context: Context, key: str, text: str) -> str:
    task = steering.stop(context, key, text)
    return f"Stopped the run on {label(task)}, which is {task.status}."


def _approve(context: Context, key: str, head: str) -> str:
    """`head` is the commit that the person was shown. It is empty for a new task, and so matches no work."""
    task, submission, _ = decisions.approve(context, [key], head).judged[0]
    if not submission:
        return f"Approved {label(task)}."
    if task.state == "done":
        return f"Landed {label(task)} on {submission.branch}."
    if task.hold == ClaimMode.QUEUE:
        return f"Approved {label(task)}, which is in the merge queue."
    return f"Approved {label(task)}, but it has not landed. {(submission.reason or '')[:500]}".strip()


def _reject(context: Context, key: str, head: str, text: str) -> str:
    task = reviews.reject(context, key, text, head, was_open=True).task
    return f"Rejected {label(task)}, which is {task.status}."


def _stop_waiting(context: Context, key: str) -> str:
    cancelled = [each.id for each in queries.details(context, key).blockers if each.state == "cancelled"]
    task = actions.edit(context, key, {"remove_blocked_by": cancelled})
    return f"{label(task)} no longer waits for a cancelled task."


def _dismiss(context: Context, key: str) -> str:
    notices.dismiss_numbered(context, int(key))
    return "Dismissed the notice."


_ACTIONS: dict[str, Callable[..., str]] = {
    "answer": _answer,
    "retry": _retry,
    "stop": _stop,
    "approve": _approve,
    "reject": _reject,
    "stopWaiting": _stop_waiting,
    "dismiss": _dismiss,
}


def act(context: Context, action: str, key: str, stamp: int | None = None, **params: str) -> str:
    """An action is bound to the row's stamp, except that a verdict is bound to the commit that was shown."""
    if stamp is not None and "head" not in params:
        actions.require_as_seen(context, key, str(stamp))
    return _ACTIONS[action](context, key, **params)
