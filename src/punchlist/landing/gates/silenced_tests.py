"""Work after which a test that passed is gone, skipped or not run, or passes only thanks to a new test file.

Both take whole runs, so the queue looks for them on a batch. This gate sees only what the queue suspects, and what
gets a whole run anyway.
"""

from collections.abc import Iterator

from ...model.errors import some
from ...model.submission import Finding, Flag
from .. import submissions
from ..evidence.whole_runs import WholeRun
from .work import Trial, Work


def applies(work: Work) -> bool:
    is_due = work.submission.is_suspect or submissions.is_for_review(work.submission, work.settings.review)
    return is_due and work.gives_outcomes


def find(work: Work, trial: Trial) -> Iterator[Finding]:
    whole = WholeRun(trial.branch, trial.whole_run(), trial.parent, trial.cancel)
    work.submission = work.submission._replace(lost_tests=tuple(lost := whole.lost_tests()))
    if lost:
        yield Finding(
            Flag.TESTS_REMOVED, f"Tests that passed are now gone, skipped or not run: {some(lost)}."
        )
    if (ran := whole.needs_new_tests()) and ran.tests:
        text = f"Without its new test files, old tests fail: {some(ran.tests.failed)}."
        yield Finding(Flag.OLD_TESTS_FAIL, text, output=f"The {ran.report}")
