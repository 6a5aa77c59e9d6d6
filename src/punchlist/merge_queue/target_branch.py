"""The landing branch. It moves only by compare-and-swap, to commits that were checked or are the person's own."""

from threading import Event

from .. import git
from ..config.project import Project
from ..git import merged
from ..git.merged import Place
from ..git.repository import Repository
from ..model.errors import Refused, invalid, quote, some
from .checking import Checker
from .folders import Folders

DEFAULT_BRANCH = "punchlist/landed"


class TargetBranch:
    def __init__(self, project: Project, repository: Repository, name: str) -> None:
        self.name = name
        self.ref = f"refs/heads/{name}"
        self._project = project
        self._repository = repository
        if not git.commit_of(project.worktree):
            raise Refused(
                "no_commits", "The repository has no commit to start from. Commit the project first."
            )
        if git.attempt(project.root, "check-ref-format", "--branch", name).stdout.strip() != name:
            raise invalid(f"{quote(name)} cannot name a branch.")
        # The person's branch as it is now, so that switching to another later brings in no other commits.
        self._source = git.ask(project.worktree, "symbolic-ref", "--quiet", "HEAD") or "HEAD"

    def tip(self) -> str:
        if tip := self._repository.tip(self.name):
            return tip
        raise Refused("cannot_work", f"The branch {self.name} was deleted. Run the dispatcher again.")

    def persons_commit(self) -> str | None:
        return git.commit_of(self._project.worktree, self._source)

    def move(self, old: str | None, new: str, *also: str) -> bool:
        """False if the branch is no longer at `old`. The instructions in `also` succeed or fail with the move."""
        self.require_not_checked_out("cannot_work")
        try:
            self._repository.update_refs(
                f"update {self.ref} {new} {old}" if old else f"create {self.ref} {new}", *also
            )
        except Refused:
            if self._repository.tip(self.name) == old:
                raise
            return False
        return True

    def require_not_checked_out(self, code: str) -> None:
        if folder := self._repository.checkout_of(self.name):
            raise Refused(
                code,
                f"{self.name} is checked out in {folder}. Switch to another branch there, or use --into.",
            )

    def take_in(self, head: str, folders: Folders, checker: Checker, cancel: Event) -> bool:
        """Start the branch at the person's commit, or merge that in. False if it is their own branch."""
        repository, started = self._repository, f"refs/punchlist/started/{self.name}"
        while True:
            if not (tip := repository.tip(self.name)):
                moved = self.move(None, head, f"update {started} {head}")
            elif repository.contains(tip, head):
                return True
            elif self.name != DEFAULT_BRANCH and not repository.has(started):
                return False
            elif repository.contains(head, tip):
                moved = self.move(tip, head)
            elif (squashed := self._last_squashed(tip, head)) == tip:
                # The proofs name the old commits, so a ref keeps them from being collected.
                moved = self.move(tip, head, f"update refs/punchlist/squashed/{tip[:12]} {tip}")
            else:
                moved = self.move(tip, self._checked_merge(tip, head, squashed, folders, checker, cancel))
            if moved:
                return True

    def _last_squashed(self, tip: str, head: str) -> str | None:
        """The last of the branch's commits up to which the person has all the work, under other commits."""
        if git.commit_of(self._project.worktree) != head:
            return None
        ours = self._repository.git(
            "rev-list", "--reverse", "--first-parent", "--parents", tip, f"^{head}"
        ).splitlines()
        landed = [commit for commit, *parents in map(str.split, ours) if len(parents) == 1]
        places, last = merged.places(self._project.worktree, landed, share=1), None
        for commit, *parents in map(str.split, ours):
            is_persons = len(parents) > 1 and self._repository.contains(head, parents[1])
            if not is_persons and places.get(commit) != Place.MERGED:
                break
            last = commit
        return last if any(place == Place.MERGED for place in places.values()) else None

    def _checked_merge(
        self, tip: str, head: str, squashed: str | None, folders: Folders, checker: Checker, cancel: Event
    ) -> str:
        with folders.borrowed("merge") as folder:
            folder.checkout.reset(head)
            if squashed:  # only what came after is new to the person's commit
                conflicts = folder.checkout.apply(
                    self._repository.commit(f"{tip}^{{tree}}", "Since", squashed)
                )
            else:
                conflicts = folder.checkout.merge(tip)
            if conflicts:
                raise self._cannot_take_in(f"They conflict in {some(conflicts)}.")
            commit = self._repository.commit(
                folder.checkout.tree(), f"Merge {head[:12]} into {self.name}", tip, head
            )
        check = self._project.settings.check_for(None)
        if check and (failure := checker.run(commit, check, None, cancel).failure):
            raise self._cannot_take_in(f"After the merge, the {failure}")
        return commit

    def _cannot_take_in(self, cause: str) -> Refused:
        return Refused(
            "cannot_take_in",
            f"Your new commits cannot be taken into {self.name}. Run `git merge {self.name}`, mend the result, "
            f"and dispatch again. {cause}",
        )
