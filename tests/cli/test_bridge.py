"""The process behind the VS Code extension. `make test-vscode` drives it from the editor."""

import json
import subprocess


def test_changing_the_storage_setting_moves_every_board(project):
    project.run("add", "a")
    project.run("add", "b", "--workspace", "frontend")
    bridge = project.start("bridge", stdin=subprocess.PIPE)
    print(
        json.dumps({"id": 1, "method": "storage", "params": {"storage": ".tasks"}}),
        file=bridge.stdin,
        flush=True,
    )
    assert json.loads(bridge.stdout.readline()) == {"id": 1, "result": None}
    assert not list(project.root.glob("*.md"))
    project.run("add", "c", "--workspace", "frontend")
    assert "`a`" in project.read(".tasks/AGENT_TASKS.md")
    assert "`c`" in project.read(".tasks/frontend.md")
