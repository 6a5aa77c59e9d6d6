import json

import pytest

from punchlist.bootstrap import open_context
from punchlist.tasks import plans
from support.mcp_client import connect
from support.project import eventually, python_line


@pytest.fixture
def server(project):
    with connect(project) as connection:
        yield connection


def test_the_working_loop(server):
    assert "claim_task" in server.client.instructions
    plan = [{"title": "Parse", "blocked_by": ["Lex"], "acceptance": "Reads it"}, {"title": "Lex"}]
    assert server.call("add_tasks", tasks=json.dumps(plan), plan=None)["total"] == 2
    assert server.call("claim_task", task="")["task"]["title"] == "Lex"
    assert server.refusal("complete_task", task="Lex").startswith("proof_required: ")
    done = server.call("complete_task", task="Lex", proof={"kind": "text", "value": "In lex.py"})
    assert [task["title"] for task in done["unblocked"]] == ["Parse"]
    task = server.call("claim_task", agent="helper")["task"]
    assert (task["acceptance"], task["owner"]) == ("Reads it", "helper")
    assert "In lex.py" in task["blockers"][0]["result"]
    assert server.refusal("release_task", task="Parse").startswith("not_owner")
    server.call("update_task", task="Parse", status="blocked", reason="Which grammar?", agent="helper")
    assert server.call("get_task", task="Parse")["blocked_reason"] == "Which grammar?"
    assert server.call("claim_task")["task"] is None
    server.call("update_task", task="Parse", status="pending", note="The new one")
    assert server.call("get_task", task="Parse")["notes"] == "Asked: Which grammar?\nAnswer: The new one"


def test_the_core_set_is_small_and_lists_are_paged(server, tracker):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in server.tools()]
    assert len(tools) <= 8
    assert len(json.dumps(tools, separators=(",", ":"))) < 6000
    tracker.add_many({"title": str(number)} for number in range(30))
    first = server.call("list_tasks")
    rest = server.call("list_tasks", offset=first["next_offset"])
    assert [task["title"] for task in first["tasks"] + rest["tasks"]] == [str(n) for n in range(30)]
    assert "Did you mean 'limit'" in server.refusal("list_tasks", limt=1)
    assert len(server.call("list_tasks", limit=0)["tasks"]) == 30
    for limit in ("many", "NaN"):
        assert server.refusal("list_tasks", limit=limit).startswith("invalid_arguments")


def test_a_tool_cannot_get_round_a_check(project):
    project.configure('check = "no"\n[checks]\nno = "exit 1"\nyes = "exit 0"')
    with connect(project) as server:
        server.call("add_tasks", tasks=[{"title": "a"}])
        assert server.refusal("update_task", task="a", status="done").startswith("check_failed")
        for check in ("yes", "none"):
            assert server.refusal("update_task", task="a", check=check).startswith("check_locked")
        assert server.refusal("add_tasks", tasks=[{"title": "b", "check": "none"}]).startswith("check_locked")


def test_a_long_check_stalls_neither_other_calls_nor_the_lease_and_gets_no_stdin(project):
    project.write(
        "wait.py",
        """
        import os, sys, time
        assert sys.stdin.read() == ""
        open("running", "w").close()
        while not os.path.exists("go"):
            time.sleep(0.02)
        """,
    )
    project.configure(f'check = "wait"\n[checks]\nwait = {python_line("wait.py")}')
    tracker = project.tracker()
    tracker.add("a")
    with connect(project, "--lease", "2s") as server:
        server.call("claim_task")
        completing = server.start("complete_task", task="a")
        eventually((project.root / "running").exists)
        lease = tracker.get("a").lease_until
        assert server.call("list_tasks")["total"] == 1
        eventually(lambda: tracker.get("a").lease_until > lease)
        project.write("go", "")
        assert not completing.result().is_error


def test_outside_a_project_the_server_says_what_to_do_and_creates_nothing(project):
    (project.root / "punchlist.toml").unlink()
    with connect(project) as server:
        assert "-C DIR" in server.refusal("add_tasks", tasks=[{"title": "a"}])
    assert list(project.root.iterdir()) == []


def test_the_server_exits_when_stdin_closes(project):
    assert project.run("mcp").stdout == ""


def test_an_agent_splits_the_task_that_it_holds_and_each_part_has_the_context(project, server, tracker):
    parent = tracker.add("Sign-in", description="No passwords", plan="v1", source_id="T014")
    spec = "Every page works without scripts. " * 1_000
    plans.set_spec(open_context(project.root, print), "v1", spec)
    assert server.call("claim_task")["task"]["source_id"] == "T014"
    server.call("add_tasks", tasks=[{"title": title, "parent": "T014"} for title in ("Form", "Session")])
    assert server.call("release_task", task=parent.id)["progress"] == "0 of 2"
    project.run("comment", "Form", "Keep it short", "--as", "ann")

    task = server.call("claim_task")["task"]
    assert (task["title"], task["parent"], task["comments"]) == ("Form", parent.id, ["ann: Keep it short"])
    assert task["ancestors"] == [{"id": parent.id, "title": "Sign-in", "description": "No passwords"}]
    read, advice = task["plan_spec"].split("… [")
    assert f'field "plan_spec" and offset {len(read)}' in advice
    while len(read) < len(spec):
        read += server.call("get_task", task="Form", field="plan_spec", offset=len(read))["text"]
    assert read == spec

    server.call("complete_task", task="Form", proof={"kind": "text", "value": "In form.py"})
    assert "In form.py" in server.call("get_task", task=parent.id)["subtasks"][0]["result"]
    assert server.call("update_task", task="Session", note="Hm", parent="", title="")["parent"] == parent.id
    assert "parent" not in server.call("update_task", task="Session", parent="")
