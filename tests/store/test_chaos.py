"""Sixteen processes drain a graph on PostgreSQL while they are killed and paused and the server crashes."""

import itertools
import random
import signal
import time

from support.postgres import Server
from support.project import Project, eventually

TASKS, WORKERS = 5_000, 16
WORKER = """
    import sys, time
    from punchlist import Refused, Tracker
    tracker = Tracker(actor=sys.argv[1])
    acknowledged = open(sys.argv[1] + ".acks", "a", buffering=1)
    while True:
        try:
            if task := tracker.claim(lease=2):
                acknowledged.write(f"claimed {task.id}\\n")
                tracker.complete(task.id)
                acknowledged.write(f"completed {task.id}\\n")
            else:
                time.sleep(0.2)
        except Refused as refusal:
            assert refusal.code in ("not_owner", "claim_lost", "already_done"), refusal
"""


def check(events, blockers):
    """No overlapping claims, no start before a blocker was done, and only a holder finishes."""
    holders, done = {}, set()
    for event in events:
        if event.action == "claimed":
            assert event.subject not in done
            assert done >= set(blockers[event.subject])
            assert event.subject not in holders or event.detail["lease_ended"] <= event.at
            holders[event.subject] = event.actor
        elif event.action == "completed":
            assert holders.pop(event.subject) == event.actor
            done.add(event.subject)
    assert done == blockers.keys()


def test_no_claim_overlaps_and_no_acknowledged_write_is_lost(tmp_path):
    chance, names = random.Random(8), (f"worker-{number}" for number in itertools.count())
    with Server() as server, Project(tmp_path, server.settings() + "board = false\n") as project:
        tracker = project.tracker()
        drafts = [
            {"title": str(n), "blocked_by": [str(chance.randrange(n)) for _ in range(2 * (n % 3 == 1))]}
            for n in range(TASKS)
        ]
        blockers = {task.id: task.blocked_by for task in tracker.add_many(drafts).created}
        workers = [project.script(WORKER, next(names)) for _ in range(WORKERS)]
        followed = []

        def follow_until(count):
            def reached():
                followed.extend(tracker.history(since=followed[-1].revision if followed else 0))
                assert [w.stderr.read() for w in workers if w.poll() is not None] == []
                time.sleep(0.1)
                return sum(event.action == "completed" for event in followed) >= count

            eventually(reached, 300)

        for step in range(1, 10):
            follow_until(step * TASKS // 10)
            workers.pop(chance.randrange(WORKERS)).kill()
            workers.append(project.script(WORKER, next(names)))
            if step % 3 == 2:
                paused = workers[:3]
                for worker in paused:
                    worker.send_signal(signal.SIGSTOP)
                time.sleep(2.5)  # past their leases
                follow_until(step * TASKS // 10 + 100)
                for worker in paused:
                    worker.send_signal(signal.SIGCONT)
            elif step in (3, 7):
                server.crash()
                server.start()
        follow_until(TASKS)

        events = tracker.history()
        assert followed == events
        check(events, blockers)
        assert any("lease_ended" in event.detail for event in events)
        recorded = {(event.actor, f"{event.action} {event.subject}") for event in events}
        acknowledged = {
            (log.stem, line) for log in tmp_path.glob("*.acks") for line in log.read_text().splitlines()
        }
        assert len(acknowledged) > 2 * TASKS - 100
        assert acknowledged <= recorded
