"""The merge queue. It stacks the queued submissions on the tip, checks them, and moves the branch to what passed."""

import contextlib
import os
from collections.abc import Callable, Sequence
from threading import Event

from ..execution.agent_work import work_ref
from ..execution.folders import queue_tag
from ..model.errors import Refused
from ..model.proof import Proof
from ..model.submission import Submission, SubmissionState, new_intent, tip_of
from ..model.task import Task
from ..system import process
from ..tasks import proofs
from ..tasks.context import Context
from ..tasks.feed import ChangeFeed
from ..workers import registry
from . import submissions
from .batch import Batch
from .checking import CheckResult
from .holds import Holds
from .landing_site import LandingSite
from .returns import Returns, SpendRetry
from .stacking import Stacked, Stacker
from .submissions import QueueEntry

OnLanded = Callable[[Submission, Task], None]

_LOOK = 2.0  # seconds between looks at what time alone changes: the lease


class MergeQueue:
    """One process at a time runs a branch's queue, under a lease, for as long as there is work in it."""

    def __init__(
        self, context: Context, site: LandingSite, spend_retry: SpendRetry, on_landed: OnLanded
    ) -> None:
        self._context = context.as_actor(f"queue#{site.worker}")
        self._reader = self._context.without_board()
        self._cancel = context.cancel or Event()
        self._site = site
        self._returns = Returns(self._context, site, spend_retry)
        self._settings = site.settings
        self._on_landed = on_landed
        self.holds = Holds(site.base, site.faults, self._settings.batch)
        self._feed = ChangeFeed(lambda: [self._context], self._cancel)
        self._size = self._settings.batch  # of the next batch
        self._batches: list[Batch] = []  # each stands on the one before, and the first on the tip
        # While a red batch is bisected: those that fail together on the tip.
        self._suspects: list[Stacked] = []
        self._has_passed_since = False  # whether the tip has passed its check since they first failed

    def queued(self) -> list[QueueEntry]:
        return self._site.waiting(SubmissionState.QUEUED)

    def run(self, between: Callable[[], None] = lambda: None) -> bool:
        """Land what is queued, until nothing is left that can. False if another process is doing so.

        `between` is called whenever no batch stands on the tip, so it may move the branch.
        """
        if (silent := registry.lead_queue(self._reader, self._site.worker, self._site.branch.name)) is None:
            return False
        try:
            for worker in silent:
                process.end_tagged(queue_tag(worker))
            self._settle_intents()
            with self._site.folders.borrowed("merge") as folder, self._feed:
                stacker = Stacker(folder)
                while (
                    not self._cancel.is_set()
                    and registry.leads_queue(self._reader, self._site.worker)
                    and self._step(stacker)
                ):
                    if not self._batches:
                        between()
        finally:
            self._abandon(0)
            registry.leave_queue(self._reader, self._site.worker)
        return True

    def _step(self, stacker: Stacker) -> bool:
        """False once nothing is left that can be checked now."""
        queued = self.queued()
        self._abandon_withdrawn(queued)
        if self._batches and not self._batches[0].is_checking:
            self._judge(self._batches[0])
            return True
        free = self.holds.runnable(self._not_stacked(queued)) if self._has_free_lane() else []
        added = free and self._add_batch(stacker, self.holds.next_batch(free, on_tip=not self._batches))
        if self._batches and not added:
            self._feed.wait(_LOOK)
        return bool(free or self._batches)

    def _has_free_lane(self) -> bool:
        """Nothing is stacked on a batch that has failed, since it would most likely be stacked again."""
        has_failed = any(batch.failures or (batch.result and batch.result.failure) for batch in self._batches)
        checking = sum(batch.is_checking for batch in self._batches)
        return not self._suspects and not has_failed and checking < self._settings.lanes

    def _not_stacked(self, queued: Sequence[QueueEntry]) -> list[QueueEntry]:
        stacked = {each.entry.submission.id for batch in self._batches for each in batch.stacked}
        return [entry for entry in queued if entry.submission.id not in stacked]

    def _add_batch(self, stacker: Stacker, waiting: Sequence[QueueEntry]) -> bool:
        """Stack the first that waits, with those after it that share its check. False if none could be stacked yet."""
        checks = self._context.project.settings.checks
        if not self._batches:
            self._site.branch.refresh()
        top = self._batches[-1].top if self._batches else self._site.branch.tip()
        stacked: list[Stacked] = []
        check: str | None = None
        for entry in waiting:
            room = self._size if not check or checks[check].shared else 1
            if stacked and (entry.check != check or len(stacked) == room):
                break
            if result := self._returns.stack(stacker, entry, top, on_tip=not stacked and not self._batches):
                stacked.append(result)
                check, top = entry.check, result.commit
        if stacked:
            self._start(Batch(stacked, check))
        return bool(stacked)

    def _start(self, batch: Batch) -> None:
        self._batches.append(batch)
        batch.start(self._site.checker, self._feed.wake)

    def _judge(self, batch: Batch) -> None:
        if batch.error:
            raise batch.error
        assert batch.result
        if not batch.result.failure:
            self._land(batch, batch.result)
        elif not self._suspects and self._site.base.red(batch.check) and self.holds.failed_on_red():
            self._abandon(0)
        elif len(batch.stacked) > 1:
            if not self._suspects:
                self._size, self._has_passed_since = max(self._size // 2, 1), False
            self._abandon(0)
            self._bisect(batch.stacked, batch.check)
        elif batch.failures < self._settings.reruns:
            batch.failures += 1
            batch.start(self._site.checker, self._feed.wake)
        else:
            is_proven = bool(self._suspects) and self._has_passed_since
            self._abandon(0)
            self._site.branch.refresh()
            if self._site.branch.tip() == batch.parent and (
                is_proven or self._returns.is_own_fault(batch.stacked[0], batch.result)
            ):
                self._returns.check_failed(batch.stacked[0].entry, batch.result)

    def _bisect(self, suspects: list[Stacked], check: str | None) -> None:
        """Check the first half of submissions that fail together. One alone has failed once already."""
        self._suspects = suspects
        half = suspects[: max(len(suspects) // 2, 1)]
        self._start(Batch(half, check, failures=int(len(suspects) == 1)))

    def _land(self, batch: Batch, result: CheckResult) -> None:
        """Record the intent, move the branch, and complete the tasks. `_settle_intents` goes on after a crash."""
        branch, entries = self._site.branch, [each.entry for each in batch.stacked]
        commits = {
            each.entry.submission.id: None if each.commit == each.parent else each.commit
            for each in batch.stacked
        }
        intent = new_intent(batch.top, os.urandom(4))
        branch.prepare(intent)
        try:
            is_intended = submissions.intend(self._reader, entries, commits, intent, self._site.worker)
            moved = is_intended and branch.land(batch.parent, intent)
        except Refused:
            with contextlib.suppress(Refused):  # the next run of the queue settles it
                self._settle(intent)
            raise
        if not moved:
            self._settle(intent)
            self._abandon(0)
            return
        self._complete(
            intent, entries, result.proof and result.proof._replace(flaky=bool(batch.failures) or None)
        )
        self._batches.pop(0)
        self._site.base.passed(batch.check or "")
        self._has_passed_since = True
        if rest := self._suspects[len(batch.stacked) :]:
            self._bisect(rest, batch.check)
        elif self._suspects:
            self._suspects = []
        else:
            self._size = min(self._size * 2, self._settings.batch)

    def _complete(self, intent: str, entries: Sequence[QueueEntry], ran: Proof | None) -> None:
        tasks = {entry.task.id: entry.task for entry in entries}
        landed = submissions.complete(self._context, intent, ran)
        for submission in (each for each in landed if not each.reverts):
            self._on_landed(submission._replace(state=SubmissionState.LANDED), tasks[submission.task])
        refs = (
            work_ref(self._context.space, each.task, each.head) for each in landed if each.head != each.base
        )
        self._site.repository.update_refs(*(f"delete {ref}" for ref in refs))

    def _settle_intents(self) -> None:
        for intent in {entry.submission.intent for entry in self.queued()}:
            if intent:
                self._settle(intent)

    def _settle(self, intent: str) -> None:
        """Stop the move, and then see whether it was made."""
        tip = tip_of(intent)
        stopped = proofs.stop_landing(self._context.project, self._site.branch.name, intent)
        if stopped or not self._site.repository.has(tip):
            submissions.drop_intent(self._reader, intent)
        elif entries := [entry for entry in self.queued() if entry.submission.intent == intent]:
            # The intent is recorded only once the check has passed. Its output went with the process.
            check = entries[0].check
            self._complete(intent, entries, Proof("test", check, "checked", check, 0, tip) if check else None)

    def _abandon_withdrawn(self, queued: Sequence[QueueEntry]) -> None:
        still_open = {entry.submission.id for entry in queued}
        for index, stacked in enumerate(
            [self._suspects] if self._suspects else [batch.stacked for batch in self._batches]
        ):
            if any(each.entry.submission.id not in still_open for each in stacked):
                self._abandon(index)
                return

    def _abandon(self, first: int) -> None:
        """End the checks from this batch on. Their submissions are stacked again."""
        abandoned, self._batches[first:], self._suspects = self._batches[first:], [], []
        for batch in abandoned:
            batch.cancel()
        for batch in abandoned:
            batch.join()
