"""Putting submissions on top of one another, as one commit each."""

from typing import NamedTuple

from ..execution.agent_work import SAVED
from ..execution.folders import Folder
from ..model.forge import without_closing_words
from ..model.submission import Submission
from ..model.task import Task
from .submissions import QueueEntry


class Stacked(NamedTuple):
    entry: QueueEntry
    parent: str
    commit: str  # the parent, if it changes nothing there


class Conflict(NamedTuple):
    entry: QueueEntry
    files: list[str]


class Stacker:
    """Merges in a folder of its own, since `git merge-tree` needs a later git than we ask for."""

    def __init__(self, folder: Folder) -> None:
        self._checkout = folder.checkout
        self._repository = folder.repository
        self._top: str | None = None  # the commit that the folder's files and index have
        self._tree = ""

    def stack(self, entry: QueueEntry, parent: str) -> Stacked | Conflict:
        submission = entry.submission
        if submission.head == submission.base:
            return Stacked(entry, parent, parent)
        if self._top != parent:
            self._checkout.reset(parent)
            self._tree = self._checkout.tree()
        self._top = None
        if conflicts := self._checkout.apply(submission.head):
            return Conflict(entry, conflicts)
        before, self._tree = self._tree, self._checkout.tree()
        self._top = (
            parent
            if self._tree == before
            else self._repository.commit(self._tree, message(submission, entry.task), parent)
        )
        return Stacked(entry, parent, self._top)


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
