"""A check that outlasts its caller's patience, over each transport and in both eras of the protocol."""

import contextlib
import json
import subprocess

import psutil
import pytest
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from support.mcp_client import connect, connect_to
from support.project import PUNCHLIST, eventually, python_line


@pytest.fixture
def started(project):
    """The processes of the checks so far. Each waits for the file `go`."""
    project.write(
        "wait.py",
        """
        import os, time
        with open("started", "a") as file:
            print(os.getpid(), file=file)
        while not os.path.exists("go"):
            time.sleep(0.02)
        """,
    )
    project.write("started", "")
    project.configure(f'check = "wait"\n[checks]\nwait = {python_line("wait.py")}')
    project.tracker().add("a")
    yield lambda: [int(pid) for pid in project.read("started").split()]
    project.write("go", "")


def has_ended(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_check_reports_progress_and_ends_when_its_call_is_cancelled(project, started, transport, mode):
    address = StdioServerParameters(command=PUNCHLIST, args=["mcp"], cwd=project.root)
    if transport == "http":
        headers = {"Authorization": f"Bearer {project.run('token', 'create', 'kim').stdout.strip()}"}
        url = project.start("mcp", "--http", "--port", "0").stderr.readline().split()[1]
        address = streamable_http_client(url, http_client=create_mcp_http_client(headers))
    reports = []

    async def report(_progress, _total, message):
        reports.append(message)

    with connect_to(address, mode=mode) as server:
        call = server.portal.start_task_soon(
            lambda: server.client.call_tool("complete_task", {"task": "a"}, progress_callback=report)
        )
        eventually(lambda: started() and any("Running the check 'wait'" in said for said in reports))
        call.cancel()
        eventually(lambda: has_ended(started()[0]))
        assert server.call("get_task", task="a")["status"] == "pending"
        project.write("go", "")
        assert server.call("complete_task", task="a")["task"]["verdict"] == "checked"


def test_a_repeated_call_waits_for_the_check_that_is_running(project, started):
    waiting = set()

    def start(number, **arguments):
        async def report(*_):
            waiting.add(number)

        return server.portal.start_task_soon(
            lambda: server.client.call_tool("complete_task", arguments, progress_callback=report)
        )

    with connect(project) as server:
        first = server.start("complete_task", task="a")
        eventually(started)
        same, reworded = start(1, task="a"), start(2, task="a", note="Again")
        eventually(lambda: waiting == {1, 2})
        project.write("go", "")
        first, same, reworded = (call.result().content[0].text for call in (first, same, reworded))
    assert len(started()) == 1
    assert first == same
    assert ['"verdict":"checked"' in text for text in (first, reworded)].count(True) == 1
    assert project.tracker().get("a").state == "done"


def test_equal_calls_that_meet_no_check_are_each_answered(project, tracker):
    tracker.add_many({"title": str(number)} for number in range(4))
    with connect(project, "--tools", "table") as server:
        calls = [server.start("getTasks", status="pending", newStatus="in-progress") for _ in range(4)]
        assert len({call.result().content[0].text for call in calls}) == 4


@pytest.mark.parametrize("ending", ["stdin", "signal"])
def test_a_server_that_is_ended_leaves_no_check_running(project, started, ending):
    server = project.start("mcp", stdin=subprocess.PIPE)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "complete_task", "arguments": {"task": "a"}}},
    ):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    eventually(started)
    (server.stdin.close if ending == "stdin" else server.terminate)()
    server.wait(60)
    eventually(lambda: has_ended(started()[0]))
