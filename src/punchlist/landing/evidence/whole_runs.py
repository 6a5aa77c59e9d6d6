"""What only a run of the whole suite shows: tests that are lost, and old tests that new test files prop up."""

from collections.abc import Sequence
from threading import Event

from ...model import outcomes
from ...model.check_run import CheckRun, Purpose
from ...model.submission import Submission
from ..file_kinds import FileKinds
from ..landing_branch import LandingBranch
from .changes import Changes

SUSPECT = "tests are lost, or depend on new test files"  # a batch's failure, so that it is bisected


class WholeRun:
    """A passing run of a shared check on some work, beside the run on the commit under that."""

    def __init__(self, branch: LandingBranch, ran: CheckRun, parent: str, cancel: Event) -> None:
        self._branch, self._ran, self._parent, self._cancel = branch, ran, parent, cancel
        self._is_judged = bool(ran.tests and not ran.failure and not ran.task)

    def lost_tests(self, excused: Sequence[str] = ()) -> list[str]:
        """Those that two runs on the parent both had.

        A check may run only the tests of what has changed, and a test may have the time or a random number in its name.
        """
        lost: list[str] = []
        for afresh in (False, True):
            before = self._before(afresh=afresh)
            found = outcomes.lost(before, self._ran.tests) if before and self._ran.tests else []
            lost = sorted(set(lost).intersection(found)) if afresh else found
            if not set(lost).difference(excused):
                return []
        return lost

    def needs_new_tests(self) -> CheckRun | None:
        """A run without the work's new test files, if an old test fails in it."""
        repository, commit = self._branch.repository, self._ran.commit or ""
        kinds = FileKinds(repository.prefix, self._branch.context.project.settings.review)
        new = Changes(repository, kinds, self._parent, commit).new_test_files if self._is_judged else []
        if not new or not (before := self._before(afresh=False)) or not before.passed:
            return None
        variant = repository.variant(commit, self._parent, new)
        ran = self._branch.checker.run_until_passed(
            variant, self._ran.check, None, Purpose.GATE, self._cancel, base=self._parent
        )
        return ran if ran.tests and set(ran.tests.failed).intersection(before.passed) else None

    def of_batch(self, batch: Sequence[Submission]) -> CheckRun:
        """The run, as a failure if some work in it has yet to be looked at alone."""
        unseen = [each for each in batch if not (each.is_suspect or each.reverts)]
        excused = [test for each in batch for test in each.lost_tests]
        is_suspect = unseen and (self.lost_tests(excused) or self.needs_new_tests())
        return self._ran._replace(failure=SUSPECT) if is_suspect else self._ran

    def _before(self, *, afresh: bool) -> outcomes.Report | None:
        if not self._is_judged:
            return None
        checker, check = self._branch.checker, self._ran.check
        known = None if afresh else checker.known(self._parent, check)
        return (
            known
            or checker.run(
                self._parent, check, None, Purpose.BASE, self._cancel, afresh=True, base=self._parent
            )
        ).tests
