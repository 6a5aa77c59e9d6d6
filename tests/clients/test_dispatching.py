import json

import pytest

from punchlist.agents.presets import PRESETS
from support.project import PUNCHLIST, python_line
from support.scripted_model import EDITS, SHELLS, Call, Fail, steps

FINISH = Call("complete_task", {"task": "Greet", "note": "Wrote it"})


@pytest.fixture
def dispatch(project, isolated):
    project.write(
        "check.py",
        "import os; print('I looked'); assert open('hello.txt').read() == 'hello\\n'\n"
        "assert 'SCRIPTED_KEY' not in os.environ",
    )
    project.configure(f"[checks]\nhello = {python_line('check.py')}")
    project.commit()
    project.run("add", "Greet", "--check", "hello")

    def run(*arguments, code=0, **variables):
        ran = isolated(PUNCHLIST, "dispatch", "--json", "--task-retries", "0", *arguments, **variables)
        logs = [path.read_text()[-3000:] for path in project.root.glob(".punchlist/logs/*/*")]
        assert ran.returncode == code, (ran.stdout, logs)
        return json.loads(ran.stdout)

    return run


@pytest.mark.parametrize("preset", PRESETS)
def test_with_no_sandbox_a_preset_edits_tests_and_finishes_under_the_runs_claim(
    project, model, dispatch, preset
):
    project.run("init", "--client", preset)  # whose server must not get in the way of the run's own
    project.run("route", "add", preset)
    test = SHELLS[preset]("python3 check.py") if preset == "codex" else Call("run_check", {})
    model.script = steps(EDITS[preset](str(project.root / "hello.txt")), test, FINISH, "Finished.")
    summary = dispatch(PUNCHLIST_SANDBOX="off")
    tested = next(asked for asked in model.asked if asked.turn == 2)
    assert "I looked" in tested.text
    assert any(name.endswith("run_check") for name in tested.tools) == (preset != "codex")
    assert "enter_plan_mode" not in tested.tools
    assert (len(summary["done"]), summary["runs"]) == (1, 1)
    assert preset == "copilot" or summary["tokens"] >= 330
    assert preset != "claude" or summary["cost"] > 0
    assert project.tracker().get("Greet").proof.verdict == "checked"


@pytest.mark.parametrize("preset", PRESETS)
def test_a_429_sends_the_task_to_the_fallback_and_spends_no_retry(project, model, dispatch, preset):
    spare = "command = ['sh', '-c', 'echo hello > hello.txt']"
    project.configure(
        project.read("punchlist.toml") + f'\n[agents.{preset}]\nfallback = "spare"\n[agents.spare]\n{spare}'
    )
    model.script = lambda _: Fail(429, "Rate limit reached.")
    assert dispatch("--agent", preset)["retries"] == 0
    assert [run["outcome"] for run in project.json("show", "Greet")["runs"]] == ["limited", "done"]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_bad_key_stops_the_agent_and_fails_no_task(project, model, dispatch, preset):
    model.script = lambda _: Fail(401, "No.")
    assert "key or login was refused" in dispatch("--agent", preset, code=1)["stopped_agents"][preset]
    assert project.tracker().get("Greet").ready


@pytest.mark.parametrize("preset", PRESETS)
def test_a_cli_reads_a_request_and_its_errands_answer_becomes_a_note(project, model, dispatch, preset):
    filters = dict.fromkeys(("status", "tags", "message"), "") | {"name": "Greet", "all_tasks": False}
    understood = json.dumps(filters | {"action": "dispatch", "agent": preset, "instruction": "Review it"})
    model.script = lambda asked: understood if "Turn a request" in asked.text else "It is sound."
    project.run("route", "add", preset)
    dispatch("review the greeting", "--yes")
    task = project.tracker().get("Greet")
    assert (task.status, task.notes) == ("pending", f"{preset}: It is sound.")
