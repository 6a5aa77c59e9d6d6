"""Rework after a conflict that settles it by dropping the other task's lines."""

import re
from collections import Counter
from collections.abc import Iterator

from ...git import history, merged
from ...git.history import PLAIN_MODES, Change
from ...model.errors import some
from ...model.submission import Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    commits = {commit for each in work.earlier for commit in each.conflicts_with}
    paths = {path for each in work.earlier for path in each.conflicts}
    ours = {change.new.path: change for change in work.changes if change.new.path in paths} if commits else {}
    undone = [
        f"{merged.tasks_named_in(landed.message)[-1]} in {theirs.new.path}"
        for landed in (
            history.log(work.repository.top, commits, "--no-walk", "--ignore-missing") if ours else ()
        )
        for theirs in landed.changes
        if theirs.new.path in ours and _drops(work, ours[theirs.new.path], theirs)
    ]
    if undone:
        yield Finding(Flag.UNDOES_LANDED, f"It settles a conflict by dropping the work of {some(undone)}.")


def _drops(work: Work, ours: Change, theirs: Change) -> bool:
    """Two changes to one line are merged into a third line, so it is the other's new words that must stay."""
    if not theirs.new.exists or any(
        file.exists and file.mode not in PLAIN_MODES for file in (*ours, *theirs)
    ):
        return ours.new.blob != theirs.new.blob == ours.old.blob
    before, after, base, head = (work.text(file) or "" for file in (*theirs, *ours))
    lost_lines = (_lines(after) - _lines(before)) & (_lines(base) - _lines(head))
    lost_words = (_words(after) - _words(before)) & (_words(base) - _words(head))
    return bool(lost_words & _words(" ".join(lost_lines)))


def _lines(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.splitlines())


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))
