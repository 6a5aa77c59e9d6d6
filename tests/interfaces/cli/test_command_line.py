import os
import pty
import re

import pytest

from punchlist.interfaces.cli.main import COMMANDS, main
from support.project import PUNCHLIST, PYTHON


def on_a_terminal(project, *arguments):
    ours, theirs = pty.openpty()
    process = project.start(*arguments, stdout=theirs, env={"TERM": "xterm-256color", "COLUMNS": "100"})
    os.close(theirs)
    process.wait()
    with open(ours, "rb", buffering=0) as screen:
        return screen.read(1 << 16).decode()


def test_the_working_loop(project):
    first = project.json("add", "Lex", "-p", "high", "-t", "core")
    project.run("add", "Parse", "--after", "Lex", "--acceptance", "Reads the examples")
    assert "waits for" in project.run("show", "Parse").stdout
    assert project.json("next")["id"] == first["id"]
    token = project.json("claim", "--as", "bob")["token"]
    assert project.json("claim", "--as", "cy", code=3)["error"]["code"] == "nothing_ready"
    assert project.json("done", "Lex", "--as", "cy", code=1)["error"]["code"] == "not_owner"
    finished = project.run("done", "Lex", "--note", "See lex.py", env={"PUNCHLIST_CLAIM": token})
    assert re.search(r"Unblocked T-\w{6} Parse", finished.stdout)
    briefing = project.run("claim").stdout
    assert "Reads the examples" in briefing
    assert "See lex.py" in briefing


def test_every_command_that_changes_a_task_prints_it(project):
    project.run("add", "a")
    steps = [
        (["edit", "a", "--status", "coding"], "coding"),
        (["claim", "a"], "in-progress"),
        (["release", "a"], "coding"),
        (["block", "a", "Why?"], "blocked"),
        (["reopen", "a", "Because"], "coding"),
        (["cancel", "a"], "cancelled"),
        (["rm", "a"], "cancelled"),
        (["restore", "a"], "cancelled"),
    ]
    assert [project.json(*command)["status"] for command, _ in steps] == [status for _, status in steps]
    assert len(project.json("log", "a")["events"]) == 9


@pytest.mark.parametrize(
    "arguments",
    [
        ["lsit"],
        ["add"],
        ["list", "--view", "x"],
        ["list", "--limit", "-1"],
        ["dispatch", "--concurrency", "0"],
    ],
)
def test_wrong_usage_exits_with_2(project, arguments):
    assert project.json(*arguments, code=2)["error"]["code"] == "usage"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name, capsys):
    assert main([*name.split(), "--help"]) == 0
    assert f"example:\n  punchlist {name}" in capsys.readouterr().out


def test_a_pipe_gets_plain_lines_and_a_terminal_a_table(project, tracker):
    tracker.add_many({"title": f"[red]task[/red] \x1b[2J{number}"} for number in range(30))
    piped = project.run("list", "--limit", "2")
    assert [line.split("\t")[4] for line in piped.stdout.splitlines()] == [
        f"[red]task[/red] \\x1b[2J{n}" for n in (0, 1)
    ]
    screen = on_a_terminal(project, "list", "--limit", "2")
    assert "2 of 30 shown" in screen
    assert "\x1b[1m" in screen
    assert "[red]task[/red] \\x1b[2J0" in screen


def test_add_files_respects_ignore_rules_with_and_without_git(project):
    for name in ("src/a.py", "src/skip.py", "build/b.py"):
        project.write(name, "")
    project.write(".gitignore", "build/\n")
    project.write("src/.gitignore", "skip.py\n")
    everything = ("add", "--files", r"\.(py|md|toml)$")
    assert [task["title"] for task in project.json(*everything)["tasks"]] == ["src/a.py"]
    project.commit()
    assert project.json(*everything) == {"tasks": [], "total": 0, "skipped": 1}


def loaded_by(project, *command):
    trace = project.spawn(PYTHON, "-X", "importtime", PUNCHLIST, *command).communicate()[1]
    return {line.rpartition("|")[2].strip() for line in trace.splitlines()}


def test_a_plain_command_loads_no_heavy_module(project):
    project.run("add", "a")
    heavy = {"asyncio", "inspect", "jsonschema", "mcp", "psycopg", "pydantic", "regex", "rich"}
    heavy |= {"subprocess", "textual", "logging", "punchlist.board.document", "punchlist.board.sync.reader"}
    for command in (["next"], ["list"], ["edit", "a", "-p", "1"]):
        loaded = loaded_by(project, *command)
        assert "sqlite3" in loaded
        assert not loaded & heavy


def test_looking_up_a_proof_does_not_load_what_ends_processes(project):
    project.run("add", "a")
    for command in (["done", "a", "--proof", "file:punchlist.toml"], ["verify"]):
        loaded = loaded_by(project, *command)
        assert "punchlist.system.process" in loaded
        assert "psutil" not in loaded


def test_a_terminal_shows_subtasks_under_their_parent_and_programs_keep_their_order(project, tracker):
    parent = tracker.add("Sign-in", plan="v1")
    tracker.add("Manual", plan="v1")
    form, session = (tracker.add(title, parent=parent.id) for title in ("Form", "Session"))
    tracker.complete("Form", "text:done")
    for command in (("list", "--view", "all"), ("plan", "show", "v1")):
        screen = re.sub(r"\x1b\[[\d;]*m", "", on_a_terminal(project, *command))
        assert re.search(r"Sign-in \(1 of 2\).*\n.*├ (Form|Session).*\n.*└ (Form|Session)", screen), screen
    order = ["Manual", "Session", "Sign-in"]
    assert [line.split("\t")[4] for line in project.run("list").stdout.splitlines()] == order
    assert [task["title"] for task in project.json("list")["tasks"]] == order
    assert f"subtask: {form.id} Form (done)" in project.run("show", "Sign-in").stdout
    shown = project.json("show", "Sign-in")
    assert (shown["children"], shown["found"]) == ([form.id, session.id], [])
