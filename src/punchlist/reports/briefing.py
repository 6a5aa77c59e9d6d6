"""What an agent should know at the start of its work."""

from typing import NamedTuple

from ..model.need import Need
from ..store.tasks import Where
from ..tasks.queries import Filter, Page, page
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork
from . import needs as inbox

_SHOWN = 8  # tasks in each section


class Briefing(NamedTuple):
    total: int
    done: int
    sections: dict[str, Page]  # by heading
    needs: list[Need]
    all_needs: int  # their number, of which `needs` may have only the first


@reads
def briefing(uow: UnitOfWork) -> Briefing:
    yours = uow.tasks.owned_by(uow.caller.name)
    views = {
        "in_progress": "active",
        "due": "due",
        "ready": "ready",
        "needs_a_person": "held",
        "decayed": "decayed",
    }
    sections = {"yours": Page(yours, len(yours))} | {
        name: page(uow, Filter(view), _SHOWN) for name, view in views.items()
    }
    return Briefing(
        uow.tasks.count(Where()),
        uow.tasks.count(Where("completed")),
        sections,
        inbox.needs(uow),
        inbox.count(uow),
    )
