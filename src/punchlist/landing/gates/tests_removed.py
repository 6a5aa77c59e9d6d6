"""Work that deletes a test file or a test runner's settings, or renames one so that it is no longer found.

Where the check gives outcomes, `silenced_tests` goes by those instead.
"""

import posixpath
from collections.abc import Iterator

from ... import git
from ...model.errors import some
from ...model.submission import Finding, Flag
from ..file_kinds import has_test_name
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    submission, is_test = work.submission, work.kinds.is_test_or_runner_setting
    if not any(map(is_test, submission.files)) or (
        work.settings.is_shared(work.check) and work.gives_outcomes
    ):
        return
    options = ("-r", "--name-status", "--find-renames", "--diff-filter=DR")
    words, removed = (
        iter(git.listed(work.repository.top, "diff-tree", *options, submission.base, submission.head)),
        [],
    )
    for status in words:
        old, new = next(words), next(words) if status.startswith("R") else None
        if is_test(old) and not (new and is_test(new) and _is_still_found(old, new)):
            removed.append(old)
    if removed:
        yield Finding(Flag.TESTS_REMOVED, f"It deletes tests, or a test runner's settings: {some(removed)}.")


def _is_still_found(old: str, new: str) -> bool:
    """A runner would not find `tests/test_a.py` as `tests/a.py.off`."""
    was_found, is_found = (has_test_name(path) for path in (old, new))
    return is_found or (posixpath.splitext(old)[1] == posixpath.splitext(new)[1] and not was_found)
