"""Plans. A plan is open, then closed, then archived."""

from typing import Any, NamedTuple

from ..model import fields
from ..model.errors import Code, NotFound, Refused, invalid, past_limit, quote, some, suggestion
from ..model.event import PLAN, Action
from ..model.plan import Plan, PlanStatus
from ..model.spending import Spending
from ..model.task import label
from ..store.tasks import Where
from .transactions import reads, writes
from .unit_of_work import UnitOfWork

STATUSES: tuple[PlanStatus, ...] = ("open", "closed", "archived")
MAX_NAME = 200


@reads
def get(uow: UnitOfWork, name: str) -> Plan:
    if plan := uow.plans.get(fields.required("plan", name)):
        return plan
    known = [plan.name for plan in uow.plans.all()]
    raise NotFound(
        Code.NOT_FOUND, f"There is no plan {quote(name)}.{suggestion(name, known) or ' Create it first.'}"
    )


@reads
def listed(uow: UnitOfWork, status: str | None = None) -> list[Plan]:
    """The plans with this status; with none, all but the archived."""
    if status not in (None, "all", *STATUSES):
        raise invalid(f"{quote(status)} is not a plan's status. Use {', '.join(STATUSES)} or all.")
    wanted = {None: STATUSES[:2], "all": STATUSES}.get(status, (status,))
    return [plan for plan in uow.plans.all() if plan.status in wanted]


@writes(creates=True)
def create(uow: UnitOfWork, name: str, title: str = "", spec: str = "") -> Plan:
    title, spec = fields.name_or_none("title", title) or "", fields.text("spec", spec, fields.MAX_SPEC)
    plan = Plan(fields.required("plan", name), title, "open", uow.now, spec)
    if len(plan.name) > MAX_NAME:
        raise past_limit(f"A plan's name is past the limit of {MAX_NAME} characters.")
    if uow.plans.get(plan.name):
        raise Refused(Code.DUPLICATE_PLAN, f"The plan {quote(plan.name)} already exists. Add tasks to it.")
    uow.plans.put(plan)
    uow.record(Action.ADDED, PLAN + plan.name, after=plan.to_json())
    return plan


def ensure(uow: UnitOfWork, name: str) -> None:
    if not uow.plans.get(name):
        create(uow, name)


def admit(uow: UnitOfWork, name: str) -> int:
    """The number of a task that joins the plan."""
    ensure(uow, name)
    return uow.plans.next_number(name)


def require_open(uow: UnitOfWork, name: str | None) -> None:
    if name and (plan := uow.plans.get(name)) and plan.status != "open":
        raise Refused(
            Code.PLAN_CLOSED, f"The plan {quote(name)} is {plan.status}. Start a new plan for more work."
        )


@writes()
def retitle(uow: UnitOfWork, name: str, title: str) -> Plan:
    plan = get(uow, name)
    return _save(uow, plan, plan._replace(title=fields.name_or_none("title", title) or ""), Action.EDITED)


@writes()
def set_spec(uow: UnitOfWork, name: str, spec: str) -> Plan:
    plan = get(uow, name)
    return _save(uow, plan, plan._replace(spec=fields.text("spec", spec, fields.MAX_SPEC)), Action.EDITED)


@writes()
def advance(uow: UnitOfWork, name: str, status: str) -> Plan:
    """Close or archive a plan whose tasks are all finished."""
    plan = get(uow, name)
    following = [later for later in STATUSES[STATUSES.index(plan.status) :] if later == status]
    if not following:
        raise Refused(
            Code.PLAN_CLOSED, f"The plan {quote(name)} is {plan.status}, and cannot become {quote(status)}."
        )
    if status != "open" and (unfinished := uow.tasks.page(Where("current", plan=plan.name), "age")):
        raise Refused(
            Code.PLAN_UNFINISHED,
            f"The plan {quote(name)} has open tasks: {some(map(label, unfinished))}. Finish or cancel them.",
        )
    return _save(
        uow, plan, plan._replace(status=following[0]), Action(status) if status != "open" else Action.EDITED
    )


def _save(uow: UnitOfWork, before: Plan, after: Plan, action: Action) -> Plan:
    if changed := [name for name in Plan._fields if getattr(before, name) != getattr(after, name)]:
        uow.plans.put(after)
        uow.record(action, PLAN + after.name, *({n: getattr(p, n) for n in changed} for p in (before, after)))
    return after


class Progress(NamedTuple):
    """A plan, with the number of its tasks: all, done and unfinished."""

    plan: Plan
    total: int
    done: int
    open: int

    def to_json(self) -> dict[str, Any]:
        return self.plan.to_json() | {"total": self.total, "done": self.done, "open": self.open}


@reads
def progress(uow: UnitOfWork, name: str) -> Progress:
    plan = get(uow, name)
    return Progress(
        plan, *(uow.tasks.count(Where(view, plan=plan.name)) for view in ("all", "completed", "current"))
    )


@reads
def progress_of_all(uow: UnitOfWork, status: str | None = None) -> list[Progress]:
    return [progress(uow, plan.name) for plan in listed(uow, status)]


@reads
def spending(uow: UnitOfWork, name: str) -> Spending:
    """What the runs on the plan's tasks have cost."""
    return uow.activity.spending_of_plan(get(uow, name).name)
