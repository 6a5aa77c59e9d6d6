"""Sending a submission back to its task, and deciding whether a failed check calls for that."""

from collections.abc import Callable

from ..model.errors import Refused, some
from ..model.run import Blame, Outcome, Run
from ..tasks.context import Context
from ..workers import runs
from . import submissions
from .checking import CheckResult
from .landing_site import LandingSite
from .stacking import Conflict, Stacked, Stacker
from .submissions import QueueEntry

SpendRetry = Callable[[Run], bool]  # whether a task whose own fault failed this run gets another


class Returns:
    def __init__(self, context: Context, site: LandingSite, spend_retry: SpendRetry) -> None:
        self._context = context
        self._site = site
        self._spend_retry = spend_retry

    def stack(self, stacker: Stacker, entry: QueueEntry, top: str, *, on_tip: bool) -> Stacked | None:
        """None if it cannot be stacked. Only a conflict `on_tip` sends it back, since work before it may not land."""
        if entry.check and entry.check not in self._context.project.settings.checks:
            self._send_back(entry, f"Its check {entry.check} is not in punchlist.toml.", Blame.MACHINE)
            return None
        self._site.fetch_if_missing(entry.submission.head)
        try:
            result = stacker.stack(entry, top)
        except Refused:
            if self._site.repository.has(entry.submission.head):
                raise
            self._send_back(entry, "This repository does not have its work.", Blame.MACHINE)
            return None
        if not isinstance(result, Conflict):
            return result
        if on_tip:
            reason = f"The work conflicts with {self._site.branch.name} in {some(result.files, 50)}."
            self._send_back(entry, reason, Blame.BASE)
        return None

    def is_own_fault(self, stacked: Stacked, result: CheckResult) -> bool:
        """Not if the check fails in that way without the work too."""
        check = stacked.entry.check or ""
        shared = bool(check) and self._context.project.settings.check_named(check).shared
        if stacked.entry.submission.reverts or not (shared or result.could_not_start):
            return True
        without = self._site.base.run(check, stacked.parent, stacked.entry.task, shared=shared)
        if without.could_not_start:
            return not result.could_not_start
        return not (shared and without.failure)

    def check_failed(self, entry: QueueEntry, result: CheckResult) -> None:
        self._send_back(entry, f"The {result.failure}", Blame.TASK)

    def _send_back(self, entry: QueueEntry, reason: str, blame: Blame) -> None:
        run = runs.get(self._context.without_board(), entry.submission.run)
        final = blame == Blame.TASK and run is not None and not self._spend_retry(run)
        outcome = Outcome.FAILED if final else Outcome.RETRY
        submissions.send_back(self._context, entry.submission, outcome, reason, blame)
