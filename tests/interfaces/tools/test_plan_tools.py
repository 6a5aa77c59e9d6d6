import pytest

from support.mcp_client import connect


class Plans:
    """`plans.add_task(...)` calls that tool on the plan `launch`."""

    def __init__(self, ask):
        self.ask = ask

    def __getattr__(self, verb):
        plan = {} if verb == "list_plans" else {"plan": "launch"}
        return lambda **arguments: self.ask(f"agentstategraph_{verb}", **plan | arguments)


@pytest.fixture
def server(project):
    with connect(project, "--tools", "plans") as connection:
        connection.call("agentstategraph_create_plan", plan="launch", title="Cut the release")
        yield connection


@pytest.fixture
def plans(server):
    return Plans(server.call)


@pytest.fixture
def refuses(server):
    return Plans(lambda name, **arguments: server.refusal(name, **arguments).split(":")[0])


def test_a_plan_from_its_first_task_to_the_archive(project, tracker, plans, refuses):
    commit = project.commit()[:7]
    assert plans.add_task(title="Test", priority="low", blockers=[])["id"] == "task-1"
    assert plans.add_task(title="Tag", priority="high", blockers=["task-1"])["blockers"] == ["task-1"]
    assert plans.add_task(title="Test")["priority"] == "medium"
    assert plans.next_task()["id"] == "task-3"
    assert plans.abandon_task(id="task-3", reason="Twice")["status"] == "abandoned"

    proof = {"kind": "commit", "value": commit}
    assert refuses.start_task(id="task-2") == "blocked"
    assert refuses.complete_task(id="task-1", proof=proof) == "claim_required"
    assert plans.start_task(id="task-1")["status"] == "in_progress"
    assert refuses.start_task(id="task-1") == "already_claimed"
    assert plans.next_task() is None
    assert refuses.complete_task(id="task-1") == "proof_required"
    assert (
        refuses.complete_task(id="task-1", proof={"kind": "commit", "value": "abc123"}) == "proof_not_found"
    )
    assert plans.complete_task(id="task-1", proof=proof)["proof"] == proof | {"verdict": "found"}
    assert refuses.abandon_task(id="task-1") == refuses.start_task(id="task-3") == "terminal_task"

    assert [task["id"] for task in plans.list_tasks(status="pending")] == ["task-2"]
    assert refuses.close_plan() == "plan_unfinished"
    plans.start_task(id="task-2")
    plans.complete_task(id="task-2", proof={"kind": "review", "value": "Read it"})
    assert plans.close_plan()["status"] == "closed"
    assert refuses.add_task(title="Late") == "plan_closed"
    plans.archive_plan()
    assert plans.list_plans() == []
    assert [plan["done"] for plan in plans.list_plans(status="archived")] == [2]
    assert [task["status"] for task in plans.get_plan()["tasks"]] == ["done", "done", "abandoned"]
    assert "Tag" not in project.read().split("## Tasks Table")[1].split("\n", 2)[2]
    assert [event.action for event in tracker.history("launch")] == ["added", "closed", "archived"]


def test_next_for_an_assignee_gives_only_theirs_unless_asked(plans):
    plans.add_task(title="Anyone's", priority="high")
    plans.add_task(title="The bot's")
    assert plans.next_task_for(assignee="agent/bot") is None
    assert plans.assign_task(id="task-2", assignee="agent/bot")["assignee"] == "agent/bot"
    assert plans.next_task_for(assignee="agent/bot")["id"] == "task-2"
    assert plans.next_task_for(assignee="agent/bot", include_unassigned=True)["id"] == "task-1"
    assert plans.unassign_task(id="task-2")["assignee"] is None


def test_ids_count_within_each_plan(plans, refuses):
    plans.add_task(title="One")
    assert refuses.add_task(plan="other", title="x") == "not_found"
    plans.create_plan(plan="other")
    assert refuses.start_task(plan="other", id="task-1") == "not_found"
    assert refuses.add_task(plan="other", title="x", blockers=["task-9"]) == "unknown_dependency"
    assert plans.add_task(plan="other", title="One")["id"] == "task-1"
    assert refuses.create_plan() == "duplicate_plan"
