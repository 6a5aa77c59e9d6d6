"""Rows whose work, or whose task itself, waits for a person. A board shows that, and approves no work."""

from ...model.event import Action
from ...model.policy import ClaimMode
from ...model.status import state_of, word_key
from ...model.task import Task, stage_of
from ...tasks.unit_of_work import UnitOfWork
from .. import cells, columns
from .matching import Entry


def shown(entry: Entry) -> ClaimMode | None:
    """What the row says that a person has to approve."""
    typed = cells.name(entry.cells.get("hold", ""))
    return next((hold for hold, words in columns.AWAITING.items() if words == typed), None)


def advice(task: Task) -> str:
    return f"Run `punchlist approve {task.id}`, or `punchlist reject {task.id} WHY`."


def withdraws_by_mistake(task: Task, cell: str) -> bool:
    """Whether this status would take work out of review, and may be an answer like `approved`, or half typed."""
    status = cells.name(cell)
    is_plain = word_key(status) == word_key(stage_of(task)) or state_of(status) in ("blocked", "cancelled")
    return task.hold == ClaimMode.REVIEW and not is_plain


def follow(uow: UnitOfWork, task: Task, entry: Entry) -> None:
    """Let a task that this store has only from a board wait as its row does."""
    said = shown(entry)
    if said == ClaimMode.APPROVAL and task.state == "blocked":
        uow.save(task, task._replace(hold=said), Action.EDITED)
    elif task.hold in (ClaimMode.SHARED, ClaimMode.REVIEW) and task.owner == cells.name(
        entry.cells.get("owner", "")
    ):
        set_hold(uow, task, ClaimMode.REVIEW if said == ClaimMode.REVIEW else ClaimMode.SHARED)


def set_hold(uow: UnitOfWork, task: Task, hold: ClaimMode) -> None:
    """Work that waits in this store is not for a board to move."""
    if hold != task.hold and not uow.submissions.open_of(task.id):
        uow.save(task, task._replace(hold=hold), Action.EDITED)
