"""The landing branch. It moves only by compare-and-swap, to commits that were checked or are the person's own."""

import threading
import time

from .. import git
from ..execution.folders import Folders
from ..git import merged
from ..git.merged import Place
from ..git.remote import Remote
from ..git.repository import Repository
from ..model.errors import Code, Refused, invalid, quote
from ..model.submission import Submission, intent_ref, tip_of
from ..tasks import sessions
from ..tasks.context import Context
from . import submissions
from .branch_settings import DETACHED, BranchSettings, checked_out_in
from .checker import CloneChecker
from .own_commits import Copies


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
        if other := self.repository.branch_in_the_way(name):
            raise invalid(
                f"Git cannot have a branch {name} beside your branch {other}. Name another with --into."
            )
        self.name = name
        self.ref = f"refs/heads/{name}"
        self.worker = worker
        self.settings = BranchSettings(project, name)
        self.context = context.with_settings(self.settings)  # has the settings by which its work is judged
        self.folders = Folders(lambda: self.context.project, context.engine.clones, self.repository, worker)
        self.checker = CloneChecker(self.context, worker, self.folders, name)
        self._seen = f"refs/punchlist/seen/{name}"  # where the local branch and the remote's last agreed
        self._copying = threading.RLock()
        self._fetched_at = float("-inf")
        self._remotes: dict[str, Remote] = {}
        self._lacking: set[tuple[str, str]] = set()  # landed commits, each with a tip that lacks it
        self._present: set[str] = set()
        self.copies: Copies = {}  # so a replay that another host overtakes goes on where it was

    @property
    def remote(self) -> Remote | None:
        name = self.context.project.settings.queue.remote
        return self._remotes.setdefault(name, Remote(self._project, name)) if name else None

    def fetch_if_missing(self, commit: str) -> None:
        if self.remote and not self.repository.has(commit):
            self.refresh()

    def lacks(self, landed: Submission) -> bool:
        """Whether the branch has this work in no form: not squashed, rebased or replayed either."""
        commit = landed.commit or ""
        if commit in self._present or not (tip := self.repository.tip(self.name)):
            return False
        if (commit, tip) in self._lacking:
            return True
        if not self.repository.has(commit):
            return False  # it is yet to be fetched, or git has collected it after a squash
        if self.remote and not self.repository.contains(tip, commit):
            try:  # the commit can be here before our copy of the branch has it
                self.refresh()
            except Refused:
                return False  # the run's own fetch reports that
            tip = self.tip()
        if self.repository.contains(tip, commit):
            self._present.add(commit)
        # One search serves a whole squash. It is bounded, so what it misses gets a search of its own.
        elif not (
            self._finds(commit, self._landed_with(landed, tip), tip) or self._finds(commit, [commit], tip)
        ):
            self._lacking.add((commit, tip))
            return True
        return False

    def _landed_with(self, landed: Submission, tip: str) -> list[str]:
        """The commits before and after this one that are no ancestors of the tip, oldest first."""
        later = submissions.landed_since(self.context.without_board(), landed.ended_at or "")
        given = "".join(f"{each.commit}\n" for each in later if each.commit and each.branch == landed.branch)
        return self.repository.git(
            "rev-list", "--reverse", "--ignore-missing", "--stdin", f"^{tip}", given=given
        ).split()

    def _finds(self, wanted: str, commits: list[str], tip: str) -> bool:
        places = merged.places(self.repository.root, commits, tip)
        self._present.update(commit for commit, place in places.items() if place == Place.MERGED)
        return places.get(wanted) == Place.MERGED

    def tip(self) -> str:
        if tip := self.repository.tip(self.name):
            return tip
        raise Refused(Code.CANNOT_WORK, f"The branch {self.name} was deleted. Run the dispatcher again.")

    @property
    def source(self) -> str:
        """The person's branch to which this one belongs, as a ref. It follows no other's commits."""
        return self.settings.source or checked_out_in(self._project.worktree)

    def persons_commit(self) -> str | None:
        is_away = self.source == DETACHED != checked_out_in(self._project.worktree)
        return None if is_away else git.commit_of(self._project.worktree, self.source)

    def forget(self) -> None:
        """After the person's commits have come in."""
        self._present, self._lacking, self.copies = set(), set(), {}

    def refresh(self, *, max_age: float = 0) -> None:
        """Bring the local branch to the remote's tip, and fetch the work of other hosts."""
        wanted = time.monotonic() - max_age
        with self._copying:
            while self.remote and self._fetched_at < wanted:
                began = time.monotonic()
                if self._follow(self.remote, self.remote.fetch(self.name)):
                    self._fetched_at = began

    def catch_up(self, landed: str) -> None:
        """Fetch the branch if the local one may lack this commit. Unlike `refresh`, it pushes nothing."""
        ours, remote = self.repository.tip(self.name), self.remote
        if remote and (remote.copy(self.name) != ours or not self.repository.has(landed)):
            theirs = remote.fetch(self.name)
            if theirs and self._gives_way(ours, theirs, git.commit_of(self.repository.root, self._seen)):
                self._move_local(ours, theirs, f"update {self._seen} {theirs}")

    def _gives_way(self, ours: str | None, theirs: str, seen: str | None) -> bool:
        """Whether the local branch has no commits of its own."""
        return not ours or ours == seen or self.repository.contains(theirs, ours)

    def _follow(self, remote: Remote, theirs: str | None) -> bool:
        """False if either branch moved meanwhile."""
        repository = self.repository
        ours, seen = repository.tip(self.name), git.commit_of(repository.root, self._seen)
        if not (ours or theirs) or ours == theirs == seen:
            return True
        if theirs and self._gives_way(ours, theirs, seen):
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
