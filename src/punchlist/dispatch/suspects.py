"""Acting on the agents and checks that have tripped the circuit breaker."""

from collections.abc import Iterator

from ..model import failure, faults
from ..model.breaker import Streak, Suspect
from ..model.errors import counted
from ..model.faults import Alert, AlertKind
from ..tasks.context import Context
from ..workers import runs
from .admission import Admission


def stop(context: Context, admission: Admission, *, is_idle: bool) -> bool:
    """Stop those whose trials have failed, or that have no task left to try. False if there were none.

    Under --watch, the next new task is a trial, unless a fallback can take over now.
    """
    agents, machine, stopped = admission.agents, admission.faults, False
    for (kind, name), streak in _on_trial(admission):
        has_no_trial_left = is_idle and (
            not machine.endless or (kind == "agent" and agents.has_fallback(name))
        )
        if has_no_trial_left or streak.has_failed_its_trials:
            stopped = True
            if kind == "agent":
                agents.stopped[name] = _why(context, streak)
            else:
                machine.give_up(faults.of_check(name), _why(context, streak))
    return stopped


def alerts(context: Context, admission: Admission) -> list[Alert]:
    """For those that wait for a trial."""
    return [
        Alert(AlertKind.AGENT, name, _why(context, streak))
        if kind == "agent"
        else Alert(AlertKind.BASE, faults.of_check(name), _why(context, streak))
        for (kind, name), streak in _on_trial(admission)
    ]


def _on_trial(admission: Admission) -> Iterator[tuple[Suspect, Streak]]:
    for (kind, name), streak in admission.streaks.items():
        is_stopped = (
            name in admission.agents.stopped
            if kind == "agent"
            else admission.faults.has_given_up(faults.of_check(name))
        )
        if streak.refunded and not is_stopped:
            yield Suspect(kind, name), streak


def _why(context: Context, streak: Streak) -> str:
    tasks = counted(len({each.task for each in streak.refunded}.union(streak.tried)), "task")
    last = runs.get(context.without_board(), streak.refunded[-1].run)
    return (
        f"{tasks} failed alike with no success between them, and keep their retries. If the fault is theirs, "
        f"set failure_streak = -1 under [dispatch].\n{failure.cause((last and last.reason) or '')}"
    )
