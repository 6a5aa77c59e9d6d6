"""Calls as models really make them."""

import json

import pytest

from punchlist.bootstrap import open_context
from punchlist.interfaces.tools import catalog
from punchlist.interfaces.tools.service import Service
from punchlist.reports import needs


@pytest.fixture
def service(project):
    project.configure('[checks]\nok = "exit 0"')
    context = open_context(project.root, print, actor="model")
    yield Service(context, catalog.named("core,table,session,plans"))
    context.close()


@pytest.fixture
def call(service):
    def answer(name, **arguments):
        text, refused = service.call(name, arguments)
        assert not refused, text
        assert len(text.encode()) < 10_000
        return json.loads(text) if text[0] in "[{" else text

    return answer


@pytest.fixture
def job(call):
    call("add_tasks", tasks=[{"title": "Job", "tags": ["ui"], "paths": ["src"], "priority": 1}])
    call("updateTask", taskName="Job", message="Mind")
    return lambda: tuple(map(call("get_task", task="Job").get, ("tags", "paths", "priority", "message")))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("update_task", {"tags": [], "paths": [], "title": ""}),
        ("update_task", {"tags": [], "note": "Half", "assignee": None}),
        ("update_task", {"tags": [], "paths": [], "add_blocked_by": []}),
        ("update_task", {"tags": [""], "paths": [None]}),
        ("update_task", {"tags": "[]", "paths": "", "status": [], "priority": ""}),
        ("updateTask", {"status": "review", "message": "", "tags": ""}),
        ("updateTask", {"status": "", "message": "", "tags": [], "priority": None}),
        ("updateTask", {"message": None, "priority": None}),
        ("bulkUpdateTasks", {"status": "review", "priority": None, "workspace": ""}),
    ],
)
def test_a_padded_call_erases_nothing(call, job, tool, arguments):
    call(tool, **{"task" if tool == "update_task" else "taskName": "Job"}, **arguments)
    assert job() == (["ui"], ["src"], 1, "Mind")


def test_a_blank_in_a_call_without_padding_clears(call, job):
    call("update_task", task="Job", paths=[], note="Anywhere")
    assert job() == (["ui"], None, 1, "Mind")
    call("updateTask", taskName="Job", tags=[])
    call("updateTask", taskName="Job", message="", priority=None)
    assert job() == (None, None, None, None)


@pytest.mark.parametrize("proof", [{}, {"kind": "", "value": ""}, {"kind": "commit", "value": ""}])
def test_a_padded_proof_is_no_proof(call, proof):
    call("add_tasks", tasks=[{"title": "a", "check": "ok", "tags": [], "status": "", "priority": None}])
    assert call("claim_task")["task"]["check_command"] == "exit 0"
    assert call("complete_task", task="a", proof=proof, note="")["task"]["verdict"] == "checked"


def test_a_priority_may_be_a_word(call, service):
    call("add_tasks", tasks=[{"title": "a", "priority": "high"}])
    assert call("get_task", task="a")["priority"] == 1
    assert call("update_task", task="a", priority="P0")["priority"] == 0
    assert call("updateTask", taskName="a", priority="Low")["priority"] == 3
    assert call("TaskCreate", title="b", priority="high")["task"]["priority"] == 1
    assert service.call("update_task", {"task": "a", "priority": "soonish"})[1]


@pytest.mark.parametrize(
    "status", ["needs input", "waiting_for_user", "paused", "needs human review", "pending", ""]
)
def test_a_question_reaches_a_person_whatever_its_status(call, service, job, status):
    call("claim_task")
    call("update_task", task="Job", status=status, reason="Which grammar?")
    assert [(need.kind, need.text) for need in needs.needs(service.context)] == [
        ("question", "Which grammar?")
    ]
    assert call("claim_task")["task"] is None


def test_a_reason_does_not_block_a_handover(project, call, service, job):
    project.run("route", "add", "claude", "--status", "polish")
    for stage in ("review", "polish", "pending"):
        assert call("update_task", task="Job", status=stage, reason="My part is over")["status"] == stage
    assert needs.needs(service.context) == []


def test_a_table_keeps_its_word_for_a_question_and_a_person_sees_it(call, service, job):
    assert (
        call("updateTask", taskName="Job", status="Needs input", message="Which?")["status"] == "Needs input"
    )
    assert [(need.kind, need.text) for need in needs.needs(service.context)] == [("question", "Which?")]
    assert needs.count(service.context) == 1


def test_different_tasks_with_one_title_are_refused_and_equal_ones_are_one(call, service):
    tasks = [
        {"title": "Other"},
        {"title": "Test", "description": "Lexer"},
        {"title": "Test", "description": "Parser"},
    ]
    assert service.call("add_tasks", {"tasks": tasks})[0].startswith("duplicate_title: ")
    assert call("list_tasks")["total"] == 0
    assert call("add_tasks", tasks=[tasks[1], tasks[1] | {"tags": []}])["total"] == 1


def test_every_list_can_be_read_to_its_end_in_pages_that_fit(call):
    titles = [f"{number} {'語' * 30}" for number in range(150)]
    call("add_tasks", tasks=[{"title": title} for title in titles], plan="p")
    for tool, arguments in {
        "list_tasks": {"limit": 0},
        "TaskList": {"limit": 500},
        "searchTasks": {},
        "agentstategraph_list_tasks": {"plan": "p"},
    }.items():
        seen = []
        while len(seen) < len(titles):
            page = call(tool, offset=len(seen), **arguments)
            tasks = page if isinstance(page, list) else page["tasks"]
            seen += [task.get("title") or task["taskName"] for task in tasks if "omitted" not in task]
        assert seen == titles


def test_a_task_too_long_for_a_page_is_cut_and_can_be_read_on(call):
    text = "".join(f'{number} "é"\n' for number in range(4000))
    call("add_tasks", tasks=[{"title": "a", "description": text, "acceptance": "Short"}, {"title": "b"}])
    task = call("claim_task")["task"]
    read, _, advice = task["description"].partition("… [")
    assert (task["acceptance"], f'field "description" and offset {len(read)}' in advice) == ("Short", True)
    while len(read) < len(text):
        read += call("get_task", task="a", field="description", offset=len(read))["text"]
    assert read == text
    assert call("TaskList")["nextOffset"] == 1
