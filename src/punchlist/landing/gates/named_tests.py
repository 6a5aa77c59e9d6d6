"""Runs the tests that an agent has named for the task's criteria. It finds no fault: a criterion is shown, or is not."""

from collections.abc import Iterator

from ...model.outcomes import file_of, matching
from ...model.submission import Finding
from .work import Trial, Work


def applies(work: Work) -> bool:
    return (
        any(each.test and each.state == "unverified" for each in work.submission.criteria)
        and work.gives_outcomes
    )


def find(work: Work, trial: Trial) -> Iterator[Finding]:
    criteria, known = work.submission.criteria, trial.branch.checker.known(trial.parent, trial.check or "")
    old = known.tests.outcomes if known and known.tests else {}
    files = {
        *work.classified_changes.test_files,
        *(file_of(test) for each in criteria if each.test for test in matching(each.test, old)),
    }
    report = trial.run(work.classified_changes.head, sorted(files) if old else None).tests
    outcomes, passed = (report.outcomes, set(report.passed)) if report else ({}, set())
    shown = {
        each.number
        for each in criteria
        if each.test
        and each.state == "unverified"
        and (named := matching(each.test, outcomes))
        and passed.issuperset(named)
    }
    work.submission = work.submission._replace(
        criteria=tuple(each._replace(state="shown") if each.number in shown else each for each in criteria)
    )
    return iter(())
