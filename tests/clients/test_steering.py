import json
import shutil
import threading

import pytest

from punchlist.agents.presets import PRESETS
from support.project import PUNCHLIST
from support.scripted_model import EDITS, Call

FINISH = Call("complete_task", {"task": "Greet", "note": "Wrote it"})
LOOK = Call("get_task", {"task": "Greet"})


@pytest.fixture
def dispatch(project, isolated):
    """Dispatch one task, and give the summary and the entries of its transcripts."""
    project.configure('[checks]\nhello = "grep -q hello hello.txt"')
    project.write("../home/.claude/settings.json", json.dumps({"permissions": {"deny": ["Bash(python3 *)"]}}))
    project.commit()
    project.run("add", "Greet", "--check", "hello")

    def run(preset, retries, code=0):
        ran = isolated(PUNCHLIST, "dispatch", "--json", "--agent", preset, "--task-retries", str(retries))
        logs = [path.read_text()[-3000:] for path in project.root.glob(".punchlist/logs/*/*")]
        assert ran.returncode == code, (ran.stdout, logs)
        paths = sorted(project.root.glob(".punchlist/transcripts/*/*"))
        entries = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
        return json.loads(ran.stdout), [(entry["kind"], entry["text"]) for entry in entries]

    return run


@pytest.mark.parametrize("preset", PRESETS)
def test_an_interrupted_cli_keeps_its_history_and_hears_a_comment_with_a_tool_result(
    project, model, dispatch, preset
):
    resumed = threading.Event()

    def script(asked):
        if not asked.tools:
            return "Title"
        if "Use English" not in asked.text:
            if not asked.turn:
                return LOOK
            project.run("comment", "Greet", "Use English", "--now")
            resumed.wait(60)
            return "Too late."
        if not resumed.is_set():
            resumed.set()
            history.append(asked.turn)
            project.run("comment", "Greet", "Call it hello.txt")
            return LOOK
        if "Call it hello.txt" not in asked.text:
            return "I heard nothing."
        return next(rest)

    history, rest = [], iter([EDITS[preset](str(project.root / "hello.txt")), FINISH, "Finished."])
    model.script = script
    summary, entries = dispatch(preset, retries=0)
    assert history == [1]
    assert (len(summary["done"]), summary["runs"]) == (1, 1)
    assert ("edit", str(project.root / "hello.txt")) in entries
    assert ("said", "Finished.") in entries
    assert any(kind == "tool" and "complete_task" in text and "Wrote it" in text for kind, text in entries)
    # Each reply uses 110 tokens. There is one before the interruption, which not every CLI reports, and four after.
    assert summary["tokens"] == {"claude": 550, "opencode": 550, "codex": 440, "gemini": 440}.get(preset)


def test_a_retry_has_the_history_and_its_own_cost_and_a_lost_session_starts_afresh(
    project, model, dispatch, tmp_path
):
    def script(asked):
        if not asked.tools:
            return "Title"
        remembered.append('"role": "assistant"' in asked.text)
        return next(replies)

    write, shell = EDITS["claude"]("hello.txt"), Call("Bash", {"command": "python3 -c 1"})
    remembered, replies = [], iter(["My first try", "My second try", shell, write, FINISH, "Finished."])
    model.script = script
    dispatch("claude", retries=1, code=1)
    first, second = project.json("show", "Greet")["runs"]
    assert remembered == [False, True]
    assert second["tokens"] == first["tokens"] == 110
    assert second["cost"] == pytest.approx(first["cost"])

    shutil.rmtree(next(tmp_path.glob("home/.local/state/punchlist/*/sessions")))
    project.run("reopen", "Greet")
    summary, entries = dispatch("claude", retries=0)
    assert (len(summary["done"]), summary["runs"], remembered[2]) == (1, 1, False)
    assert ("note", "That failed, so it starts afresh.") in entries
    assert ("refused", 'Bash {"command": "python3 -c 1"}') in entries
