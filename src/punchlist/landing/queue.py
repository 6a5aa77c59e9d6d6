"""The merge queue of one branch. It gathers the facts, asks the planner, and starts a job for each action."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from threading import Event
from typing import TypeVar

from ..config.schema import Settings
from ..execution.agent_work import work_ref
from ..model import faults
from ..model.check_run import CheckRun, Purpose
from ..model.errors import Refused
from ..model.proof import Proof
from ..model.run import Run
from ..model.submission import Submission, SubmissionState, new_intent, tip_of
from ..model.task import Task
from ..tasks import proofs
from ..workers import registry
from ..workers.pool import Pool
from . import base, examining, following, planner, queue_lease, submissions
from .base import Base
from .evidence.whole_runs import SUSPECT, WholeRun
from .hosts import Hosts
from .landing_branch import LandingBranch
from .planner import Batch, Entry, Stacked
from .stacking import Stacker
from .submissions import QueueEntry

T = TypeVar("T")
OnLanded = Callable[[Submission, Task], None]

_HEAD_LOOK = 2.0  # seconds between looks for the person's new commits, under --watch
_REMOTE_LOOK = 30.0  # and for those that were pushed to the remote
_MOVE = "move"  # the key of the one job that may stack work or move the branch


class MergeQueue:
    """One worker at a time lands on a branch, under a lease. Each runs the gates of its own submissions."""

    def __init__(
        self, branch: LandingBranch, pool: Pool, on_landed: OnLanded, *, runs_gates: bool = True
    ) -> None:
        self.branch = branch
        self.hosts = Hosts(branch)
        self.base = Base(branch.checker, pool)
        self.followed: str | None = None  # the person's commit that was last merged in
        self.unjudged: list[QueueEntry] = []  # as of the last step, the work that can still get its verdict
        self._context = branch.context.as_actor(f"queue#{branch.worker}")
        self._reader = self._context.without_board()
        self._pool = pool
        self._on_landed = on_landed
        self._runs_gates = runs_gates
        self._state = planner.State()
        self._entries: dict[int, QueueEntry] = {}
        self._watched: dict[int, Task] = {}  # by submission, until it has ended or waits for a person
        self._examining: set[int] = set()
        self._leads = False
        self._follow_at = 0.0 if pool.faults.endless else math.inf

    @property
    def is_busy(self) -> bool:
        return bool(self.unjudged) or (self._leads and _MOVE in self._pool)

    def watch(self, submission: Submission, task: Task) -> None:
        """Have `step` report on it, even if another worker lands it before we look."""
        self._watched[submission.id] = task

    def watches(self, task: Task) -> bool:
        return any(each.id == task.id for each in self._watched.values())

    def step(self) -> Iterator[tuple[Submission, Task, Run | None]]:
        """Start what can start. Gives the submissions that have ended, or come to wait for a person."""
        now, entries = self._pool.faults.clock(), self._read_entries()
        for submission, run in submissions.settled_among(self._reader, self._watched.keys() - entries.keys()):
            yield submission, self._watched.pop(submission.id), run
        self._entries = entries
        self._watched |= {key: entry.task for key, entry in entries.items()}
        self.base.refresh()
        settings = self._reader.project.settings
        facts = self._facts(settings, now)
        self._state, actions = planner.plan(
            self._state, facts._replace(leads=self._keep_lease(facts, now)), now
        )
        for action in actions:
            self._start(action)
        can_land = planner.runnable(self._state, facts, math.inf)
        self.unjudged = [
            each
            for each in entries.values()
            if (
                can_land and not each.must_wait
                if _is_queued(each)
                else self._awaits_gates(each, facts, settings)
            )
        ]

    def close(self) -> None:
        """Once the pool's jobs have ended."""
        if self._leads:
            registry.leave_queue(self._reader, self.branch.worker)

    def _read_entries(self) -> dict[int, QueueEntry]:
        found, worker = submissions.under_way(self._reader, self.branch.name), self.branch.worker
        review = self._reader.project.settings.review
        others = [
            e.submission
            for e in found
            if e.submission.worker != worker and (self._runs_gates or _is_queued(e))
        ]
        alive = {each.id for each in registry.alive(self._reader)} if others else set()
        if orphans := [each.id for each in others if each.worker not in alive]:
            submissions.adopt(self._reader, orphans, worker)
        due = [e.submission for e in found if _is_queued(e) and not e.submission.intent]
        if recalled := [each.id for each in due if submissions.is_for_review(each, review)]:
            submissions.recall(self._context, recalled)
        found = submissions.under_way(self._reader, self.branch.name) if orphans or recalled else found
        return {entry.submission.id: entry for entry in found}

    def _facts(self, settings: Settings, now: float) -> planner.Facts:
        facts = planner.Facts(
            queued=[
                _as_planned(each, settings)
                for each in self._entries.values()
                if _is_queued(each) and (each.submission.intent or not each.must_wait)
            ],
            examining=set(self._examining),
            settings=settings.queue,
            red={check: run.id for check, run in self.base.red.items()},
            paused_until=self._pool.faults.pauses(),
            is_moving=_MOVE in self._pool,
            should_follow=now >= self._follow_at,
        )
        ours = (each for each in self._entries.values() if each.submission.worker == self.branch.worker)
        return facts._replace(
            to_examine=[_as_planned(e, settings) for e in ours if self._awaits_gates(e, facts, settings)]
        )

    def _awaits_gates(self, entry: QueueEntry, facts: planner.Facts, settings: Settings) -> bool:
        """Work that waits for a reviewer goes through them again if the settings no longer name any."""
        has_reviewer = entry.submission.checked_at and settings.review.agent
        is_due = self._runs_gates and not _is_queued(entry) and not has_reviewer
        return is_due and planner.examinable(facts, _as_planned(entry, settings), math.inf)

    def _keep_lease(self, facts: planner.Facts, now: float) -> bool:
        """Hold the queue's lease for as long as there is work that we can land."""
        worker, name = self.branch.worker, self.branch.name
        has_intents = any(entry.has_intent for entry in facts.queued)
        is_wanted = has_intents or self._state.batches or planner.runnable(self._state, facts, now)
        if self._leads and not (is_wanted or facts.is_moving):
            self.close()
            self._leads = False
        elif self._leads:
            self._leads = registry.leads_queue(self._reader, worker)
        elif facts.is_moving:
            return False  # while we bring in the person's commits, we could not land
        elif is_wanted and not registry.has_queue_leader(self._reader, name, besides=worker):
            self._leads = queue_lease.take(self.branch)
        return self._leads

    def _start(self, action: planner.Action) -> None:
        entries = self._entries
        match action:
            case planner.Examine(key):
                self._examine(entries[key])
            case planner.StopExamining(key):
                self._pool.cancel(("gates", key))
            case planner.Check(run, batch):
                self._check(run, batch, entries[batch.stacked[-1].entry.id].task)
            case planner.StopChecking(run):
                self._pool.cancel(("check", run))
            case planner.Stack():
                self._move(
                    lambda _: self._stack(action, entries),
                    lambda s, made: planner.with_batch(s, action, made),
                )
            case planner.Land(batch):
                self._move(lambda _: self._land(batch, entries), lambda s, has: self._landed(s, batch, has))
            case planner.Blame():
                self._move(lambda cancel: self._blame(action, entries[action.stacked.entry.id], cancel))
            case planner.Settle():
                self._move(lambda _: self._settle_all(entries))
            case planner.Follow():
                self._follow_at = self._pool.faults.clock() + _HEAD_LOOK
                self._move(self._follow)

    def _move(
        self,
        work: Callable[[Event], T],
        then: Callable[[planner.State, T], planner.State] = lambda state, _: state,
    ) -> None:
        def ended(result: tuple[T] | None) -> None:
            self._state = then(self._state, *result) if result else planner.abandoned(self._state)

        self._pool.start(_MOVE, lambda cancel: (work(cancel),), ended, faults.QUEUE)

    def _examine(self, entry: QueueEntry) -> None:
        def work(cancel: Event) -> None:
            examining.examine(self._context, self.branch, self.base, entry, cancel)
            self._pool.faults.clear(faults.GATES)

        self._examining.add(key := entry.submission.id)
        self._pool.start(("gates", key), work, lambda _: self._examining.discard(key), faults.GATES)

    def _check(self, run: int, batch: Batch, task: Task) -> None:
        tip = self._state.batches[0].parent
        first = self._state.batches[: self._state.batches.index(batch) + 1]
        good = self.base.known_good(batch.check, tip)
        own = [self._entries[each.entry.id].submission for each in batch.stacked]
        under = [self._entries[each.entry.id].submission for earlier in first for each in earlier.stacked]

        def work(cancel: Event) -> CheckRun:
            if not (
                batch.check or (self._reader.project.settings.dispatch.setup and batch.top != batch.parent)
            ):
                return CheckRun()
            ran = self.branch.checker.run(batch.top, batch.check or "", task, Purpose.WORK, cancel, base=good)
            if ran.failure or not ran.tests:
                return ran
            # These were queued before the check was known to give outcomes.
            if untried := [each.id for each in own if not (each.evidence or each.reverts or each.judge)]:
                submissions.examine_again(self._context, untried, is_suspect=False)
                return ran
            return WholeRun(self.branch, ran, tip, cancel).of_batch(under)

        def ended(result: CheckRun | None) -> None:
            self._state = planner.with_result(self._state, run, result)

        self._pool.start(("check", run), work, ended, faults.QUEUE)

    def _stack(self, action: planner.Stack, entries: dict[int, QueueEntry]) -> list[Stacked]:
        if not action.onto:
            self.branch.refresh()
        elif self._pool.faults.endless and self._unfollowed():
            self._follow_at = 0.0
            return []  # so the batches run out, and the person's commit gets its turn
        top, stacked = action.onto or self.branch.tip(), list[Stacked]()
        with self.branch.folders.borrowed("merge") as folder:
            stacker = Stacker(self.branch, folder, self._context, signs=True)
            for entry in action.entries:
                if len(stacked) == action.room:
                    break
                if commit := stacker.stack(entries[entry.id], top, on_tip=not (stacked or action.onto)):
                    stacked.append(Stacked(entry, top, commit))
                    top = commit
        return stacked

    def _land(self, batch: Batch, entries: dict[int, QueueEntry]) -> bool:
        """Record the intent, move the branch, and complete the tasks. False if the branch was not moved."""
        assert batch.result
        checked = [entries[each.entry.id] for each in batch.stacked]
        commits = {
            each.entry.id: None if each.commit == each.parent else each.commit for each in batch.stacked
        }
        intent = new_intent(batch.top, os.urandom(4))
        self.branch.prepare(intent)
        try:
            is_intended = submissions.intend(self._reader, checked, commits, intent, self.branch.worker)
            has_moved = is_intended and self.branch.land(batch.parent, intent)
        except Refused:
            with contextlib.suppress(Refused):  # then it is settled later
                self._settle(intent, batch.check)
            raise
        if not has_moved:
            self._settle(intent, batch.check)
            return False
        self._pool.faults.clear(faults.QUEUE)
        ran = batch.result._replace(flaky=batch.result.flaky or bool(batch.failures))
        self._complete(intent, ran.proof)
        return True

    def _landed(self, state: planner.State, batch: Batch, has_landed: bool) -> planner.State:
        if has_landed and batch.result:
            self.base.passed(batch.result)
        return planner.after_landing(state, batch) if has_landed else planner.abandoned(state)

    def _complete(self, intent: str, ran: Proof | None) -> None:
        landed, space = submissions.complete(self._context, intent, ran), self._context.space
        for submission, task in landed:
            if not submission.reverts:
                self._on_landed(submission, task)
        refs = (work_ref(space, each.task, each.head) for each, _ in landed if each.head != each.base)
        self.branch.repository.update_refs(*(f"delete {ref}" for ref in refs))

    def _settle_all(self, entries: dict[int, QueueEntry]) -> None:
        for intent, check in {entry.submission.intent: entry.check for entry in entries.values()}.items():
            if intent:
                self._settle(intent, check)

    def _settle(self, intent: str, check: str | None) -> None:
        """Stop the move, and then see whether it was made. An intent is recorded only once the check has passed."""
        tip = tip_of(intent)
        if proofs.stop_landing(
            self._context.project, self.branch.name, intent
        ) or not self.branch.repository.has(tip):
            submissions.drop_intent(self._reader, intent)
        else:
            self._complete(intent, Proof("test", check, "checked", check, 0, tip) if check else None)

    def _blame(self, action: planner.Blame, entry: QueueEntry, cancel: Event) -> None:
        failed, parent = action.result, action.stacked.parent
        self.branch.refresh()
        if failed.failure == SUSPECT:
            submissions.examine_again(self._context, [entry.submission.id], is_suspect=True)
        elif self.branch.tip() == parent and (
            blame := self.base.blame(failed, entry, parent, cancel, is_green=action.is_certain)
        ):
            base.send_back(self._context, entry, failed, blame)
        self._pool.faults.clear(faults.QUEUE)

    def _unfollowed(self) -> str | None:
        head = self.branch.persons_commit()
        return head if head != self.followed else None

    def _follow(self, cancel: Event) -> None:
        self.branch.refresh(max_age=_REMOTE_LOOK)
        self.hosts.tidy()
        if head := self._unfollowed():
            self.branch.refresh()
            following.follow(self.branch, head, cancel)
            self.followed = head
            self.base.forget()
        if not self._entries:
            self._pool.faults.clear(faults.QUEUE)


def _as_planned(entry: QueueEntry, settings: Settings) -> Entry:
    shared = not entry.check or settings.is_shared(entry.check)
    return Entry(entry.submission.id, entry.check, shared, entry.commands, bool(entry.submission.intent))


def _is_queued(entry: QueueEntry) -> bool:
    return entry.submission.state == SubmissionState.QUEUED
