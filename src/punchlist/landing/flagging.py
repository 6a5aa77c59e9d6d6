"""Deciding a submission's flags, and making the commits on which the old tests can be run."""

import os
import posixpath
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from .. import git
from ..config.schema import Settings
from ..git.repository import Repository
from ..model.submission import Submission
from ..model.task import Task
from . import check_scripts, flags, runner_parts
from .flags import Flag, Patterns

_TEST_NAMES = Patterns(flags.TEST_NAMES)
_RUNNER_SETTINGS = Patterns(flags.RUNNER_SETTINGS)
_RECIPES = Patterns(flags.RECIPES)
_ABSENT = "000000"
_PLAIN_MODES = (_ABSENT, "100644", "100755")


class _Entry(NamedTuple):
    """A file in a tree, or its absence."""

    mode: str
    blob: str
    path: str  # from the top of the repository

    @property
    def exists(self) -> bool:
        return self.mode != _ABSENT


class Flagger:
    def __init__(
        self,
        repository: Repository,
        settings: Settings,
        tests: Sequence[str] | None,
        sensitive: Sequence[str],
    ) -> None:
        """`tests` takes the place of the usual test files. Runners' settings and the check's script still count.

        A pattern with `!` before it exempts files of any of these kinds, and an empty list exempts all.
        """
        self._repository = repository
        self._settings = settings
        given = ["!**"] if tests is not None and not tests else tests or ()
        self._tests = Patterns([each for each in given if not each.startswith("!")] or flags.TESTS)
        self._exempt = Patterns(each[1:] for each in given if each.startswith("!"))
        self._sensitive = Patterns((*flags.SENSITIVE, *sensitive))

    def flags(self, submission: Submission, task: Task) -> tuple[Flag, ...]:
        """Those that need no run of the check."""
        paths = [self._in_project(path) for path in submission.files]
        allowed = Patterns(task.paths, anchored=True)
        applies = {
            Flag.TESTS_REMOVED: self._removes_tests(submission),
            Flag.NO_CHANGE: not paths,
            Flag.OUTSIDE_PATHS: bool(task.paths) and not all(map(allowed.match, paths)),
            Flag.SENSITIVE: any(map(self._sensitive.match, paths)),
        }
        return tuple(flag for flag in applies if applies[flag])

    def changes_tests(self, submission: Submission, task: Task) -> bool:
        """Whether it changes or deletes tests, or touches a runner's settings or the check's script."""
        scripts = self._scripts(submission.base, task)
        if not any(self._may_matter(path, scripts) for path in submission.files):
            return False
        return bool(self._undoing(submission.base, submission.head, scripts)[0])

    def with_old_tests(self, parent: str, commit: str, task: Task) -> list[str]:
        """Commits of the work with its changes to tests undone. The old tests pass if the check does on any of them.

        The first keeps the new test files. A second lacks them, since they may need a fixture that was undone.
        """
        undoing, without_new = self._undoing(parent, commit, self._scripts(parent, task))
        commits = []
        with tempfile.TemporaryDirectory(prefix="punchlist-") as folder:
            top, index = self._repository.top, {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
            git.run(top, *whole, "read-tree", commit, env=index)
            for entries in (undoing, without_new) if without_new else (undoing,):
                given = "".join(f"{each.mode} {each.blob}\t{each.path}\0" for each in entries)
                git.run(top, *whole, "update-index", "-z", "--index-info", env=index, given=given)
                tree = git.run(top, *whole, "write-tree", env=index)
                commits.append(self._repository.commit(tree, "Undo the changes to the tests", parent))
        return commits

    def _in_project(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._repository.prefix}")

    def _is(self, kind: Patterns, path: str) -> bool:
        return kind.match(own := self._in_project(path)) and not self._exempt.match(own)

    def _is_test(self, path: str) -> bool:
        return self._is(self._tests, path) or self._is(_RUNNER_SETTINGS, path)

    def _steers_tests(self, path: str, scripts: set[str]) -> bool:
        return path.casefold() in scripts or self._is(_RUNNER_SETTINGS, path) or self._is(_RECIPES, path)

    def _is_mixed(self, path: str) -> bool:
        return runner_parts.is_mixed(posixpath.basename(path)) and not self._exempt.match(
            self._in_project(path)
        )

    def _may_matter(self, path: str, scripts: set[str]) -> bool:
        return self._is(self._tests, path) or self._steers_tests(path, scripts) or self._is_mixed(path)

    def _removes_tests(self, submission: Submission) -> bool:
        if not any(map(self._is_test, submission.files)):
            return False
        options = ("-r", "--name-status", "--find-renames", "--diff-filter=DR")
        words = iter(
            git.listed(self._repository.top, "diff-tree", *options, submission.base, submission.head)
        )
        for status in words:
            old, new = next(words), next(words) if status.startswith("R") else None
            if self._is_test(old) and not (new and self._is_still_a_test(old, new)):
                return True
        return False

    def _is_still_a_test(self, old: str, new: str) -> bool:
        """A runner would not find `tests/test_a.py` as `tests/a.py.off`."""
        was_found, is_found = (_TEST_NAMES.match(posixpath.basename(path)) for path in (old, new))
        same_ending = posixpath.splitext(old)[1] == posixpath.splitext(new)[1]
        return self._is_test(new) and (is_found or (same_ending and not was_found))

    def _scripts(self, base: str, task: Task) -> set[str]:
        """The paths of the check's scripts from the top, without letter case."""
        name = self._settings.check_for(task.check)
        if not (check := self._settings.checks.get(name or "")):
            return set()

        def from_top(path: str) -> str:
            return posixpath.normpath(posixpath.join(self._repository.prefix, path))

        def read(path: str) -> str | None:
            found = git.attempt(self._repository.top, "cat-file", "blob", f"{base}:{from_top(path)}")
            return None if found.returncode else found.stdout

        paths = check_scripts.of(check.run, read, for_all_tasks=check.shared or name == self._settings.check)
        return {from_top(path).casefold() for path in paths if not self._exempt.match(path)}

    def _undoing(self, parent: str, commit: str, scripts: set[str]) -> tuple[list[_Entry], list[_Entry]]:
        """The entries that undo the changes to tests and settings, and those that remove the new test files."""
        undoing, without_new = [], []
        words = git.listed(
            self._repository.top, "diff-tree", "-r", "--ignore-submodules=none", parent, commit
        )
        for line, path in zip(words[::2], words[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = line.removeprefix(":").split()
            old, new = _Entry(old_mode, old_blob, path), _Entry(new_mode, new_blob, path)
            is_test = self._is(self._tests, path)
            if self._steers_tests(path, scripts) or (is_test and (old.exists or self._runs_on_import(new))):
                undoing.append(old)
                continue
            if self._is_mixed(path) and (mended := self._with_old_runner_part(old, new)) != new:
                undoing.append(mended)
            if is_test:
                without_new.append(old)
        return undoing, without_new

    def _runs_on_import(self, new: _Entry) -> bool:
        """Code in a new `__init__.py` can skip the old tests beside it."""
        return posixpath.basename(new.path) == "__init__.py" and bool(self._text(new))

    def _with_old_runner_part(self, old: _Entry, new: _Entry) -> _Entry:
        if old.mode not in _PLAIN_MODES or new.mode not in _PLAIN_MODES:
            return old
        before, after = self._text(old), self._text(new)
        text = runner_parts.undone(posixpath.basename(new.path), before, after)
        if text == after:
            return new
        if text is None or text == before:
            return old
        return new._replace(blob=self._repository.git("hash-object", "-w", "--stdin", given=text))

    def _text(self, entry: _Entry) -> str | None:
        return self._repository.git("cat-file", "blob", entry.blob) if entry.exists else None
