"""Each test's outcome in one run of a check."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    EXPECTED_FAILURE = "expected_failure"


class Report(NamedTuple):
    """A test's id is its file, or its package, and its names, joined by `::`. A file that cannot load has no name."""

    outcomes: Mapping[str, Status]
    messages: Mapping[str, str] = {}  # of failed tests: the assertion
    is_complete: bool = True  # False if a runner began and never came to its end

    def having(self, *statuses: Status) -> list[str]:
        return [test for test, status in self.outcomes.items() if status in statuses]

    @property
    def passed(self) -> list[str]:
        return self.having(Status.PASSED)

    @property
    def failed(self) -> list[str]:
        return self.having(Status.FAILED)


def file_of(test: str) -> str:
    return test.partition("::")[0]


def is_in(test: str, path: str) -> bool:
    """A JUnit report names a module or a class in place of the file."""
    stem = path.rpartition("/")[2].partition(".")[0]
    return file_of(test) == path or ("/" not in file_of(test) and stem in file_of(test).split("."))


def name_of(test: str) -> str:
    """The last of its names, without its parameters."""
    return (
        test.partition("[")[0].rpartition("::")[2]
        if re.search(r"\w\[.*\]$", test)
        else test.rpartition("::")[2]
    )


def lost(before: Report, after: Report) -> list[str]:
    """The tests that passed, and are now gone, skipped or not run. One that has only moved keeps its name."""
    old, new = before.passed, after.having(Status.PASSED, Status.FAILED)
    fewer = Counter(map(name_of, old)) - Counter(map(name_of, new))
    silenced = set(after.having(Status.SKIPPED, Status.EXPECTED_FAILURE))
    return [
        test for test in old if test in silenced or (test not in after.outcomes and name_of(test) in fewer)
    ]


def matching(given: str, tests: Collection[str]) -> list[str]:
    """The tests that someone means by a name, an id, or the end of an id."""

    def words(text: str) -> str:
        return "::" + re.sub(
            r"\s*(::|>|#)\s*|(?<=\w)\.(?=test|Test)", "::", text.strip().strip("`").removeprefix("./")
        )

    wanted = words(given)
    return [
        test
        for test in tests
        if words(test).endswith(wanted) or words(test.partition("[")[0]).endswith(wanted)
    ]
