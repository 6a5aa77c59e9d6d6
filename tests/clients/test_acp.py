"""The CLIs that speak the Agent Client Protocol, run through it."""

import json
import threading
from queue import SimpleQueue

import pytest

from punchlist.agents.acp_runner import AcpRunner
from punchlist.agents.errors import LIMIT, LOGIN
from punchlist.agents.runner import Activity, Invocation, Session
from punchlist.config.schema import Agent
from support.project import PUNCHLIST
from support.scripted_model import SHELLS, Call, Fail, steps

COMMANDS = {
    "opencode": ("opencode", "acp", "--pure"),
    "gemini": ("gemini", "--acp"),
    "copilot": ("copilot", "--acp"),
}
EDITS = {
    "opencode": lambda path: Call("write", {"filePath": path, "content": "hello\n"}),
    "gemini": lambda path: Call("write_file", {"file_path": path, "content": "hello\n"}),
    "copilot": lambda path: Call("create", {"path": path, "file_text": "hello\n"}),
}


@pytest.fixture
def events():
    return []


@pytest.fixture
def run(sandbox, tmp_path, events):
    def run(prompt="Hello", cli="opencode", **more):
        agent = Agent("w", acp=COMMANDS[cli], timeout=90)
        invocation = Invocation(agent, prompt, sandbox(), sessions=str(tmp_path / "sessions"), **more)
        return AcpRunner().run(invocation, events.append, threading.Event())

    return run


@pytest.mark.parametrize("cli", COMMANDS)
def test_one_line_of_settings_lets_a_cli_edit_run_a_command_and_finish_its_task(
    project, model, isolated, cli
):
    project.configure(
        f"[checks]\nhello = 'grep hello hello.txt'\n[agents.w]\nacp = {json.dumps(COMMANDS[cli])}\n"
    )
    project.run("add", "Greet", "--check", "hello")
    finish = Call("complete_task", {"task": "Greet", "note": "Wrote it"})
    model.script = steps(
        EDITS[cli](str(project.root / "hello.txt")), SHELLS[cli]("touch made"), finish, "Finished."
    )
    ran = isolated(PUNCHLIST, "dispatch", "--json", "--task-retries", "0", "--agent", "w")
    logs = "\n".join(path.read_text()[-3000:] for path in project.root.glob(".punchlist/logs/*/*"))
    assert len(json.loads(ran.stdout)["done"]) == 1, f"{ran.stdout}\n{logs}"
    assert project.read("hello.txt") == "hello\n"
    assert (project.root / "made").exists()


def test_a_comment_changes_what_it_does_next_and_a_resumed_session_has_its_history(
    project, model, run, events
):
    messages, sent = SimpleQueue(), threading.Event()

    def script(asked):
        if not asked.tools or "Use lexer.py" in asked.text:
            return "I will use the lexer."
        if not sent.is_set():
            sent.set()
            messages.put("Use lexer.py")
        return Call("glob", {"pattern": f"*.{asked.turn}"})

    model.script = script
    assert run(messages=messages)[:2] == (None, "I will use the lexer.")
    assert Activity("comment", "Use lexer.py") in events
    session = next(event.id for event in events if isinstance(event, Session))
    events.clear()
    model.script = lambda asked: "I remember." if "Use lexer.py" in asked.text else "I forgot."
    assert run("Go on", session=session).failure is None
    assert [event for event in events if isinstance(event, Activity)] == [("said", "I remember.")]


def test_a_session_that_it_does_not_have_is_not_resumed(model, run):
    assert run(session="ses_gone").not_resumed
    assert not model.asked


def test_a_command_is_refused_and_the_failure_names_it(project, model, run):
    model.script = steps(Call("bash", {"command": "touch made", "description": "Make it"}), "Done.")
    assert 'touch made (allow lacks "execute")' in run(claim="token").failure
    assert not (project.root / "made").exists()


@pytest.mark.parametrize(
    ("cli", "reply", "cause"),
    [
        ("opencode", Fail(401, "Incorrect API key provided."), LOGIN),
        ("copilot", Fail(401, "No."), LOGIN),
        ("gemini", Fail(429, "No."), LIMIT),
        ("opencode", Fail(429, "Rate limit reached."), LIMIT),
        ("opencode", Fail(429, "Rate limit reached.", headers={"Retry-After": "7200"}), LIMIT),
    ],
)
def test_a_limit_or_a_bad_login_is_blamed_on_the_agent(model, run, cli, reply, cause):
    model.script = lambda _: reply
    result = run(cli=cli)
    assert cause.advice in result.failure
    assert (result.limited is not None, result.broken is None) == (cause.passes, cause.passes)
