"""The manual's examples run, and what it lists is what there is."""

import doctest
import os
import re
import shlex

import pytest

from punchlist.interfaces.cli import main
from punchlist.model.errors import Code
from support.project import PYTHON, REPOSITORY, titles

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def text_of(path):
    return path.read_text(encoding="utf-8")


def examples(language):
    found = [
        pytest.param(block, id=page.stem)
        for page in PAGES
        for block in re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    ]
    assert found
    return pytest.mark.parametrize("example", found)


@examples("console")
def test_a_session_prints_what_is_shown(project, example):
    for step in example.split("$ punchlist ")[1:]:
        line, shown = step.split("\n", 1)
        printed = project.run(*shlex.split(line)).stdout
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@examples("python")
def test_a_program_runs(project, example):
    process = project.script(example)
    assert (process.communicate()[1], process.returncode) == ("", 0)


@examples("toml")
def test_settings_are_accepted(project, postgres, example):
    project.configure(example)
    elsewhere = {"PUNCHLIST_DATABASE": postgres.url} if "database" in example else {}
    assert project.run("dispatch", "--dry-run", "--agent", "claude", env=elsewhere).stderr == ""


@examples("markdown")
def test_a_board_is_read(project, tracker, example):
    project.write("AGENT_TASKS.md", example)
    assert (titles(tracker.list("ready")), len(tracker.routes())) == (["src/main.ts"], 1)


def test_every_command_line_parses():
    lines = [line for page in PAGES for line in re.findall(r"^punchlist (.*)", text_of(page), re.MULTILINE)]
    assert len(lines) > len(main.COMMANDS)
    for line in lines:
        name, rest = main._split(shlex.split(line, comments=True))
        main.parser_for(name).parse_args(rest)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\(([^):#]+)[)#]", text_of(page)):
        assert (page.parent / target).exists()


def test_every_error_code_and_field_is_listed(tracker):
    raised = [code.value for code in Code]
    listed = set(re.findall(r"`(\w+)`", text_of(REPOSITORY / "docs/programs.md")))
    assert {*raised, *tracker.add("a").to_json()} - listed == set()


def test_the_tutorial_prints_what_it_shows(project):
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```", text_of(REPOSITORY / "docs/first-night.md"), re.M | re.S)
    project.write(".gitconfig", "[user]\nname = Reader\nemail = reader@example.invalid\n")
    home = {"HOME": str(project.root / "home"), "GIT_CONFIG_GLOBAL": str(project.root / ".gitconfig")}
    (project.root / "punchlist.toml").unlink()
    (project.root / "home").mkdir()
    path = {"PATH": os.path.dirname(PYTHON) + os.pathsep + os.environ["PATH"]}
    script = "".join(text if kind == "sh" else "echo ====\n" for kind, text in blocks)
    shell = project.spawn("sh", "-ec", script, cwd=REPOSITORY, env=home | path)
    printed, errors = shell.communicate()
    assert shell.returncode == 0, printed + errors
    shown = [text.strip() for kind, text in blocks if kind == "text"]
    assert [text in part for text, part in zip(shown, printed.split("====\n"), strict=False)] == [True] * 4
