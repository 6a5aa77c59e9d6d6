"""A 0.1.0 process that meets an upgraded store is refused, and damages nothing."""

import subprocess

import pytest
from mcp import StdioServerParameters
from upgrade.history import DISPATCH, LANDED, finish

from support.agents import agent, folder, started
from support.mcp_client import connect_to
from support.project import eventually, python_line

REFUSAL = "newer Punchlist"
# Evaluates each line that it is sent, and answers on one line.
PROGRAM = """
    import sys
    from punchlist import PunchlistError, Route, Tracker
    tracker, other = Tracker(actor="old"), Tracker(actor="other")
    for line in sys.stdin:
        try:
            print(repr(eval(line)), flush=True)
        except PunchlistError as error:
            print(repr(error.message), flush=True)
"""
WRITES = (
    "tracker.add('c')",
    "other.claim('b')",
    "tracker.edit('b', message='changed')",
    "tracker.complete('a', 'text:done')",
    "tracker.release('a')",
    "tracker.delete('b')",
    "tracker.create_plan('launch')",
    "tracker.set_routes([Route('', '', 'claude', '')])",
)


def state(project):
    return project.store.contents(), project.read()


def test_a_tracker_cannot_write_and_a_new_process_cannot_start(fresh, release):
    old = release.on(fresh)
    program = old.script(PROGRAM, stdin=subprocess.PIPE)

    def call(line):
        print(line, file=program.stdin, flush=True)
        return program.stdout.readline() or pytest.fail(program.stderr.read())

    assert call("[tracker.add('a'), other.add('b'), tracker.claim('a')][-1].owner") == "'old'\n"
    fresh.run("add", "added later")
    before = state(fresh)
    for write in WRITES:
        assert REFUSAL in call(write), write
    call("tracker.list()")
    assert old.json("list", code=1)["error"]["code"] == "store_too_new"
    assert state(fresh) == before

    # A read takes in what was typed on the board, and is then a write too.
    fresh.write("AGENT_TASKS.md", fresh.read().replace("`b`", "`typed`"))
    typed = state(fresh)
    call("tracker.list()")
    assert state(fresh) == typed
    assert fresh.json("show", "typed")["status"] == "pending"


def test_an_mcp_server_cannot_write_even_as_it_ends(fresh, release):
    server = StdioServerParameters(command=release.punchlist, args=["mcp"], cwd=fresh.root)
    with connect_to(server) as client:
        client.say("add_tasks", tasks=[{"title": "a"}])
        client.say("claim_task", task="a")
        fresh.run("list")
        before = state(fresh)
        assert REFUSAL in client.refusal("add_tasks", tasks=[{"title": "b"}])
        assert REFUSAL in client.refusal("complete_task", task="a", proof={"kind": "text", "value": "done"})
    assert state(fresh) == before


@pytest.mark.parametrize("running", ["agent", "check"])
def test_a_dispatcher_lands_nothing_and_the_new_one_finishes_its_work(fresh, release, running):
    old, signals = release.on(fresh), folder(fresh)
    pause = "(here / 'paused').touch()\nwhile not (here / 'go').exists(): time.sleep(0.02)\n"
    work = "if not (here / 'go').exists(): Path('made').write_text('by 0.1.0')\n"
    check = "import time, pathlib\nhere = pathlib.Path(__file__).parent\n"
    (signals / "check.py").write_text(check + pause * (running == "check"))
    old.configure(
        f'check = "all"\n[checks]\nall = {python_line(f"-S {signals}/check.py")}\n'
        + agent(old, "w", work + pause * (running == "agent"))
    )
    old.run("add", "a")
    old.commit()
    dispatcher = old.start(*DISPATCH, "--agent", "w", "--watch", stderr=subprocess.STDOUT)
    eventually((signals / "paused").exists)

    fresh.run("list")
    before = state(fresh), fresh.git("rev-parse", LANDED)
    (signals / "go").touch()
    said, _ = dispatcher.communicate(timeout=60)
    assert (dispatcher.returncode, REFUSAL in said, "Traceback" in said) == (1, True, False), said
    assert (state(fresh), fresh.git("rev-parse", LANDED)) == before

    finish(fresh.start(*DISPATCH, "--agent", "w"))
    assert fresh.json("show", "a")["status"] == "done"
    assert fresh.git("show", f"{LANDED}:made") == "by 0.1.0"
    assert running == "agent" or len(started(fresh)) == 1
