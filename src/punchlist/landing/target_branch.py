"""The landing branch. It moves only by compare-and-swap, to commits that were checked or are the person's own."""

import threading
import time
from threading import Event

from .. import git
from ..execution.folders import Folders
from ..git import merged
from ..git.merged import Place
from ..git.remote import Remote
from ..git.repository import Repository
from ..model.check_run import Purpose
from ..model.errors import Code, Refused, invalid, quote, some
from ..model.submission import DEFAULT_BRANCH, intent_ref, tip_of
from ..tasks import sessions
from ..tasks.context import Context
from . import own_commits
from .branch_settings import BranchSettings
from .checker import CloneChecker
from .own_commits import OwnCommit

_STARTED = "refs/punchlist/started/"  # has a ref for each branch that we made


class LandingBranch:
    def __init__(self, context: Context, name: str, worker: str) -> None:
        """With a remote in the settings, the branch lives there, and the local one is a copy."""
        self._project = project = context.project
        self.repository = Repository(project, sessions.workspaces(context))
        if not git.commit_of(project.worktree):
            raise Refused(
                Code.NO_COMMITS, "The repository has no commit to start from. Commit the project first."
            )
        if git.attempt(project.root, "check-ref-format", "--branch", name).stdout.strip() != name:
            raise invalid(f"{quote(name)} cannot name a branch.")
        self.name = name
        self.ref = f"refs/heads/{name}"
        self.worker = worker
        self.settings = BranchSettings(project, name)
        self.context = context.with_settings(self.settings)  # has the settings by which its work is judged
        self.folders = Folders(project, self.repository, worker)
        self.checker = CloneChecker(self.context, worker, self.folders, name)
        self._seen = f"refs/punchlist/seen/{name}"  # where the local branch and the remote's last agreed
        self._taken = f"refs/punchlist/taken/{name}"  # the person's commit that was last merged in
        self._merged = f"refs/punchlist/merged/{name}"  # and the forge's
        self._copying = threading.RLock()
        self._fetched_at = float("-inf")
        self._remotes: dict[str, Remote] = {}
        self._present: set[str] = set()  # landed commits whose work the branch has
        self._absent: dict[str, str] = {}  # the others, each with the tip that lacks it
        # The person's branch as it is now, so that switching to another later brings in no other commits.
        self._source = git.ask(project.worktree, "symbolic-ref", "--quiet", "HEAD") or "HEAD"

    @property
    def remote(self) -> Remote | None:
        name = self.context.project.settings.queue.remote
        return self._remotes.setdefault(name, Remote(self._project, name)) if name else None

    def fetch_if_missing(self, commit: str) -> None:
        if self.remote and not self.repository.has(commit):
            self.refresh()

    def lacks(self, task_id: str, commit: str) -> bool:
        """Whether the branch has the task's landed commit in no form: not squashed, rebased or replayed either."""
        if commit in self._present or not (tip := self.repository.tip(self.name)):
            return False
        if self._absent.get(commit) == tip:
            return True
        root = self.repository.root
        if not self.repository.has(commit):
            return False  # it is yet to be fetched, or git has collected it after a squash
        if self.remote and not self.repository.contains(tip, commit):
            try:  # the commit can be here before our copy of the branch has it
                self.refresh()
            except Refused:
                return False  # the run's own fetch reports that
            tip = self.tip()
        if (
            self.repository.contains(tip, commit)
            or task_id in merged.tasks_named_in_history(root, tip)
            or merged.places(root, [commit], into=tip)[commit] == Place.MERGED
        ):
            self._present.add(commit)
            return False
        self._absent[commit] = tip
        return True

    def tip(self) -> str:
        if tip := self.repository.tip(self.name):
            return tip
        raise Refused(Code.CANNOT_WORK, f"The branch {self.name} was deleted. Run the dispatcher again.")

    def persons_commit(self) -> str | None:
        return git.commit_of(self._project.worktree, self._source)

    def refresh(self, *, max_age: float = 0) -> None:
        """Bring the local branch to the remote's tip, and fetch the work of other hosts."""
        wanted = time.monotonic() - max_age
        with self._copying:
            while self.remote and self._fetched_at < wanted:
                began = time.monotonic()
                if self._follow(self.remote, self.remote.fetch(self.name)):
                    self._fetched_at = began

    def _follow(self, remote: Remote, theirs: str | None) -> bool:
        """False if either branch moved meanwhile."""
        repository = self.repository
        ours, seen = repository.tip(self.name), git.commit_of(repository.root, self._seen)
        if not (ours or theirs) or ours == theirs == seen:
            return True
        if theirs and (not ours or ours == seen or repository.contains(theirs, ours)):
            return self._move_local(ours, theirs, f"update {self._seen} {theirs}")
        assert ours
        if theirs and not repository.contains(ours, theirs):
            raise Refused(
                Code.CANNOT_TAKE_IN,
                f"{self.name} has commits here that {remote.name} lacks, and the other way round. Merge and push it, "
                f"or rename yours with `git branch -m {self.name} NAME`.",
            )
        return remote.push({self.ref: ours}, {self.ref: theirs}) and self._move_local(
            ours, ours, f"update {self._seen} {ours}"
        )

    def move(self, old: str | None, new: str, *also: str) -> bool:
        """False if the branch is no longer at `old`. The instructions in `also` succeed or fail with the move."""
        if not self.remote:
            return self._move_local(old, new, *also)
        if moved := self._push(self.remote, old, new, {}):
            self.repository.update_refs(*also)
        return moved

    def prepare(self, intent: str) -> None:
        """Make the ref whose deletion either goes with `land`, or stops it."""
        if self.remote:
            self.remote.push({intent_ref(intent): tip_of(intent)})
        else:
            self.repository.update_refs(f"update {intent_ref(intent)} {tip_of(intent)}")

    def land(self, old: str, intent: str) -> bool:
        """False if the branch is no longer at `old`, or someone has stopped this move."""
        fence, new = intent_ref(intent), tip_of(intent)
        if self.remote:
            return self._push(self.remote, old, new, {fence: new})
        try:
            return self._move_local(old, new, f"delete {fence} {new}")
        except Refused as refusal:
            if refusal.code != Code.GIT_FAILED or self.repository.has(fence):
                raise
            return False

    def _push(self, remote: Remote, old: str | None, new: str, deleted: dict[str, str]) -> bool:
        self.require_not_checked_out(Code.CANNOT_WORK)
        with self._copying:
            moved = remote.push({self.ref: new, **dict.fromkeys(deleted)}, {self.ref: old, **deleted})
            if not (moved and self._move_local(old, new, f"update {self._seen} {new}")):
                self.refresh()
        return moved

    def _move_local(self, old: str | None, new: str, *also: str) -> bool:
        self.require_not_checked_out(Code.CANNOT_WORK)
        try:
            self.repository.update_refs(
                f"update {self.ref} {new} {old}" if old else f"create {self.ref} {new}", *also
            )
        except Refused:
            if self.repository.tip(self.name) == old:
                raise
            return False
        return True

    def require_not_checked_out(self, code: Code) -> None:
        if folder := self.repository.checkout_of(self.name):
            raise Refused(
                code,
                f"{self.name} is checked out in {folder}. Switch to another branch there, or use --into.",
            )

    def merge_in(
        self,
        head: str,
        cancel: Event,
        *,
        is_persons: bool = True,
    ) -> bool:
        """Start the branch at the person's commit, or bring that in. False if it is their own branch.

        A commit from the forge is not the person's, so their checkout has not dropped it by lacking it.
        """
        repository, started = self.repository, _STARTED + self.name
        self._present.clear()
        record = f"update {self._taken if is_persons else self._merged} {head}"
        while True:
            if not (tip := repository.tip(self.name)):
                if self.move(None, head, f"update {started} {head}", record):
                    return True
                continue
            if self.name != DEFAULT_BRANCH and not repository.has(started):
                return repository.contains(tip, head)
            taken = git.commit_of(repository.root, self._taken) if is_persons else None
            dropped = [taken] if taken and taken != head and self._is_dropped(taken, tip, head) else []
            if not dropped and repository.contains(tip, head):
                if taken != head and not (taken and repository.contains(taken, head)):
                    repository.update_refs(record)
                return True
            if repository.contains(head, tip):
                if self.move(tip, head, record):
                    return True
                continue
            own = own_commits.between(repository, tip, head, *dropped)
            left = own_commits.not_taken(repository, own, head)
            if dropped or left != own:
                new = self._checked_replay(left, head, cancel)
                left = left if new != head else []  # such as the revert of work that was never taken
                # The proofs name the old commits, so a ref keeps them from being collected.
                moved = self.move(tip, new, record, f"update refs/punchlist/squashed/{tip[:12]} {tip}")
            else:
                moved = self.move(tip, self._checked_merge(tip, head, cancel), record)
            if moved:
                if left and left != own:
                    self.context.engine.warn(
                        f"You took only part of {self.name}. This work stays on it, and comes with your next "
                        f"merge: {some([each.name for each in left])}."
                    )
                return True

    def _is_dropped(self, taken: str, tip: str, head: str) -> bool:
        """Whether the person has amended, rebased or reset away a commit that the branch has from them."""
        repository = self.repository
        if repository.contains(head, taken) or not repository.contains(tip, taken):
            return False
        ours = {DEFAULT_BRANCH, *(ref.removeprefix(_STARTED) for ref in repository.refs_under(_STARTED))}
        options = ("--format=%(refname:lstrip=2)", f"--contains={taken}")
        return ours.issuperset(repository.git("for-each-ref", *options, "refs/heads").splitlines())

    def _checked_replay(self, commits: list[OwnCommit], head: str, cancel: Event) -> str:
        if not commits:
            return head
        # A merge would bring back what the person removed.
        remedy = f"git cherry-pick {' '.join(each.commit[:12] for each in commits)}"
        top = head
        with self.folders.borrowed("merge") as folder:
            folder.checkout.reset(head)
            tree = folder.checkout.tree()
            for each in commits:
                if conflicts := folder.checkout.apply(each.commit):
                    raise self._cannot_merge(remedy, f"They conflict with {each.name} in {some(conflicts)}.")
                before, tree = tree, folder.checkout.tree()
                if tree != before:
                    top = each.copy(self.repository, tree, top)
        return top if top == head else self._checked(top, remedy, cancel)

    def _checked_merge(self, tip: str, head: str, cancel: Event) -> str:
        remedy = f"git merge {self.name}"
        with self.folders.borrowed("merge") as folder:
            folder.checkout.reset(head)
            if conflicts := folder.checkout.merge(tip):
                raise self._cannot_merge(remedy, f"They conflict in {some(conflicts)}.")
            commit = self.repository.commit(
                folder.checkout.tree(), f"Merge {head[:12]} into {self.name}", tip, head
            )
        return self._checked(commit, remedy, cancel)

    def _checked(self, commit: str, remedy: str, cancel: Event) -> str:
        check = self.context.project.settings.check_for(None)
        if check and (ran := self.checker.run(commit, check, None, Purpose.BRANCH, cancel)).failure:
            raise self._cannot_merge(remedy, f"After the merge, the {ran.report}")
        return commit

    def _cannot_merge(self, remedy: str, cause: str) -> Refused:
        return Refused(
            Code.CANNOT_TAKE_IN,
            f"Your new commits cannot be taken into {self.name}. Run `{remedy}`, mend the result, "
            f"and dispatch again. {cause}",
        )
