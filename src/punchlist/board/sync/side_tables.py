"""Reading the routing table and the plans table."""

from ...model.errors import Refused, invalid, quote
from ...model.event import PLAN, ROUTES
from ...model.routing import make_route
from ...model.status import word_key
from ...tasks import plans, routes
from ...tasks.unit_of_work import UnitOfWork
from .. import columns
from ..document import Document
from ..offers import PLAN_EDITS
from ..render import route_subject
from ..table import Row, Table
from .matching import OVERFLOW, Place
from .notices import RULINGS, NoticeCollector
from .three_way import MergeBase, comparable


def _values(table: Table, row: Row) -> dict[str, str]:
    if table.overflows(row):
        raise invalid(OVERFLOW)
    typed = table.cells(row)
    return {
        field: columns.read(table.kind, field, typed.get(field, "")) for field in columns.COLUMNS[table.kind]
    }


def read_routes(uow: UnitOfWork, document: Document, merge_base: MergeBase, notices: NoticeCollector) -> None:
    """Order matters among routes, so the table is merged as one value."""
    tables = document.tables("routes")
    now = routes.current(uow)
    # For a table without that column. Of routes that are alike otherwise, it shows the one that has none.
    next_stages = {route[:3]: route.next for route in sorted(now, key=lambda route: not route.next)}
    typed, rows = [], []
    for table in tables:
        for row in table.entries():
            try:
                route = make_route(*_values(table, row).values())
            except Refused as refusal:
                notices.unread(row, refusal.message)
                continue
            row.subject = route_subject(route)
            typed.append(
                route if "next" in table.fields else route._replace(next=next_stages.get(route[:3], ""))
            )
            rows.append(row)
    if not tables or (not document.footer and typed == now[: len(typed)]):
        return  # the table is absent, or may be cut off
    ruling = merge_base.rule(
        ROUTES, ROUTES, *(comparable(ROUTES, [*map(list, side)]) for side in (typed, now))
    )
    if ruling == "apply":
        routes.replace(uow, typed)
    if ruling in ("apply", "mended"):
        notices.mended(None, ROUTES)
    elif ruling != "ignore":
        text = "\n".join(row.text.strip() for row in rows)
        line = rows[0].line if rows else None
        notices.say(
            line,
            f"The routing table was not taken. {RULINGS[ruling]} It read:\n{text}",
            field=ROUTES,
            offer={"value": typed} if ruling == "undone" else None,
        )


def read_new_plans(
    uow: UnitOfWork, document: Document, merge_base: MergeBase, notices: NoticeCollector
) -> None:
    seen = set()
    for table in document.tables("plans"):
        for row in table.entries():
            try:
                values = _values(table, row)
                if values["name"] in seen:
                    raise invalid(f"Another row is named {quote(values['name'])}.")
                seen.add(values["name"])
                if not uow.plans.get(values["name"]):
                    plans.create(uow, values["name"], values["title"], values["spec"])
                    merge_base.note_added(
                        PLAN + values["name"],
                        {"title": values["title"], "spec": values["spec"], "status": "open"},
                    )
                row.subject = values["name"].strip()
            except Refused as refusal:
                notices.unread(row, refusal.message)


def read_plan_edits(
    uow: UnitOfWork, document: Document, merge_base: MergeBase, notices: NoticeCollector
) -> None:
    """This comes after the tasks, since a plan closes only when they are finished."""
    for table in document.tables("plans"):
        for row in table.entries():
            if not (name := row.subject):
                continue
            values = _values(table, row)
            values["status"] = word_key(values["status"]) or "open"
            for field, edit in PLAN_EDITS.items():
                if field not in table.cells(row):
                    continue
                now = comparable(field, getattr(plans.get(uow, name), field))
                ruling = merge_base.rule(PLAN + name, field, comparable(field, values[field]), now)
                why = RULINGS.get(ruling)
                try:
                    if ruling == "apply":
                        edit(uow, name, values[field])
                except Refused as refusal:
                    why = refusal.message
                if why:
                    offer = {"value": values[field]} if ruling == "undone" else None
                    notices.cell(
                        Place(table, row, field),
                        PLAN + name,
                        f"the plan {quote(name)}",
                        field,
                        why,
                        offer=offer,
                    )
                elif ruling in ("apply", "mended"):
                    notices.mended(PLAN + name, field)
