"""Real processes on one store."""

import json
import signal
from collections import Counter

from support.mcp_client import connect
from support.project import eventually, refused

WORKER = """
    import json, sys
    from punchlist import Tracker
    tracker = Tracker(actor=sys.argv[1])
    sys.stdin.readline()
    taken = []
    while task := tracker.claim(plan="race"):
        tracker.edit("ledger", note=task.title)
        tracker.complete(task.id, "text:" + sys.argv[1])
        taken.append(task.title)
    print(json.dumps(taken))
"""


def test_eight_processes_take_each_of_200_tasks_once_and_lose_no_update(project, tracker):
    names = [f"task {number}" for number in range(200)]
    tracker.add_many([{"title": "ledger"}, *({"title": name, "plan": "race"} for name in names)])
    workers = [project.script(WORKER, f"worker-{number}", stdin=-1) for number in range(8)]
    for worker in workers:
        worker.stdin.write("go\n")
        worker.stdin.flush()
    results = [worker.communicate() for worker in workers]
    assert [errors for _, errors in results] == [""] * 8
    assert Counter(title for taken, _ in results for title in json.loads(taken)) == Counter(names)
    assert Counter(tracker.get("ledger").notes.split("\n")) == Counter(names)
    assert len(tracker.list("completed")) == project.read().count("| done |") == 200


def test_of_three_connections_with_one_name_one_wins(project, tracker):
    tracker.add("a")
    with (
        connect(project, "--as", "same") as one,
        connect(project, "--as", "same") as two,
        connect(project, "--as", "same") as three,
    ):
        calls = {connection: connection.start("claim_task", task="a") for connection in (one, two, three)}
        losers = [connection for connection, call in calls.items() if call.result().is_error]
        assert len(losers) == 2
        proof = {"kind": "text", "value": "mine"}
        assert losers[0].refusal("complete_task", task="a", proof=proof).startswith("not_owner")


def test_of_three_commands_with_one_name_one_wins(project, tracker):
    tracker.add("a")
    racers = [project.start("claim", "a", "--as", "same") for _ in range(3)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1]


HOLDER = """
    import sys
    from punchlist import Refused, Tracker
    tracker = Tracker(actor="holder")
    print(tracker.claim(lease=1).id, flush=True)
    sys.stdin.readline()
    try:
        tracker.complete("a")
    except Refused as refusal:
        print(refusal.code)
"""


def test_a_killed_holders_task_is_free_once_the_lease_ends(project, tracker):
    tracker.add("a")
    holder = project.script(HOLDER, stdin=-1)
    holder.stdout.readline()
    holder.kill()
    assert eventually(tracker.claim).title == "a"
    claim = tracker.history("a")[-1]
    assert claim.at >= claim.detail["lease_ended"]


def test_a_holder_that_was_paused_and_replaced_cannot_finish(project, tracker):
    tracker.add("a")
    holder = project.script(HOLDER, stdin=-1)
    holder.stdout.readline()
    holder.send_signal(signal.SIGSTOP)
    eventually(tracker.claim)
    holder.send_signal(signal.SIGCONT)
    assert holder.communicate("\n")[0] == "not_owner\n"
    assert tracker.get("a").owner == "ann"


def test_a_holder_that_is_alive_but_silent_keeps_its_claim(project, tracker):
    tracker.add("a")
    with connect(project, "--lease", "3s") as server:
        server.call("claim_task")
        first_lease = tracker.get("a").lease_until
        eventually(lambda: tracker.get("a").read_at > first_lease)
        with refused("not_owner"):
            tracker.claim("a")
    assert eventually(tracker.claim).title == "a"
