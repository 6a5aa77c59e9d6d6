"""Work that fails the tests which a tester wrote from the task alone. Those may be wrong too, so a person decides."""

from collections.abc import Iterator

from ...model.acceptance import AcceptanceTests
from ...model.check_run import CheckRun, Purpose
from ...model.errors import counted
from ...model.failure import telling_lines
from ...model.outcomes import Status, is_in
from ...model.submission import Effect, Finding, Flag
from .. import acceptance
from ..checker import Part
from ..evidence.changes import Changes
from .work import Trial, Work

_MOST_SHOWN = 10  # failed tests


def applies(work: Work) -> bool:
    return bool(work.acceptance_tests and work.check and not work.submission.reverts)


def find(work: Work, trial: Trial) -> Iterator[Finding]:
    tests, submission = work.acceptance_tests, work.submission
    assert tests
    paths = [work.kinds.in_project(path) for each in tests.files for path in (each.path, each.other_path)]
    for _ in range(1 + work.settings.queue.reruns):
        ran = trial.branch.checker.run(
            submission.head,
            trial.check or "",
            work.task,
            Purpose.GATE,
            trial.cancel,
            base=submission.base,
            part=Part(hidden=tests.files),
        )
        if not (failures := _failures(ran, paths)):
            work.submission = submission._replace(has_acceptance_tests=True)
            work.classified_changes = Changes(
                work.repository, work.kinds, submission.base, _with_tests(work, trial, tests)
            )
            return
    rounds = 1 + sum(Flag.ACCEPTANCE_FAILS in each.flags for each in work.earlier)
    text = f"It fails the tests that {tests.agent} wrote from the task."
    if not submission.dispute and rounds < work.settings.review.rounds:
        advice = f"Mend the work. If a test contradicts the task, say so with {work.how_to_say('dispute')}."
        yield Finding(Flag.ACCEPTANCE_FAILS, f"{text} {advice}", Effect.RETURN, failures)
        return
    why = (
        f"{submission.agent} disputes them: {submission.dispute}"
        if submission.dispute
        else f"It has done so {counted(rounds, 'time')}."
    )
    yield Finding(
        Flag.ACCEPTANCE_FAILS,
        f"{text} {why} `punchlist diff {work.task.id} --tester` shows them. If a person approves, it lands without them.",
        Effect.HOLD,
        failures,
    )


def _failures(ran: CheckRun, paths: list[str]) -> str:
    """Each failed test with its assertion, and no more, since a runner's own output quotes the test."""
    if not ran.tests:
        return "\n".join([f"The {ran.failure}.", *telling_lines(ran.output)]) if ran.failure else ""
    lines = [f"{test}: {ran.tests.messages.get(test, 'failed')}" for test in ran.tests.failed[:_MOST_SHOWN]]
    own = [status for test, status in ran.tests.outcomes.items() if any(is_in(test, path) for path in paths)]
    if not lines and (
        not ran.tests.is_complete or (own and Status.PASSED not in own) or not ran.tests.passed
    ):
        return "\n".join(["The tester's tests did not run.", *telling_lines(ran.output)])
    return "\n".join(lines)


def _with_tests(work: Work, trial: Trial, tests: AcceptanceTests) -> str:
    """A commit with the work and the tests, which can now prove it."""
    with trial.branch.folders.borrowed("merge") as folder:
        folder.checkout.reset(work.submission.head)
        folder.checkout.stage(acceptance.lay_over(folder.top, tests.files))
        return work.repository.commit(folder.checkout.tree(), "A trial", work.submission.base)
