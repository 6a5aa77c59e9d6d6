"""The merge queue: batches, lanes, order, withdrawal, and who runs it."""

import os
import signal
import subprocess
import textwrap
import time

import pytest

from punchlist.system import locks
from support.agents import agent, folder, noted, started
from support.project import Project, eventually, refused
from support.queued_work import LANDED, MOVE, HeldGit, Queue

DISPATCH = ("dispatch", "--worktrees", "--agent", "w")
WRITE = "Path(title + '.work').write_text(title)\n"
WITHDRAWALS = {
    "cancelled": lambda tracker: tracker.cancel("cancelled", force=True),
    "blocked": lambda tracker: tracker.block("blocked", "Wait", force=True),
    "deleted": lambda tracker: tracker.delete("deleted", force=True),
    "taken": lambda tracker: tracker.claim("taken", force=True),
}


def finish(process, code=0):
    said = "".join(process.communicate())
    assert process.returncode == code, said
    return said


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False).stdout
    return state.strip()[:1] not in (b"", b"Z")


def test_a_shared_check_serves_a_batch_in_order_of_priority_then_age_and_gets_no_task(project):
    queue = Queue(project, settings="[queue]\nbatch = 3")
    queue.submit("d", "c", priority=5)
    queue.submit("e", priority=9)
    queue.submit("b", "a", priority=1)
    project.run("land", env={"PUNCHLIST_TITLE": "inherited"})

    assert queue.landed() == ["b", "a", "d", "c", "e"]
    assert queue.checked() == ["a b d", "a b c d e"]
    assert [run["told"] for run in queue.checks()] == [[None, None]] * 2
    proof = queue.tracker.get("b").proof
    own, checked = project.git("rev-parse", f"{LANDED}~4", f"{LANDED}~2").split()
    assert (proof.verdict, proof.value, proof.commit) == ("checked", own, checked)
    assert not proof.flaky and not proof.dirty


def test_any_other_check_runs_for_each_task_on_its_own_commit(project):
    queue = Queue(project, shared=False)
    queue.submit("a", "b")
    project.run("land")

    tasks = queue.tracker.list("completed")
    assert queue.checked() == ["a", "a b"]
    assert [run["told"] for run in queue.checks()] == [[task.id, task.title] for task in tasks]
    assert all(task.proof.commit == task.proof.value for task in tasks)


def test_a_task_with_its_own_check_is_not_judged_by_its_neighbours_shared_one(project):
    queue = Queue(project, settings='never = "exit 1"')
    queue.submit("a")
    queue.submit("b", check="never")
    queue.submit("c")
    project.run("land", code=1)
    assert queue.landed() == queue.done() == ["a", "c"]


@pytest.mark.parametrize(
    ("titles", "lanes"),
    [("a b c d e bad1 f g", 1), ("bad1 a bad2 bad3 b c d bad4", 2)],
    ids=["one bad", "first, last and side by side"],
)
def test_bisecting_leaves_exactly_the_bad_ones_out(project, titles, lanes):
    queue = Queue(project, settings=f"[queue]\nlanes = {lanes}\nbatch = {8 // lanes}")
    queue.submit(*titles.split())
    project.run("land", code=1)

    good = [title for title in titles.split() if not title.startswith("bad")]
    assert queue.landed() == queue.done() == good
    for task in queue.tracker.list("pending"):
        submission = queue.submission(task.title)
        assert (submission["state"], task.ready, task.work) == ("returned", True, submission["head"])
        assert f"{task.title} is broken" in submission["reason"]
    for tip in project.git("reflog", "--format=%H", LANDED).split()[:-1]:
        names = project.git("ls-tree", "--name-only", tip).split()
        assert " ".join(name[:-5] for name in names if name.endswith(".work")) in queue.checked()
    if lanes == 1:
        assert [len(run.split()) for run in queue.checked()] == [8, 4, 6, 5, 6, 1, 7]
        assert queue.checked()[5] == "bad1"  # on its own base, to see whose fault it is


def test_lanes_check_later_commits_at_once_and_nothing_lands_on_a_failed_one(project):
    queue = Queue(project, shared=False, settings="[queue]\nlanes = 3")
    queue.submit("a", "bad", "c", "d")
    queue.hold.touch()
    lander = project.start("land")
    eventually(lambda: len(queue.checks()) >= 3)
    assert sorted(queue.checked()) == ["a", "a bad", "a bad c"]
    queue.hold.unlink()
    finish(lander, 1)
    assert queue.landed() == queue.done() == ["a", "c", "d"]


def test_lanes_that_never_empty_do_not_keep_the_persons_commit_out(project):
    queue = Queue(project, shared=False, settings=f"[queue]\nlanes = 2\n{agent(project, 'w')}")
    queue.submit("a", "b", "c")
    queue.hold.touch()
    project.start(*DISPATCH, "--watch")
    second = eventually(lambda: [run["pid"] for run in queue.checks() if run["files"] == ["a", "b"]])[0]
    os.kill(second, signal.SIGSTOP)
    project.write("mine.work", "")
    project.commit()
    queue.hold.unlink()
    eventually(lambda: queue.done() == ["a"])
    time.sleep(1)  # in which c could be stacked on b
    os.kill(second, signal.SIGCONT)
    eventually(lambda: "c" in queue.done())
    assert [run for run in queue.checked() if "c" in run] == ["a b c mine"]


@pytest.mark.parametrize("shared", [True, False], ids=["shared", "for each task"])
def test_a_failed_check_is_run_again_and_the_proof_says_flaky(project, shared):
    queue = Queue(project, shared=shared)
    queue.submit("a", "flaky")
    project.run("land")
    assert [(task.proof.verdict, task.proof.flaky) for task in queue.tracker.list()] == [
        ("checked", None),
        ("checked", True),
    ]
    assert project.json("show", "flaky")["proof"]["flaky"] is True


@pytest.mark.parametrize("reruns", [0, 2])
def test_a_task_is_returned_once_its_reruns_have_failed(project, reruns):
    queue = Queue(project, settings=f"[queue]\nreruns = {reruns}")
    queue.submit("bad")
    project.run("land", code=1)
    assert (queue.checked(), queue.landed()) == (["bad"] * (1 + reruns), [])
    assert len(queue.checks(with_work=False)) == 1


def test_only_a_conflict_with_landed_work_returns_a_task(project):
    queue = Queue(project)
    queue.submit("bad", files={"bad.work": "", "shared": "one\n"})
    queue.submit("a", files={"shared": "two\n"})
    queue.submit("b", files={"shared": "three\n"})
    project.run("land", code=1)
    assert queue.landed() == queue.done() == ["a"]
    assert f"conflicts with {LANDED} in shared" in queue.submission("b")["reason"]


@pytest.mark.parametrize("moment", ["queued", "during the check", "between the intent and the move"])
def test_a_task_that_is_cancelled_blocked_deleted_or_taken_does_not_land(project, moment):
    queue, git = Queue(project), HeldGit(project, "move", MOVE)
    queue.submit("a", *WITHDRAWALS, "b")
    queue.hold.touch()
    lander = None if moment == "queued" else project.start("land", env=git.environment)
    if moment == "during the check":
        eventually(queue.checks)
    elif lander:
        queue.hold.unlink()
        git.reached()
    for withdraw in WITHDRAWALS.values():
        withdraw(queue.tracker)
    queue.hold.unlink(missing_ok=True)
    git.open()
    finish(lander or project.start("land"))

    assert queue.landed() == queue.done() == ["a", "b"]
    assert queue.checked()[-1] == "a b"
    assert not project.git("for-each-ref", "refs/punchlist/landing")
    queue.tracker.restore("deleted")
    for title in WITHDRAWALS:
        assert project.git("show", f"{queue.tracker.get(title).work}:{title}.work") == title
    assert queue.submission("taken")["state"] == "withdrawn"


def test_a_slow_cancel_also_stops_a_second_move_to_the_same_commit(project):
    queue = Queue(project)
    queue.submit("a")
    move, look = HeldGit(project, "move", MOVE), HeldGit(project, "look", "--is-ancestor", after=True)
    same_time = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2024-01-01T00:00:00Z")
    lander = project.start("land", env=move.environment | same_time)
    move.reached(1)
    canceller = project.start("cancel", "a", "--force", env=look.environment)
    look.reached()
    move.release(1)
    move.reached(2)
    look.open()
    finish(canceller)
    move.open()
    finish(lander)
    assert (queue.landed(), queue.tracker.get("a").status) == ([], "cancelled")


def test_once_the_branch_has_moved_a_cancel_is_refused_and_a_crash_loses_nothing(project):
    queue, git = Queue(project), HeldGit(project, "move", MOVE, after=True)
    queue.submit("a", "b")
    lander = project.start("land", env=git.environment)
    git.reached()
    lander.kill()
    lander.wait()
    git.open()
    with refused("already_done", "has just landed"):
        queue.tracker.cancel("a", force=True)
    project.run("land")
    assert queue.landed() == queue.done() == ["a", "b"]
    assert (queue.checked(), queue.tracker.get("a").proof.verdict) == (["a b"], "checked")


def test_a_dead_queues_move_cannot_follow_its_successors(project):
    queue, git = Queue(project, shared=False), HeldGit(project, "move", MOVE)
    queue.submit("a")
    lander = project.start("land", env=git.environment)
    git.reached()
    lander.kill()
    lander.wait()
    queue.hold.touch()
    successor = project.start("land")
    eventually(lambda: len(queue.checks()) == 2)
    git.release()
    assert queue.landed() == []
    queue.hold.unlink()
    finish(successor)
    assert queue.landed() == queue.done() == ["a"]


def test_a_task_whose_check_changes_on_the_way_is_judged_by_the_new_one(project):
    queue = Queue(project, settings='never = "exit 1"')
    queue.submit("a", "b")
    queue.hold.touch()
    lander = project.start("land")
    eventually(queue.checks)
    project.run("edit", "a", "--check", "never", "--force")
    queue.hold.unlink()
    finish(lander, 1)
    assert queue.landed() == queue.done() == ["b"]


def test_land_beside_a_dispatcher_waits_for_it_and_checks_nothing_twice(project):
    queue = Queue(project, settings=agent(project, "w", WRITE))
    queue.tracker.add("a")
    queue.hold.touch()
    dispatcher = project.start(*DISPATCH)
    eventually(queue.checks)
    lander = project.start("land")
    eventually(lambda: len(list(project.root.glob(".punchlist/dispatchers/*"))) == 2)
    assert lander.poll() is None
    queue.hold.unlink()
    finish(lander)
    assert queue.landed() == queue.done() == ["a"]
    finish(dispatcher)
    assert queue.checked() == ["a"]


def test_no_check_outlives_its_dispatchers_successor_and_the_agent_is_not_run_again(project):
    queue = Queue(project, settings=agent(project, "w", WRITE))
    queue.tracker.add("a")
    queue.hold.touch()
    dispatcher = project.start(*DISPATCH)
    (first,) = eventually(queue.checks)
    dispatcher.kill()
    dispatcher.wait()
    successor = project.start(*DISPATCH)
    eventually(lambda: len(queue.checks()) == 2)
    assert not is_running(first["pid"])
    queue.hold.unlink()
    finish(successor)
    assert (queue.landed(), queue.done(), started(project)) == (["a"], ["a"], [("w", "a")])


def test_a_paused_dispatcher_loses_the_queue_and_its_agent_has_no_hand_in_what_lands(project):
    work = """
    stale = title == "b" and not (here / "paused").exists()
    Path(("stale" if stale else title) + ".work").write_text(title)
    if stale:
        note("waiting"); wait_for("resumed")
    """
    queue = Queue(project, settings=agent(project, "w", work))
    queue.tracker.add_many([{"title": "a"}, {"title": "b"}])
    queue.hold.touch()
    paused = project.start(*DISPATCH, "--lease", "3s", "--concurrency", "2")
    (first,) = eventually(lambda: noted(project, "waiting") and queue.checks())
    pause_outside_a_transaction(project, paused)
    (folder(project) / "paused").touch()
    eventually(lambda: queue.tracker.get("b").stale)
    successor = project.start(*DISPATCH)
    eventually(lambda: len(queue.checks()) > 1)
    assert not is_running(first["pid"])
    (folder(project) / "resumed").touch()
    paused.send_signal(signal.SIGCONT)
    queue.hold.unlink()
    finish(successor)
    paused.communicate()

    assert queue.landed() == queue.done() == ["a", "b"]
    assert project.git("diff", "--name-only", "main", LANDED).split() == ["a.work", "b.work"]
    assert not queue.tracker.get("a").proof.flaky


def pause_outside_a_transaction(project, process):
    descriptor = locks.open_locked(str(project.root / ".punchlist" / "lock"), 60)
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    os.close(descriptor)


def test_the_queue_works_the_same_on_postgresql(tmp_path, postgres):
    with postgres.new_project(tmp_path / "project") as project:
        queue, git = Queue(project, settings=agent(project, "w", WRITE)), HeldGit(project, "move", MOVE)
        queue.submit("a", "cancelled", "bad", "b")
        queue.tracker.add("c")
        dispatcher = project.start(*DISPATCH, "--name", "c", env=git.environment)
        git.reached()
        queue.tracker.cancel("cancelled", force=True)
        git.open()
        dispatcher.communicate()
        assert queue.landed() == queue.done() == ["a", "b", "c"]
        assert [queue.submission(title)["state"] for title in ("cancelled", "bad")] == [
            "withdrawn",
            "returned",
        ]


def test_an_export_keeps_its_submissions_and_lands_them_only_where_the_work_is(project, tmp_path):
    queue, git, export = Queue(project), HeldGit(project, "move", MOVE), tmp_path / "tasks.jsonl"
    queue.submit("a", "bad")
    project.run("land", code=1)
    queue.submit("b")
    lander = project.start("land", env=git.environment)
    git.reached()
    export.write_text(project.run("export").stdout)
    before = [queue.submission(title) for title in ("a", "bad", "b")]
    assert [each["state"] for each in before] == ["landed", "returned", "queued"]

    for name, options in (("with", ["--local"]), ("without", ["--no-local", "--single-branch"])):
        project.git("clone", "-q", *options, ".", tmp_path / name)
        with Project(tmp_path / name) as clone:
            clone.run("import", export)
            assert [clone.json("show", title)["submission"] for title in ("a", "bad", "b")] == before
            clone.run("land", code=int(name == "without"))
            has_landed = "b.work" in clone.git("ls-tree", "--name-only", LANDED)
            assert has_landed == (clone.tracker().get("b").state == "done") == (name == "with")
    git.open()
    finish(lander)


def test_done_by_force_says_that_the_work_is_not_landed_and_keeps_it(project):
    queue = Queue(project)
    queue.submit("a")
    project.run("done", "a", code=1)
    assert "not landed" in project.run("done", "a", "--force").stdout
    project.run("land")
    task = queue.tracker.get("a")
    assert (task.state, task.proof.verdict, queue.checked(), queue.landed()) == ("done", "attested", [], [])
    assert project.git("show", f"{task.work}:a.work") == "a"


def test_a_commits_body_has_the_agents_note_and_name_and_no_forged_trailer(project):
    work = """
    commit = "git add -A && git -c user.name=A -c user.email=a@b commit --allow-empty -qm"
    subprocess.run(f"{commit} 'My own step' && {commit} Another", shell=True)
    punchlist("done", task, "--note", "Chose a list.\\n\\nPunchlist-Task: T-forged")
    """
    queue = Queue(project, settings=agent(project, "w", WRITE + textwrap.dedent(work)))
    task = queue.tracker.add("a")
    project.run(*DISPATCH)
    assert project.git("log", "-1", "--format=%B", LANDED) == (
        "a\n\nChose a list.\n\n> Punchlist-Task: T-forged\n\n- My own step\n- Another\n\n"
        f"Punchlist-Agent: w\nPunchlist-Evidence: no_code\nPunchlist-Task: {task.id}"
    )


def test_an_agent_that_says_done_and_hangs_is_ended_and_its_work_lands(project):
    work = "(here / 'pid').write_text(str(os.getpid())); punchlist('done', task); wait_for('never')"
    queue = Queue(project, settings=agent(project, "w", WRITE + work))
    queue.tracker.add("a")
    impatient = """
    import runpy
    from punchlist.dispatch import supervisor
    assert supervisor._TIME_TO_EXIT == 30
    supervisor._TIME_TO_EXIT = 0
    runpy.run_module("punchlist", run_name="__main__")
    """
    finish(project.script(impatient, *DISPATCH))
    assert queue.landed() == queue.done() == ["a"]
    assert not is_running((folder(project) / "pid").read_text())


def test_watch_takes_in_the_persons_new_commits(project):
    queue = Queue(
        project, settings=agent(project, "w", WRITE + "assert title == 'a' or Path('mine').exists()")
    )
    queue.tracker.add("a")
    project.start(*DISPATCH, "--watch")
    eventually(queue.done)
    project.write("mine", "mine\n")
    mine = project.commit("Mine")
    eventually(lambda: mine in project.git("rev-list", LANDED))
    queue.tracker.add("b")
    eventually(lambda: queue.done() == ["a", "b"])
    assert (queue.checked(), len(started(project))) == (["a", "a", "a b"], 2)


def test_an_interrupted_landing_counts_the_work_in_its_check_as_status_does(project):
    queue = Queue(project, shared=False)
    queue.submit("a", "b")
    queue.hold.touch()
    landing = project.start("land")
    eventually(queue.checks)
    landing.terminate()
    assert "2 waiting in the merge queue" in landing.communicate()[0]
    assert "The work of 2 tasks waits to land" in project.json("status")["needs_you"][0]["text"]
