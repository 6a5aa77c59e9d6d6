"""The commits that only the landing branch has, and which of them the person has taken in another form."""

from typing import NamedTuple

from .. import git
from ..git import merged
from ..git.merged import Place
from ..git.repository import Repository


class OwnCommit(NamedTuple):
    commit: str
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
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def name(self) -> str:
        return f"{self.task or self.commit[:12]} ({self.subject})"

    def copy(self, repository: Repository, tree: str, parent: str) -> str:
        """A commit with the same author and message."""
        arguments = ("commit-tree", "--no-gpg-sign", tree, "-p", parent)
        return git.run(repository.root, *arguments, env=repository.identity | self.author, given=self.message)


def between(repository: Repository, tip: str, *persons: str) -> list[OwnCommit]:
    """What the tip has and the person's commits lack, oldest first and without merges."""
    form = ("--format=%H%n%an%n%ae%n%aI%n%B", "--no-show-signature", "--encoding=UTF-8")
    order = ("--reverse", "--topo-order", "--no-merges")
    entries = git.listed(repository.root, "log", *form, *order, tip, "--not", *persons, "--")
    return [
        OwnCommit(commit, {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}, text)
        for commit, name, email, date, text in (entry.split("\n", 4) for entry in entries)
    ]


def not_taken(repository: Repository, commits: list[OwnCommit], head: str) -> list[OwnCommit]:
    """Those of which the history of `head` has neither the change nor the task's trailer."""
    places = merged.places(repository.root, [each.commit for each in commits], into=head)
    lacking = [each for each in commits if places[each.commit] != Place.MERGED]
    named = merged.tasks_named_in_history(repository.root, head) if lacking else None

    def is_named(each: OwnCommit) -> bool:
        if not named or not each.task or each.task not in named:
            return False
        # A task that was reopened lands again, and the trailer of its earlier work does not stand for the later.
        return named[each.task] >= merged.tasks_named_in_history(repository.root, each.commit)[each.task]

    return [each for each in lacking if not is_named(each)]
