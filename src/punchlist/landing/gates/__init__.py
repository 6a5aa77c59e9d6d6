"""The gates. Each looks at one submission and gives findings. To add one, write its file and list it here."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from ...model.submission import Finding
from . import (
    acceptance_fails,
    bulk,
    commit_hook,
    ignored_source,
    link,
    named_tests,
    no_change,
    old_tests_fail,
    outside_paths,
    rework,
    secret,
    sensitive,
    silenced_tests,
    tests_removed,
    undoes_landed,
    unmet,
    untested,
)
from .work import Trial, Work

__all__ = ["READING", "RUNNING", "Trial", "Work", "untested"]


class ReadingGate(Protocol):
    """Reads the work as its run ends, before it is pushed anywhere."""

    def find(self, work: Work) -> Iterator[Finding]: ...


class RunningGate(Protocol):
    """Runs programs on the work, in a job of its own. Work to which none applies goes straight to the queue."""

    def applies(self, work: Work) -> bool: ...

    def find(self, work: Work, trial: Trial) -> Iterator[Finding]: ...


READING: Sequence[ReadingGate] = (
    tests_removed,
    no_change,
    outside_paths,
    sensitive,
    rework,
    secret,
    bulk,
    link,
    ignored_source,
    undoes_landed,
    unmet,
)
RUNNING: Sequence[RunningGate] = (
    commit_hook,
    acceptance_fails,
    untested,
    named_tests,
    old_tests_fail,
    silenced_tests,
)
