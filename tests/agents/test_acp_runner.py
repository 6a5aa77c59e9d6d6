"""The ACP runner, with a small agent that speaks the protocol by hand."""

import json
import threading
from queue import SimpleQueue

import psutil
import pytest

from punchlist.agents.acp_permissions import USUAL, ToolCall, missing_grant
from punchlist.agents.acp_runner import AcpRunner
from punchlist.agents.runner import Activity, Invocation, Usage
from punchlist.config.schema import Agent
from punchlist.config.settings import load
from punchlist.execution.executor import Host
from punchlist.model.errors import InvalidInput
from support.project import PYTHON, eventually

AGENT = """
import json, subprocess, sys, time
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def read(): return json.loads(sys.stdin.readline())
def update(kind, /, **more):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **more}})
def say(text): update("agent_message_chunk", content={"type": "text", "text": text})
def cost(amount): update("usage_update", used=1, size=9, cost={"amount": amount, "currency": "USD"})
def end(request): send(id=request["id"], result={"stopReason": "end_turn"})
def fail(request, code, message): send(id=request["id"], error={"code": code, "message": message}); read()
def ask(**call):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    params = {"sessionId": "s", "toolCall": {"toolCallId": call["title"], **call}, "options": options}
    send(id="ask", method="session/request_permission", params=params)
    return read()["result"]["outcome"]["optionId"]
print("{starting}", end="", file=sys.stderr, flush=True)
send(id=read()["id"], result={"protocolVersion": 1, "agentCapabilities": {"loadSession": True}})
opening = read()
if opening["method"] == "session/load":
    if opening["params"]["sessionId"] != "s": fail(opening, -32002, "No such session")
    say("History")
send(id=opening["id"], result={"sessionId": "s"})
prompt = read()
exec(sys.argv[1])
end(prompt)
read()
"""


@pytest.fixture
def events():
    return []


@pytest.fixture
def talk(tmp_path, events):
    runner = AcpRunner()

    def talk(script, settings=None, cancel=None, emit=events.append, **more):
        agent = Agent("w", acp=(PYTHON, "-S", "-c", AGENT, script), **{"timeout": 60} | (settings or {}))
        invocation = Invocation(agent, "Work", Host(str(tmp_path)), claim="t", server=["ours"], **more)
        return runner.run(invocation, emit, cancel or threading.Event())

    return talk


def steps(events):
    return [event for event in events if isinstance(event, Activity)]


def test_it_gets_our_server_and_its_steps_make_a_transcript(talk, events):
    script = """
say("I use "); say(opening["params"]["mcpServers"][0]["command"])
update("tool_call", toolCallId="write", title="write", kind="edit", locations=[{"path": "a.py"}])
answer = ask(title="write")
update("tool_call_update", toolCallId="write", status="completed")
say(answer)"""
    assert talk(script)[:2] == (None, "allow_once")
    assert steps(events) == [
        ("said", "I use ours"),
        ("tool", "write a.py"),
        ("edit", "a.py"),
        ("said", "allow_once"),
    ]


def test_a_refusal_shows_in_the_transcript_and_the_failure(talk, events):
    result = talk("say(ask(title='make', kind='execute'))")
    assert result[:2] == ('w was refused permission for: make (allow lacks "execute").', "reject_once")
    assert ("refused", 'make (allow lacks "execute")') in events
    assert talk("ask(title='make', kind='execute')", {"allow": ("execute",)}).failure is None


@pytest.mark.parametrize(
    ("call", "missing"),
    [
        (ToolCall(kind="search"), None),
        (ToolCall(kind="edit", paths=("new/a.py", "new/../b.py")), None),
        (ToolCall(kind="edit"), "edit_anywhere"),
        (ToolCall(kind="move", paths=("a.py", "../a.py")), "edit_anywhere"),
        (ToolCall(kind="edit", paths=("../work2/a.py",)), "edit_anywhere"),
        (ToolCall(kind="edit", paths=("out/a.py",)), "edit_anywhere"),
        (ToolCall(kind="edit", paths=("out/../a.py",)), "edit_anywhere"),
        (ToolCall(kind="edit", paths=("~/a.py",)), "edit_anywhere"),
        (ToolCall(kind="delete", paths=(".",)), "edit_anywhere"),
        (ToolCall(title="mcp__punchlist__complete_task"), None),
        (ToolCall(title="complete_task (punchlist MCP Server)"), None),
        (ToolCall(title="punchlist_complete_task", kind="execute"), "execute"),
        (ToolCall(title="mcp__mail__send_mail"), "other"),
    ],
)
def test_by_default_it_may_read_use_our_tools_and_edit_inside_its_folder(tmp_path, call, missing):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/out").symlink_to(tmp_path)
    assert missing_grant(call, USUAL, str(tmp_path / "work")) == missing


@pytest.mark.parametrize(
    "script",
    [
        "comment = read()",
        "send(id=read()['id'], error={'code': -32600, 'message': 'Busy'}); end(prompt); comment = read()",
    ],
)
def test_a_comment_arrives_in_mid_turn_or_else_right_after_it(talk, events, script):
    messages = SimpleQueue()
    messages.put("Use lexer.py")
    result = talk(f"{script}; say(comment['params']['prompt'][0]['text']); end(comment)", messages=messages)
    assert result[:2] == (None, "Use lexer.py")
    assert steps(events)[0] == ("comment", "Use lexer.py")


@pytest.mark.parametrize(("total", "counted"), [(12, [12]), (0, []), ("many", [])])
def test_a_turns_tokens_are_counted(talk, events, total, counted):
    result = {"stopReason": "end_turn", "usage": {"totalTokens": total}}
    assert talk(f"send(id=prompt['id'], result={result}); read()").failure is None
    assert [event.tokens for event in events if isinstance(event, Usage)] == counted


def test_a_resumed_session_repeats_neither_its_history_nor_its_cost(talk, events):
    talk("cost(1); cost(0)")
    assert talk("cost(1.5)", session="s", session_cost=1).failure is None
    assert [event.cost for event in events if isinstance(event, Usage)] == [1, 0.5]
    assert not steps(events)
    assert talk("", session="gone").not_resumed


@pytest.mark.parametrize(
    ("script", "limited", "broken"),
    [
        ("fail(prompt, -32603, 'Rate limit reached')", True, False),
        ("fail(prompt, 429, 'No')", True, False),
        ("fail(prompt, -32603, 'Invalid API key')", False, True),
        ("fail(prompt, -32000, 'No')", False, True),
        ("fail(prompt, -32603, 'prompt is too long')", False, False),
        ("say('A rate limit'); sys.exit(3)", False, False),
    ],
)
def test_only_a_limit_or_a_bad_login_is_blamed_on_the_agent(talk, script, limited, broken):
    result = talk(script)
    assert result.failure
    assert (result.limited is not None, bool(result.broken)) == (limited, broken)


def test_cancel_ends_it_and_all_that_it_started(talk, tmp_path):
    cancel = threading.Event()
    script = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
with open("pid", "w") as file: file.write(str(child.pid))
cost(1); time.sleep(600)"""
    result = talk(script, cancel=cancel, emit=lambda event: isinstance(event, Usage) and cancel.set())
    assert result.failure == "w was stopped."
    pid = int((tmp_path / "pid").read_text())
    assert all(each.info["status"] == "zombie" for each in psutil.process_iter(["status"]) if each.pid == pid)


def test_it_is_ended_at_its_timeouts(talk):
    assert "timed out after 0.3 s" in talk("time.sleep(600)", {"timeout": 0.3}).failure
    assert talk("time.sleep(600)", {"stall_timeout": 0.3}).stalled


@pytest.mark.parametrize("command", [("no-such-agent",), (PYTHON, "-S", "-c", "print('Usage')")])
def test_a_program_that_does_not_speak_the_protocol_is_stopped(tmp_path, command):
    invocation = Invocation(Agent("w", acp=command), "Work" * 100_000, Host(str(tmp_path)))
    assert "acp setting" in AcpRunner().run(invocation, lambda _: None, threading.Event()).broken


@pytest.mark.parametrize(
    "table",
    ["acp = []", 'acp = ["a"]\ncommand = ["b"]', 'acp = ["a"]\nallow = ["shell"]', 'allow = ["read"]'],
)
def test_settings_that_cannot_hold_are_refused(project, table):
    project.configure(f"[agents.claude]\n{table}")
    with pytest.raises(InvalidInput, match=r"agents\.claude"):
        load(str(project.root))


def test_a_comment_from_another_process_reaches_it_in_mid_turn(project):
    script = "open('working', 'w'); heard = read(); open('heard', 'w').write(json.dumps(heard)); end(heard)"
    project.configure(f"[agents.w]\nacp = {json.dumps([PYTHON, '-S', '-c', AGENT, script])}\n")
    project.run("add", "a")
    dispatcher = project.start("dispatch", "--agent", "w", "--task-retries", "0")
    eventually((project.root / "working").exists)
    assert project.json("comment", "a", "Use tabs")["delivery"] == "next_step"
    dispatcher.wait()
    assert "Use tabs" in (project.root / "heard").read_text()
    assert len(project.json("show", "a")["runs"]) == 1


def test_a_comment_whose_prompt_was_dropped_is_sent_again(talk, events, monkeypatch):
    monkeypatch.setattr("punchlist.agents.acp_conversation._TIME_TO_BEGIN", 0.2)
    messages = SimpleQueue()
    messages.put("Use tabs")
    script = "read(); end(prompt); prompt = read(); say(prompt['params']['prompt'][0]['text'])"
    assert talk(script, messages=messages)[:2] == (None, "Use tabs")


def test_a_failed_call_and_an_unknown_update_show_no_traceback_and_the_cause(project):
    script = """
update("from_the_future")
update("tool_call", toolCallId="1", title="complete_task", status="failed",
       content=[{"type": "content", "content": {"type": "text", "text": "It needs a proof"}}])"""
    project.configure(f"[agents.w]\nacp = {json.dumps([PYTHON, '-S', '-c', AGENT, script])}\n")
    project.run("add", "a")
    ended = project.run("dispatch", "--agent", "w", "--task-retries", "0", code=1)
    assert "Traceback" not in ended.stderr
    assert "complete_task: It needs a proof" in project.run("tail", "a").stdout
    assert "It needs a proof" in project.json("show", "a")["runs"][0]["reason"]


def test_a_session_that_a_later_dispatch_resumes_is_not_paid_for_twice(project):
    script = "cost(2.5 if opening['method'] == 'session/load' else 2)"
    project.configure(f"[agents.w]\nacp = {json.dumps([PYTHON, '-S', '-c', AGENT, script])}\n")
    project.run("add", "a")
    for _ in range(2):
        project.run("dispatch", "--agent", "w", "--task-retries", "0", code=1)
        project.run("reopen", "a")
    assert [run["cost"] for run in project.json("show", "a")["runs"]] == [2, 0.5]
