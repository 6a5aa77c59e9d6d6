import json
import re

import pytest

from punchlist.interfaces.init.clients import CLIENTS
from support.project import PUNCHLIST, python_line
from support.scripted_model import Call, steps

COMMANDS = {
    "claude": "claude -p --output-format json --allowedTools mcp__punchlist",
    "codex": "codex exec --json -c mcp_servers.punchlist.required=true "
    '-c mcp_servers.punchlist.default_tools_approval_mode="approve" -',
    "gemini": "gemini -o json --approval-mode yolo",
    "opencode": "opencode run --pure --format json",
    "copilot": "copilot --output-format json --no-ask-user --allow-tool punchlist --trust-folder",
}


@pytest.fixture
def run(isolated):
    return lambda client, **variables: isolated(
        *COMMANDS[client].split(), prompt="Do the next task.", GEMINI_CLI_TRUST_WORKSPACE="true", **variables
    )


@pytest.mark.parametrize("client", COMMANDS)
def test_a_client_set_up_by_init_shows_its_model_all_that_we_say_and_completes_a_task(
    project, model, run, client
):
    project.write("check.py", "import os; os.environ['VIRTUAL_ENV']")
    project.configure(f'check = "ok"\n[checks]\nok = {python_line("check.py")}')
    if client == "claude":
        project.write("CLAUDE.md", "Be kind.\n")
    project.commit()
    project.run("init", "--client", client)
    tracker = project.tracker()
    tracker.add_many([{"title": "Greet the world"}, *({"title": f"Row{n:03}"} for n in range(150))])
    model.script = steps(
        Call("list_tasks", {"limit": 0}),
        Call("claim_task", {}),
        Call("complete_task", {"task": "Greet the world"}),
        "Finished.",
    )

    ran = run(client, VIRTUAL_ENV="/nowhere", SHOP_TOKEN="hush-hush")

    assert [event.action for event in tracker.history("Greet the world")] == [
        "added",
        "claimed",
        "completed",
    ], ran
    assert tracker.get("Greet the world").proof.verdict == "checked"
    first, *_, last = (asked.text for asked in model.asked if asked.tools)
    assert "This project's tasks are in Punchlist" in first
    assert client != "claude" or "0 of 151 tasks are done" in first
    following = int(re.search(r"next_offset\W+(\d+)", last)[1])
    assert following > 60
    assert [n for n in range(following - 1) if f"Row{n:03}" not in last] == []
    lacked = re.findall(r"keeps from its servers: ([^.]*)", last)
    assert ("SHOP_TOKEN" in str(lacked)) == (client in ("codex", "gemini"))
    assert "hush-hush" not in last


@pytest.mark.parametrize("client", ["opencode", "copilot"])
def test_the_timeout_that_init_writes_is_the_one_that_the_client_obeys(project, model, run, client):
    """With that setting cut short, and progress held back, the client gives up on a check that it would await."""
    project.configure('check = "slow"\n[checks]\nslow = "touch started; sleep 40"')
    project.commit()
    project.run("init", "--client", client)
    project.run("add", "Greet")
    project.write("quiet", f'#!/bin/sh\n{PUNCHLIST} "$@" | grep --line-buffered -v notifications/progress\n')
    (project.root / "quiet").chmod(0o755)
    written = project.read(file := CLIENTS[client].file)
    project.write(file, written.replace("86400000", "15000").replace(PUNCHLIST, str(project.root / "quiet")))
    model.script = steps(Call("complete_task", {"task": "Greet"}), "Finished.")

    ran = run(client)

    assert (project.root / "started").exists(), ran
    assert project.tracker().get("Greet").state == "open"
    assert re.search(r"(?i)timed out", model.asked[-1].text)


@pytest.mark.parametrize(
    ("tools", "count"), [("core", 7), ("table", 7), ("session", 4), ("plans", 14), ("core,table,plans", 28)]
)
def test_the_inspector_lists_every_set(project, isolated, tools, count):
    project.run("init", "--client", "claude", "--tools", tools)
    ran = isolated(
        "mcp-inspector", "--cli", "--config", ".mcp.json", "--server", "punchlist", "--method", "tools/list"
    )
    assert ran.returncode == 0, ran
    assert len(json.loads(ran.stdout)["tools"]) == count
