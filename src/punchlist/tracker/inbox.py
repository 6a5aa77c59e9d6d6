"""The list of what needs a person."""

from ..board.render import notice_text
from ..model.need import Need
from ..model.status import FAILED, asks_a_person, word_key
from ..model.task import Task
from ..store.tasks import Where
from .transactions import reads
from .unit_of_work import UnitOfWork

_MOST = 500  # of each kind


def _asking(uow: UnitOfWork) -> list[Task]:
    """The open tasks with a status like `needs input`, which a table or a board keeps as it was written."""
    statuses = {
        word_key(status): status
        for status, _ in uow.tasks.statuses(Where("current"))
        if asks_a_person(status)
    }
    return [
        task
        for status in statuses.values()
        for task in uow.tasks.page(Where(status=status), "priority", _MOST)
    ]


@reads
def needs(uow: UnitOfWork) -> list[Need]:
    def view(name: str) -> list[Task]:
        return uow.tasks.page(Where(name), "priority", _MOST)

    found = [
        Need(
            "failed" if word_key(t.status) == FAILED else "question",
            t.id,
            t.title,
            t.blocked_reason or t.message,
        )
        for t in view("held") + _asking(uow)
    ]
    found.sort(key=lambda need: need.kind == "failed")
    found += [
        Need("stale", t.id, t.title, f"The lease of {t.owner} ended at {t.lease_until}.")
        for t in view("stale")
    ]
    found += [Need("decayed", t.id, t.title, t.proof.summary) for t in view("decayed") if t.proof]
    return found + [Need("notice", str(n.id), "The board", notice_text(n)) for n in uow.notices.all()[:_MOST]]


@reads
def count(uow: UnitOfWork) -> int:
    return (
        sum(uow.tasks.counts(("held", "stale", "decayed")).values())
        + len(uow.notices.all())
        + len(_asking(uow))
    )
