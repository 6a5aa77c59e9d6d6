"""Import and export."""

import json

import pytest

from support.boards import ORIGINAL
from support.project import python_line, titles


def link(other, kind="blocks"):
    return {"depends_on_id": other, "type": kind}


BEADS = "\n".join(
    json.dumps(issue, ensure_ascii=False)
    for issue in [
        {"id": "bd-1", "title": "Schema", "status": "closed", "close_reason": "Merged", "priority": 1,
         "closed_at": "2026-01-02T03:04:05.123456789-08:00", "estimated_minutes": 30},
        {"id": "bd-2", "title": "Login", "status": "open", "issue_type": "epic", "dependencies": [link("bd-4")]},
        {"id": "bd-2.1", "title": "Form", "status": "open", "priority": 2, "labels": ["ui"],
         "description": "a\u2028b", "comments": [{"author": "kim", "text": "Use the kit"}],
         "dependencies": [link("bd-2", "parent-child"), link("bd-1"), link("bd-1", "related"), link("bd-9")]},
        {"id": "bd-4", "title": "Keys", "status": "in_progress", "assignee": "kim"},
        {"id": "bd-5", "title": "Gone", "status": "tombstone"},
    ]
)  # fmt: skip
TASKS = [
    {"id": 1, "title": "Set up", "status": "done", "priority": "high", "testStrategy": "It runs"},
    {"id": "2", "title": "API", "status": "pending", "dependencies": [1], "priority": "low", "subtasks": [
        {"id": 1, "title": "Routes", "status": "review"},
        {"id": 2, "title": "Write tests", "dependencies": [1, "3.1"]}]},
    {"id": 3, "title": "UI", "status": "deferred", "subtasks": [{"id": "1", "title": "Write tests"}]},
]  # fmt: skip


def imported(project, name, text, *options):
    return project.json("import", project.write(f"../{name}", text), *options)


def graph(tracker):
    names = {task.id: task.title for task in tracker.list()}
    return {t.title: (t.status, sorted(names[b] for b in t.blocked_by)) for t in tracker.list()}


def test_beads_keeps_statuses_and_dependencies_and_names_what_it_cannot(project, tracker):
    report = imported(project, "issues.jsonl", "\ufeff" + BEADS.replace("\n", "\r\n\r\n"))
    assert graph(tracker) == {
        "Schema": ("done", []),
        "Login": ("pending", ["Form", "Keys"]),
        "Form": ("pending", ["Keys", "Schema"]),
        "Keys": ("pending", []),
    }
    schema, form = tracker.get("Schema"), tracker.get("Form")
    assert (schema.proof[:3], schema.completed_at) == (
        ("text", "Merged", "attested"),
        "2026-01-02T11:04:05.123Z",
    )
    assert (form.description, form.tags, form.notes) == (
        "a\u2028b",
        ("ui",),
        "Beads: bd-2.1\n\nkim: Use the kit",
    )
    assert (tracker.get("Keys").assignee, tracker.get("Login").tags) == ("kim", ("epic",))
    assert tracker.get("Keys").owner is None
    lost = "\n".join(report["not_carried"])
    assert all(word in lost for word in ("related link", "bd-9", "bd-5", "in progress", "estimated_minutes"))


def test_a_dry_run_changes_nothing_and_a_second_run_adds_nothing(project, tracker):
    assert imported(project, "issues.jsonl", BEADS, "--dry-run")["total"] == 4
    assert not (project.root / ".punchlist").exists()
    tracker.add("Keys")
    assert imported(project, "issues.jsonl", BEADS, "--dry-run")["total"] == 3
    assert len(tracker.list()) == 1
    imported(project, "issues.jsonl", BEADS)
    tracker.edit("Login", title="Sign in")
    tracker.delete("Form", force=True)
    before = tracker.history()
    assert imported(project, "issues.jsonl", BEADS)["skipped"] == 4
    assert tracker.history() == before


@pytest.mark.parametrize("document", [{"tasks": TASKS}, {"master": {"tasks": TASKS, "metadata": {}}}])
def test_task_master_subtasks_become_tasks_that_their_parent_waits_for(project, tracker, document):
    assert imported(project, "tasks.json", json.dumps(document, indent=2))["not_carried"] == []
    tasks = {task.notes.removeprefix("Task Master: "): task for task in tracker.list()}
    numbers = {task.id: number for number, task in tasks.items()}
    assert {number: sorted(map(numbers.get, task.blocked_by)) for number, task in tasks.items()} == {
        "1": [], "2": ["1", "2.1", "2.2"], "2.1": ["1"], "2.2": ["1", "2.1", "3.1"], "3": ["3.1"], "3.1": [],
    }  # fmt: skip
    assert (tasks["2.1"].status, tasks["2.1"].priority, tasks["3"].state) == ("review", 3, "blocked")
    assert imported(project, "tasks.json", json.dumps(document))["total"] == 0


def test_task_master_tags_become_plans_and_a_cycle_is_cut_and_reported(project, tracker):
    cycle = [
        {"id": 1, "title": "a", "dependencies": [2]},
        {"id": 2, "title": "b" * 2000, "dependencies": ["1"]},
    ]
    report = imported(project, "tasks.json", json.dumps({"master": {"tasks": TASKS}, "v2": {"tasks": cycle}}))
    assert [len(task.blocked_by) for task in tracker.list(plan="v2")] == [0, 1]
    assert ["its title" in report["not_carried"][0], "closes a cycle" in report["not_carried"][1]] == [
        True,
        True,
    ]


def test_felan_keeps_its_ids(project, tracker):
    tasks = [
        {
            "id": "T-BBBBBB",
            "title": "b",
            "status": "blocked",
            "blockedReason": "Why?",
            "blockedBy": ["T-AAAAAA"],
        },
        {
            "id": "T-AAAAAA",
            "title": "a",
            "status": "completed",
            "result": "Shipped",
            "priority": 0,
            "blockedBy": [],
        },
    ]
    imported(project, "state.json", json.dumps({"schemaVersion": 1, "revision": 4, "tasks": tasks}))
    assert (tracker.get("b").blocked_by, tracker.get("b").blocked_reason) == (("T-AAAAAA",), "Why?")
    assert (tracker.get("T-AAAAAA").proof.value, tracker.get("a").priority) == ("Shipped", 0)


def test_any_markdown_table_of_tasks_is_read(project, tracker):
    theirs = "\n## Q3\n\n| # | Task | State | Depends on | Size |\n|-|-|-|-|-|\n"
    theirs += "| 1 | x | done | | S |\n| 2 | y | | 1 | L |\n"
    report = imported(project, "TODO.md", ORIGINAL + "| z | soon |\n" + theirs)
    assert graph(tracker)["y"] == ("pending", ["x"])
    assert (len(tracker.list()), len(tracker.routes())) == (4, 3)
    assert "'soon' is not a priority" in report["not_carried"][0]
    assert "The column 'Size'." in report["not_carried"]
    assert imported(project, "TODO.md", ORIGINAL + theirs)["total"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BEADS[:-9], "broken at line 5"),
        (BEADS + '\n{"title": "x"}', "line 6 has no 'id'"),
        ('{"tasks": [1]}', "another form"),
        ("", "It is empty"),
        ("# Notes", "no table"),
        ('{"punchlist": 1, "records": 3}', "cut off"),
        ('{"punchlist": 99}', "newer Punchlist"),
    ],
)
def test_a_bad_file_is_refused_whole_with_its_cause(project, tracker, text, cause):
    assert cause in project.run("import", project.write("../file", text), code=1).stderr
    assert tracker.list() == []


@pytest.fixture
def worked_on(project):
    project.configure(f"[checks]\nok = {python_line('-V')}")
    tracker = project.tracker()
    tracker.add("a", plan="v1", check="ok", priority=0.5)
    tracker.add("b | `c`", blocked_by="a", notes="two\nlines")
    tracker.delete(tracker.add("deleted").id)
    tracker.complete("a")
    tracker.claim()
    project.run("route", "add", "coder")
    project.run("add", "ui", "--workspace", "frontend")
    project.run("add", "step", "--session", "chat")
    return project


@pytest.mark.parametrize("board", ["none", "unread", "read"])
def test_an_export_is_restored_whole(worked_on, new_project, tmp_path, board):
    export = worked_on.run("export").stdout
    with new_project(tmp_path / "new home") as home:
        if board != "none":
            home.write("AGENT_TASKS.md", worked_on.read())
        if board == "read":
            home.run("list")
        assert imported(home, "export.jsonl", export)["total"] == 4
        assert home.run("export").stdout == export
        assert imported(home, "export.jsonl", export)["total"] == 0
        assert home.tracker().get("a").proof.verdict == "checked"
        assert "`ui`" in home.read("frontend.md")
        home.run("restore", "deleted")
        home.run("done", "b | `c`", "--as", "ann")


def test_an_export_joins_other_work_as_attested_tasks(worked_on, new_project, tmp_path):
    with new_project(tmp_path / "busy") as busy:
        tracker = busy.tracker()
        tracker.add("ours")
        assert "history" in imported(busy, "export.jsonl", worked_on.run("export").stdout)["not_carried"][0]
        assert sorted(titles(tracker.list())) == ["a", "b | `c`", "ours"]
        assert (tracker.get("a").proof.verdict, len(tracker.routes())) == ("attested", 1)


def test_an_export_has_no_token_and_overwrites_no_file_of_ours(worked_on):
    board = worked_on.read()
    assert worked_on.tracker().list("active")[0].token not in worked_on.run("export").stdout
    for name in ("AGENT_TASKS.md", "frontend.md", "punchlist.toml", ".punchlist/tasks.db"):
        assert "Punchlist's own" in worked_on.run("export", "-o", name, code=1).stderr
    assert worked_on.read() == board
