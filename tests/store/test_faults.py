import contextlib
import os
import random
import shutil
import sqlite3
import subprocess
import time

import pytest

from support.project import PUNCHLIST, PYTHON, refused, titles

WRITER = """
    import itertools, sys
    from punchlist import Tracker
    tracker = Tracker()
    for number in itertools.count():
        print(tracker.add(f"{sys.argv[1]} {number}", message="x" * int(sys.argv[2])).title, flush=True)
"""


def test_nothing_acknowledged_is_lost_to_kill_9(project, tracker):
    chance, acknowledged = random.Random(9), set()
    for round_ in range(12):
        writer = project.script(WRITER, round_, 100)
        acknowledged.add(writer.stdout.readline().strip())
        time.sleep(chance.uniform(0, 0.05))
        writer.kill()
        acknowledged |= set(writer.stdout.read().split("\n")[:-1])
        stored = set(titles(tracker.list()))
        assert acknowledged <= stored
        assert project.read().count("| pending |") == len(stored)
    assert {event.action for event in tracker.history()} == {"added"}


def on_a_small_disk(project, script):
    """Run a shell script in a folder that is a file system of 1 MB, which only the script can see."""
    isolated = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], check=False).returncode:
        pytest.skip("mount namespaces are not available")
    prelude = (
        "mkdir disk && mount -t tmpfs -o size=1m tmpfs disk && cd disk && touch punchlist.toml || exit 9\n"
    )
    shell = project.spawn(*isolated, "sh", "-c", prelude + script, env={"P": PUNCHLIST, "PY": PYTHON})
    return shell.communicate()


def test_a_full_disk_is_named_and_loses_nothing(project):
    out, err = on_a_small_disk(
        project,
        """
        "$P" add first
        cat /dev/zero > filler 2> /dev/null
        "$P" add second
        rm filler
        "$P" add third
        cat AGENT_TASKS.md
        """,
    )
    assert "is full" in err
    assert "Traceback" not in err
    assert [title for title in ("first", "second", "third") if f"`{title}`" in out] == ["first", "third"]


def test_a_disk_that_fills_during_writes_loses_nothing(project):
    out, err = on_a_small_disk(
        project,
        """
        long=$("$PY" -c 'print("x" * 30000)')
        n=0; while "$P" add "task $n" -m "$long"; do n=$((n + 1)); done
        mount --options-mode ignore -o remount,size=9m .
        "$P" list
        """,
    )
    assert "is full" in err
    assert out.count("Added") == out.count("\tpending\t") > 2


def test_a_read_only_folder_is_named_and_can_still_be_read(project):
    out, err = on_a_small_disk(
        project, '"$P" add first; mount --options-mode ignore -o remount,ro .; "$P" add second; "$P" list'
    )
    assert "read-only" in err
    assert out.count("first") == 2
    assert "second" not in out


def test_a_damaged_store_is_named_and_its_advice_works(project):
    project.run("add", "a")
    store = project.root / ".punchlist"
    (store / "tasks.db").write_bytes(b"not a database" * 1000)
    assert project.json("list", code=1)["error"]["code"] == "store_damaged"
    store.rename(project.root / "aside")
    assert project.json("list")["total"] == 1


def test_a_store_from_a_newer_version_is_refused_untouched(project):
    project.run("add", "a")
    path = project.root / ".punchlist" / "tasks.db"
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes(), project.read()
    with refused("store_too_new", "Upgrade"):
        project.tracker().add("b")
    assert (path.read_bytes(), project.read()) == before


def test_a_store_that_was_removed_under_a_process_is_not_written_into_the_void(project, tracker):
    tracker.add("a")
    shutil.rmtree(project.root / ".punchlist")
    tracker.add("b")
    assert project.json("list")["total"] == 2


def test_a_chain_of_100_000_works_and_cannot_be_closed(project):
    project.configure("board = false")
    tracker = project.tracker()
    tracker.add_many({"title": str(n), "blocked_by": [str(n - 1)] if n else []} for n in range(100_000))
    with refused("dependency_cycle", "99,991 more"):
        tracker.edit("0", add_blocked_by=["99999"])
    assert titles(tracker.complete(tracker.claim().id).unblocked) == ["1"]
