import pytest

from punchlist import Proof
from support.project import PUNCHLIST, python_line, refused


@pytest.fixture
def checked(project):
    project.write(
        "check.py",
        """
        import os, sys
        print("looking for", os.environ["PUNCHLIST_TITLE"], repr(sys.stdin.read()))
        sys.exit(not os.path.exists("made"))
        """,
    )
    project.configure(f'check = "made"\n[checks]\nmade = {python_line("check.py")}')
    return project.tracker()


def test_a_task_is_done_only_when_its_check_passes(project, checked):
    title = "$(touch made); `touch made`"
    checked.add(title)
    checked.claim()
    with refused("check_failed", "looking for"):
        checked.complete(title, "test:trust me")
    assert checked.get(title).owner == "ann"
    project.write("made", "")
    head = project.commit()
    proof = checked.complete(title).task.proof
    assert proof == Proof("test", "made", "checked", "made", 0, head, f"looking for {title} ''")


def test_no_way_to_done_skips_the_check(checked):
    checked.add("a")
    for attempt in (
        lambda: checked.edit("a", status="✅ Closed"),
        lambda: checked.complete("a", force=True),
        lambda: checked.complete("a", Proof("test", "made", "checked", "made", 0)),
        lambda: checked.add("b", status="done"),
    ):
        with refused("check_failed"):
            attempt()
    assert checked.list("completed") == []


def test_a_task_can_opt_out_but_never_supply_a_command(checked):
    checked.add("a", check="none")
    assert checked.complete("a").task.proof.verdict == "attested"
    with refused("unknown_check"):
        checked.add("b", check="true")


def test_a_check_that_hangs_times_out(project):
    project.write("hang.py", "import time; time.sleep(600)")
    project.configure(f"check_timeout = 0.3\n[checks]\nhang = {python_line('hang.py')}")
    tracker = project.tracker()
    tracker.add("a", check="hang")
    with refused("check_failed", "timed out"):
        tracker.complete("a")


def test_the_claim_is_tested_again_after_the_check(project):
    project.write(
        "steal.py",
        f"import subprocess; subprocess.run([{PUNCHLIST!r}, 'claim', 'a', '--force', '--as', 'bob'])",
    )
    project.configure(f"[checks]\nsteal = {python_line('steal.py')}")
    tracker = project.tracker()
    tracker.add("a", check="steal")
    tracker.claim()
    with refused("not_owner"):
        tracker.complete("a")


def test_commits_and_files_are_looked_for(project, tracker):
    tracker.add_many([{"title": title} for title in "abc"])
    assert tracker.complete("c", "commit:abc123").task.proof.verdict == "attested"  # no repository yet
    head = project.commit()
    unreachable = project.git("commit-tree", "HEAD^{tree}", "-m", "Loose")
    (project.root.parent / "outside").touch()
    for proof in (
        "commit:abc123",
        f"commit:{unreachable}",
        "commit:--all",
        "file:missing",
        "file:../outside",
    ):
        with refused("proof_not_found"):
            tracker.complete("a", proof)
    assert tracker.complete("a", "commit:HEAD").task.proof[:3] == ("commit", head, "found")
    assert tracker.complete("b", "file:./punchlist.toml").task.proof[:3] == (
        "file",
        "punchlist.toml",
        "found",
    )


def test_a_plans_task_needs_a_proof(tracker):
    tracker.add("a", plan="launch")
    with refused("proof_required"):
        tracker.complete("a")
    assert tracker.complete("a", "review:Looked fine").task.proof.verdict == "attested"


def test_a_check_is_shared_only_when_it_is_declared_so(project):
    project.write("log.py", "import os; open('runs', 'a').write(os.environ.get('PUNCHLIST_' + 'TITLE', '-'))")
    line = python_line("log.py")
    project.configure(f"[checks]\neach = {line}\nonce = {{ run = {line}, shared = true }}")
    tracker = project.tracker()
    tracker.add_many({"title": title, "check": "each", "status": "done"} for title in "ab")
    tracker.add_many({"title": title, "check": "once", "status": "done"} for title in "cd")
    tracker.verify()
    assert project.read("runs") == "ab-ab-"


def test_a_check_can_have_a_timeout_of_its_own(project):
    project.write("hang.py", "import time; time.sleep(600)")
    project.configure(f"[checks]\nhang = {{ run = {python_line('hang.py')}, timeout = 0.3 }}")
    tracker = project.tracker()
    with refused("check_failed", "timed out after 0.3 s"):
        tracker.complete(tracker.add("a", check="hang").id)
