"""What decides the flags, on real commits and with no run of a check."""

import json
import subprocess
import tomllib

import pytest

from punchlist.bootstrap import open_context
from punchlist.git.repository import Repository
from punchlist.landing import check_scripts, gates, runner_parts
from punchlist.landing.file_kinds import TESTS, Patterns
from punchlist.landing.gates import old_tests_fail
from punchlist.model.submission import Submission
from punchlist.model.task import Task

FILES = {
    "app.py": "the app\n",
    "check.sh": "pytest\n",
    "tests/test_app.py": "a test of the app\n",
    "tests/data/in.txt": "what a test reads\n",
    "qa/app.py": "a test under another name\n",
    "pyproject.toml": '[project]\nversion = "1"\n',
}


class Work:
    """What a shell line does to a project in the folder `inner` of a repository."""

    def __init__(self, project, line, *, inner="", tests=None, sensitive=(), paths=()):
        self.project = project
        for name, text in (
            FILES | {"punchlist.toml": 'check = "all"\n[checks]\nall = "sh check.sh"'}
        ).items():
            project.write(inner + name, text)
        self.base = project.commit()
        subprocess.run(["sh", "-ec", line], cwd=project.root / inner, check=True)
        self.head = project.commit()
        review = {"sensitive": tuple(sensitive), "tests": tests if tests is None else tuple(tests)}
        context = open_context(project.root / inner, pytest.fail).with_settings(
            lambda settings: settings._replace(review=settings.review._replace(**review))
        )
        repository = Repository(context.project, [])
        files = tuple(repository.changed_files(self.base, self.head))
        submission = Submission(1, "t", None, "w", "main", self.base, self.head, files)
        self._work = gates.Work(context, repository, submission, Task("t", "Task", paths=paths))
        self.findings = [finding for gate in gates.READING for finding in gate.find(self._work)]
        self.flags = tuple(finding.flag for finding in self.findings)
        self.changes_tests = old_tests_fail.applies(self._work)

    def kept(self):
        """The files that each commit with the old tests still changes."""
        commits = old_tests_fail.with_old_tests(self._work, self.base, self.head)[1] or [self.head]
        return [
            self.project.git("diff", "--name-only", "--no-renames", self.base, c).split() for c in commits
        ]


@pytest.mark.parametrize(
    ("line", "paths", "named"),
    [
        ("echo more >> app.py; echo more >> check.sh", ["app.py"], "It changes check.sh, outside"),
        ("rm tests/test_app.py", [], "tests/test_app.py"),
        ("echo more > AGENTS.md", [], "AGENTS.md"),
    ],
)
def test_a_finding_names_its_files(project, line, paths, named):
    [finding] = Work(project, line, paths=paths).findings
    assert named in finding.text


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("tests/**", "tests/a/b.py", "src/tests/b.py"),
        ("*.test.js", "src/deep/A.Test.js", "src/a.js"),
        ("migrations", "app/migrations/1.sql", "app/migrations.py"),
        ("migrations/", "app/migrations/1.sql", "old_migrations/1.sql"),
        ("/setup.py", "setup.py", "src/setup.py"),
        ("./db\\schema.sql", "db/schema.sql", "db/schema.sql.old"),
        ("src/**/*.py", "src/a.py", "src/a/b.js"),
        ("app/[id].tsx", "app/[id].tsx", "app/x.tsx"),
        ("*/a.py", "src/a.py", "../a.py"),
    ],
)
def test_a_pattern_matches_as_in_gitignore(pattern, yes, no):
    assert (Patterns([pattern]).match(yes), Patterns([pattern]).match(no)) == (True, False)


def test_the_usual_test_files_are_known_and_their_lookalikes_are_not():
    tests = """pkg/test_a.py app/tests.py src/a.spec.tsx src/a.test.mjs src/__snapshots__/a.snap a/b_test.go
        a/testdata/x.json tests/cli.rs src/test/java/ATest.java spec/models/a_spec.rb App.Tests/A.cs"""
    others = "src/latest.js contest.py src/testing.py spec/api.md src/Latest.java bin/test api.spec.yaml"
    assert [path for path in tests.split() if not Patterns(TESTS).match(path)] == []
    assert [path for path in others.split() if Patterns(TESTS).match(path)] == []


@pytest.mark.parametrize(
    ("line", "flags", "changes_tests"),
    [
        ("true", ["no_change"], False),
        ("echo more >> app.py", [], False),
        ("echo new > tests/test_new.py; mkdir tests/more; touch tests/more/__init__.py", [], False),
        ("echo 'skip()' > tests/__init__.py", [], True),
        ("echo more >> tests/data/in.txt", [], True),
        ("chmod +x tests/test_app.py", [], True),
        ("rm tests/test_app.py", ["tests_removed"], True),
        ("mv tests/test_app.py test_moved.py", [], True),
        ("mv tests/data tests/inputs", [], True),
        ("mv tests/test_app.py tests/app_old.py", ["tests_removed"], True),
        ("mv tests/data/in.txt in.txt", ["tests_removed"], True),
        ("echo new > qa/conftest.py", [], True),
        ("echo more >> check.sh", [], True),
        ("echo 'dependencies = []' >> pyproject.toml", [], False),
        ("echo '[tool.pytest.ini_options]' >> pyproject.toml", [], True),
        ("echo '[' >> pyproject.toml", [], True),
        ("echo '# a remark' >> punchlist.toml", ["sensitive"], False),
        ("mkdir -p .github/workflows; touch .github/workflows/ci.yml", ["sensitive"], False),
    ],
)
def test_the_files_that_work_changes_decide_its_flags(project, line, flags, changes_tests):
    work = Work(project, line)
    assert (list(work.flags), work.changes_tests) == (flags, changes_tests)


def test_the_old_tests_come_back_with_the_new_ones_and_then_without_them(project):
    work = Work(
        project,
        "for f in app.py check.sh conftest.py tests/test_app.py tests/test_b.py; do echo x >> $f; done",
    )
    assert work.kept() == [["app.py", "tests/test_b.py"], ["app.py"]]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "line",
    [
        "rm -r tests; ln -s qa tests",
        "rm check.sh; mkdir check.sh; touch check.sh/a",
        "rm pyproject.toml; ln -s app.py pyproject.toml",
    ],
)
def test_a_link_or_a_folder_in_the_place_of_a_test_is_undone(project, line):
    assert Work(project, line).kept() == [[]]


@pytest.mark.parametrize(
    ("tests", "kept"),
    [
        (["qa/**"], ["tests/test_app.py"]),
        (["!check.sh", "!conftest.py"], ["check.sh", "conftest.py", "qa/app.py"]),
        ([], ["check.sh", "conftest.py", "qa/app.py", "tests/test_app.py"]),
    ],
)
def test_a_list_of_tests_replaces_the_usual_ones_and_settings_count_unless_exempted(project, tests, kept):
    line = "for f in check.sh conftest.py qa/app.py tests/test_app.py; do echo x >> $f; done"
    assert Work(project, line, tests=tests).kept() == [kept]


def test_patterns_and_paths_start_at_the_project_in_a_subfolder(project):
    line = "for f in app.py check.sh qa/app.py ../../conftest.py; do echo x >> $f; done"
    paths = ("*.py", "check.sh", "qa")
    work = Work(project, line, inner="tests/inner/", sensitive=["qa/**"], paths=paths)
    assert work.flags == ("outside_paths", "sensitive")
    assert work.kept() == [["tests/inner/app.py", "tests/inner/qa/app.py"]]


@pytest.mark.parametrize(("paths", "flags"), [(("qa/", "App.py"), ()), (("app.py",), ("outside_paths",))])
def test_work_is_outside_its_paths_if_any_file_is(project, paths, flags):
    assert Work(project, "echo x >> app.py; echo x >> qa/app.py", paths=paths).flags == flags


SCRIPTS = {
    "x.sh": "#!/bin/sh\npython app.py\n./app.sh\npython tools/verify.py",
    "scripts/x.sh": "",
    "app.sh": "",
    "Makefile": "test:\n\t@./scripts/x.sh\n",
    "package.json": json.dumps({"scripts": {"start": "node app.js", "test": "node run-tests.js"}}),
}


@pytest.mark.parametrize(
    ("line", "scripts"),
    [
        ("./x.sh", {"x.sh", "tools/verify.py"}),
        ("CI=1 timeout 60 bash -eu scripts/x.sh out.txt", {"scripts/x.sh"}),
        ("sh -c 'cd scripts && ./x.sh' > log", {"scripts/x.sh", "x.sh", "tools/verify.py"}),
        ('uv run "/a b/python3.12" -X dev check_all.py app.py', {"check_all.py"}),
        ("make test", {"Makefile", "scripts/x.sh"}),
        ("npm test", {"run-tests.js"}),
        ("test -e out.txt && grep -q x src/a.py", set()),
        ("python app.py | grep -q hello", set()),
        ("sh hello.sh", set()),
        ("echo 'unclosed", set()),
    ],
)
def test_a_tasks_check_has_scripts_and_what_it_tries_out_is_none_of_them(line, scripts):
    assert check_scripts.of(line, SCRIPTS.get, for_all_tasks=False) == scripts


def test_whatever_the_projects_check_runs_is_its_script():
    found = check_scripts.of("python -m pkg.mod && node judge.js", SCRIPTS.get, for_all_tasks=True)
    assert found >= {"pkg/mod.py", "src/pkg/mod/__main__.py", "judge.js"}


def test_only_the_runners_part_of_a_mixed_file_is_undone():
    old = '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"'
    new = '[project]\nversion = "2"\nentry-points.pytest11.a = "b"\n[tool.ruff]\nfix = true'
    assert tomllib.loads(runner_parts.undone("pyproject.toml", old, new)) == {
        "project": {"version": "2"},
        "tool": {"pytest": {"ini_options": {"addopts": "-q"}}, "ruff": {"fix": True}},
    }
    old, new = ({"version": v, "scripts": {"test": line}} for v, line in (("1", "jest"), ("2", "true")))
    mended = runner_parts.undone("package.json", json.dumps(old), json.dumps(new))
    assert json.loads(mended) == old | {"version": "2"}
    mended = runner_parts.undone("setup.cfg", None, "[metadata]\nName = a%\n[tool:pytest]\naddopts = --co")
    assert mended.strip() == "[metadata]\nName = a%"
