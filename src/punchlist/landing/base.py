"""Whether a check passes on the base, that is, without any task's work."""

from threading import Event

from ..model import faults, times
from ..model.check_run import CheckRun, Purpose, is_fault_of_work
from ..model.run import Blame
from ..model.task import Task
from ..tasks.context import Context
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork
from ..workers import registry
from ..workers.pool import Pool
from . import submissions
from .checker import Checker, recipe_of
from .submissions import QueueEntry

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
        # The recipes that have passed since the person's commits last came in, and since they last failed.
        self._looked_at: set[str] = set()
        self._known_failures: set[int] = set()
        self.red: dict[str, CheckRun] = {}  # by check, as of the last `refresh`

    def refresh(self) -> None:
        failed = _last_failures(self._checker.context)
        tip = self._checker.tip() if failed else ""
        self.red = {run.check: run for run in failed if run.commit == tip}
        self._looked_at.difference_update(run.recipe for run in failed if run.id not in self._known_failures)
        self._known_failures = {run.id for run in failed}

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

    def blame(
        self, failed: CheckRun, entry: QueueEntry, parent: str, cancel: Event, *, is_green: bool = False
    ) -> Blame | None:
        """Whose fault it is that the work fails its check on this parent. None if the check fails without it too.

        Unless the parent `is_green` as of just now, it is checked afresh, since an outage may have begun.
        """
        submission, task, check = entry.submission, entry.task, failed.check
        shared = self._checker.context.project.settings.is_shared(check)
        if submission.reverts:
            return Blame.TASK
        if (shared or failed.could_not_start) and not is_green:
            without = self._run(parent, check, task, cancel, afresh=True)
            if not is_fault_of_work(failed, without, shared=shared):
                return None
        if parent == submission.base or not submission.files:
            return Blame.TASK
        alone = self._checker.run(submission.head, check, task, Purpose.GATE, cancel, base=submission.base)
        return Blame.TASK if alone.failure else Blame.BASE

    def known_good(self, check: str | None, tip: str) -> str | None:
        return None if check in self.red else tip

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


def send_back(context: Context, entry: QueueEntry, failed: CheckRun, blame: Blame) -> None:
    beside = (
        "The work passed where it began, and fails beside what has landed since. "
        if blame == Blame.BASE
        else ""
    )
    submissions.send_back(context, entry.submission, f"{beside}The {failed.report}", blame, failed)
