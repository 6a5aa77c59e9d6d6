"""The flags that a submission can get, and the file patterns that decide them."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase, translate

from ..model.paths import parts


class Flag(StrEnum):
    OLD_TESTS_FAIL = "old_tests_fail"
    TESTS_REMOVED = "tests_removed"
    NO_CHANGE = "no_change"
    OUTSIDE_PATHS = "outside_paths"
    SENSITIVE = "sensitive"


MEANINGS: dict[Flag, str] = {
    Flag.OLD_TESTS_FAIL: "The check fails without its changes to the tests and their settings.",
    Flag.TESTS_REMOVED: "It deletes a test file, or a test runner's settings.",
    Flag.NO_CHANGE: "It changes nothing.",
    Flag.OUTSIDE_PATHS: "It changes a file outside the task's paths.",
    Flag.SENSITIVE: "It changes a sensitive file, such as the settings of CI or of an agent.",
}

_JS = ("js", "[cm]js", "jsx", "ts", "[cm]ts", "tsx")

# The names by which runners find tests.
TEST_NAMES = (
    *("test_*.py", "*_test.py", "test.py", "tests.py"),
    *(f"{name}.{ending}" for name in ("*[._-]test", "*.spec", "*.cy", "test-*", "test") for ending in _JS),
    *(
        "*_test.go",
        "*_test.rs",
        "tests.rs",
        "*_test.rb",
        "test_*.rb",
        "*_spec.rb",
        "*_test.exs",
        "*_test.dart",
    ),
    *("*_test.c", "*_test.cc", "*_test.cpp", "test_*.c", "test_*.cpp"),
    *("*_test.sh", "test_*.sh", "*.bats", "*.feature"),
)
TESTS = (
    *TEST_NAMES,
    *("**/test/**", "**/tests/**"),
    *(f"**/{folder}/**" for folder in ("__tests__", "*.tests", "e2e", "androidTest", "integrationTest")),
    *(f"**/spec/**/*.{ending}" for ending in ("rb", *_JS)),
    *("testdata", "__fixtures__", "/fixtures", "**/spec/fixtures", "__snapshots__", "*.snap", "*.snapshot"),
    "*.golden",
)
# Files that change how the other tests run, just by being there.
RUNNER_SETTINGS = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml"),
    *("noxfile.py", ".coveragerc", "sitecustomize.py", "sitecustomize", "usercustomize.py", "usercustomize"),
    "**/*.*-info/entry_points.txt",  # pytest loads the plugins that it names
    *(
        f"{folder}/{module}{ending}"  # Python would import these in place of the runner
        for folder in ("", "src", "test", "tests")
        for module in ("pytest", "_pytest", "pluggy", "unittest")
        for ending in (".py", ".pyc", "/__init__.py", "/__main__.py")
    ),
    *("jest.config.*", "jest.setup.*", "setupTests.*", "__mocks__", "vitest.*.*", "vite.config.*"),
    *(".mocharc*", "ava.config.*", ".taprc", "karma.conf.*", "playwright.config.*", "cypress.config.*"),
    *(
        "jasmine.json",
        "node.config.json",
        "bunfig.toml",
        ".nycrc*",
        ".c8rc*",
        ".npmrc",
        "**/node_modules/.bin",
    ),
    *(".rspec", "spec_helper.rb", "rails_helper.rb", "test_helper.*", "phpunit.xml*", "*.runsettings"),
    *("nextest.toml", "**/.cargo/config*", "junit-platform.properties", "testng.xml", "**/.mvn/*.config"),
)
# Files of commands that a check may run.
RECIPES = ("Makefile", "GNUmakefile", "justfile", ".justfile", "Taskfile.y*ml", "Rakefile")
SENSITIVE = (
    "punchlist.toml",
    *(
        "**/.github/workflows",
        "**/.github/actions",
        ".gitlab-ci.yml",
        ".circleci",
        ".buildkite",
        "Jenkinsfile",
    ),
    *(".travis.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", "CODEOWNERS"),
    *(".pre-commit-config.yaml", ".husky", ".githooks"),
    *(
        "AGENTS.md",
        "AGENTS.override.md",
        "CLAUDE.md",
        "GEMINI.md",
        "QWEN.md",
        "**/.github/copilot-instructions.md",
    ),
    *(
        ".agents",
        ".claude",
        ".codex",
        ".gemini",
        ".qwen",
        ".cursor",
        ".cursorrules",
        ".opencode",
        "opencode.json*",
    ),
    *(".aider.conf.yml", ".mcp.json", "**/.vscode/mcp.json"),
)


class Patterns:
    """Globs like those of `.gitignore`, in any letter case.

    One with no slash before its end matches at any depth, and the others from the project's folder.
    A folder stands for all that is in it.
    """

    def __init__(self, patterns: Iterable[str], *, anchored: bool = False) -> None:
        """With `anchored`, they all match from the project's folder, as a task's paths do."""
        globs = [
            parts(each) if anchored or "/" in each.replace("\\", "/").rstrip("/") else ["**", *parts(each)]
            for each in patterns
            if each
        ]
        self._globs = [glob for glob in globs if not _is_one_name(glob)]
        # Most patterns are one name, and work can change thousands of files, so those are tried all at once.
        names = [f"{re.escape(glob[1])}|{translate(glob[1])}" for glob in globs if _is_one_name(glob)]
        self._names = re.compile("|".join(names) or "(?!)")

    def match(self, path: str) -> bool:
        """The path is from the project's folder, so one outside it starts with `..`."""
        names = parts(path)
        return any(name != ".." and self._names.fullmatch(name) for name in names) or any(
            _matches(glob, names) for glob in self._globs
        )


def _is_one_name(glob: Sequence[str]) -> bool:
    return len(glob) == 2 and glob[0] == "**" and glob[1] != "**"


def _matches(glob: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}  # how many of the names the parts so far can stand for
    for index, part in enumerate(glob):
        if part == "**":
            reached = set(range(min(reached) + (index == len(glob) - 1), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _is_named(names[at], part)}
        if not reached:
            return False
    return True


def _is_named(name: str, part: str) -> bool:
    # A name like `[id].tsx` is meant as it is written.
    return name == part or (name != ".." and fnmatchcase(name, part))
