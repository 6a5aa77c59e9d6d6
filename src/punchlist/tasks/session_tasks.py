"""The use cases of the session tools. Each also gives the revision that its answer belongs to."""

from collections.abc import Mapping
from typing import Any

from ..model.status import PENDING
from ..model.task import Task
from . import adding, queries, transitions
from .queries import Details, Filter, Page
from .transactions import reads, writes
from .unit_of_work import UnitOfWork


@writes(creates=True)
def create(uow: UnitOfWork, draft: Mapping[str, Any]) -> tuple[Task, int]:
    return adding.add(uow, [draft], duplicates=True).created[0], uow.revision()


@writes()
def update(uow: UnitOfWork, reference: str, fields: Mapping[str, Any], *, force: bool) -> tuple[Task, int]:
    task = uow.get(reference)
    if fields.get("status") == PENDING:  # these tools show every stage as pending, so the task keeps its own
        fields = {**fields, "status": task.status if task.state == "open" else task.stage or PENDING}
    return transitions.change(uow, task, fields, force=force), uow.revision()


@reads
def listed(uow: UnitOfWork, view: str, limit: int) -> tuple[Page, int]:
    return queries.page(uow, Filter(view), limit), uow.revision()


@reads
def details(uow: UnitOfWork, reference: str) -> tuple[Details, int]:
    return queries.details(uow, reference), uow.revision()
