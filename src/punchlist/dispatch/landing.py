"""The merge queue. Each task works in a worktree, and is done once it has landed and passed its check there."""

import contextlib
import tempfile
from collections.abc import Iterator
from functools import partial
from threading import Event

from ..host import git, process
from ..model.errors import Refused, invalid, quote, some
from ..model.status import DONE
from ..model.task import Proof, Task
from ..tracker import changes, proofs, runs
from ..tracker.desk import Desk
from ..tracker.evidence import Evidence
from ..tracker.unit import Unit
from . import leftovers
from .job import Job, Outcome
from .repository import SAVED, Worktree
from .summary import Summary
from .workplace import Checkout

DEFAULT_BRANCH = "punchlist/landed"
NO_CHANGE = "no change to land"


class Landing(Checkout):
    def __init__(self, desk: Desk, branch: str, setup: str) -> None:
        super().__init__(desk)
        self._branch = branch
        self._setup = setup
        self._repository = leftovers.repository_of(desk)
        self._remarks: list[str] = []
        if not git.commit_of(desk.project.worktree):
            raise Refused(
                "no_commits", "The repository has no commit to start from. Commit the project first."
            )
        if git.ask(desk.project.root, "check-ref-format", "--branch", branch) != branch:
            raise invalid(f"{quote(branch)} cannot name a branch.")

    def open(self, stop: Event, family: str) -> None:
        self._repository.stop, self._family = stop, family
        self._require_not_checked_out()
        with self._repository.locked("landing"):
            self._take_in_head()
        own = (f":(top,literal,exclude){path}" for path in self._repository.own_paths)
        if git.ask(
            self._desk.project.worktree, "status", "--porcelain", "--untracked-files=no", "--", ":/", *own
        ):
            self._remarks.append("The agents did not see the changes that you have not committed.")

    def _tip(self) -> str:
        if tip := self._repository.tip(self._branch):
            return tip
        raise Refused("cannot_work", f"the branch {self._branch} was deleted. Run the dispatcher again.")

    def _require_not_checked_out(self, code: str = "branch_checked_out") -> None:
        if folder := self._repository.checkout_of(self._branch):
            raise Refused(
                code,
                f"{self._branch} is checked out in {folder}. Switch to another branch there, or use --into.",
            )

    def _move(self, old: str, new: str) -> None:
        """Compare and swap."""
        self._require_not_checked_out("cannot_work")
        self._repository.git(
            "update-ref", "--create-reflog", "-m", "punchlist", f"refs/heads/{self._branch}", new, old
        )

    def _take_in_head(self) -> None:
        repository, branch = self._repository, self._branch
        head = git.run(self._desk.project.worktree, "rev-parse", "HEAD")
        ours = f"refs/punchlist/started/{branch}"
        if not (tip := repository.tip(branch)):
            repository.git("update-ref", ours, head)
            self._move("", head)
        elif repository.contains(tip, head):
            return
        elif branch != DEFAULT_BRANCH and not git.commit_of(repository.root, ours):
            self._remarks.append(
                f"{branch} is your own branch, so the commits of HEAD were not merged into it."
            )
        elif repository.contains(head, tip):
            self._move(tip, head)
        else:
            try:
                self._move(tip, self._checked_merge(tip, head))
            except Refused as refusal:
                raise Refused(
                    "cannot_take_in",
                    f"Your new commits cannot be taken into {branch}. Run `git merge {branch}`, mend the result, "
                    f"and dispatch again. {refusal}",
                ) from None

    def _checked_merge(self, tip: str, head: str) -> str:
        with self._fresh_copy(tip) as copy:
            if conflicts := copy.merge(head):
                raise Refused("merge_conflict", f"They conflict in {some(conflicts)}.")
            merged = self._repository.commit(
                copy.git("write-tree"), f"Merge {head[:12]} into {self._branch}", tip, head
            )
        if check := self._desk.project.settings.check_for(None):
            with self._fresh_copy(merged) as copy:
                project = self._desk.project._replace(worktree=copy.project_folder)
                ran = proofs.Checks(project, stop=self._repository.stop).run(check, None)
            if ran.verdict != "checked":
                raise Refused(
                    "check_failed", f"After the merge, the {proofs.outcome(ran, project)}.\n{ran.output}"
                )
        return merged

    @contextlib.contextmanager
    def _fresh_copy(self, commit: str) -> Iterator[Worktree]:
        """Exactly this commit, so that no file that git ignores can make a check pass. Needs the landing lock."""
        copy = Worktree(self._repository, leftovers.QUEUE)
        try:
            copy.create(commit, partial(self._set_up, "setup_failed"), on_branch=False)
            yield copy
        finally:
            copy.remove()

    def _set_up(self, code: str, folder: str) -> None:
        if not self._setup:
            return
        timeout = self._desk.project.settings.check_timeout
        environment = proofs.environment(None) | {"PUNCHLIST_MAIN": self._repository.root}
        with tempfile.TemporaryFile() as output:
            ending = process.run(
                self._setup,
                cwd=folder,
                env=environment,
                output=output,
                timeout=timeout,
                stop=self._repository.stop,
                clan=self._family,
            )
            if ending != 0:
                said = f"the setup command {process.describe(ending, timeout)}: {process.tail(output, 2000)}"
                raise Refused("stopped" if ending == "stopped" else code, said)

    def _worktree(self, task: Task) -> Worktree:
        return Worktree(self._repository, leftovers.name_of(self._desk.space, task.id))

    def objection(self, task: Task) -> str | None:
        return None

    def prepare(self, job: Job) -> Job:
        worktree = self._worktree(job.task)
        setting = (
            f"This git worktree is yours alone. Do not switch branches or push: when you finish, all that is here is "
            f"committed, merged into {self._branch} and checked again."
        )
        with self._repository.locked(leftovers.SWEEP):
            is_new = not worktree.is_ready
        if is_new:
            worktree.create(self._tip(), partial(self._set_up, "cannot_work"), on_branch=True)
        if conflicts := worktree.take_in(self._tip()):
            setting += f"\nOthers' work was merged in. Resolve the conflicts in: {some(conflicts, 50)}"
        return job._replace(folder=worktree.project_folder, setting=setting)

    def resume(self, desk: Desk, job: Job) -> Outcome | None:
        queued = desk.snapshot(lambda unit: runs.queued(unit, job.task.id))
        if queued is None or not job.task.token or queued["branch"] != self._branch:
            return None
        if (commit := queued.get("commit")) and self._repository.contains(self._tip(), commit):
            with self._repository.locked("landing"):
                return self._complete(
                    desk, job, Proof("commit", commit), queued["note"], commit, move_from=None
                )
        # On another host, or after `clean`, the work is not here to land.
        return (
            self._land(desk, job, queued["note"]) if self._worktree(job.task).has_work(self._tip()) else None
        )

    def finish(self, desk: Desk, job: Job, proof: Proof | None) -> Outcome:
        note = (
            f"{proof.kind}: {proof.value}"
            if proof and proof.value != proof.check and job.agent.is_model
            else ""
        )
        self._worktree(job.task).save(self._tip())
        desk.write(lambda unit: unit.record("queued", job.task.id, branch=self._branch, note=note))
        return self._land(desk, job, note)

    def _land(self, desk: Desk, job: Job, note: str) -> Outcome:
        repository, task, worktree = self._repository, job.task, self._worktree(job.task)
        with repository.locked("landing"):
            while True:
                tip = self._tip()
                if conflicts := worktree.take_in(tip):
                    raise Refused(
                        "merge_conflict",
                        f"The work conflicts with {self._branch} in {some(conflicts, 50)}. The worktree is now on "
                        "its new tip, with conflict markers to resolve.",
                    )
                tree = worktree.git("rev-parse", "HEAD^{tree}")
                if tree == repository.tree(tip):
                    return self._complete(
                        desk, job, Proof("text", f"{NO_CHANGE} on {tip[:12]}"), note, tip, None
                    )
                commit = repository.commit(tree, self._message(task, worktree, tip), tip)
                # From this event, the next run can tell whether the branch moved before a crash.
                desk.write(
                    partial(
                        Unit.record,
                        action="queued",
                        subject=task.id,
                        branch=self._branch,
                        note=note,
                        commit=commit,
                    )
                )
                try:
                    return self._complete(desk, job, Proof("commit", commit), note, commit, move_from=tip)
                except Refused as refusal:
                    if refusal.code != "git_failed" or self._tip() == tip:
                        raise

    def _message(self, task: Task, worktree: Worktree, tip: str) -> str:
        subjects = worktree.git("log", "--reverse", "--no-merges", "--format=%s", f"{tip}..HEAD").split("\n")
        body = "\n".join(f"- {subject[:200]}" for subject in subjects[:50] if subject and subject != SAVED)
        return "\n\n".join(
            filter(None, (" ".join(task.title.split())[:200], body, f"Punchlist-Task: {task.id}"))
        )

    def _complete(
        self, desk: Desk, job: Job, proof: Proof, note: str, commit: str, move_from: str | None
    ) -> Outcome:
        """Check the commit, then move the branch within the transaction: only if the claim still stands."""

        def work(unit: Unit) -> None:
            changes.change(unit, unit.get(job.task.id), {"status": DONE, "proof": proof, "note": note})
            if move_from and not unit.evidence.owed and self._tip() != commit:
                self._move(move_from, commit)

        with self._fresh_copy(commit) as copy:
            project = desk.project._replace(worktree=copy.project_folder)
            desk.write(work, evidence=Evidence(project, self._repository.stop))
        with self._repository.locked(leftovers.SWEEP):
            self._worktree(job.task).remove()
        return Outcome("done", f"landed as {commit[:12]}" if proof.kind == "commit" else NO_CHANGE)

    def close(self, summary: Summary) -> None:
        self._repository.stop = Event()  # tidying up is not to be cut short
        tip = self._repository.tip(self._branch)
        kept = leftovers.sweep(self._desk, self._repository, tip) if tip else []
        head = git.commit_of(self._desk.project.worktree) or ""
        ahead = int(self._repository.git("rev-list", "--count", tip, f"^{head}")) if tip and head else 0
        summary.landing = {
            "branch": self._branch,
            "tip": tip,
            "ahead": ahead,
            "kept": [k.to_json() for k in kept],
        }
        summary.remarks += self._remarks
