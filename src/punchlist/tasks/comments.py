"""Comments on tasks."""

from ..model import fields
from ..model.comment import Comment
from ..model.errors import invalid
from ..model.event import Action
from ..model.run import Run
from .transactions import reads, writes
from .unit_of_work import UnitOfWork

_LONGEST_QUOTED = 1_000  # bytes


@writes()
def add(
    uow: UnitOfWork,
    reference: str,
    text: str,
    path: str | None = None,
    line: int | None = None,
    deleted: str | None = None,
) -> Comment:
    """Anyone may comment on any task."""
    task, text = uow.get(reference), uow.scrubbed({"text": text})["text"]
    if not fields.text("comment", text).strip():
        raise invalid("The comment cannot be empty.")
    if (line is not None and not (type(line) is int and 0 < line < 10**9)) or bool(path) != bool(line):
        raise invalid("A comment on a line needs a path, and a line number from 1 up.")
    comment = Comment(
        uow.comments.next_id(),
        task.id,
        uow.caller.name,
        uow.now,
        text,
        fields.name_or_none("path", path),
        line,
        int(uow.caller.run_task == task.id),
        deleted and fields.tail(uow.scrubbed({"text": deleted})["text"], _LONGEST_QUOTED),
    )
    uow.comments.insert(comment)
    uow.record(Action.COMMENTED, task.id, text=text, path=comment.path, line=line)
    return comment


@reads
def of_task(uow: UnitOfWork, task_id: str) -> list[Comment]:
    return uow.comments.of_task(task_id)


def undelivered(uow: UnitOfWork, run: Run) -> list[Comment]:
    """Others' comments that the run has not been given."""
    return [each for each in uow.comments.of_task(run.task) if each.id > run.delivered and not each.own]
