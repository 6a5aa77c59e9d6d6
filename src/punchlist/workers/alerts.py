"""Keeping each worker's alerts. They outlast the worker, until the next dispatch begins."""

import contextlib
from collections.abc import Collection, Iterator

from ..model.errors import Code, NotFound, PunchlistError, Refused
from ..model.faults import Alert, AlertKind
from ..tasks.context import Context
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork


@reads
def current(uow: UnitOfWork) -> list[Alert]:
    """One for each agent or check, less the rests that have ended."""
    standing = (alert for alert in uow.alerts.all() if not alert.until or alert.until > uow.now)
    return list({(alert.kind, alert.name): alert for alert in standing}.values())


@writes()
def replace(uow: UnitOfWork, worker_id: str, alerts: Collection[Alert]) -> None:
    uow.alerts.remove(worker_id)
    for alert in alerts:
        uow.alerts.insert(alert._replace(worker=worker_id))


@writes()
def clear_old(uow: UnitOfWork) -> None:
    """Those of workers that have ended, since a new dispatch finds out for itself."""
    alive = {worker.id for worker in uow.workers.all()}
    ended = {alert.worker for alert in uow.alerts.all()} - alive
    for worker_id in ended:
        uow.alerts.remove(worker_id)


@contextlib.contextmanager
def noting_refusal(context: Context) -> Iterator[None]:
    """A dispatch that is refused may have had nobody watching, so the next `status` says so."""
    try:
        yield
    except (Refused, NotFound) as error:
        with contextlib.suppress(PunchlistError):  # the refusal itself matters more
            if error.code not in (Code.NOT_CONFIRMED, Code.STOPPED):
                alert = Alert(AlertKind.BASE, "dispatch", f"The last dispatch was refused. {error.message}")
                replace(context.without_board(), "refused", [alert])
        raise
