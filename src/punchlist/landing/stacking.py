"""Putting submissions on top of one another, as one commit each."""

from ..execution.agent_work import SAVED
from ..execution.folders import Folder
from ..model.errors import Refused, some
from ..model.forge import without_closing_words
from ..model.run import Blame
from ..model.submission import Submission
from ..model.task import Task
from ..tasks.context import Context
from . import submissions
from .submissions import QueueEntry
from .target_branch import LandingBranch


class Stacker:
    """Merges in a folder of its own, since `git merge-tree` needs a later git than we ask for."""

    def __init__(self, branch: LandingBranch, folder: Folder, context: Context) -> None:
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
            reason = f"The work conflicts with {branch.name} in {some(conflicts, 50)}."
            return self._send_back(entry, reason, Blame.BASE) if on_tip else None
        before, self._tree = self._tree, self._checkout.tree()
        is_empty = self._tree == before
        self._top = (
            parent
            if is_empty
            else branch.repository.commit(self._tree, message(submission, entry.task), parent)
        )
        return self._top

    def _apply(self, commit: str, parent: str) -> list[str]:
        if self._top != parent:
            self._checkout.reset(parent)
            self._tree = self._checkout.tree()
        self._top = None
        return self._checkout.apply(commit)

    def _send_back(self, entry: QueueEntry, reason: str, blame: Blame) -> str | None:
        submissions.send_back(self._context, entry.submission, reason, blame)
        return None


def message(submission: Submission, task: Task) -> str:
    steps = "\n".join(
        f"- {subject[:200]}" for subject in submission.subjects[:50] if subject and subject != SAVED
    )
    # Quoted, a line of the agent's cannot pass for one of our trailers.
    note = "\n".join(
        "> " + line if "Punchlist-" in line else line for line in submission.note.strip().split("\n")
    )
    title, trailers = " ".join(task.title.split())[:200], {"Agent": submission.agent}
    if submission.reverts:
        title, trailers = f'Revert "{title}"', {"Reverted-By": submission.agent, "Reverts": task.id}
    else:
        trailers |= {
            "Flags": ", ".join(submission.flags),
            "Approved-By": submission.judge or "",
            "Task": task.id,
        }
    lines = "\n".join(
        f"Punchlist-{key}: {' '.join(value.split())}" for key, value in trailers.items() if value
    )
    return without_closing_words("\n\n".join(filter(None, (title, note, steps, lines))))
