"""Which files are tests, which steer a test runner, and which are sensitive."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache

from pathspec import GitIgnoreSpec

from ..config.schema import Review
from ..model.paths import parts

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
GENERATED = (
    *("*.lock", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "go.sum"),
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*_pb2.py", "*_pb2.pyi", "*.pb.go"),
)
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
        inside, outside = [], []
        for pattern in filter(None, patterns):
            is_anchored = anchored or "/" in pattern.replace("\\", "/").rstrip("/")
            glob = "/".join(parts(pattern)) or "**"
            # A name like `[id].tsx` may be meant as it is written.
            for each in {glob, glob.replace("[", r"\[")}:
                inside.append(("/" if is_anchored else "**/") + each)
                if each.startswith(("..", "**")) or not is_anchored:
                    outside.append(inside[-1])
        self._specs = [GitIgnoreSpec.from_lines(lines) for lines in (inside, outside)]

    def match(self, path: str) -> bool:
        """The path is from the project's folder. One outside it starts with `..`, for which no wildcard stands."""
        return self._specs[path.startswith("../")].match_file("/".join(parts(path)))


_patterns = lru_cache(maxsize=32)(Patterns)


def has_test_name(path: str) -> bool:
    return _patterns(TEST_NAMES).match(posixpath.basename(path))


class FileKinds:
    """Paths are from the top of the repository."""

    def __init__(self, prefix: str, review: Review) -> None:
        """`review.tests` takes the place of the usual test files. Runners' settings and the check's script still count.

        A pattern with `!` before it exempts files of any of these kinds, and an empty list exempts all.
        """
        self._prefix = prefix
        given = ("!**",) if review.tests == () else review.tests or ()
        self._tests = tuple(each for each in given if not each.startswith("!")) or TESTS
        self._exempt = tuple(each[1:] for each in given if each.startswith("!"))
        self._sensitive = (*SENSITIVE, *review.sensitive)

    def in_project(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._prefix}")

    def is_exempt(self, path: str) -> bool:
        return _patterns(self._exempt).match(self.in_project(path))

    def is_test(self, path: str) -> bool:
        return self._is(self._tests, path)

    def is_runner_setting(self, path: str) -> bool:
        return self._is(RUNNER_SETTINGS, path)

    def is_test_or_runner_setting(self, path: str) -> bool:
        return self.is_test(path) or self.is_runner_setting(path)

    def is_among_tests(self, path: str) -> bool:
        """Also where the settings exempt it from review, since it is still no source."""
        return _patterns((*self._tests, *RUNNER_SETTINGS)).match(self.in_project(path))

    def is_recipe(self, path: str) -> bool:
        return self._is(RECIPES, path)

    def is_generated(self, path: str) -> bool:
        return _patterns(GENERATED).match(posixpath.basename(path))

    def is_sensitive(self, path: str) -> bool:
        return _patterns(self._sensitive).match(self.in_project(path))

    def _is(self, kind: tuple[str, ...], path: str) -> bool:
        return _patterns(kind).match(self.in_project(path)) and not self.is_exempt(path)
