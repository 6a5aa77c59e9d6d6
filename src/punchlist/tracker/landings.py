"""What the merge queue has recorded of landing a task."""

from collections.abc import Callable
from typing import Any

from ..config.project import Project
from ..model.event import Action
from ..model.proof import Proof
from ..model.run import UNCOUNTED
from ..model.status import DONE
from ..model.task import Task
from . import transitions
from .check_results import CheckResults
from .context import Context
from .transactions import reads, write, writes
from .unit_of_work import UnitOfWork


@reads
def queued(uow: UnitOfWork, task_id: str) -> dict[str, Any] | None:
    """The last step in landing work that was finished, if nothing came of it."""
    for event in reversed(uow.history.about(task_id)):
        if event.action == Action.QUEUED:
            return dict(event.detail)
        judged = event.action == Action.RUN_ENDED and event.detail["outcome"] not in (*UNCOUNTED, "lost")
        if judged or event.action in (
            Action.COMPLETED,
            Action.MOVED,
            Action.BLOCKED,
            Action.CANCELLED,
            Action.REOPENED,
        ):
            break
    return None


@reads
def landed_blockers(uow: UnitOfWork, task: Task) -> dict[str, str]:
    """The commit with which each of its blockers went through the merge queue, by id."""
    return {
        blocker.id: blocker.proof.value
        for blocker in uow.tasks.many(task.blocked_by)
        if blocker.proof
        and blocker.proof.kind == "commit"
        and any(event.detail.get("commit") == blocker.proof.value for event in uow.history.about(blocker.id))
    }


@writes()
def record_queued(uow: UnitOfWork, task_id: str, branch: str, note: str, commit: str | None) -> None:
    uow.record(Action.QUEUED, task_id, branch=branch, note=note, commit=commit)


def complete(
    context: Context, task_id: str, proof: Proof, note: str, checkout: Project, move: Callable[[], None]
) -> None:
    """Run the check in `checkout`, and move the branch only if the claim then still stands."""

    def work(uow: UnitOfWork) -> None:
        transitions.change(uow, uow.get(task_id), {"status": DONE, "proof": proof, "note": note})
        if not uow.check_results.pending:
            move()

    write(context, work, check_results=CheckResults(checkout, context.cancel))
