"""Runs in private clones, whose work goes through the merge queue."""

import contextlib
from collections.abc import Iterator, Sequence

from .. import git
from ..agents.runner import AgentResult
from ..execution import agent_work
from ..execution.folders import Assignment, Folder
from ..git.packing import kept_packed
from ..landing import boxes, cleanup, examining, following, messages, ownership, submissions
from ..landing.branch_settings import checked_out_in
from ..landing.landing_branch import LandingBranch
from ..landing.queue import MergeQueue
from ..landing.run_folders import RunFolders
from ..model.dispatch import DispatchEvent, Landed, Step
from ..model.errors import Code, Refused, some
from ..model.faults import Alert, AlertKind
from ..model.run import Outcome, Run
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from ..system.masking import scrubbed
from ..tasks import blocker_work, queries, rework
from ..tasks.checks import Site
from ..workers import runs
from . import checkout_watch, outcome, reviewer
from .finishing import Finishing
from .readiness import Uncommitted
from .records import RunContext, RunResult
from .tester import Tester
from .workdir import Workdir
from .worker import Worker

# For a submission that has no run, as one from an old store may not.
_OUTCOMES = {
    SubmissionState.LANDED: Outcome.DONE,
    SubmissionState.RETURNED: Outcome.RETRY,
    SubmissionState.WITHDRAWN: Outcome.LOST,
    SubmissionState.REJECTED: Outcome.REJECTED,
    SubmissionState.REVERTED: Outcome.DONE,
}


class Clones(Workdir):
    def __init__(
        self, worker: Worker, into: str | None, *, dispatches: bool = True, only_lands: bool = False
    ) -> None:
        """One that `dispatches` reports only on its own work. One that `only_lands` runs no gate, and merges nothing in."""
        self._worker = worker
        self._dispatches = dispatches
        self._only_lands = only_lands
        if dispatches:
            self._branch, self._source = ownership.for_dispatch(worker.context, into, worker.id)
        else:
            self._branch = LandingBranch(
                worker.context, into or ownership.usual_name(worker.context), worker.id
            )
        self._alerts: list[Alert] = []
        self._uncommitted: Uncommitted | None = None
        self._unseen: set[str] = set()
        self._queue = MergeQueue(self._branch, worker.pool, worker.reporter.landed, runs_gates=not only_lands)
        self._folders = RunFolders(worker.context, self._branch.folders)
        self._testers: dict[int, Tester] = {}
        self._taken: dict[int, tuple[Folder, Finishing]] = {}  # by run, until its work is saved
        self.context, self.base, self.branch_name = self._branch.context, self._queue.base, self._branch.name

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        self._begin()
        try:
            with (
                kept_packed(self._branch.repository.root, self.context.engine.warn),
                self._folders.kept_trimmed(),
            ):
                yield
        finally:
            self._queue.close()
        self._sum_up()

    def _begin(self) -> None:
        branch, hosts, worker = self._branch, self._queue.hosts, self._worker
        stop = worker.stop if worker.faults.endless else None
        branch.require_not_checked_out(Code.BRANCH_CHECKED_OUT)
        hosts.join(worker.id)
        self.save_abandoned()
        hosts.retrying(branch.refresh, stop, endless=True)
        hosts.tidy(now=True)
        if self._dispatches:
            ownership.take(branch, self._source)
        self._queue.followed = head = branch.persons_commit()
        is_due = not (self._only_lands and branch.repository.tip(branch.name))
        if (
            head
            and is_due
            and not hosts.retrying(lambda: following.follow(branch, head, worker.stop), stop, endless=True)
        ):
            worker.summary.remarks.append(
                f"{branch.name} is your own branch, so the commits of HEAD were not merged into it."
            )
        self._alerts = [] if self._only_lands else list(ownership.undone_elsewhere(branch))
        if self._dispatches and self._source != checked_out_in(self.context.project.worktree):
            name = self._source.removeprefix("refs/heads/")
            worker.summary.remarks.append(
                f"{branch.name} belongs to {name}, so the agents started from that."
            )
        self._uncommitted = Uncommitted(branch.repository, self.context.project.worktree)
        if self._dispatches and (unseen := self._uncommitted.worth_naming()):
            worker.summary.remarks.append(
                f"The agents did not see your uncommitted changes to {some(unseen)}."
            )

    def _sum_up(self) -> None:
        branch, summary = self._branch, self._worker.summary
        try:
            branch.refresh()
            self._queue.hosts.tidy(now=True)
        except Refused as refusal:
            summary.remarks.append(refusal.message)
        left = [
            entry.submission for entry in submissions.under_way(self.context.without_board(), branch.name)
        ]
        summary.unreviewed = sum(each.awaits_reviewer for each in left)
        summary.queued = len(left) - summary.unreviewed
        tip, head = branch.repository.tip(branch.name), git.commit_of(self.context.project.worktree)
        ahead = int(branch.repository.git("rev-list", "--count", tip, f"^{head}")) if tip and head else 0
        kept = cleanup.kept_work(self.context, branch.repository, branch.folders)
        switch_to = branch.settings.source_elsewhere()
        summary.landing = Landed(branch.name, tip, ahead, kept, switch_to)

    def step(self) -> Iterator[DispatchEvent]:
        for submission, task, run in self._queue.step():
            if submission.worker == self._worker.id or not self._dispatches:
                yield _event(submission, task, run)
        self.is_busy = self._queue.is_busy

    def alerts(self) -> list[Alert]:
        text = f"Tasks name {some(sorted(self._unseen))}, which agents cannot see. Commit that, and dispatch again."
        return self._alerts + ([Alert(AlertKind.BASE, "uncommitted files", text)] if self._unseen else [])

    def watch(self, submission: Submission, task: Task) -> None:
        self._queue.watch(submission, task)

    def watches(self, task: Task) -> bool:
        return self._queue.watches(task)

    def unjudged(self) -> Sequence[tuple[Task, str]]:
        return [(entry.task, entry.submission.agent) for entry in self._queue.unjudged]

    def save_abandoned(self) -> None:
        self._folders.save_abandoned()

    def objection(self, task: Task) -> str | None:
        named = self._uncommitted.named_by(task) if self._uncommitted else []
        if unseen := self._still_unseen(named):
            self._unseen.update(unseen)
            return f"it names {some(unseen)}, which is not committed"
        self._unseen.difference_update(named)
        landed = blocker_work.landed_blockers(self.context.without_board(), task) if task.has_links else {}
        if reason := blocker_work.why_not_to_build(landed):
            return reason
        for blocker, submission in landed.items():
            if submission.commit and self._branch.lacks(submission):
                return (
                    f"{self._branch.name} lacks the work of its blocker {blocker}; "
                    f"run `git cherry-pick {submission.commit[:12]}`, or reopen {blocker}"
                )
        return None

    def _still_unseen(self, paths: list[str]) -> list[str]:
        """Under --watch, the person may have committed them since."""
        root = self.context.project.root
        return [path for path in paths if not git.blobs_at(root, path, [self._branch.ref])[0]]

    def entered(self, job: RunContext) -> contextlib.AbstractContextManager[RunContext]:
        if job.candidate.submission:
            return reviewer.entered(job, self._branch)
        return self._as_tester(job) if job.run.is_tester else self._in_own_folder(job)

    @contextlib.contextmanager
    def _as_tester(self, job: RunContext) -> Iterator[RunContext]:
        self._testers[job.run.id] = Tester(job, self._branch)
        try:
            with self._testers[job.run.id].entered() as placed:
                yield placed
        finally:
            del self._testers[job.run.id]

    @contextlib.contextmanager
    def _in_own_folder(self, job: RunContext) -> Iterator[RunContext]:
        earlier = runs.to_resume(self.context.without_board(), job.run) if job.agent.is_model else None
        folder = self._folders.take(job.task.id, (earlier and earlier.folder) or "")
        try:
            remarks = self._prepare(folder, job)
            self._taken[job.run.id] = folder, (finishing := Finishing(job, self._branch, folder))
            about = (
                "This clone is yours alone, and you need not commit or push. When you finish, all that is here is "
                f"committed, merged into {self._branch.name} and checked again."
            )
            site = Site(
                folder.executor(),
                folder.path,
                folder.assignment.base if folder.assignment else None,
                finishing.hear,
            )
            with self._watching_checkout(job) if not site.executor.is_sandbox else contextlib.nullcontext():
                yield job._replace(about_folder="\n".join([about, *remarks]), site=site)
        finally:
            try:
                if self._taken.pop(job.run.id, None):
                    self._keep(job, self._folders.save(folder).head)
            finally:
                folder.release()

    @contextlib.contextmanager
    def _watching_checkout(self, job: RunContext) -> Iterator[None]:
        before = checkout_watch.state_of(self._branch.repository)
        yield
        if changed := checkout_watch.changed_since(self._branch.repository, before):
            text = f"Your checkout changed while {job.agent.name} worked on {job.task.id} with no sandbox: {some(changed)}."
            self._worker.summary.remarks.append(text)

    def _keep(self, job: RunContext, work: str | None) -> None:
        """Let other hosts go on from unfinished work. If that fails now, `Hosts.tidy` does it later."""
        try:
            if work:
                self._queue.hosts.publish(job.task.id, work)
        except Refused as refusal:
            self.context.engine.warn(
                f"The work on {job.task.id} is only on this host so far. {refusal.message}"
            )

    def _prepare(self, folder: Folder, job: RunContext) -> list[str]:
        branch = self._branch
        if branch.remote:
            branch.refresh()  # its blockers are done, so the remote's branch has had their work
            if objection := self.objection(job.task):
                raise Refused(Code.CANNOT_WORK, objection)
        elsewhere = self._folders.passed_over(folder, job.task.id)
        if (kept := folder.assignment) and kept.kept:
            kept.run, kept.saved = job.run.id, False
            folder.record(kept)
            return ["It is as the last attempt left it.", *elsewhere]
        # The task's work may have been saved only now, from a folder that a dead dispatcher left.
        work = next((task.work for task in queries.by_ids(self.context.without_board(), [job.task.id])), None)
        tip = branch.tip()
        earlier = work if work and branch.repository.has(work) else None
        if work and not earlier:
            self.context.engine.warn(
                f"The earlier work on {job.task.id} is only on another host, so this run lacks it."
            )
        assignment = Assignment(self.context.space, job.task.id, job.run.id, tip, tip, earlier)
        remarks = agent_work.begin(
            folder, branch.folders, assignment, branch.name, self.context.project.settings, job.control.cancel
        )
        return [*remarks, *elsewhere]

    def explained(self, job: RunContext, result: AgentResult) -> AgentResult:
        if not result.failure or result.broken or result.limited is not None:
            return result
        needed = self._uncommitted.run_by(job.agent) if self._uncommitted else []
        if unseen := self._still_unseen([path for path in needed if path in result.failure]):
            return result._replace(broken=f"Its command needs {some(unseen)}, which is not committed.")
        return result

    def is_left_as_refused(self, job: RunContext) -> bool:
        return job.run.id in self._taken and self._taken[job.run.id][1].is_left_as_refused()

    def finish(self, job: RunContext, last_words: str) -> RunResult:
        if tester := self._testers.get(job.run.id):
            return tester.finish()
        folder, finishing = self._taken[job.run.id]
        saved = self._folders.save(folder)
        del self._taken[job.run.id]
        if saved.head:
            self._queue.hosts.publish(
                job.task.id, saved.head, endless=self._worker.faults.endless, stop=job.stop
            )
        if saved.problem:
            return outcome.failed_attempt(saved.problem)
        offer = Submission(
            id=0,
            task=job.task.id,
            run=job.run.id,
            agent=job.agent.name,
            branch=self._branch.name,
            base=saved.base,
            head=saved.head or saved.base,
            files=boxes.files_of_work(self.context, self._branch.repository, job.task, saved),
            note=scrubbed(last_words),
            source=self._branch.source,
            ignored=tuple(saved.ignored),
            clone=self._queue.hosts.clone,
        )
        earlier = next(reversed(submissions.of_task(self.context.without_board(), job.task.id)), None)
        said = (
            runs.with_task(self.context.without_board(), job.run)[0].finished_with or ""
        )  # and not merely printed
        offer = messages.with_message(offer, job.task, said, saved.messages, earlier, is_whole=saved.is_whole)
        if same := self._repeated(offer):
            return outcome.failed_attempt(f"The work is the same as what was rejected with: {same.rejection}")
        return RunResult(
            Outcome.SUBMITTED,
            submission=examining.with_findings(self._branch, finishing.added_to(offer, earlier), job.task),
        )

    def _repeated(self, offer: Submission) -> Submission | None:
        """The rejected submission that this one repeats. An empty diff repeats one whose commit is still on the branch."""
        repository = self._branch.repository
        for earlier in reversed(rework.rejected(self.context.without_board(), offer.task)):
            if earlier.state == SubmissionState.LANDED:
                is_same = not offer.files
            else:
                is_same = (
                    earlier.files == offer.files
                    and repository.has(earlier.head)
                    and repository.bare_patch(earlier.base, earlier.head)
                    == repository.bare_patch(offer.base, offer.head)
                )
            if is_same:
                return earlier
        return None


def _event(submission: Submission, task: Task, run: Run | None) -> DispatchEvent:
    kind: Step | Outcome
    if submission.reverts:
        kind = Step.REVERTED if submission.state == SubmissionState.LANDED else Step.NOT_REVERTED
    elif submission.state == SubmissionState.REVIEW:
        kind = Step.REVIEW
    else:
        kind = run.outcome if run else _OUTCOMES[submission.state]
    return DispatchEvent(
        kind,
        task,
        run,
        (run and run.reason) or submission.reason or "",
        flags=submission.flags,
        evidence=None if submission.reverts else submission.shown_evidence,
    )
