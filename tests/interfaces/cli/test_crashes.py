"""A crash leaves its traceback in the log, names the log, and never hangs the process."""

import contextlib
import json
import os
import pty
import subprocess
import threading

import httpx2
import pytest
from mcp import MCPError, StdioServerParameters

from support.mcp_client import connect_to
from support.project import PYTHON

LOG = ".punchlist/punchlist.log"
# The command, with one function broken. The thread that never ends would keep a plain exit waiting.
BROKEN = """
import pkgutil, sys, threading
from punchlist.interfaces.cli.start import run

def planted_fault(*_, **__):
    if sys.argv[1] in ("add", "dispatch", "land", "tui"):
        threading.Thread(target=threading.Event().wait, daemon=False).start()
    raise ZeroDivisionError("planted")

owner, _, name = sys.argv.pop(1).rpartition(".")
setattr(pkgutil.resolve_name(f"punchlist.{owner}"), name, planted_fault)
run()
"""
READ = "store.sqlite.Sqlite.read"


def assert_logged(project, message):
    assert "ZeroDivisionError" in message
    assert str(project.root / LOG) in message
    assert "in planted_fault" in project.read(LOG)


@pytest.mark.parametrize("command", [["list"], ["dispatch", "--agent", "idle"], ["land"]])
def test_a_command(project, command):
    project.configure(f"[agents.idle]\ncommand = {json.dumps([PYTHON, '-c', ''])}")
    project.commit()
    project.run("add", "a")
    process = project.script(BROKEN, READ, *command)
    assert_logged(project, process.communicate(timeout=60)[1])
    assert process.returncode == 1


def test_a_projects_first_command_that_crashes_before_the_store_is_open(project):
    process = project.script(BROKEN, "tasks.engine.Engine.__init__", "add", "a", "--json")
    error = json.loads(process.communicate(timeout=60)[0])["error"]
    assert error["code"] == "internal_error"
    assert_logged(project, error["message"])
    assert project.read(".punchlist/.gitignore") == "*\n"


def test_a_crash_makes_no_project_of_a_plain_folder(project, tmp_path):
    process = project.script(BROKEN, "tasks.engine.Engine.__init__", "list", cwd=tmp_path)
    assert "PUNCHLIST_DEBUG=1" in process.communicate(timeout=60)[1]
    assert not (tmp_path / ".punchlist").exists()


def test_a_thread(project):
    source = """
        from punchlist.system import log, threads
        log.to_folder(".punchlist")
        log.crash(threads.start(lambda: 1 / 0).exception())
    """
    assert project.script(source).wait(60) == 0
    assert project.read(LOG).count("ZeroDivisionError") == 1


def test_a_tool_call_leaves_the_server_running(project):
    project.run("add", "a")
    arguments = ["-c", BROKEN, "interfaces.tools.service.Service.call", "mcp"]
    with connect_to(StdioServerParameters(command=PYTHON, args=arguments, cwd=project.root)) as server:
        with pytest.raises(MCPError) as caught:
            server.say("list_tasks")
        assert_logged(project, str(caught.value))
        assert server.tools()


def test_a_web_page(project):
    project.run("add", "a")
    process = project.script(BROKEN, "tasks.queries.revision", "web", "--no-open", "--json")
    url = httpx2.URL(json.loads(process.stdout.readline())["url"])
    with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
        browser.get(url)
        response = browser.get(url.join("/version"))
    assert response.status_code == 500
    assert_logged(project, response.text)


def test_a_call_of_the_editors(project):
    project.run("add", "a")
    process = project.script(BROKEN, "language_model.request.prompt", "bridge", stdin=subprocess.PIPE)
    print(
        json.dumps({"id": 1, "method": "prompt", "params": {"words": "go"}}), file=process.stdin, flush=True
    )
    assert_logged(project, json.loads(process.stdout.readline())["error"])
    process.communicate(timeout=60)


def test_the_terminal_interface(project):
    project.run("add", "a")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = project.script(BROKEN, "interfaces.tui.app._look", "tui", **streams)
    os.close(theirs)
    shown = bytearray()

    def read():
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while data := screen.read(1 << 16):
                shown.extend(data)

    (reader := threading.Thread(target=read, daemon=True)).start()
    assert process.wait(60) == 1
    reader.join(60)
    assert_logged(project, shown.decode())
