"""The board on a git branch that is only being looked at, or that lacks it."""

import os

from ... import git
from ...config.git_layout import text_of
from ...model.errors import quote, some
from ...model.event import NOTICES, Action
from ...model.notice import Notice
from ...model.task import as_id
from ...tasks.transactions import writes
from ...tasks.unit_of_work import UnitOfWork
from .. import notices, offers

_BRANCHES_SEARCHED = 200
_VERBS: dict[str, str] = {
    Action.DELETED: "delete",
    Action.REOPENED: "reopen",
    Action.COMPLETED: "finish",
    Action.ADDED: "add",
}


class Unmerged(Exception):
    """Rolls back the reading of another branch's board. It carries what that would have changed."""


def visited(path: str) -> str | None:
    """The name of what is checked out, unless you cloned or committed to it, or the default branch has it."""
    folder = os.path.dirname(os.path.realpath(path))
    branch = git.attempt(folder, "symbolic-ref", "-q", "HEAD").stdout.strip() or _being_rebased(folder)
    if branch := branch.removeprefix("refs/heads/"):
        moves = git.attempt(
            folder, "reflog", "--format=%gs", f"refs/heads/{branch}", "--"
        ).stdout.splitlines()
        # With no reflog, as where it has expired, there is nothing to tell by.
        if not moves or any(move.startswith(("commit", "clone", "initial pull")) for move in moves):
            return None
    if not git.attempt(folder, "merge-base", "--is-ancestor", "HEAD", "refs/remotes/origin/HEAD").returncode:
        return None
    return branch or git.attempt(folder, "rev-parse", "--short", "HEAD").stdout.strip() or None


def _being_rebased(folder: str) -> str:
    inside = git.attempt(folder, "rev-parse", "--absolute-git-dir").stdout.strip()
    return inside and (
        text_of(inside, "rebase-merge", "head-name") or text_of(inside, "rebase-apply", "head-name")
    )


def refuse_changes(uow: UnitOfWork) -> None:
    """Raise `Unmerged` if this transaction changed a task, a plan or a route."""
    names: dict[str, dict[str, str]] = {verb: {} for verb in (*_VERBS.values(), "change")}
    for event in uow.events:
        if event.subject != NOTICES:
            task = uow.tasks.get(event.subject) if as_id(event.subject) else None
            name = task.title if task else event.before.get("title", event.subject)
            names[_VERBS.get(event.action, "change")][event.subject] = quote(name)
    if changes := [f"{verb} {some(found.values())}" for verb, found in names.items() if found]:
        raise Unmerged("; ".join(changes))


@writes()
def give_notice(uow: UnitOfWork, branch: str, changes: str) -> str:
    """Gives the notice's text. Like one about a row, it goes with the next board that is read."""
    text = (
        f"The board of {branch} is neither read nor written, as that is not a branch of yours. "
        f"It would {changes}. Merging the branch brings that in."
    )
    key = f"{notices.ABOUT_ROW}branch:{notices.key_of(text)}"
    for notice in uow.notices.all():
        if notice.key == key:
            return notice.text
        if notice.key.startswith(f"{notices.ABOUT_ROW}branch:"):
            notices.dismiss(uow, notice, remember=False)
    if any(notice.key == key for notice in uow.notices.all(dismissed=True)):
        return text
    return offers.post(uow, Notice(0, key, None, text), {"branch": branch}).text


def keeping(path: str) -> str | None:
    """A branch that git would refuse to switch to, if this missing file were made."""
    folder, name = os.path.split(os.path.realpath(path))
    while not os.path.isdir(folder):  # git takes a folder away with its last file
        folder, name = os.path.dirname(folder), f"{os.path.basename(folder)}/{name}"
    options = (f"--count={_BRANCHES_SEARCHED}", "--sort=-committerdate", "--format=%(refname)")
    branches = git.attempt(folder, "for-each-ref", *options, "refs/heads").stdout.split()
    if not branches:
        return None
    here, *blobs = git.blobs_at(folder, name, ["HEAD", *branches])
    found = next((branch for branch, blob in zip(branches, blobs, strict=False) if blob), None)
    if here or not found or not git.attempt(folder, "check-ignore", "-q", "--", name).returncode:
        return None
    return found.removeprefix("refs/heads/")
