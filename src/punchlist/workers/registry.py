"""Knowing which dispatchers are alive, and taking over from one that is not."""

import os

from ..config.project import Project
from ..model import times
from ..model.run import Outcome, Worker
from ..model.task import Task
from ..system import locks
from ..tasks.context import Context
from ..tasks.transactions import read, reads, write, writes
from ..tasks.unit_of_work import UnitOfWork
from . import runs

FOLDER = "dispatchers"


@writes(creates=True, exclusive=False)
def heartbeat(uow: UnitOfWork, worker: Worker, lease: float) -> None:
    uow.workers.put(worker._replace(heartbeat_at=uow.now, expires_at=times.later(uow.now, lease)))


@writes()
def leave(uow: UnitOfWork, worker_id: str) -> None:
    uow.workers.remove(worker_id)


@reads
def silent(uow: UnitOfWork) -> set[str]:
    """The workers whose heartbeat has stopped, and those that a run names and this store never had."""
    known = {worker.id: worker for worker in uow.workers.all()}
    named = {*known, *(worker_id for worker_id, _ in uow.runs.workers_in_progress())}
    return {
        worker_id for worker_id in named if worker_id not in known or not known[worker_id].is_alive(uow.now)
    }


def recover(context: Context, worker_id: str) -> list[Task]:
    """End a dead worker's runs in every space. Gives the tasks that this released."""

    def interrupt(uow: UnitOfWork) -> list[Task]:
        its = (run for run in uow.runs.in_progress() if run.worker == worker_id)
        return [task for run in its if (task := runs.end(uow, run._replace(outcome=Outcome.INTERRUPTED)))]

    places = read(context.without_board(), lambda uow: uow.runs.workers_in_progress())
    spaces = [space for worker, space in places if worker == worker_id]
    recovering = context.as_actor("recovery")  # and not the person whose command has noticed it
    released = [task for space in spaces for task in write(recovering.in_space(space), interrupt)]
    leave(context.without_board(), worker_id)
    return released


@writes()
def lead_queue(uow: UnitOfWork, worker_id: str, branch: str, *, force: bool = False) -> list[str] | None:
    """Take the lease on a branch's queue. Gives the silent workers that it was taken from, or None if it is held."""
    others = [worker for worker in uow.workers.all() if worker.queue == branch and worker.id != worker_id]
    if not force and any(worker.is_alive(uow.now) for worker in others):
        return None
    for worker in others:
        uow.workers.set_queue(worker.id, None)
    uow.workers.set_queue(worker_id, branch)
    return [worker.id for worker in others if not worker.is_alive(uow.now)]


@writes()
def leave_queue(uow: UnitOfWork, worker_id: str) -> None:
    uow.workers.set_queue(worker_id, None)


@reads
def leads_queue(uow: UnitOfWork, worker_id: str) -> bool:
    return any(worker.id == worker_id and worker.queue for worker in uow.workers.all())


@reads
def has_queue_leader(uow: UnitOfWork, branch: str, besides: str = "") -> bool:
    return any(worker.queue == branch and worker.id != besides for worker in alive(uow))


@writes()
def register_clone(uow: UnitOfWork, worker_id: str, clone: str, *, alone: bool) -> Worker | None:
    """Record in which repository the worker lands. If it must be `alone`, gives instead one that lands in another."""
    others = (
        each for each in uow.workers.all() if each.clone not in (None, clone) and each.is_alive(uow.now)
    )
    if alone and (other := next(others, None)):
        return other
    uow.workers.set_clone(worker_id, clone)
    return None


@reads
def alive(uow: UnitOfWork) -> list[Worker]:
    """One that was killed on this host is known to be gone before its lease ends."""
    beating = (worker for worker in uow.workers.all() if worker.is_alive(uow.now))
    return [worker for worker in beating if not has_died_here(uow.project, worker.id)]


@reads
def is_asked_to_end(uow: UnitOfWork, worker_id: str) -> bool:
    return any(worker.id == worker_id and worker.ended_by for worker in uow.workers.all())


def has_died_here(project: Project, worker_id: str) -> bool:
    """A worker keeps a file locked for as long as it lives."""
    path = project.in_folder(os.path.join(FOLDER, worker_id))
    try:
        descriptor = locks.open_locked(path, 0) if os.path.exists(path) else None
    except OSError:  # the store is another user's, and we only read it
        return False
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is not None
