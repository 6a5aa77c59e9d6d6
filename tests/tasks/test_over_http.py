import contextlib
import json
import urllib.error
import urllib.request

import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from support.mcp_client import connect_to
from support.project import eventually

ADD = {"name": "add_tasks", "arguments": {"tasks": [{"title": "intruder"}]}}


@pytest.fixture
def url(project):
    server = project.start(
        "mcp", "--http", "--port", "0", "--tools", "core,session", "--allow-host", "tasks.example"
    )
    return server.stderr.readline().split()[1]


def connect_as(project, url, actor):
    headers = {"Authorization": f"Bearer {project.run('token', 'create', actor).stdout.strip()}"}
    return connect_to(streamable_http_client(url, http_client=create_mcp_http_client(headers)))


def status(url, params=None, **headers):
    body = (
        params and json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
    )
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with contextlib.closing(opener.open(urllib.request.Request(url, body, headers))) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def test_a_token_names_its_actor_whose_calls_renew_an_hours_lease(project, tracker, url):
    assert url.startswith("http://127.0.0.1:")
    tracker.add("a")
    with connect_as(project, url, "kim") as kim, connect_as(project, url, "lee") as lee:
        kim.call("claim_task")
        task = tracker.get("a")
        assert (task.owner, task.lease) == ("kim", 3600)
        eventually(lambda: kim.call("list_tasks") and tracker.get("a").lease_until > task.lease_until)
        assert lee.refusal("release_task", task="a", agent="kim").startswith("not_owner")
        with connect_as(project, url, "kim") as namesake:
            assert namesake.refusal("claim_task", task="a").startswith("already_claimed")
        kim.call("TaskUpdate", task_id=task.id, status="completed", result="Done")
        lee.call("add_tasks", tasks=[{"title": "b"}], agent="helper")
    assert [event.actor for event in tracker.history()][-2:] == ["kim", "lee:helper"]


def test_a_request_that_is_not_entitled_changes_nothing(project, tracker, url):
    assert status(url, ADD, Authorization="Bearer early") == 401
    good, revoked = (project.json("token", "create", name)["token"] for name in ("kim", "lee"))
    project.run("token", "revoke", "lee")
    assert status(url, ADD) == 401
    assert [status(url, ADD, Authorization=f"Bearer {token}") for token in (good[:-1], revoked, "é")] == [
        401
    ] * 3
    entitled = {"Authorization": f"Bearer {good}"}
    assert status(url, ADD, **entitled, Host="other.example") == 421
    assert status(url, ADD, **entitled, Origin="https://other.example") == 403
    assert status(url, ADD, **entitled, **{"Content-Length": str(5 * 2**20)}) == 413
    assert tracker.history() == []

    assert status(url, ADD, **entitled, Host="tasks.example") == status(url.replace("/mcp", "/health")) == 200
    assert tracker.history()[0].actor == "kim"
    stored = b"".join(path.read_bytes() for path in project.root.glob(".punchlist/**/*") if path.is_file())
    assert good.encode() not in stored + project.run("token", "list").stdout.encode()
