"""A task's boxes in the checklist that it came from. They are ticked as its work lands, whatever its agent did."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .. import git
from ..execution.saving import Saved
from ..formats.ticks import Boxes
from ..git.checkout import Checkout
from ..git.history import PLAIN_MODES
from ..git.repository import Repository
from ..model.errors import InvalidInput
from ..model.task import NO_CHECK, Task
from ..tasks import subtasks
from ..tasks.context import Context
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork


def files_of_work(context: Context, repository: Repository, task: Task, saved: Saved) -> tuple[str, ...]:
    """The files that a run changed, less the checklist if it only ticked its task's boxes, or its parents'."""
    path = repository.prefix + (task.source_file or "")
    if not (saved.head and task.source_file and path in saved.files):
        return tuple(saved.files)
    line = [task, *(parent for parent, _ in _parents(context.without_board(), task))]
    own = [key for each in line for key in _keys(each)]
    blobs = [f"{commit}:{path}" for commit in (saved.base, saved.head)]
    with suppress(InvalidInput):  # the file has outgrown what a checklist can be
        old, new = (Boxes(each).ticked(own, anew=True) for each in git.read_blobs(repository.top, blobs))
        if old and old == new:
            return tuple(each for each in saved.files if each != path)
    return tuple(saved.files)


def tick(context: Context, repository: Repository, checkout: Checkout, task: Task) -> None:
    """Stage the ticks of the task, and of each parent that it finishes, if the checklist is committed."""
    path = repository.prefix + (task.source_file or "")
    entries = checkout.listed("ls-files", "--stage", "--", path) if task.source_file else []
    if not any(each.startswith(PLAIN_MODES) and each.endswith(f"\t{path}") for each in entries):
        return
    file = Path(checkout.top, path)
    with suppress(InvalidInput):
        boxes, due, finished = Boxes(file.read_bytes()), _keys(task), task
        for parent, children in _parents(context.without_board(), task):
            others = (each for each in children if each.id != finished.id and not each.finished)
            # Those that land in the same batch are ticked already, and not yet done.
            if parent.check not in (None, NO_CHECK) or not all(
                boxes.are_ticked(_keys(each)) for each in others
            ):
                break
            due, finished = [*due, *_keys(parent)], parent
        file.write_bytes(boxes.ticked(due))
        checkout.stage([path])


def _keys(task: Task) -> list[str]:
    return (task.source_boxes or "").split()


@reads
def _parents(uow: UnitOfWork, task: Task) -> list[tuple[Task, Sequence[Task]]]:
    """Its ancestors from the same file, nearest first, each with its subtasks."""
    above = (each for each in subtasks.ancestors(uow, task) if each.source_file == task.source_file)
    return [(each, uow.tasks.children(each.id)) for each in above]
