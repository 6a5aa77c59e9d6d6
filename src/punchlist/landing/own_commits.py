"""The commits that only the landing branch has, and which of them the person has taken in another form."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .. import git
from ..execution.folders import Folder
from ..git import merged
from ..git.merged import Place
from ..git.repository import Repository

SQUASHED = "refs/punchlist/squashed/"  # has the old tips of landing branches
Copies = dict[tuple[str, str], str]  # by the original, and the commit that it was put on


class OwnCommit(NamedTuple):
    commit: str
    parent: str
    author: dict[str, str]  # as git's variables
    message: str

    @property
    def task(self) -> str | None:
        return next(reversed(merged.tasks_named_in(self.message)), None)

    @property
    def reverts(self) -> str | None:
        """The task whose work it takes out."""
        _, trailer, task = self.message.rstrip().rpartition("\nPunchlist-Reverts: ")
        return task if trailer else None

    @property
    def identity(self) -> tuple[str, str]:
        """What a copy of it has too."""
        return self.author["GIT_AUTHOR_DATE"], self.message.strip()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def name(self) -> str:
        return f"{self.task or self.commit[:12]} ({self.subject})"

    def copy(self, repository: Repository, tree: str, parent: str) -> str:
        """A commit with the same author and message."""
        arguments = ("commit-tree", repository.signing, tree, "-p", parent)
        return git.run(repository.root, *arguments, env=repository.identity | self.author, given=self.message)


def between(repository: Repository, tip: str, *persons: str) -> list[OwnCommit]:
    """What the tip has and the person's commits lack, oldest first and without merges."""
    return _logged(repository, "--reverse", "--topo-order", "--no-merges", tip, "--not", *persons, "--")


def named(repository: Repository, commits: Iterable[str]) -> list[OwnCommit]:
    """Those of them that the repository has."""
    given = "".join(f"{commit}\n" for commit in commits)
    return _logged(repository, "--no-walk", "--ignore-missing", "--stdin", given=given) if given else []


def _logged(repository: Repository, *arguments: str, given: str = "") -> list[OwnCommit]:
    form = ("--format=%H%n%P%n%an%n%ae%n%aI%n%B", "--no-show-signature", "--encoding=UTF-8")
    entries = git.listed(repository.root, "log", *form, *arguments, given=given)
    return [
        OwnCommit(
            commit,
            parent,
            {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date},
            text,
        )
        for commit, parent, name, email, date, text in (entry.split("\n", 5) for entry in entries)
    ]


def not_taken(repository: Repository, commits: list[OwnCommit], head: str) -> list[OwnCommit]:
    """Those whose work the history of `head` has never had."""
    places = merged.places(repository.root, [each.commit for each in commits], into=head)
    return [each for each in commits if places[each.commit] not in (Place.MERGED, Place.REVERTED)]


class Replay(NamedTuple):
    tops: list[tuple[OwnCommit, str]]  # each commit that applied and changed something, with its copy
    conflicts: dict[str, list[str]]  # the files, for each commit that did not apply
    empty: list[tuple[OwnCommit, str]]  # each commit that added nothing, with what it was tried on

    def top(self, start: str) -> str:
        return self.tops[-1][1] if self.tops else start


def replay(folder: Folder, commits: Sequence[OwnCommit], start: str, copies: Copies) -> Replay:
    """Copy the commits onto `start`, and add to `copies`. One that stands there already is kept as it is."""
    done, checkout = Replay([], {}, []), folder.checkout
    at = tree = ""
    for each in commits:
        top = done.top(start)
        if made := each.commit if each.parent == top else copies.get((each.commit, top)):
            done.tops.append((each, made))
            continue
        if at != top:
            checkout.reset(at := top)
            tree = checkout.tree()
        applied = checkout.apply(each.commit)
        if conflicts := applied.conflicts or _reworded(folder, each, applied.disputed_changelogs, tree):
            done.conflicts[each.commit], at = conflicts, ""
        elif (new_tree := checkout.tree()) != tree:
            tree, at = new_tree, each.copy(folder.repository, new_tree, top)
            done.tops.append((each, at))
            copies[each.commit, top] = at
        else:
            done.empty.append((each, top))
    return done


def _reworded(folder: Folder, applied: OwnCommit, disputed: set[str], before: str) -> list[str]:
    """The changelogs, if only their disputed lines are left of a commit: the person took it and changed the entry."""
    if not disputed or not disputed.issuperset(
        folder.repository.changed_files(before, folder.checkout.tree())
    ):
        return []
    had_more = not disputed.issuperset(folder.repository.changed_files(applied.parent, applied.commit))
    return sorted(disputed) if had_more else []
