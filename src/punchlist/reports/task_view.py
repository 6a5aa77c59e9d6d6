"""All that is known of one task."""

from typing import NamedTuple

from ..model.comment import Comment
from ..model.run import Run
from ..model.spending import Spending, total
from ..model.submission import Submission
from ..model.task import LinkKind, Task
from ..tasks import queries
from ..tasks.queries import Details
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork
from ..workers import runs


class TaskView(NamedTuple):
    details: Details
    runs: list[Run]
    comments: list[Comment]
    found: list[Task]  # those that its runs added
    submission: Submission | None  # the latest

    @property
    def spending(self) -> Spending:
        return total([Spending(1, run.tokens, run.cost) for run in self.runs])


@reads
def show(uow: UnitOfWork, reference: str) -> TaskView:
    details = queries.details(uow, reference)
    task_id = details.task.id
    found = uow.tasks.linked_from(task_id, LinkKind.FOUND_IN)
    return TaskView(
        details,
        runs.of_task(uow, task_id),
        uow.comments.of_task(task_id),
        found,
        uow.submissions.latest(task_id),
    )
