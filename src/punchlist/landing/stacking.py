"""Putting submissions on top of one another, as one commit each."""

from ..execution.folders import Folder
from ..git import history, merged
from ..model.errors import Refused, quote, some
from ..model.run import Blame
from ..tasks import blocker_work
from ..tasks.context import Context
from . import acceptance, boxes, messages, submissions
from .landing_branch import LandingBranch
from .submissions import QueueEntry

_MOST_NAMED = 100  # commits that the work conflicts with


class Stacker:
    """Merges in a folder of its own, since `git merge-tree` needs a later git than we ask for."""

    def __init__(self, branch: LandingBranch, folder: Folder, context: Context, *, signs: bool) -> None:
        self._signing = branch.repository.signing if signs else "--no-gpg-sign"
        self._branch = branch
        self._checkout = folder.checkout
        self._context = context
        self._top: str | None = None  # the commit that the folder's files and index have
        self._tree = ""

    def stack(self, entry: QueueEntry, parent: str, *, on_tip: bool) -> str | None:
        """The commit that has the work on the parent, or None if there can be none.

        Only a conflict `on_tip` sends the work back, since other work under it may not land.
        """
        submission, branch = entry.submission, self._branch
        if entry.check and entry.check not in self._context.project.settings.checks:
            return self._send_back(entry, f"Its check {entry.check} is not in punchlist.toml.", Blame.MACHINE)
        if entry.task.has_links and not submission.reverts:
            landed = blocker_work.landed_blockers(self._context.without_board(), entry.task)
            if reason := blocker_work.why_not_to_build(landed):
                return self._send_back(entry, f"It did not land: {reason}.", Blame.BASE)
        if submission.head == submission.base:
            return parent
        branch.fetch_if_missing(submission.head)
        try:
            conflicts = self._apply(submission.head, parent)
        except Refused:
            if branch.repository.has(submission.head):
                raise
            return self._send_back(entry, "This repository does not have its work.", Blame.MACHINE)
        if conflicts:
            return self._send_back_conflict(entry, parent, conflicts) if on_tip else None
        if submission.has_acceptance_tests and (
            tests := acceptance.of_task(branch.context.without_board(), entry.task)
        ):
            self._checkout.stage(acceptance.lay_over(self._checkout.top, tests.files))
        before, self._tree = self._tree, self._checkout.tree()
        is_empty = self._tree == before
        if entry.task.source_file and not is_empty and not submission.reverts:
            boxes.tick(self._context, branch.repository, self._checkout, entry.task)
            self._tree = self._checkout.tree()
        self._top = (
            parent
            if is_empty
            else branch.repository.commit(
                self._tree, messages.of(submission, entry.task), parent, signing=self._signing
            )
        )
        return self._top

    def _apply(self, commit: str, parent: str) -> list[str]:
        if self._top != parent:
            self._checkout.reset(parent)
            self._tree = self._checkout.tree()
        self._top = None
        return self._checkout.apply(commit).conflicts

    def _send_back_conflict(self, entry: QueueEntry, tip: str, paths: list[str]) -> str | None:
        since = history.log(
            self._branch.repository.top, [tip, f"^{entry.submission.base}"], "--ignore-missing"
        )
        others = [each for each in since if any(change.new.path in paths for change in each.changes)][
            :_MOST_NAMED
        ]
        names = [_name_of(each) for each in others]
        reason = f"The work conflicts with {self._branch.name} in {some(paths, 50)}."
        reason += f" Keep what landed there meanwhile: {some(names)}." if names else ""
        landed = tuple(each.id for each in others if merged.tasks_named_in(each.message))
        submission = entry.submission._replace(conflicts=tuple(paths), conflicts_with=landed)
        return self._send_back(entry._replace(submission=submission), reason, Blame.BASE)

    def _send_back(self, entry: QueueEntry, reason: str, blame: Blame) -> str | None:
        submissions.send_back(self._context, entry.submission, reason, blame)
        return None


def _name_of(commit: history.Commit) -> str:
    """A squash names many tasks, and is the work of no one of them."""
    tasks, subject = merged.tasks_named_in(commit.message), quote(commit.message.partition("\n")[0])
    return f"{tasks[0] if len(tasks) == 1 else commit.id[:12]} {subject}" if tasks else subject
