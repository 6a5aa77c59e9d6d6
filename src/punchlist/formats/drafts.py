"""Previewing and adding a drafted plan. It goes in as an import does, so its file gives the same result."""

from typing import Any, NamedTuple

from ..model import fields, graph
from ..model.errors import Code, Refused, invalid, past_limit, quote
from ..model.task import Task
from ..tasks import plans
from ..tasks.context import Context
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import draft, importing, task_list
from .draft import Document


class Draft(NamedTuple):
    document: Document
    tasks: list[Task]  # those that are new
    skipped: int  # tasks that the plan has already

    @property
    def plan(self) -> str:
        return str(self.document["plan"]["name"])

    @property
    def critical_path(self) -> list[Task]:
        """The longest chain of tasks that wait for each other. A parent is no step, since nobody works on it."""
        by_id = {task.id: task for task in self.tasks}
        waits = graph.with_subtasks(
            {task.id: task.blocked_by for task in self.tasks}, {task.id: task.parent for task in self.tasks}
        )
        parents = {task.parent for task in self.tasks}
        chains: dict[str, list[Task]] = {}
        for task_id in graph.in_order(waits)[0]:
            before = max((chains[each] for each in waits[task_id] if each in chains), key=len, default=[])
            chains[task_id] = before if task_id in parents else [*before, by_id[task_id]]
        return max(chains.values(), key=len, default=[])

    def to_json(self) -> dict[str, Any]:
        return {
            "plan": self.document["plan"],
            "tasks": [task.to_json() for task in self.tasks],
            "total": len(self.tasks),
            "skipped": self.skipped,
            "critical_path": [task.id for task in self.critical_path],
        }


@reads
def require_fit(uow: UnitOfWork, name: str, spec: str) -> str:
    """The name of a plan that can take this spec and new tasks. It need not exist."""
    name = fields.required("plan", name)
    if len(name) > plans.MAX_NAME:
        raise past_limit(f"A plan's name is past the limit of {plans.MAX_NAME} characters.")
    if not fields.text("spec", spec, fields.MAX_SPEC).strip():
        raise invalid("The spec is empty.")
    plans.require_open(uow, name)
    if (plan := uow.plans.get(name)) and plan.spec not in ("", spec):
        raise Refused(
            Code.DUPLICATE_PLAN,
            f"The plan {quote(name)} has another spec. Name a new plan, or replace that spec first with "
            "`punchlist plan edit NAME --spec FILE`.",
        )
    return name


@writes()
def give_spec(uow: UnitOfWork, name: str, spec: str) -> None:
    """Never in place of another spec."""
    plans.set_spec(uow, require_fit(uow, name, spec), spec)


def preview(context: Context, document: Document) -> Draft:
    """What `add` would add. Nothing is changed."""
    return _import(context, document, dry_run=True)


def add(context: Context, document: Document) -> Draft:
    """Add the plan with its spec and all its new tasks, or nothing.

    The document is checked again, since it may have been to a browser and back.
    """
    return _import(context, document, dry_run=False)


def _import(context: Context, document: Document, *, dry_run: bool) -> Draft:
    if not isinstance(plan := document.get("plan"), dict):
        raise invalid("A draft needs a plan, with its name and its spec.")
    name = require_fit(context, plan.get("name", ""), plan.get("spec", ""))
    document = {"plan": plan, "tasks": draft.checked(document.get("tasks"))}
    imported = importing.import_source(context, task_list.read(document), plan=name, dry_run=dry_run)
    return Draft(document, imported.added, imported.skipped)
