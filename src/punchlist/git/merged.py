"""Telling whether a history has a commit's work, also after a squash or a rebase. Only exact evidence counts:

- the commit is an ancestor;
- a later commit has its trailer;
- a later commit made the same change at the same place, so that merging this one into it adds nothing;
- the person or the forge has said so.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from functools import cache, cached_property, reduce
from operator import or_

from .. import git
from . import history
from .history import ABSENT, PLAIN_MODES, Change, Commit, File

_ACCEPTED = "refs/punchlist/accepted/"
# These bound the search. Evidence beyond them is missed, which only leaves the work where it is.
_MOST_CANDIDATES = 50
_MOST_RANGES = 20
_MOST_STARTS = 200


class Place(Enum):
    MERGED = auto()  # the history has the commit, or its work
    REVERTED = auto()  # it had that, and a later commit took it out
    ELSEWHERE = auto()  # only another branch or tag has it
    DANGLING = auto()  # nothing leads to it
    UNKNOWN = auto()  # this repository does not have it


def accepting(commit: str, at: str) -> str:
    """An instruction for `git update-ref`, after which any history with the commit `at` counts as having this one."""
    return f"update {_ACCEPTED}{at}/{commit} {commit}"


def places(folder: str, names: Collection[str], into: str = "HEAD") -> dict[str, Place]:
    """Where each commit is, as seen from the commit `into`. Give the oldest first."""
    full = _resolved(folder, names)
    commits, head = list(dict.fromkeys(full.values())), git.commit_of(folder, into)
    found = (
        _Search(folder, commits, head).places() if commits and head else dict.fromkeys(commits, Place.MERGED)
    )
    return {name: found[full[name]] if name in full else Place.UNKNOWN for name in names}


def tasks_named_in_history(folder: str, head: str = "HEAD") -> Counter[str]:
    """How often each id is in the history's Punchlist-Task trailers, which a rebase and most squashes keep."""
    if not git.commit_of(folder, head):
        return Counter()
    said = git.ask(folder, "log", "--format=%B", "--grep=Punchlist-Task: ", head, "--")
    return Counter(tasks_named_in(said or ""))


def tasks_named_in(message: str) -> list[str]:
    """The ids in its Punchlist-Task trailers, which the message of a squash has indented."""
    return [line.split()[-1] for line in message.split("\n") if line.strip().startswith("Punchlist-Task: ")]


def ends_with_trailer(message: str) -> bool:
    """As the queue's own commits do. Git's message for a squash has the trailers too, but indented."""
    return message.rstrip().rpartition("\n")[2].startswith(("Punchlist-Task: ", "Punchlist-Reverts: "))


def is_squash(message: str) -> bool:
    """Whether it names tasks, and is not the message of one task's commit."""
    tasks = tasks_named_in(message)
    return len(tasks) > 1 or (bool(tasks) and not ends_with_trailer(message))


def reverts_named_in(folder: str, message: str) -> list[str]:
    """The commits in git's message for a revert, also where a squash quotes that."""
    names = re.findall(r"^ *This reverts commit ([0-9a-f]{7,64})\b", message, re.MULTILINE)
    return list(_resolved(folder, names).values()) if names else []


def _resolved(folder: str, names: Collection[str]) -> dict[str, str]:
    plain = [name for name in names if name.isprintable()]
    given = "".join(f"{name}^{{commit}}\n" for name in plain)
    lines = git.run(folder, "cat-file", "--batch-check=%(objectname)", given=given).splitlines()
    return {name: line for name, line in zip(plain, lines, strict=True) if " " not in line}


class _Search:
    def __init__(self, folder: str, commits: list[str], head: str) -> None:
        self._folder, self._commits, self._head = folder, commits, head
        self._outside = {each.id: each for each in history.log(folder, [*commits, f"^{head}"])}
        starts = {*commits[:_MOST_STARTS], *list(self._outside)[-_MOST_STARTS:]}
        common = git.ask(folder, "merge-base", "--octopus", head, *starts)
        self._theirs = history.log(folder, [head, *([f"^{common}"] if common else ())])
        self._touching: dict[str, list[Commit]] = defaultdict(list)
        self._naming: dict[str, list[str]] = defaultdict(list)
        for commit in self._theirs:
            for change in commit.changes:
                self._touching[change.new.path].append(commit)
            for task in tasks_named_in(commit.message):
                self._naming[task].append(commit.id)
        self._later = cache(self._read_later)
        self._files = cache(self._read_files)
        self._has = cache(self._has_change)

    def places(self) -> dict[str, Place]:
        evidence = {
            commit: commit for commit in self._commits if commit not in self._outside
        } | self._evidence()
        missing = [commit for commit in self._commits if commit not in evidence]
        given = "".join(f"{commit}\n" for commit in missing)
        dangling = (
            git.run(self._folder, "rev-list", "--stdin", "--not", "--all", given=given).split()
            if missing
            else []
        )
        return (
            dict.fromkeys(self._commits, Place.ELSEWHERE)
            | dict.fromkeys(dangling, Place.DANGLING)
            | dict.fromkeys(evidence, Place.MERGED)
            | dict.fromkeys(self._reverted(evidence), Place.REVERTED)
        )

    def _evidence(self) -> dict[str, str]:
        """For each commit outside the history whose work that has, the commit that shows it."""
        found = dict(self._accepted)
        forks: dict[str, frozenset[str]] = {}  # the commits of the history that each stands on
        # Sets of the commits outside, with a bit for each: a commit with its ancestors, and those of a task.
        lineage: dict[str, int] = defaultdict(int)
        of_task: dict[str, int] = defaultdict(int)
        for number, commit in enumerate(reversed(self._outside.values())):
            lineage[commit.id] = reduce(or_, (lineage[parent] for parent in commit.parents), 1 << number)
            forks[commit.id] = frozenset().union(*(forks.get(parent, {parent}) for parent in commit.parents))
            task = next(reversed(tasks_named_in(commit.message)), "")
            earlier = (lineage[commit.id] & of_task[task]).bit_count()
            shown = self._by_trailer(task, earlier, forks[commit.id]) if task else None
            if shown := shown or self._by_change(commit.changes, forks[commit.id]):
                found.setdefault(commit.id, shown)
            of_task[task] |= 1 << number
        return self._by_range(found, forks) | found

    @cached_property
    def _accepted(self) -> dict[str, str]:
        refs = (
            git.run(self._folder, "for-each-ref", "--format=%(refname)", _ACCEPTED).split()
            if self._outside
            else []
        )
        pairs = (ref.removeprefix(_ACCEPTED).split("/") for ref in refs)
        is_here = cache(lambda at: git.is_ancestor(self._folder, at, self._head))
        return {commit: at for at, commit in pairs if commit in self._outside and is_here(at)}

    def _by_trailer(self, task: str, earlier: int, fork: frozenset[str]) -> str | None:
        """A task that was reopened lands again, and the trailer of its earlier work does not stand for the later."""
        naming = [each for each in reversed(self._naming[task]) if each in self._later(fork)]
        return naming[earlier] if earlier < len(naming) else None

    def _by_change(self, changes: Sequence[Change], fork: frozenset[str]) -> str | None:
        """A later commit that has all of these changes, where its parent did not."""
        if not changes or not all(change.new.path in self._touching for change in changes):
            return None
        candidates = {
            each.id: each for change in changes for each in reversed(self._touching[change.new.path])
        }
        for commit in [each for each in candidates.values() if each.id in self._later(fork)][
            :_MOST_CANDIDATES
        ]:
            own = {change.new.path: change for change in commit.changes}
            here = [(own[change.new.path], change) for change in changes if change.new.path in own]
            others = [change for change in changes if change.new.path not in own]
            if (
                all(self._has(made.new, change) for made, change in here)
                and not all(self._has(made.old, change) for made, change in here)
                and self._has_all(commit.id, others)
            ):
                return commit.id
        return None

    def _by_range(self, found: dict[str, str], forks: dict[str, frozenset[str]]) -> dict[str, str]:
        """A squash lacks the lines that a later commit replaced, so a commit is also tried with all under it."""
        has_gap: set[str] = set()
        for commit in reversed(self._outside.values()):
            if (commit.changes and commit.id not in found) or has_gap.intersection(commit.parents):
                has_gap.add(commit.id)
        covered: dict[str, tuple[str, str]] = {}  # the commit that shows its range, and that range's top
        # A squash mostly ends at a commit that was found, however many have landed after it.
        tries = Counter[bool]()
        for commit in self._outside.values():
            is_likely = all(each.new.path in self._touching or not each.new.exists for each in commit.changes)
            is_open = commit.id in has_gap and commit.id not in covered
            is_chain = any(parent in self._outside for parent in commit.parents)
            if (
                is_open
                and is_likely
                and is_chain
                and self._touching
                and tries[commit.id in found] < _MOST_RANGES
            ):
                base = git.ask(self._folder, "merge-base", self._head, commit.id)
                changes = history.changes_between(self._top(), base, commit.id) if base else []
                if shown := self._by_change(changes, forks[commit.id]):
                    covered[commit.id] = shown, commit.id
                tries[commit.id in found] += not shown
            if commit.id in covered:
                covered |= {
                    parent: covered[commit.id] for parent in commit.parents if parent in self._outside
                }
        # A change that the range as a whole lacks, as one that it undoes again, may still be news to the history.
        return {
            commit: shown
            for commit, (shown, top) in covered.items()
            if commit not in found
            and self._has_all(
                shown, [Change(old, self._version(top, new)) for old, new in self._outside[commit].changes]
            )
        }

    def _reverted(self, evidence: dict[str, str]) -> list[str]:
        """Those that a revert names, whose exact inverse was committed or that a squash dropped, and that are not back."""
        commits = {each.id: each for each in self._theirs} | self._outside
        if unread := [commit for commit in self._commits if commit in evidence and commit not in commits]:
            commits |= {each.id: each for each in history.log(self._folder, unread, "--no-walk")}
        by_changes: dict[frozenset[Change], set[str]] = defaultdict(set)
        for commit in self._commits:
            if commit in evidence and commits[commit].changes:
                by_changes[frozenset(commits[commit].changes)].add(commit)

        out: set[str] = set()
        took_out: dict[str, set[str]] = {}
        for later in reversed(self._theirs):
            out -= by_changes.get(frozenset(later.changes), set()) | {later.id}
            if is_squash(later.message):
                out.update(self._dropped_by(later, commits, evidence))
            elif later.changes and not tasks_named_in(later.message):
                inverse = by_changes.get(frozenset(Change(new, old) for old, new in later.changes), set())
                named = set(self._named_as_reverted(later, commits))
                back = {each for commit in named for each in took_out.get(commit, ())}
                took_out[later.id] = (named | inverse) - back
                out = (out - back) | took_out[later.id]
        suspects = (each for each in self._commits if each in evidence and {each, evidence[each]} & out)
        return [commit for commit in suspects if not self._has_all(self._head, commits[commit].changes)]

    def _dropped_by(self, squash: Commit, known: dict[str, Commit], evidence: dict[str, str]) -> list[str]:
        """Those whose work it lacks, since it has their revert or the person took their files out of it."""
        reverted = set(self._named_as_reverted(squash, known))
        paths, blobs = {new.path for _, new in squash.changes}, {new.blob for _, new in squash.changes}

        def is_left_out(commit: Commit) -> bool:
            return (
                evidence[commit.id] == squash.id != commit.id
                and commit.id not in self._accepted
                and not any(
                    new.path in paths or (new.exists and new.blob in blobs) for _, new in commit.changes
                )
            )

        return [
            commit
            for commit in self._commits
            if commit in evidence
            and (commit in reverted or is_left_out(known[commit]))
            and not self._has_all(squash.id, known[commit].changes)
            and (commit in reverted or not self._is_superseded(known[commit], squash))
        ]

    def _is_superseded(self, commit: Commit, squash: Commit) -> bool:
        """Whether another task of the squash changed its files, as by deleting them again."""
        paths = (f":(top,literal){change.new.path}" for change in commit.changes[:_MOST_CANDIDATES])
        options = ("--format=%B", "--full-history", "--all", "--not", squash.id)
        others = set(tasks_named_in(git.run(self._folder, "log", *options, "--", *paths)))
        return bool(others.intersection(tasks_named_in(squash.message)) - set(tasks_named_in(commit.message)))

    def _named_as_reverted(self, revert: Commit, known: dict[str, Commit]) -> Iterable[str]:
        for commit in reverts_named_in(self._folder, revert.message):
            yield commit
            if commit in known and len(parents := known[commit].parents) > 1:
                yield from git.run(self._folder, "rev-list", commit, f"^{parents[0]}").split()

    def _has_all(self, commit: str, changes: Sequence[Change]) -> bool:
        return all(self._has(self._version(commit, change.new), change) for change in changes)

    def _version(self, commit: str, file: File) -> File:
        """The file at that path, as the commit has it."""
        return self._files(commit).get(file.path) or File(ABSENT, "0" * len(file.blob), file.path)

    def _has_change(self, file: File, change: Change) -> bool:
        """Whether merging the change into this file would add nothing."""
        old, new = change
        if file == new:
            return True
        if any(each.mode not in PLAIN_MODES for each in (file, old, new)) or (
            old.mode != new.mode != file.mode
        ):
            return False
        if file.blob == new.blob or old.blob in (file.blob, new.blob):
            return new.blob in (file.blob, old.blob)
        is_clean, merged = git.merge_blobs(self._folder, file.blob, old.blob, new.blob)
        return is_clean and [merged] == git.read_blobs(self._folder, [file.blob])

    def _read_later(self, fork: frozenset[str]) -> set[str]:
        """A commit's own ancestors may have made the same change before, and cannot have its work."""
        given = "".join(f"^{each}\n" for each in fork)
        return set(git.run(self._folder, "rev-list", "--stdin", self._head, given=given).split())

    def _read_files(self, commit: str) -> dict[str, File]:
        entries = (
            entry.partition("\t")
            for entry in git.listed(self._folder, "ls-tree", "-r", "--full-tree", commit)
        )
        return {path: File(about.split()[0], about.split()[2], path) for about, _, path in entries}

    def _top(self) -> str:
        return git.run(self._folder, "rev-parse", "--show-toplevel")
