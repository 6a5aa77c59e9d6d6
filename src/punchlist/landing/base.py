"""Whether a check passes on the base, that is, without any task's work."""

from threading import Event

from ..model import faults, times
from ..model.check_run import CheckRun, Purpose, is_fault_of_work
from ..model.task import Task
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork
from ..workers import registry
from ..workers.pool import Pool
from .checker import Checker, recipe_of

# A red check's cause may lie outside the tree, so after this many seconds it gets another run.
_RED_FOR = 900.0


def text_of(failed: CheckRun) -> str:
    return f"Without any task's work, the {failed.report}"


@reads
def _last_failures(uow: UnitOfWork) -> list[CheckRun]:
    """The shared checks' runs on a base that failed, and still count.

    One by a worker that has ended does not, since the person may have mended its cause before starting the next.
    """
    failed = uow.check_runs.failed_on_base(times.later(uow.now, -_RED_FOR))
    alive = {worker.id for worker in registry.alive(uow)} if failed else set()
    return [
        run
        for run in failed
        if run.worker in alive
        and not run.could_not_start
        and uow.settings.is_shared(run.check)
        and run.recipe == recipe_of(uow.project, run.check)
        and run == uow.check_runs.latest(run.recipe, run.tree)
    ]


class Base:
    def __init__(self, checker: Checker, pool: Pool) -> None:
        self._checker = checker
        self._pool = pool
        self._looked_at: set[str] = (
            set()
        )  # the recipes that have passed since the person's commits last came in
        self.red: dict[str, CheckRun] = {}  # by check, as of the last `refresh`

    def refresh(self) -> None:
        failed = _last_failures(self._checker.context)
        tip = self._checker.tip() if failed else ""
        self.red = {run.check: run for run in failed if run.commit == tip}
        self._looked_at.difference_update(run.recipe for run in failed)

    def forget(self) -> None:
        self._looked_at = set()

    def passed(self, run: CheckRun) -> None:
        self._looked_at.add(run.recipe)
        self._pool.faults.clear(faults.of_check(run.check))

    def is_green(self, check: str) -> bool:
        """If that is not known, a job finds it out, and wakes the worker."""
        if recipe_of(self._checker.context.project, check) in self._looked_at:
            return True
        if "base" not in self._pool:

            def look(cancel: Event) -> None:
                self._run(self._checker.tip(), check, None, cancel, afresh=False)

            self._pool.start("base", look, subject=faults.of_check(check))
        return False

    def is_fault_of_work(self, failed: CheckRun, parent: str, task: Task, cancel: Event) -> bool:
        """Not if the check fails in that way without the work too. An outage may have begun since it last passed there."""
        shared = self._checker.context.project.settings.is_shared(failed.check)
        if not (shared or failed.could_not_start):
            return True
        return is_fault_of_work(
            failed, self._run(parent, failed.check, task, cancel, afresh=True), shared=shared
        )

    def _run(self, commit: str, check: str, task: Task | None, cancel: Event, *, afresh: bool) -> CheckRun:
        machine, subject = self._pool.faults, faults.of_check(check)
        began = machine.clock()
        ran = self._checker.run_until_passed(commit, check, task, Purpose.BASE, cancel, afresh=afresh)
        if ran.could_not_start:
            machine.add(subject, text_of(ran), began)
        elif ran.failure:
            machine.clear(subject)
        else:
            self.passed(ran)
        return ran
