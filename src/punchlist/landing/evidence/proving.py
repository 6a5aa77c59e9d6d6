"""Finding the tests that pass with a piece of work, fail without it, and notice when its functions are emptied."""

from collections.abc import Callable, Collection

from ...model.check_run import CheckRun
from ...model.errors import some
from ...model.evidence import Evidence, Level
from ...model.outcomes import Report, Status, file_of
from ..file_kinds import has_test_name
from .changes import ChangedFunction, Changes

MOST_FUNCTIONS = 20
_MOST_TESTS = 50  # that are named as the proof
# Runs the check on a commit, for the tests of these files or for all, within so many seconds or the check's own time.
Run = Callable[[str, Collection[str] | None, float | None], CheckRun]


class Prover:
    def __init__(self, changes: Changes, run: Run, before: Report | None, *, is_shared: bool) -> None:
        """`before` has the outcomes without the work. A check that is not shared is all about one task, and runs whole."""
        self._changes, self._run_once = changes, run
        self._before = before or Report({})
        self._selection = self._touched() if is_shared else None
        self._seconds: float | None = None
        self._has_run_without = (
            False  # whether a test ran and failed without the work, and did not merely fail to load
        )

    def evidence(self, agents_reason: str, persons_reason: str) -> Evidence:
        found = self._prove()
        if found.level != Level.UNPROVEN:
            return found
        found = found._replace(reason=persons_reason or agents_reason)
        if agents_reason and not persons_reason and (unused := self._added_and_unnoticed()):
            cause = f"it adds {some(unused)}, and the whole suite passes without that code."
            return found._replace(cause=cause, is_untested=True)
        return found._replace(is_untested=not found.reason)

    def _run(self, commit: str, selection: Collection[str] | None, seconds: float | None) -> CheckRun:
        """A check that fails by chance before any test starts would pass for one whose tests fail, so it runs again."""
        ran = self._run_once(commit, selection, seconds)
        return self._run_once(commit, selection, seconds) if ran.exit_code and not ran.tests else ran

    def _touched(self) -> list[str] | None:
        """The files whose tests may prove the work. None if it changes only what tests use, so that any may."""
        files, before = self._changes.test_files, self._before
        known = set(map(file_of, before.outcomes))
        has_tests = self._changes.with_inner_tests or any(
            has_test_name(path) or path in known for path in files
        )
        only_data = files and not has_tests
        waiting = map(file_of, before.having(Status.EXPECTED_FAILURE, Status.FAILED))
        return None if only_data else sorted({*files, *waiting})

    def _prove(self) -> Evidence:
        if self._selection == []:
            return _unproven("it changes source, and adds or changes no test.")
        ran = self._run_with_the_work()
        if not (ran.tests or ran.failure):
            return Evidence(Level.UNKNOWN, cause="its check passes, and gives no outcomes of tests.")
        if not ran.tests:
            return _unproven("its tests gave no outcomes.")
        if ran.tests.failed:
            return _unproven(f"{some(ran.tests.failed)} failed when its tests ran alone.")
        if not (passing := ran.tests.passed):
            return _unproven("the check runs no test of the work's that passes.")
        self._seconds = 20 + 5 * ran.seconds  # a test may hang without the work
        without = self._changes.without_source()
        failing = self._not_passing(passing, without, twice=True)
        again = (
            (self._run(self._changes.head, self._selection, None).tests or Report({}))
            if failing
            else ran.tests
        )
        # A test whose name differs from run to run seems to be gone from each of the others.
        passing = [test for test in passing if again.outcomes.get(test) == Status.PASSED]
        flaky = [
            test for test in failing if test not in passing and (test in again.outcomes or not again.outcomes)
        ]
        if not (failing := [test for test in failing if test in passing]) and flaky:
            return _unproven(f"{some(flaky, 3)} is flaky, and so proves nothing.")
        if not failing:
            own = [test for test in passing if test not in self._before.outcomes] or passing
            is_touched = self._changes.test_files
            return _unproven(
                f"{some(own, 3)} also passed without the source changes."
                if is_touched
                else "it changes source, and adds or changes no test."
            )
        proving, unexercised = self._run_mutations(failing, passing)
        if proving is None:
            return Evidence(
                Level.UNKNOWN, cause="with a function emptied, the check ends before its tests run."
            )
        if not proving:
            cause = f"{some(failing, 3)} still passed when {some(unexercised, 3)} was emptied."
            stubs = [each.name for each in self._changes.functions if each.is_added and each.function.is_stub]
            if set(unexercised) <= set(stubs):
                cause = f"it adds only a stub, {some(unexercised, 3)}."
            return _unproven(cause)._replace(unexercised=unexercised)
        # Where a whole file cannot load without the work, its old tests fail too.
        new = [test for test in proving if self._before.outcomes.get(test) != Status.PASSED]
        return Evidence(Level.PROVEN, tuple((new or proving)[:_MOST_TESTS]), unexercised)

    def _run_with_the_work(self) -> CheckRun:
        """A file that cannot load alone may count on another, as for `sys.path`. Then each run is a whole one."""
        ran = self._run(self._changes.head, self._selection, None)
        if self._selection and ran.tests and set(ran.tests.failed).intersection(self._selection):
            self._selection = None
            return self._run(self._changes.head, None, None)
        return ran

    def _not_passing(self, tests: list[str], commit: str, *, twice: bool) -> list[str]:
        """One that fails by chance seldom does so twice. One that cannot even load needs no second run."""
        outcomes = (self._run(commit, self._selection, self._seconds).tests or Report({})).outcomes
        found = [test for test in tests if outcomes.get(test) != Status.PASSED]
        self._has_run_without |= twice and any(test in outcomes for test in found)
        return (
            self._not_passing(found, commit, twice=False)
            if twice and any(test in outcomes for test in found)
            else found
        )

    def _run_mutations(
        self, failing: list[str], passing: list[str]
    ) -> tuple[list[str] | None, tuple[str, ...]]:
        """Those of the `failing` tests that notice an emptied function, and the functions that no test noticed.

        The first is None if that cannot be told.
        """
        proving: dict[str, None] = {}
        unexercised: list[str] = []
        has_emptied = is_stopped = False
        # The test of a fix may only expect no error. It then proves the work, if the tests beside it notice.
        is_a_fix = self._has_run_without and not any(each.is_added for each in self._changes.functions)
        for function in self._changes.functions[:MOST_FUNCTIONS]:
            commit = (
                None if function.is_added and function.function.is_stub else self._changes.emptied([function])
            )
            noticed = self._noticed(function, commit, passing) if commit else []
            if noticed is None:
                is_stopped |= not function.parsed.new.language.is_compiled
                continue
            has_emptied = True
            own = [test for test in failing if test in noticed]
            if noticed and not own and is_a_fix:
                proving |= dict.fromkeys(failing)
            proving |= dict.fromkeys(
                self._not_passing(own, commit, twice=False) if commit and own and not proving else own
            )
            unexercised += [] if noticed else [function.name]
        if not has_emptied:
            return (None if is_stopped else failing), ()
        if not proving and not unexercised:
            unexercised = [each.name for each in self._changes.functions[:MOST_FUNCTIONS]]
        return list(proving), tuple(unexercised)

    def _noticed(self, function: ChangedFunction, commit: str, passing: list[str]) -> list[str] | None:
        """None if the emptied function does not compile, or something else keeps the tests from running."""
        ran = self._run(commit, self._selection, self._seconds)
        report = ran.tests or Report({})
        gone = [test for test in passing if report.outcomes.get(test) != Status.PASSED]
        has_failed = (
            ran.exit_code is None or not report.is_complete or any(test in report.outcomes for test in gone)
        )
        cannot_load = report.failed and not function.parsed.new.language.is_compiled
        return gone if has_failed or cannot_load or not gone else None

    def _added_and_unnoticed(self) -> list[str]:
        """The functions that the work adds, if the whole suite passes with all of them emptied."""
        added = [each for each in self._changes.functions if each.is_added]
        real = [each for each in added if not each.function.is_stub]
        if real and self._run(self._changes.emptied(real), None, None).failure:
            return []
        return [each.name for each in added]


def _unproven(cause: str) -> Evidence:
    return Evidence(Level.UNPROVEN, cause=cause)
