"""`init --check`, in a new project and in settings that a person wrote."""

import tomllib

import pytest

from punchlist.config import toolchain
from punchlist.interfaces.init import project_check
from punchlist.interfaces.init.file_edits import FileEdits
from support.project import refused

TESTS = {"run": "pytest -q", "shared": True}
FLAGGED = {"review": {"when": "flagged", "new_tasks": True}}


def settings(project):
    return tomllib.loads(project.read("punchlist.toml"))


def put(project, text, command="pytest -q"):
    project.configure(text)
    edits = FileEdits(str(project.root))
    project_check.put(edits, command)
    return edits.save()


def test_a_new_project_gets_a_check_that_runs_as_typed_and_a_second_run_changes_nothing(project):
    command = r"""printf '%s' "a \"b\" \\1 'é' # c" > seen"""
    (project.root / "punchlist.toml").unlink()
    project.run("init", "--check", command)
    assert settings(project) == {"check": "tests", "checks": {"tests": TESTS | {"run": command}}} | FLAGGED
    assert project.read("punchlist.toml").count("[checks]") == 1
    assert project.json("init", "--check", command)["changed"] == []
    project.run("add", "a")
    assert project.json("done", "a")["proof"]["verdict"] == "checked"
    assert project.read("seen") == """a "b" \\1 'é' # c"""


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nboard = false # quiet",
        "# mine\n[checks] # these\nlint = 'ruff' # fast\n\n# on agents\n[review]\nrounds = 1",
        "checks.lint = 'ruff' # mine\nreview.rounds = 1\n[queue]\nlanes = 2\n",
        "checks = { lint = 'ruff' } # mine\nreview = { rounds = 1 }\n",
        "[checks.lint] # mine\nrun = 'ruff'\n[queue]\nlanes = 2\n[checks.types]\nrun = 'mypy'\n",
        "check = '' # mine\n",
    ],
)
def test_other_settings_and_comments_survive(project, text):
    put(project, text)
    before = tomllib.loads(text)
    assert settings(project) == before | {
        "check": "tests",
        "checks": before.get("checks", {}) | {"tests": TESTS},
        "review": before.get("review", {}) | {"when": "flagged", "new_tasks": True},
    }
    after = project.read("punchlist.toml")
    assert all(line[line.index("#") :] in after for line in text.split("\n") if "#" in line)
    assert put(project, after) == []


@pytest.mark.parametrize(
    ("text", "name", "checks"),
    [
        ("[checks]\ntests = 'tox'", "tests-2", {"tests": "tox", "tests-2": TESTS}),
        ("[checks]\nall = { run = 'pytest -q', shared = true }", "all", {"all": TESTS}),
        ("check = 'all'\n[checks]\nall = 'pytest -q'", "all", {"all": TESTS}),
        ("check = 'a'\nchecks.a = { run = 'pytest -q', timeout = 9 }", "a", {"a": TESTS | {"timeout": 9}}),
    ],
)
def test_a_check_with_the_same_command_is_used_and_one_with_another_is_left(project, text, name, checks):
    put(project, text)
    assert settings(project) == {"check": name, "checks": checks} | FLAGGED


@pytest.mark.parametrize(
    "text",
    [
        "check = 'all'\nchecks.all = 'tox'",
        "check = 'none'",
        "check = 'all'\nchecks.all = { run = 'pytest -q', shared = false }",
    ],
)
def test_another_project_check_is_refused_and_nothing_is_written(project, text):
    project.configure(text)
    assert "The project's check is already" in project.run("init", "--check", "pytest -q", code=1).stderr
    assert project.read("punchlist.toml") == text
    assert not (project.root / "AGENTS.md").exists()


def test_a_when_that_was_set_stays_and_is_named(project):
    project.configure("[review]\nwhen = 'always'")
    assert "`when` stays 'always'" in project.run("init", "--check", "pytest -q").stdout
    assert settings(project)["review"] == {"when": "always", "new_tasks": True}


@pytest.mark.parametrize("command", ["", " ", "a\nb", "a\udcff", 'test -e "$PUNCHLIST_TITLE"'])
def test_a_command_that_cannot_be_a_shared_check_is_refused(project, command):
    with refused("invalid_input"):
        put(project, "", command)


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]", "pytest -q"),
        ("tests/test_a.py", "", "pytest -q"),
        ("package.json", '{"scripts": {"test": "node --test"}}', "npm test"),
        ("package.json", r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}', None),
        ("go.mod", "module a", "go test ./..."),
        ("Makefile", "build:\n", None),
    ],
)
def test_a_usual_test_runner_is_recognised(project, name, text, command):
    project.write(name, text)
    assert toolchain.of(str(project.root)).check == command


def test_plain_init_suggests_the_line_until_there_is_a_check(project):
    project.write("pytest.ini", "")
    assert '`punchlist init --check "pytest -q"`' in project.run("init").stdout
    assert "check" not in settings(project)
    project.run("init", "--check", "pytest -q")
    assert "--check" not in project.run("init").stdout
