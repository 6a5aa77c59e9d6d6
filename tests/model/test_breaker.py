"""The circuit breaker's policy, and the states of a submission."""

import pytest

from punchlist.model import breaker
from punchlist.model.breaker import Streak, Suspect
from punchlist.model.run import Run
from punchlist.model.submission import TRANSITIONS, Submission, SubmissionState, moved

AGENT = Suspect("agent", "w")


def fail(streak, *tasks, first=1, reason="w exited with 1."):
    refunds = []
    for number, task in enumerate(tasks, first):
        run = Run(number, task, "worker", "w", 1, "", "", reason=reason)
        streak, refunded = breaker.failed(streak, AGENT, run, number, 3)
        refunds += refunded
    return streak, refunds


def test_it_trips_for_several_tasks_that_fail_alike_and_refunds_them():
    assert fail(Streak(), "a", "a", "a", "b")[1] == []
    streak, refunds = fail(Streak(), "a", "b", "c")
    assert (streak.is_tripped, refunds) == (True, [1, 2, 3])


def test_failures_of_different_kinds_make_no_streak():
    streak, _ = fail(Streak(), "a", "b")
    assert fail(streak, "c", first=3, reason="w timed out after 5 s.")[1] == []


def test_a_trial_that_succeeds_charges_the_tasks_again_and_they_then_say_nothing():
    streak, charges = breaker.succeeded(fail(Streak(), "a", "b", "c")[0])
    assert (streak.is_tripped, charges) == (False, [1, 2, 3])
    assert fail(streak, "a", "b", "c", "d", first=5)[1] == []


def test_three_failed_trials_stop_the_suspect_whatever_ends_later():
    streak, _ = fail(Streak(), "a", "b", "c", "d", "e")
    assert not streak.has_failed_its_trials
    streak, _ = fail(streak, "f", first=6)
    assert (streak.has_failed_its_trials, breaker.succeeded(streak)) == (True, (streak, []))


def test_a_new_dispatch_gives_new_trials_and_the_old_refunds_stand():
    streak = breaker.rearmed(fail(Streak(), *"abcdef")[0], 6)
    assert (streak.is_tripped, streak.has_failed_its_trials, streak.tried) == (True, False, tuple("abcdef"))
    assert breaker.succeeded(streak)[1] == []


@pytest.mark.parametrize("source", SubmissionState)
@pytest.mark.parametrize("target", SubmissionState)
def test_only_queued_work_lands_and_ended_work_never_opens_again(source, target):
    before = Submission(1, "t", 1, "w", "b", "", "", state=source)
    if target not in TRANSITIONS.get(source, ()):
        with pytest.raises(ValueError, match="cannot go"):
            moved(before, target, "now")
        return
    assert target != "landed" or source in ("queued", "set_aside")
    assert source in ("checking", "review", "queued") or target in ("landed", "reverted", "set_aside")
    assert moved(before, target, "now").is_open == (target in ("checking", "review", "queued"))
