"""Runs, workers, comments and links, as records."""

import shutil
from pathlib import Path

from support.agents import agent, folder, noted
from support.project import PUNCHLIST, Project, python_line


def test_each_run_has_an_id_and_a_failed_one_its_blame(project, tracker):
    project.configure(agent(project, "w", "sys.exit(attempt == '1')"))
    tracker.add("a")
    project.run("dispatch", "--agent", "w")
    runs = project.json("show", "a")["runs"]
    assert [(run["id"], run["outcome"], run["blame"]) for run in runs] == [
        (1, "retry", "task"),
        (2, "done", None),
    ]


def test_a_task_that_a_run_adds_was_found_in_that_runs_task(project, tracker):
    project.configure(agent(project, "w", "punchlist('add', 'found by ' + title, '--status', 'idea')"))
    project.run("route", "add", "w", "--status", "pending")
    first, second = tracker.add("a"), tracker.add("b", status="later")
    project.run("dispatch")
    project.run("dispatch", "--agent", "w", "--name", "b", "--instruction", "Look it over")
    assert [tracker.get(f"found by {title}").found_in for title in "ab"] == [first.id, second.id]
    assert (first.created_by, tracker.get("found by a").created_by[:2]) == ("ann", "w#")
    assert tracker.get("found by a").ready
    assert "found during it: " in project.run("show", "a").stdout


def test_a_comment_is_shown_exported_and_put_in_the_next_prompt(project, tracker, tmp_path):
    project.configure(agent(project, "w"))
    tracker.add("a")
    project.run("comment", "a", "Keep the alias", "--at", "src/a.py:12", "--as", "kim")
    project.run("dispatch", "--agent", "w")
    assert "kim on src/a.py:12: Keep the alias" in noted(project)[0]["prompt"]
    project.run("export", "-o", tmp_path / "backup.jsonl")
    with Project(tmp_path / "other") as other:
        other.run("import", tmp_path / "backup.jsonl")
        here, there = project.json("show", "a"), other.json("show", "a")
    assert [comment["line"] for comment in there["comments"]] == [12]
    assert [run | {"log": ""} for run in there["runs"]] == [run | {"log": ""} for run in here["runs"]]


def test_a_moved_project_finds_its_logs(project, tracker, tmp_path):
    project.configure(agent(project, "w", "print('said')"))
    tracker.add("a")
    project.run("dispatch", "--agent", "w")
    tracker.close()
    with Project(shutil.move(project.root, tmp_path / "moved") and tmp_path / "moved") as moved:
        logs = [moved.json("show", "a")["runs"][0]["log"], moved.json("log")["events"][-1]["detail"]["log"]]
    assert [Path(log).read_text() for log in logs] == ["said\n"] * 2


def test_an_export_taken_in_mid_run_can_be_dispatched_elsewhere(project, tracker, tmp_path):
    project.configure(agent(project, "w", "punchlist('export', '-o', here / 'mid.jsonl')"))
    tracker.add("a")
    project.run("dispatch", "--agent", "w")
    with Project(tmp_path / "other") as other:
        other.configure(agent(project, "idle"))
        other.run("import", folder(project) / "mid.jsonl")
        other.run("dispatch", "--agent", "idle")
        assert [run["outcome"] for run in other.json("show", "a")["runs"]] == ["interrupted", "done"]


def test_a_task_whose_check_is_unknown_costs_no_run(project):
    project.configure(agent(project, "w"))
    project.run("import", project.write("in.md", "| Task | Check |\n|-|-|\n| a | gone |\n"))
    summary = project.json("dispatch", "--agent", "w")
    assert (summary["runs"], summary["not_run"][0]["reason"]) == (
        0,
        "its check 'gone' is not in punchlist.toml",
    )


def test_a_task_that_is_cancelled_during_its_check_has_not_failed(project):
    project.write(
        "cancel.py", f"import subprocess; subprocess.run([{PUNCHLIST!r}, 'cancel', 'a', '--force'])"
    )
    project.configure(f"[checks]\nc = {python_line('cancel.py')}\n" + agent(project, "w"))
    tracker = project.tracker()
    tracker.add("a", check="c")
    assert project.json("dispatch", "--agent", "w")["failed"] == []
    assert (tracker.get("a").state, project.json("show", "a")["runs"][0]["outcome"]) == ("cancelled", "lost")
