import json
import subprocess

from mcp import StdioServerParameters

from support.mcp_client import connect, connect_to
from support.project import PUNCHLIST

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
