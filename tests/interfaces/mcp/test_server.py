import json
import subprocess
import sys

import pytest
from mcp import StdioServerParameters
from mcp.types import ListRootsResult, Root

from support.mcp_client import connect, connect_to
from support.project import PUNCHLIST, eventually

ALL = ("--tools", "core,table,session,plans")


def schemas_within(schema):
    yield schema
    for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        yield from schemas_within(inner)


def test_every_schema_is_plain_and_every_tool_has_hints(project):
    with connect(project, *ALL) as server:
        tools = {tool.name: tool for tool in server.tools()}
    assert len(tools) == 7 + 7 + 4 + 14
    for tool in tools.values():
        for schema in schemas_within(tool.input_schema):
            assert isinstance(schema["type"], str)
            assert not {"$ref", "anyOf", "oneOf", "allOf"} & schema.keys()
            assert schema["type"] != "array" or schema["items"]
    assert tools["deleteTask"].annotations.destructive_hint
    assert tools["TaskList"].annotations.read_only_hint
    assert not tools["getTasks"].annotations.read_only_hint


def test_all_sets_see_the_same_task_in_their_own_words(project):
    with connect(project, *ALL) as server:
        server.call("add_tasks", tasks=[{"title": "a"}], plan="p")
        server.call("claim_task", agent="sub")
        assert server.call("getTasks")[0]["status"] == "in-progress"
        assert server.call("TaskList")["tasks"][0]["ownerSessionId"] == "sub"
        assert server.call("agentstategraph_list_tasks", plan="p")[0]["status"] == "in_progress"
        assert server.refusal("updateTask", taskName="a", status="done").startswith("not_owner")


def test_the_prompt_teaches_the_sets_that_are_on(project):
    with connect(project, "--tools", "table,plans") as server:
        text = server.portal.call(server.client.get_prompt, "AgentTask").messages[0].content.text
    assert "getTasks" in text
    assert "next_task_for" in text
    assert "TaskCreate" not in text


def test_outside_a_project_the_server_says_how_to_point_it_at_one_and_creates_nothing(tmp_path):
    with connect_to(StdioServerParameters(command=PUNCHLIST, args=["mcp", *ALL], cwd=tmp_path)) as server:
        assert "-C DIR" in server.refusal("createTasks", tasks=[{"taskName": "a"}])
    assert not list(tmp_path.iterdir())


def test_the_server_exits_when_stdin_closes(project):
    server = project.start("mcp", stdin=subprocess.PIPE)
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=server.stdin)
    server.stdin.flush()
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "punchlist"
    server.stdin.close()
    assert server.wait() == 0


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_outside_a_project_the_server_takes_the_project_among_its_clients_roots(
    project, tmp_path_factory, mode
):
    nowhere, plain = tmp_path_factory.mktemp("nowhere"), tmp_path_factory.mktemp("plain")
    project.write("a folder/file", "")

    async def roots(_context):
        folders = (nowhere / "gone", plain, project.root / "a folder")
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in folders])

    address = StdioServerParameters(command=PUNCHLIST, args=["mcp", "--lease", "2s"], cwd=nowhere)
    with connect_to(address, mode=mode, list_roots_callback=roots) as server:
        server.call("add_tasks", tasks=[{"title": "a"}])
        server.call("claim_task")
        tracker = project.tracker()
        lease = tracker.get("a").lease_until
        eventually(lambda: tracker.get("a").lease_until > lease)
    assert not [*nowhere.iterdir(), *plain.iterdir()]


def test_a_root_does_not_draw_the_server_out_of_its_project(project, tracker, tmp_path_factory):
    async def roots(_context):
        return ListRootsResult(roots=[Root(uri=tmp_path_factory.mktemp("other").as_uri())])

    address = StdioServerParameters(command=PUNCHLIST, args=["mcp"], cwd=project.root)
    with connect_to(address, list_roots_callback=roots) as server:
        server.call("add_tasks", tasks=[{"title": "a"}])
    assert tracker.get("a")


def test_a_check_names_the_variables_that_the_client_withheld_and_never_their_values(project):
    project.configure('[checks]\nfails = "exit 1"\npasses = "exit 0"')
    project.tracker().add_many({"title": check, "check": check} for check in ("fails", "passes"))
    client = (
        "import os, subprocess, sys; "
        "subprocess.run([sys.argv[1], 'mcp'], env={k: v for k, v in os.environ.items() if k != 'DB_TOKEN'})"
    )
    address = StdioServerParameters(
        command=sys.executable, args=["-c", client, PUNCHLIST], cwd=project.root, env={"DB_TOKEN": "hush"}
    )
    with connect_to(address) as server:
        for said in (
            server.refusal("complete_task", task="fails"),
            server.say("complete_task", task="passes"),
        ):
            assert "keeps from its servers: DB_TOKEN." in said
            assert "hush" not in said
