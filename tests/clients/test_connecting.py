import json

import pytest

from support.project import python_line
from support.scripted_model import Call, steps

COMMANDS = {
    "claude": "claude -p --output-format json --allowedTools mcp__punchlist",
    "codex": "codex exec --json -c mcp_servers.punchlist.required=true "
    '-c mcp_servers.punchlist.default_tools_approval_mode="approve" -',
    "gemini": "gemini -o json --approval-mode yolo",
    "opencode": "opencode run --pure --format json",
    "copilot": "copilot --output-format json --no-ask-user --allow-tool punchlist --trust-folder",
}


@pytest.mark.parametrize("client", COMMANDS)
def test_a_client_set_up_by_init_claims_and_completes_a_task(project, model, isolated, client):
    project.configure(f'check = "ok"\n[checks]\nok = {python_line("-V")}')
    project.commit()
    project.run("init", "--client", client)
    project.run("add", "Greet the world")
    model.script = steps(
        Call("claim_task", {}), Call("complete_task", {"task": "Greet the world"}), "Finished."
    )

    ran = isolated(*COMMANDS[client].split(), prompt="Do the next task.", GEMINI_CLI_TRUST_WORKSPACE="true")

    tracker = project.tracker()
    assert [event.action for event in tracker.history()] == ["added", "claimed", "completed"], ran
    assert tracker.get("Greet the world").proof.verdict == "checked"
    if client == "claude":
        assert "0 of 1 tasks are done" in next(asked for asked in model.asked if asked.tools).text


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
