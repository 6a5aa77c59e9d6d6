"""Work that changes source, where no test fails without it and nobody has said why none can."""

from collections.abc import Iterator
from threading import Event

from ...model.evidence import Evidence
from ...model.submission import Effect, Finding, Flag
from ..checker import Checker
from ..evidence.proving import Prover
from .work import Trial, Work

_ADD_A_TEST = "Add a test that fails without this work, and that checks what the code returns or does."


def applies(work: Work) -> bool:
    evidence = work.submission.evidence
    return evidence.is_untested if evidence else work.gives_outcomes


def find(work: Work, trial: Trial) -> Iterator[Finding]:
    evidence = work.submission.evidence or prove(work, trial.branch.checker, trial.cancel)
    work.submission = work.submission._replace(evidence=evidence)
    if evidence.is_untested and (
        work.submission.has_heard
        or Flag.ACCEPTANCE_FAILS in work.submission.flags
        or work.was_flagged(Flag.UNTESTED)
    ):
        yield Finding(Flag.UNTESTED, evidence.sentence)
    elif evidence.is_untested:
        yield Finding(Flag.UNTESTED, advice(evidence, work), Effect.RETURN)


def prove(work: Work, checker: Checker, cancel: Event) -> Evidence:
    check, submission = work.check or "", work.submission
    is_shared = work.settings.is_shared(check)
    before = checker.known(submission.base, check) if is_shared else None
    run = checker.for_trials(check, work.task, submission.base, cancel)
    prover = Prover(work.classified_changes, run, before and before.tests, is_shared=is_shared)
    return prover.evidence(submission.no_test, work.task.no_test)


def advice(evidence: Evidence, work: Work) -> str:
    or_why = (
        "" if evidence.reason else f" If no test can show it, say why, with {work.how_to_say('no_test')}."
    )
    return f"{evidence.sentence} {_ADD_A_TEST}{or_why}"
