"""A run's commands and tools act as that run, and as nobody else."""

import json
import shlex

import pytest

from punchlist.interfaces.cli import for_run, main
from support.sandboxed import LANDED, WORKS


def tool(name, **arguments):
    """A shell line that calls it over MCP, and fails if it is refused."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
    ]
    lines = shlex.join(json.dumps({"jsonrpc": "2.0", **each}) for each in messages)
    answered = "until grep -qs '\"id\": *2' /tmp/said; do sleep 0.02; done"
    return (
        f"rm -f /tmp/said; (printf '%s\\n' {lines}; {answered}) | punchlist mcp --tools core,table > /tmp/said;"
        ' tail -1 /tmp/said; ! grep -qE \'"isError": *true|"error"\' /tmp/said'
    )


def test_a_run_can_ask_only_what_is_listed(box):
    arguments = {
        **dict.fromkeys(
            ("import", "rm", "restore", "reopen", "taken", "stop", "plan draft", "plan create"), "a"
        ),
        **dict.fromkeys(("plan edit", "plan close", "plan archive", "session drop", "tail"), "a"),
        **dict.fromkeys(("token create", "token revoke"), "a"),
        "revert": "a b",
        "route add": "a",
        "route rm": "1",
        "apply": "1",
        "merge-driver": "a b c",
    }
    refused = sorted(set(main.COMMANDS) - set(for_run.ALLOWED))
    assert {"dispatch", "import", "rm", "reopen", "revert", "verify", "token create", "web"} <= set(refused)
    box.expect({f"punchlist {name} {arguments.get(name, '')}": "is for a person" for name in refused})


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_run_reads_adds_and_comments_under_its_own_name(box, request, monkeypatch, database):
    if database == "postgres":
        monkeypatch.setenv("PUNCHLIST_DATABASE", request.getfixturevalue("postgres").url)
    settings = 'project = "sandboxed"' if database == "postgres" else ""
    box.prepare("true", settings)
    box.run("add", "theirs")
    token = box.json("claim", "theirs", "--as", "bob")["token"]
    lines = {
        "punchlist list && punchlist show theirs && punchlist status && punchlist log": WORKS,
        "punchlist prime && punchlist graph && punchlist plan list && punchlist route list": WORKS,
        "punchlist --as bob comment own 'by flag' && PUNCHLIST_ACTOR=bob punchlist comment own 'by variable'": WORKS,
        "punchlist add new --after theirs && punchlist edit new --note 'by edit'": WORKS,
        tool("update_task", task="new", note="by tool", agent="bob"): WORKS,
        f"punchlist --as bob --claim {token} release theirs": "bob",
        f"PUNCHLIST_CLAIM={token} punchlist release theirs": "",
        tool("release_task", task="theirs", agent="bob", claim=token): "bob",
        "punchlist --workspace other add elsewhere": "own project and workspace",
        "punchlist -C /tmp list": "own project and workspace",
        "punchlist export -o ~/tasks.jsonl && grep -q theirs ~/tasks.jsonl": WORKS,
        f"! grep {token} ~/tasks.jsonl": WORKS,
        '[ -z "$PUNCHLIST_DATABASE" ]': WORKS,
    }
    box.expect(lines, settings, env=["*"], then="echo work > work.txt; punchlist done own")
    by_bob = [each["action"] for each in box.json("log", "--limit", "0")["events"] if each["actor"] == "bob"]
    assert (by_bob, box.json("show", "theirs")["owner"]) == (["claimed"], "bob")
    assert (box.landed(), (box.home / "tasks.jsonl").exists()) == (["work.txt"], False)


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_a_run_cannot_answer_restart_take_delete_or_judge_another_task(box, monkeypatch, sandbox):
    monkeypatch.setenv("PUNCHLIST_SANDBOX", sandbox)
    tracker = box.tracker("bob")
    tracker.add_many([{"title": "asks"}, {"title": "held"}, {"title": "finished"}])
    tracker.add("waits", blocked_by=["asks"])
    box.run("block", "asks", "May I?")
    tracker.complete("finished", "text:done")
    box.run("claim", "held", "--as", "bob")
    before = [box.json("show", title) for title in ("asks", "held", "finished", "waits")]
    commands = (
        *("edit asks --status pending", "claim asks --force", "done asks --force --proof text:x"),
        *("claim held --force", "release held --force", "block held Why --force", "cancel held --force"),
        *("done held --force --proof text:x", "edit held --status pending --force", "approve held"),
        *("edit finished --status pending", "cancel finished", "done waits --force --proof text:x"),
    )
    lines = {f"punchlist {each}": "error: " for each in commands}
    if sandbox == "on":
        lines[tool("update_task", task="asks", status="pending")] = "isError"
        lines[tool("claim_task", task="held", force=True)] = "isError"
        lines[tool("deleteTask", taskName="asks")] = "no tool|Unknown"
    box.expect(lines)
    assert [box.json("show", each["id"])["status"] for each in before] == [each["status"] for each in before]


def test_a_message_past_4_mb_is_refused_and_the_run_goes_on(box):
    lines = {
        "w=$(head -c 100000 /dev/zero | tr '\\0' x); ulimit -s 65536; punchlist comment own $(yes $w | head -43)": "4 MB",
        "head -c 4300000 /dev/zero | tr '\\0' x | punchlist mcp 2>&1 | grep '4 MB'": WORKS,
        "punchlist mcp --http": "stdin and stdout only",
        "punchlist comment own 'Still here'": WORKS,
    }
    box.expect(lines)
    assert not any("Traceback" in log.read_text() for log in box.root.glob(".punchlist/*.log"))


def test_a_reviewer_is_sandboxed_and_judges_through_its_socket(box):
    box.write(box.home / "mine", "dummy")
    script = "[ -e work.txt -a ! -e ~/mine ] && punchlist diff own && punchlist approve own && touch ~/out/approved"
    reviewer = json.dumps([str(box.program("reviewer", script))])
    box.expect({"punchlist approve own": "error: "}, f'review.agent = "r"\nagents.r.command = {reviewer}')
    assert ((box.out / "approved").exists(), box.git("show", f"{LANDED}:work.txt")) == (True, "work")
