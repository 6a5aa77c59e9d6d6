"""Runs in private clones, whose work goes through the merge queue."""

import contextlib
import functools
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from .. import git
from ..execution import agent_work
from ..execution.folders import Folder, Occupant
from ..git.packing import kept_packed
from ..landing import cleanup, offers, old_worktrees, submissions
from ..landing.landing_site import LandingSite
from ..landing.queue import MergeQueue, OnLanded
from ..landing.returns import SpendRetry
from ..landing.run_folders import RunFolders
from ..landing.solo_checks import SoloChecks
from ..landing.submissions import QueueEntry
from ..model import faults
from ..model.dispatch import DispatchEvent, Landed, Step, Summary
from ..model.errors import Code, PunchlistError, Refused
from ..model.run import Outcome, Run
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from ..tasks import blocker_work, queries, rework
from ..tasks.context import Context
from ..workers import runs
from . import outcome, reviewer
from .records import RunContext, RunResult

_HEAD_LOOK = 2.0  # seconds between looks for the person's new commits, under --watch
_REMOTE_LOOK = 30.0  # and for those that were pushed to the remote
# For a submission that no run of this release made.
_OUTCOMES = {
    SubmissionState.LANDED: Outcome.DONE,
    SubmissionState.RETURNED: Outcome.RETRY,
    SubmissionState.WITHDRAWN: Outcome.LOST,
    SubmissionState.REJECTED: Outcome.REJECTED,
    SubmissionState.REVERTED: Outcome.DONE,
}


def _event(submission: Submission, task: Task, run: Run | None) -> DispatchEvent:
    kind: Step | Outcome
    if submission.reverts:
        kind = Step.REVERTED if submission.state == SubmissionState.LANDED else Step.NOT_REVERTED
    elif submission.state == SubmissionState.REVIEW:
        kind = Step.REVIEW
    else:
        kind = run.outcome if run else _OUTCOMES[submission.state]
    return DispatchEvent(
        kind, task, run, (run and run.reason) or submission.reason or "", flags=submission.flags
    )


class Landing:
    def __init__(
        self,
        context: Context,
        site: LandingSite,
        spend_retry: SpendRetry,
        on_landed: OnLanded,
        wake: Callable[[], None],
        solo_checks: int,
    ) -> None:
        """`wake` is called when there may be news for `poll`. So many submissions are checked alone at once."""
        self._context = context
        self._cancel = context.cancel or threading.Event()
        self._site = site
        self._wake = wake
        self._watch = site.faults.endless
        self.base = site.base
        self._folders = RunFolders(context, site.folders)
        self._queue = MergeQueue(context, site, spend_retry, on_landed)
        self._solo = SoloChecks(context, site, spend_retry, wake, solo_checks) if solo_checks else None
        self._taken: dict[int, Folder] = {}  # by run, until its work is saved
        self._offered: dict[int, Task] = {}  # by submission, until it has ended or waits for a person
        self._unjudged: dict[int, tuple[Task, str]] = {}  # those that are queued, and not held up
        self._checking: list[QueueEntry] = []  # those that are being checked alone
        self._thread: threading.Thread | None = None  # runs the queue
        self._is_running = False
        self._is_landing = False  # whether that thread was started for queued work
        self._error: BaseException | None = None
        self._head: str | None = None  # the person's commit that was last taken in
        self._next_head_look = 0.0

    @contextlib.contextmanager
    def opened(self, summary: Summary, *, take_in: bool = True) -> Iterator[None]:
        """Without `take_in`, the person's commits are used only to start a branch that is missing."""
        site = self._site
        site.branch.require_not_checked_out(Code.BRANCH_CHECKED_OUT)
        site.hosts.join(site.worker)
        self.save_abandoned()
        patiently = functools.partial(
            site.hosts.patiently, stop=self._cancel if self._watch else None, endless=True
        )
        patiently(site.branch.refresh)
        site.hosts.tidy(now=True)
        old_worktrees.adopt(self._context, site.repository, site.folders, site.branch.name)
        self._head = own = site.branch.persons_commit()
        if own and (take_in or not site.tip()) and not patiently(lambda: site.take_in(own, self._cancel)):
            summary.remarks.append(
                f"{site.branch.name} is your own branch, so the commits of HEAD were not merged into it."
            )
        changed = git.listed(self._context.project.worktree, "status", "--porcelain", "--no-renames")
        if not all(site.repository.is_own(entry[3:].rstrip("/")) for entry in changed):
            summary.remarks.append("The agents did not see the changes that you have not committed.")
        try:
            with kept_packed(site.repository.root, self._context.engine.warn):
                yield
        finally:
            self._cancel.set()
            if self._solo:
                self._solo.close()
            if self._thread:
                self._thread.join()
            self.base.join()
        try:
            site.branch.refresh()
            site.hosts.tidy(now=True)
        except Refused as refusal:
            summary.remarks.append(refusal.message)
        summary.queued = len(self._queue.queued())
        summary.unreviewed = sum(
            each.submission.awaits_reviewer for each in site.waiting(SubmissionState.CHECKING)
        )
        tip, head = site.repository.tip(site.branch.name), git.commit_of(self._context.project.worktree)
        ahead = int(site.repository.git("rev-list", "--count", tip, f"^{head}")) if tip and head else 0
        summary.landing = Landed(
            site.branch.name, tip, ahead, cleanup.kept_work(self._context, site.repository, site.folders)
        )

    def save_abandoned(self) -> None:
        self._folders.save_abandoned()

    def objection(self, task: Task) -> str | None:
        landed = blocker_work.landed_blockers(self._context.without_board(), task) if task.has_links else {}
        for blocker, commit in landed.items():
            if self._site.lacks(blocker, commit):
                return (
                    f"{self._site.branch.name} lacks the work of its blocker {blocker}; "
                    f"run `git cherry-pick {commit[:12]}`, or reopen {blocker}"
                )
        return None

    def entered(self, job: RunContext) -> contextlib.AbstractContextManager[RunContext]:
        return reviewer.entered(job, self._site) if job.candidate.submission else self._in_own_folder(job)

    @contextlib.contextmanager
    def _in_own_folder(self, job: RunContext) -> Iterator[RunContext]:
        earlier = runs.to_resume(self._context.without_board(), job.run) if job.agent.is_model else None
        folder = self._folders.take(job.task.id, (earlier and earlier.folder) or "")
        try:
            remarks = self._prepare(folder, job)
            self._taken[job.run.id] = folder
            about = (
                "This clone is yours alone, and you need not commit or push. When you finish, all that is here is "
                f"committed, merged into {self._site.branch.name} and checked again."
            )
            yield job._replace(
                folder=folder.path,
                about_folder="\n".join([about, *remarks]),
                executor=folder.executor(),
            )
        finally:
            try:
                if self._taken.pop(job.run.id, None):
                    self._keep(job, self._folders.save(folder).head)
            finally:
                folder.release()

    def _keep(self, job: RunContext, work: str | None) -> None:
        """Let other hosts go on from unfinished work. If that fails now, `Hosts.tidy` does it later."""
        try:
            if work:
                self._site.hosts.publish(job.task.id, work)
        except Refused as refusal:
            self._context.engine.warn(
                f"The work on {job.task.id} is only on this host so far. {refusal.message}"
            )

    def _prepare(self, folder: Folder, job: RunContext) -> list[str]:
        if self._site.settings.remote:
            self._site.branch.refresh()  # its blockers are done, so the remote's branch has had their work
            if objection := self.objection(job.task):
                raise Refused(Code.CANNOT_WORK, objection)
        elsewhere = self._folders.passed_over(folder, job.task.id)
        if (kept := folder.occupant) and kept.kept:
            kept.run, kept.saved = job.run.id, False
            folder.record(kept)
            return ["It is as the last attempt left it.", *elsewhere]
        # The task's work may have been saved only now, from a folder that a dead dispatcher left.
        work = next(
            (task.work for task in queries.by_ids(self._context.without_board(), [job.task.id])), None
        )
        tip = self._site.branch.tip()
        earlier = work if work and self._site.repository.has(work) else None
        if work and not earlier:
            self._context.engine.warn(
                f"The earlier work on {job.task.id} is only on another host, so this run lacks it."
            )
        occupant = Occupant(self._context.space, job.task.id, job.run.id, tip, tip, earlier)
        remarks = agent_work.begin(
            folder, occupant, self._site.branch.name, self._site.setup, job.control.cancel
        )
        return [*remarks, *elsewhere]

    def finish(self, job: RunContext, last_words: str) -> RunResult:
        base, head, files, subjects, problem = self._folders.save(self._taken[job.run.id])
        del self._taken[job.run.id]
        if head:
            self._site.hosts.publish(job.task.id, head, endless=self._watch, stop=job.stop)
        if problem:
            return outcome.failed_attempt(problem)
        offer = Submission(
            0,
            job.task.id,
            job.run.id,
            job.agent.name,
            self._site.branch.name,
            base,
            head or base,
            tuple(files),
            last_words,
            tuple(subjects[:50]),
            clone=self._site.hosts.clone,
        )
        rejected = rework.rejected(self._context.without_board(), job.task.id)
        if same := offers.repeated(self._site.repository, offer, rejected):
            reason = f"The work is the same as what was rejected with: {same.rejection}"
            return outcome.failed_attempt(reason)
        return RunResult(Outcome.SUBMITTED, submission=offers.flagged(self._site, offer, job.task))

    def expect(self, submission: Submission, task: Task) -> None:
        self._offered[submission.id] = task
        if submission.state == SubmissionState.QUEUED:
            self._unjudged[submission.id] = task, submission.agent

    def awaits(self, task: Task) -> bool:
        return any(each.id == task.id for each in self._offered.values())

    def offered(self) -> Sequence[tuple[Task, str]]:
        return [*self._unjudged.values(), *((each.task, each.submission.agent) for each in self._checking)]

    @property
    def is_busy(self) -> bool:
        return bool(self._unjudged or self._checking or (self._is_running and self._is_landing))

    def poll(self) -> Iterator[DispatchEvent]:
        if self._error:
            raise self._error
        # Each stage is looked at before the next, so that work which moves on meanwhile is not missed.
        self._checking = self._solo.poll() if self._solo and not self._cancel.is_set() else []
        self._offered |= {entry.submission.id: entry.task for entry in self._checking}
        for submission, run in submissions.settled_among(self._context.without_board(), self._offered):
            self._unjudged.pop(submission.id, None)
            yield _event(submission, self._offered.pop(submission.id), run)
        if not self._is_running and not self._cancel.is_set():
            self._start_queue()

    def _start_queue(self) -> None:
        queued, holds = self._queue.queued(), self._queue.holds
        self._offered |= {entry.submission.id: entry.task for entry in queued}
        if holds.runnable(queued, within=math.inf):
            self._unjudged |= {entry.submission.id: (entry.task, entry.submission.agent) for entry in queued}
        else:
            for entry in queued:
                self._unjudged.pop(entry.submission.id, None)
        has_work = bool(holds.runnable(queued))
        if has_work or (self._watch and time.monotonic() > self._next_head_look):
            self._is_running, self._is_landing = True, has_work
            self._thread = threading.Thread(target=self._run_queue, args=(has_work,), daemon=True)
            self._thread.start()

    def _run_queue(self, has_work: bool) -> None:
        began, has_news = time.monotonic(), True
        try:
            self._take_in_new_commits()
            has_news = has_work and self._queue.run(self._take_in_new_commits)
            if has_news or not self._queue.queued():
                self._site.faults.clear(faults.QUEUE)
        except (PunchlistError, OSError) as error:
            if not self._cancel.is_set():
                self._site.faults.add(faults.QUEUE, str(error), began)
        except BaseException as error:
            self._error = error
        self._is_running = False
        if has_news:
            self._wake()

    def _take_in_new_commits(self) -> None:
        self._site.branch.refresh(max_age=_REMOTE_LOOK)
        self._site.hosts.tidy()
        if not self._watch or time.monotonic() < self._next_head_look:
            return
        self._next_head_look = time.monotonic() + _HEAD_LOOK
        if (head := self._site.branch.persons_commit()) and head != self._head:
            try:
                self._site.take_in(head, self._cancel)
            except Refused as refusal:
                if refusal.code != Code.CANNOT_TAKE_IN:
                    raise
                self._context.engine.warn(refusal.message)
            self._head = head
