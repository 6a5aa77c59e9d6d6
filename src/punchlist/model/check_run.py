"""One run of a check on one tree."""

from enum import StrEnum
from typing import NamedTuple

from .outcomes import Report
from .proof import NOT_STARTED, Proof


class Purpose(StrEnum):
    BASE = "base"  # to see whether it passes without any task's work
    WORK = "work"  # on work as it would land: one submission, or a batch
    GATE = "gate"  # on a tree that a gate has made up, and that never lands
    BROKEN = "broken"  # with the source broken on purpose, to see that the check notices
    BRANCH = "branch"  # on the branch with the person's commits, or on the part of it that a pull request has


class CheckRun(NamedTuple):
    id: int = 0  # counts from 1 in each space
    check: str = ""  # empty if only `setup` ran, or nothing did
    command: str = ""
    recipe: str = ""  # a digest of all else that decides its result: the host, the command and `setup`
    tree: str = ""
    commit: str | None = None
    purpose: Purpose = Purpose.WORK
    base: str | None = None  # the last commit that was known to be good
    task: str | None = None  # None for a shared check
    worker: str = ""
    started_at: str = ""
    seconds: float = 0
    exit_code: int | None = None  # None if it timed out
    failure: str | None = None  # like: check 'tests' exited with 1
    output: str = ""  # the end of its log
    was_set_up: bool = True  # False if `setup` failed, so that the check never ran
    flaky: bool = False  # it passed where the run before had failed
    tests: Report | None = None  # None if it gave no outcomes

    @property
    def could_not_start(self) -> bool:
        return bool(self.failure) and (not self.was_set_up or self.exit_code in NOT_STARTED)

    @property
    def report(self) -> str:
        """The failure, with the output on further lines."""
        return f"{self.failure}.\n{self.output}".strip() if self.was_set_up else f"{self.failure}"

    @property
    def proof(self) -> Proof | None:
        if not self.check or self.failure:
            return None
        return Proof(
            "test", self.check, "checked", self.check, 0, self.commit, self.output, flaky=self.flaky or None
        )


def is_fault_of_work(with_work: CheckRun, without: CheckRun, *, shared: bool) -> bool:
    """Whether work is to blame for a failed check, given a run without it.

    A check that is not shared is meant to fail until its task is done, so only its start is compared.
    """
    if without.could_not_start:
        return not with_work.could_not_start
    return not (shared and without.failure)
