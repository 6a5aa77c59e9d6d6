"""Sorting a piece of work into tests and source, and the commits that have only the one or the other."""

import posixpath
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ... import git
from ...git import history
from ...git.history import PLAIN_MODES, Change, File
from ...git.repository import Repository
from ...model.paths import SOURCE_ENDINGS
from .. import runner_parts
from ..file_kinds import FileKinds, has_test_name

if TYPE_CHECKING:
    from .source import Function, Source

_LARGEST_PARSED = 2_000_000  # bytes. A larger file was generated
_EXECUTABLE = "100755"


class Parsed(NamedTuple):
    file: File  # as the work has it
    old: "Source"
    new: "Source"


class ChangedFunction(NamedTuple):
    parsed: Parsed
    function: "Function"
    is_added: bool

    @property
    def name(self) -> str:
        return f"{self.function.name} in {self.parsed.file.path}"


class Changes:
    def __init__(self, repository: Repository, kinds: FileKinds, base: str, head: str) -> None:
        self._repository, self._kinds = repository, kinds
        self.base, self.head = base, head
        self.every = every = history.changes_between(repository.top, base, head) if base != head else []
        self.tests = [each for each in every if kinds.is_among_tests(each.new.path)]
        self._others = [each for each in every if not kinds.is_among_tests(each.new.path)]

    @cached_property
    def has_code(self) -> bool:
        for old, new in self._others:
            parsed = self._parsed.get(new.path)
            is_source = new.path.lower().endswith(SOURCE_ENDINGS) or _EXECUTABLE in (old.mode, new.mode)
            if parsed.old.code != parsed.new.code if parsed else is_source:
                return True
        return False

    @cached_property
    def test_files(self) -> list[str]:
        """Those that the work adds or changes, with the source files that have its tests inside them."""
        paths = (*(new.path for _, new in self.tests if new.exists), *self.with_inner_tests)
        return [self._kinds.in_project(path) for path in paths]

    @property
    def with_inner_tests(self) -> list[str]:
        return [
            path for path, each in self._parsed.items() if {*each.new.inner_tests} - {*each.old.inner_tests}
        ]

    @property
    def new_test_files(self) -> list[File]:
        """As the base has them, which is absent. Rust's cannot go without the line that declares them."""
        new = [old for old, _ in self.tests if not old.exists] if self._others else []
        return [file for file in new if has_test_name(file.path) and not file.path.endswith(".rs")]

    @cached_property
    def functions(self) -> list[ChangedFunction]:
        """The added ones come first. One that has only moved is not changed."""
        old = [function for each in self._parsed.values() for function in each.old.functions]
        known, names = {each.code for each in old}, {each.name for each in old}
        found = (
            ChangedFunction(parsed, function, function.name not in names)
            for parsed in self._parsed.values()
            for function in parsed.new.functions
            if function.code not in known
        )
        return sorted(found, key=lambda each: not each.is_added)

    def without_source(self) -> str:
        """A commit with the work's tests, its manifests, and nothing else of it."""
        files = []
        for old, new in self._others:
            parsed = self._parsed.get(new.path)
            if parsed and old.exists and parsed.old.inner_tests != parsed.new.inner_tests:
                files.append(self._repository.with_text(old, parsed.old.with_tests_of(parsed.new)))
            elif not runner_parts.is_mixed(posixpath.basename(new.path)):
                files.append(old)
        return self._repository.variant(self.head, self.base, files)

    def emptied(self, functions: Iterable[ChangedFunction]) -> str:
        by_file: dict[Parsed, list[Function]] = {}
        for each in functions:
            by_file.setdefault(each.parsed, []).append(each.function)
        files = [
            self._repository.with_text(parsed.file, parsed.new.emptied(its))
            for parsed, its in by_file.items()
        ]
        return self._repository.variant(self.head, self.base, files)

    @cached_property
    def _parsed(self) -> dict[str, Parsed]:
        sources = [
            each
            for each in self._others
            if each.new.path.lower().endswith(SOURCE_ENDINGS) and _is_plain(each)
        ]
        if not sources:
            return {}
        from . import languages  # the parser is slow to load
        from .source import Source

        known = [(change, language) for change in sources if (language := languages.of(change.new.path))]
        blobs = iter(
            git.read_blobs(self._repository.top, [file.blob for change, _ in known for file in change])
        )
        found = {}
        for (change, language), old, new in zip(known, blobs, blobs, strict=True):
            if max(len(old), len(new)) <= _LARGEST_PARSED:
                versions = (Source(language, each.decode("utf-8-sig", "replace")) for each in (old, new))
                found[change.new.path] = Parsed(change.new, *versions)
        return found


def _is_plain(change: Change) -> bool:
    return all(file.mode in PLAIN_MODES or not file.exists for file in change)
