"""What is said of a task's work in finishing it: why no test shows it, and which criteria it meets."""

from collections.abc import Sequence
from threading import Event
from typing import Any

from ..model import criteria, fields
from ..model.evidence import Account
from ..model.status import BLOCKED
from ..model.task import Task
from ..system.masking import scrubbed
from .context import Context
from .transactions import reads
from .unit_of_work import UnitOfWork


def take(
    context: Context, reference: str, no_test: str, met: Sequence[str], unmet: Sequence[str], dispute: str
) -> dict[str, Any]:
    """A run in a clone tells its dispatcher. For any other caller, this gives what else changes in the task."""

    def clean(text: str) -> str:
        return scrubbed(fields.text("reason", text)).strip()

    task, is_own = _with_holder(context, reference)
    named = (criteria.claims(map(clean, each), task.acceptance) for each in (met, unmet))
    account = Account(clean(no_test), next(named), next(named), clean(dispute))
    if is_own and context.site and context.site.on_finish:
        with context.site.waiting():
            context.site.on_finish(account, context.cancel or Event())
        return {}
    if account.unmet:  # there is no submission to hold
        said = " ".join(f"Criterion {number} is not met: {why}" for number, why in account.unmet.items())
        return {"status": BLOCKED, "proof": None, "blocked_reason": said}
    return {"no_test": account.no_test} if account.no_test and not context.is_pinned else {}


@reads
def _with_holder(uow: UnitOfWork, reference: str) -> tuple[Task, bool]:
    task = uow.get(reference)
    return task, task.id == uow.caller.run_task and task.token == uow.caller.tokens.get(task.id)
