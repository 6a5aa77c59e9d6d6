import json

import pytest

from support.mcp_client import connect
from support.project import python_line


@pytest.fixture
def server(project):
    project.write("count.py", "open('runs', 'a').write('x')")
    project.write("each.py", "import os, sys; sys.exit(os.environ['PUNCHLIST_TITLE'] == 'bad')")
    project.configure(
        f"[checks]\ncount = {{ run = {python_line('count.py')}, shared = true }}\neach = {python_line('each.py')}"
    )
    with connect(project, "--tools", "table") as connection:
        yield connection


def create(server, *names, **fields):
    return server.say("createTasks", tasks=[{"taskName": name, **fields} for name in names])


def names(structs):
    return [struct["taskName"] for struct in structs]


def test_tasks_are_created_taken_and_finished(project, server):
    assert create(server, "a", "b", "a", tags="x,y") == "Created 2 tasks; ignored 1 duplicate (a)."
    struct = {"taskName": "a", "status": "pending", "message": "", "tags": "x, y", "priority": None}
    assert server.call("getTasks") == [struct]
    assert server.call("getTasks", status="pending", newStatus="in-progress") == [
        struct | {"status": "in-progress"}
    ]
    assert names(server.call("getTasks", newStatus="in-progress", limit=5)) == ["b"]
    assert server.call("getTasks", status="pending", newStatus="in-progress") == []
    assert server.call("getTasks", newStatus="doing") == []
    assert server.refusal("updateTask", taskName="a", status="in-progress").startswith("already_claimed")
    assert server.call("updateTask", taskName="a", status="done", message="ok")["tags"] == "x, y"
    assert "| `a` | | done | `x, y` | ok |" in project.read()


def test_a_name_is_exact_first_and_then_a_pattern(server):
    create(server, "src/main.ts", "src/main.tsx", "c++ (draft)", "fix [")
    for name in ("src/main.ts", "c++ (draft)", "fix ["):
        assert server.call("updateTask", taskName=name, message="hit")["taskName"] == name
        assert names(server.call("getTasks", taskName=name, limit=9)) == [name]
        assert names(server.call("searchTasks", taskName=name, query="hit")) == [name]
    assert server.call("updateTask", taskName="x$", priority=1)["taskName"] == "src/main.tsx"
    assert server.refusal("updateTask", taskName="^src/", priority=1).startswith("ambiguous")
    assert server.refusal("updateTask", taskName="nothing", priority=1).startswith("not_found")
    assert len(server.call("searchTasks", taskName="src/main.ts")) == 2
    assert server.call("getTasks", taskName="src/main") == []
    assert server.say("deleteTask", taskName="src/main.ts", status="done") == "Deleted 0 tasks."
    assert server.say("deleteTask", taskName="src/main.ts") == "Deleted 1 task."


def test_the_gate_counts_only_ready_tasks_of_the_same_status(server, tracker):
    create(server, "urgent", priority=1)
    create(server, "later", priority=5, tags="ui")
    create(server, "elsewhere", priority=0, status="coding")
    assert server.refusal("updateTask", taskName="later", status="in-progress").startswith("priority_gate")
    assert server.refusal("getTasks", tags="ui", newStatus="testing").startswith("priority_gate")
    tracker.edit("urgent", blocked_by="later")
    assert names(server.call("getTasks", status="pending", newStatus="doing", limit=2)) == ["later"]
    server.call("updateTask", taskName="later", status="failed")
    assert names(server.call("getTasks", status="failed", newStatus="pending")) == ["later"]


def test_an_empty_value_clears_but_a_call_padded_with_nulls_does_not(server):
    create(server, "a", message="m", tags="t", priority=3)
    padded = dict.fromkeys(("message", "tags", "priority", "workspace"))
    kept = server.call("updateTask", taskName="a", status="coding", **padded)
    assert (kept["message"], kept["tags"], kept["priority"]) == ("m", "t", 3)
    cleared = server.call("updateTask", taskName="a", status="", message="", tags="", priority=None)
    assert cleared == {"taskName": "a", "status": "coding", "message": "", "tags": "", "priority": None}


def test_a_bulk_update_follows_the_graph_and_runs_a_shared_check_once(project, server, tracker):
    tracker.add_many(
        {"title": f"t{n}", "check": "count", "blocked_by": [f"t{n + 1}"] * (n < 3)} for n in range(4)
    )
    assert len(server.call("bulkUpdateTasks", taskName=".", currentStatus="pending", status="done")) == 4
    assert project.read("runs") == "x"
    assert {task.proof.verdict for task in tracker.list()} == {"checked"}
    assert {s["status"] for s in server.call("bulkUpdateTasks", taskName=".", status="pending")} == {
        "pending"
    }


def test_a_bulk_update_is_all_or_nothing(server, tracker):
    tracker.add_many({"title": title, "check": "each"} for title in ("good", "bad"))
    assert server.refusal("bulkUpdateTasks", taskName=".", status="done", message="x").startswith(
        "check_failed"
    )
    assert {(task.status, task.message) for task in tracker.list()} == {("pending", "")}


def test_search_takes_all_its_conditions(server):
    create(server, "a", tags="bug, frontend", message="TypeError: x")
    create(server, "b", tags="bug, backend", status="failed", message="TypeError: y")
    assert names(server.call("searchTasks", tags="bug and (frontend or not backend)")) == ["a"]
    assert names(server.call("searchTasks", status="fail|done", query=r"(?<kind>\w+)Error(?=:)")) == ["b"]
    assert server.refusal("searchTasks", query="(").startswith("invalid_pattern")


def test_deleting_needs_a_filter_and_each_workspace_is_apart(project, server):
    create(server, "a", tags="old")
    server.say("createTasks", tasks=[{"taskName": "a"}], workspace="frontend")
    for nothing in ({}, {"taskName": ""}, {"tags": " "}):
        assert server.refusal("deleteTask", **nothing).startswith("invalid_input")
    assert server.say("deleteTask", tags="old") == "Deleted 1 task."
    assert "`a`" in project.read("frontend.md")
    assert server.refusal("getTasks", workspace="../up").startswith("invalid_workspace")


def test_the_scan_skips_what_is_ignored_outside_or_ours(project, server):
    for name in ("src/a.ts", "build/b.ts", "../outside.ts"):
        project.write(name, "")
    project.write(".gitignore", "build/\n")
    (project.root / "link.ts").symlink_to(project.root.parent / "outside.ts")
    create(server, "first")
    scan = {"regex": r"\.(ts|md|toml|db)$", "initialStatus": "review", "tags": "ts", "priority": 2}
    assert server.say("loadFileNameAsTask", **scan).startswith("Created 1 task; ignored 0")
    assert server.say("loadFileNameAsTask", **scan).startswith("Created 0 tasks; ignored 1")
    assert names(server.call("searchTasks", status="review", tags="ts")) == ["src/a.ts"]


def test_a_long_result_says_how_many_were_left_out(server):
    create(server, *map(str, range(200)), message="x" * 1000)
    *shown, last = server.call("searchTasks")
    assert len(json.dumps(shown)) < 10_000
    assert last["omitted"] == 200 - len(shown)
    assert "Narrow" in last["note"]
