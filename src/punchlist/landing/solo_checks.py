"""Checking a submission alone, beside the queue: to see whether the old tests pass, and before anyone reviews it."""

import math
import threading
import time
from collections.abc import Callable

from ..model import faults
from ..model.errors import PunchlistError
from ..model.submission import SubmissionState
from ..tasks.context import Context
from . import review_stages
from .checking import CheckResult, with_reruns
from .flags import Flag
from .landing_site import LandingSite
from .returns import Returns, SpendRetry
from .stacking import Stacked, Stacker
from .submissions import QueueEntry


class SoloChecks:
    """Each submission is checked in a thread of its own, by whichever worker takes it first."""

    def __init__(
        self,
        context: Context,
        site: LandingSite,
        spend_retry: SpendRetry,
        wake: Callable[[], None],
        most: int,
    ) -> None:
        self._context = context.as_actor(f"queue#{site.worker}")
        self._site = site
        self._returns = Returns(self._context, site, spend_retry)
        self._wake = wake
        self._most = most
        self._running: dict[int, tuple[threading.Thread, threading.Event]] = {}
        self._error: BaseException | None = None

    def poll(self) -> list[QueueEntry]:
        """Start what can start. Gives the submissions whose check is running, here or elsewhere, or is yet to."""
        if self._error:
            raise self._error
        site, running = self._site, dict(self._running)
        # One that waits for a reviewer is checked again if the settings no longer name any.
        due = [
            entry
            for entry in site.waiting(SubmissionState.CHECKING)
            if not (entry.submission.checked_at and site.review.agent) and self._pause_for(entry) != math.inf
        ]
        for withdrawn in running.keys() - {entry.submission.id for entry in due}:
            running[withdrawn][1].set()
        for entry in due:
            if (
                entry.submission.id not in running
                and len(self._running) < self._most
                and not self._pause_for(entry)
            ):
                self._start(entry)
        return due

    def close(self) -> None:
        running = list(self._running.values())
        for _, cancel in running:
            cancel.set()
        for thread, _ in running:
            thread.join()

    def _pause_for(self, entry: QueueEntry) -> float:
        return self._site.faults.pause_left(faults.SOLO_CHECKS, faults.of_check(entry.check))

    def _start(self, entry: QueueEntry) -> None:
        if review_stages.take_for_check(
            self._context.without_board(), entry.submission.id, self._site.worker
        ):
            cancel = threading.Event()
            thread = threading.Thread(target=self._attend, args=(entry, cancel), daemon=True)
            self._running[entry.submission.id] = thread, cancel
            thread.start()

    def _attend(self, entry: QueueEntry, cancel: threading.Event) -> None:
        began = time.monotonic()
        try:
            self._check(entry, cancel)
            self._site.faults.clear(faults.SOLO_CHECKS)
        except (PunchlistError, OSError) as error:
            if not cancel.is_set():
                self._site.faults.add(faults.SOLO_CHECKS, str(error), began)
        except BaseException as error:
            self._error = error
        del self._running[entry.submission.id]
        self._wake()

    def _check(self, entry: QueueEntry, cancel: threading.Event) -> None:
        site, submission = self._site, entry.submission
        site.branch.refresh()
        with site.folders.borrowed("merge") as folder:
            stacked = self._returns.stack(Stacker(folder), entry, site.branch.tip(), on_tip=True)
        if not stacked:
            return
        if old_failure := self._failure_with_old_tests(stacked, cancel):
            flags = tuple(dict.fromkeys((Flag.OLD_TESTS_FAIL, *submission.flags)))
            submission = submission._replace(flags=flags, old_tests_output=f"The {old_failure}")
        if entry.check and (old_failure or site.review.asks_anyone(submission.flags)):
            result = with_reruns(lambda: self._run(stacked.commit, entry, cancel), site.settings.reruns)
            if result.failure and self._returns.is_own_fault(stacked, result):
                self._returns.check_failed(entry, result)
                return
            if result.could_not_start:
                return  # a fault of the machine, so it is tried again after a pause
            # On a red base it goes on unproven, since it may pass with other work. The queue sees to that.
            output = result.failure and f"As without this work, the {result.failure}"
            submission = submission._replace(output=output or (result.proof and result.proof.output) or "")
        review_stages.record_check(self._context, submission, site.worker)

    def _failure_with_old_tests(self, stacked: Stacked, cancel: threading.Event) -> str | None:
        entry, flagger = stacked.entry, self._site.flagger
        if (
            not entry.check
            or stacked.commit == stacked.parent
            or not flagger.changes_tests(entry.submission, entry.task)
        ):
            return None
        commits, failures = flagger.with_old_tests(stacked.parent, stacked.commit, entry.task), []
        for commit in commits + commits[-1:] * self._site.settings.reruns:
            if not (failure := self._run(commit, entry, cancel).failure):
                return None
            failures.append(failure)
        return failures[0] if failures else None

    def _run(self, commit: str, entry: QueueEntry, cancel: threading.Event) -> CheckResult:
        return self._site.checker.run(commit, entry.check or "", entry.task, cancel, may_land=False)
