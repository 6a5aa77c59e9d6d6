import itertools
import json
import re

import pytest

from support.mcp_client import connect
from support.project import REPOSITORY

CALLS = list(map(json.loads, (REPOSITORY / "tests/data/session-traces.jsonl").read_text().splitlines()))
TRACES = [list(calls) for _, calls in itertools.groupby(CALLS, lambda call: call["trace"])]


@pytest.mark.parametrize("trace", TRACES, ids=lambda trace: str(trace[0]["trace"]))
def test_recorded_calls_give_the_originals_outcome_code_and_order(project, trace):
    ids = []

    def resolved(text):
        return re.sub(r"\$(\d+)", lambda found: ids[int(found[1]) - 1], text)

    with connect(project, "--tools", "session", "--session", "auto") as server:
        for call in trace:
            arguments = json.loads(resolved(json.dumps(call["args"])))
            if call["tool"] == "TaskUpdate":
                arguments["agent"] = call["actor"]
            if "refused" in call:
                assert server.refusal(call["tool"], **arguments).startswith(call["refused"] + ":"), call
            elif (task := server.call(call["tool"], **arguments)["task"])["id"] not in ids:
                ids.append(task["id"])
            tasks = server.call("TaskList", view="all", limit=200)["tasks"]
            after = [
                f"{t['id']} {t['availability']} @{t.get('ownerSessionId', '')}".rstrip(" @") for t in tasks
            ]
            assert after == list(map(resolved, call["after"])), call


def test_results_have_the_originals_names(project, tracker):
    with connect(project, "--tools", "session", "--as", "root") as server:
        first = server.call("TaskCreate", title="same", acceptance_criteria="green")["task"]
        second = server.call("TaskCreate", title="same", blocked_by=json.dumps([first["id"]]))
        assert (first["priority"], first["acceptanceCriteria"], second["revision"]) == (2, "green", 2)
        assert server.refusal("TaskCreate", title="x", priority=5).startswith("invalid_arguments")

        tracker.edit(first["id"], status="coding")
        claimed = server.call("TaskUpdate", task_id=first["id"], status="in_progress")["task"]
        assert (claimed["status"], claimed["ownerSessionId"]) == ("in_progress", "root")
        server.call("TaskUpdate", task_id=first["id"], status="pending", notes="half way")
        assert tracker.get(first["id"]).status == "coding"
        server.call("TaskUpdate", task_id=first["id"], status="in_progress")
        server.call("TaskUpdate", task_id=first["id"], status="completed", result="It works")

        (prerequisite,) = server.call("TaskGet", task_id=second["task"]["id"])["task"]["prerequisites"]
        assert (prerequisite["status"], prerequisite["result"]) == ("completed", "It works")
        assert len(server.call("TaskGet", task_id=first["id"].lower())["task"]["dependents"]) == 1
        listed = server.call("TaskList", view="all", limit=1)
        assert (listed["view"], listed["total"], len(listed["tasks"])) == ("all", 2, 1)


def test_a_session_is_shared_across_processes_and_apart_from_the_backlog(project, tracker):
    with connect(project, "--tools", "session", "--session", "chat") as server:
        task = server.call("TaskCreate", title="step")["task"]
        assert project.json("claim", "--as", "sub", env={"PUNCHLIST_SESSION": "chat"})["id"] == task["id"]
        assert server.refusal("TaskUpdate", task_id=task["id"], notes="x").startswith("not_owner")
    assert tracker.list() == []
    assert not list(project.root.glob("*.md"))
    assert [(s["id"], s["tasks"]) for s in project.json("session", "list")["sessions"]] == [("chat", 1)]
    assert "sub is working" in project.run("session", "drop", "chat", code=1).stderr
    project.run("session", "drop", "chat", "--force")
    assert project.json("list", "--session", "chat")["total"] == 0


def test_an_automatic_session_lasts_as_long_as_its_server(project):
    options = ("--tools", "session", "--session", "auto")
    with connect(project, *options) as one, connect(project, *options) as other:
        one.call("TaskCreate", title="mine")
        assert other.call("TaskList")["total"] == 0
        assert project.json("session", "list")["total"] == 1
    assert project.json("session", "list")["total"] == 0
