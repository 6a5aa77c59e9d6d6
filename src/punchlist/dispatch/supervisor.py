"""Acting on what the store says of a dispatcher's runs, and storing how far they have got."""

import time
from collections.abc import Collection

from ..model.run import Blame, Delivery, Outcome, Progress, Run, RunClaim
from ..reports import task_text
from ..tasks.context import Context
from ..workers import runs
from . import steering
from .records import RunContext

_TIME_TO_EXIT = 30.0  # seconds, for an agent that has said that it is done
_PROGRESS_EVERY = 1.0  # seconds


class Supervisor:
    def __init__(self, context: Context, worker: str) -> None:
        self._context = context
        self._worker = worker
        self._exit_by: dict[int, float] = {}
        self._stored: dict[int, Progress] = {}
        self._stored_at = 0.0

    def look(self, running: Collection[RunContext]) -> None:
        ours = {run.id: run for run in runs.in_progress(self._context) if run.worker == self._worker}
        self._exit_by = {run_id: moment for run_id, moment in self._exit_by.items() if run_id in ours}
        for job in running:
            if (run := ours.pop(job.run.id, None)) and not self._must_end(run):
                self._steer(job, run)
            else:
                job.control.end()
        for run in ours.values():  # the store failed as these began or ended
            runs.end(self._context, run._replace(outcome=Outcome.INTERRUPTED, blame=Blame.MACHINE))
        self._store_progress(running)

    def _must_end(self, run: Run) -> bool:
        """If it was stopped, has lost its task, or said that it was done and does not exit."""
        if run.stopped_by or run.claim == RunClaim.LOST:
            return True
        if run.claim != RunClaim.DONE and run.finished_with is None:
            self._exit_by.pop(run.id, None)
            return False
        return time.monotonic() > self._exit_by.setdefault(run.id, time.monotonic() + _TIME_TO_EXIT)

    def _steer(self, job: RunContext, run: Run) -> None:
        job.control.interrupt(run.interrupt_for)
        listens = run.delivery == Delivery.STEP and steering.is_at_work(run) and run.finished_with is None
        if listens and run.interrupt_for <= run.delivered and (news := steering.news_for(self._context, run)):
            job.control.messages.put(task_text.news(news))

    def _store_progress(self, running: Collection[RunContext]) -> None:
        if time.monotonic() < self._stored_at + _PROGRESS_EVERY:
            return
        now = {job.run.id: job.control.progress for job in running}
        changed = {
            i: each
            for i, each in now.items()
            if each != self._stored.get(i) and (each.step or each.session or each.cost)
        }
        if changed:
            runs.record_progress(self._context.without_board(), changed)
            self._stored, self._stored_at = now, time.monotonic()
