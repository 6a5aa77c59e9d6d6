"""Only a task's own faults spend its retries: the base, the machine and the circuit breaker."""

import json

import pytest

from punchlist.dispatch.worker import Worker
from punchlist.landing.base import Base
from punchlist.landing.landing_branch import LandingBranch
from punchlist.model.dispatch import Summary
from support.agents import agent, folder, model_agent, noted, started
from support.internals import context_of
from support.postgres import Server
from support.project import Project, eventually, first_warning, titles

WRITE = "Path(title).write_text(title)\n"
BOTH_WAYS = pytest.mark.parametrize(
    "mode", [("--no-worktrees",), ("--worktrees",)], ids=["one checkout", "clones"]
)


def prepare(project, names, work=WRITE, check=None, *, shared=False, more=""):
    line = f"{{ run = {json.dumps(check)}, shared = {json.dumps(shared)} }}"
    checks = f'check = "c"\n[checks]\nc = {line}\n' if check else ""
    project.configure(checks + agent(project, "w", work) + more)
    tracker = project.tracker()
    tracker.add_many({"title": name} for name in names)
    project.commit()
    return tracker


def numbered(count):
    return [f"t{number}" for number in range(count)]


def dispatch(project, *arguments, code=0):
    return project.json("dispatch", "--agent", "w", *arguments, code=code)


def blames(project, title):
    return [run["blame"] for run in project.json("show", title)["runs"]]


@pytest.mark.parametrize(
    ("broken", "arguments"),
    [("agent", ()), ("agent", ("--task-retries", "0")), ("check", ()), ("check", ("--worktrees",))],
)
def test_a_broken_agent_or_check_fails_no_task_and_a_plain_dispatch_goes_on_after_the_mend(
    project, broken, arguments
):
    mended = folder(project) / "mended"
    work = "(here / 'mended').exists() or sys.exit(f'error {os.getpid()}')\n" * (broken == "agent") + WRITE
    check = f"test -e '{mended}'" if broken == "check" else None
    tracker = prepare(project, numbered(30), work, check)
    summary = dispatch(project, *arguments, code=1)

    assert (len(started(project)) <= 14, summary["failed"], len(tracker.list("ready"))) == (True, [], 30)
    assert [need["kind"] for need in summary["needs_you"]] == ["agent" if broken == "agent" else "base"]
    assert project.json("status")["needs_you"] == summary["needs_you"]
    assert "task" not in blames(project, "t0")
    mended.touch()
    assert len(dispatch(project, *arguments)["done"]) == 30
    assert project.json("status")["needs_you"] == []


@pytest.mark.parametrize(("mode", "retries"), [((), "0"), (("--worktrees",), "1")])
def test_five_hard_tasks_at_the_head_still_fail_and_the_rest_get_done(project, mode, retries):
    hard = [f"hard{number}" for number in range(5)]
    check = 'case "$PUNCHLIST_TITLE" in hard*) exit 1;; esac'
    tracker = prepare(project, [*hard, *numbered(6)], check=check)
    summary = dispatch(project, *mode, "--task-retries", retries, "--concurrency", "1", code=1)
    assert (sorted(titles(tracker.list(status="failed"))), len(summary["done"])) == (hard, 6)
    assert [blames(project, title) for title in hard] == [["task"] * (1 + int(retries))] * 5


def test_the_fallback_takes_over_from_an_agent_that_the_breaker_stopped(project):
    prepare(project, numbered(10), "sys.exit(7)", more='fallback = "spare"\n' + agent(project, "spare"))
    summary = dispatch(project, code=1)
    assert (len(summary["done"]), list(summary["stopped_agents"])) == (10, ["w"])


def test_the_breaker_can_be_turned_off(project):
    prepare(project, numbered(6), "sys.exit(1)", more="[dispatch]\nfailure_streak = -1\ntask_retries = 0")
    assert len(dispatch(project, code=1)["failed"]) == 6


@BOTH_WAYS
def test_a_red_base_starts_no_agent_and_says_why(project, mode):
    prepare(project, ["a"], check="test -e mended || { echo FAILED test_old; false; }", shared=True)
    said = project.run("dispatch", "--agent", "w", *mode, code=1).stdout
    assert ("FAILED test_old" in said, "--red-base" in said, started(project)) == (True, True, [])


def test_under_watch_a_red_base_waits_for_a_new_commit(project):
    tracker = prepare(project, ["a"], check="test -e mended", shared=True)
    project.start("dispatch", "--agent", "w", "--worktrees", "--watch")
    eventually(lambda: project.json("status")["needs_you"])
    assert started(project) == []
    project.write("mended", "")
    project.commit()
    eventually(lambda: tracker.get("a").finished)
    eventually(lambda: not project.json("status")["needs_you"])


def test_a_mended_base_stays_green_although_its_old_failure_is_recent(project):
    tracker = prepare(project, ["a"], check="test -e mended", shared=True)
    worker = Worker(context_of(tracker), Summary(), print)
    base = Base(LandingBranch(worker.context, "main", worker.id).checker, worker.pool)

    def is_green_after_a_look():
        base.is_green("c")
        eventually(lambda: worker.pool.collect() or "base" not in worker.pool)
        base.refresh()
        return not base.red and base.is_green("c")

    with worker.registered():
        assert not is_green_after_a_look()
        project.write("mended", "")
        project.commit()
        assert is_green_after_a_look()


def test_the_base_is_checked_once_for_each_tree(project):
    count = folder(project) / "count"
    tracker = prepare(project, ["a"], check=f"echo >> '{count}'", shared=True)
    dispatch(project, "--worktrees")
    tracker.add("b")
    dispatch(project, "--worktrees")
    assert len(count.read_text()) == 3


def test_on_a_red_base_work_waits_in_the_queue_until_some_turns_the_check_green(project):
    tracker = prepare(project, ["a", "b"], check="test -e fix1 -a -e fix2", shared=True)
    dispatch(project, "--worktrees", "--red-base", code=1)
    assert len(project.json("status")["queued"]) == 2
    tracker.add_many([{"title": "fix1"}, {"title": "fix2"}])
    assert len(dispatch(project, "--worktrees", "--red-base")["done"]) == 4
    assert len(started(project)) == 4


def test_a_base_that_turns_red_in_the_night_is_not_blamed_on_the_work(project):
    down = folder(project) / "down"
    prepare(project, ["a"], WRITE + "(here / 'down').touch()", f"test ! -e '{down}'", shared=True)
    assert dispatch(project, "--worktrees", code=1)["needs_you"][0]["kind"] == "base"
    down.unlink()
    assert (len(dispatch(project, "--worktrees")["done"]), len(started(project))) == (1, 1)


@BOTH_WAYS
def test_a_check_that_cannot_start_is_the_machines_fault(project, mode):
    prepare(project, ["a"], check="no-such-program")
    summary = dispatch(project, *mode, "--task-retries", "0", code=1)
    assert ("not found" in summary["halted"], summary["failed"]) == (True, [])
    assert blames(project, "a") == ([None] if "--worktrees" in mode else ["machine"] * 3)


@pytest.mark.parametrize(
    ("mode", "check", "more"),
    [
        ((), "./tool", ""),
        (("--worktrees",), "./tool", ""),
        (("--worktrees",), "true", '[dispatch]\nsetup = "./tool"'),
        (("--worktrees",), None, '[dispatch]\nsetup = "./tool"'),
    ],
)
def test_work_that_breaks_the_check_or_setup_is_at_fault(project, mode, check, more):
    project.write("tool", "#!/bin/sh\n").chmod(0o755)
    prepare(project, ["a"], "os.remove('tool')", check, more=more)
    dispatch(project, *mode, "--task-retries", "0", code=1)
    assert blames(project, "a") == ["task"]


def test_a_setup_that_fails_once_costs_no_retry(project):
    prepare(project, ["a"], more=f"[dispatch]\nsetup = \"! mkdir '{folder(project)}/once'\"")
    dispatch(project, "--worktrees", "--task-retries", "0")
    assert blames(project, "a") == ["machine", None]


def test_a_flaky_check_in_one_checkout_is_run_again_and_the_agent_is_not(project):
    tracker = prepare(project, ["a"], check=f"! mkdir '{folder(project)}/once'")
    dispatch(project)
    assert (tracker.get("a").proof.flaky, len(started(project))) == (True, 1)


def test_a_stalled_agent_is_tried_again_but_not_for_ever(project):
    project.configure('[agents.w]\ncommand = ["sleep", "600"]\nstall_timeout = 0.2')
    project.tracker().add("a")
    dispatch(project, "--task-retries", "0", code=1)
    assert blames(project, "a") == ["agent", "agent", "task"]


def test_a_dispatch_ends_once_its_agent_has_rested_for_max_cooldown(project, tracker):
    limit = "report(is_error=True, api_error_status=429, result='Try again in 2 hours'); sys.exit(1)"
    project.configure(model_agent(project, "w", limit) + "[dispatch]\nmax_cooldown = 1")
    tracker.add("a")
    assert "max_cooldown" in dispatch(project, code=1)["stopped_agents"]["w"]
    assert (blames(project, "a"), tracker.get("a").ready) == (["agent", "agent"], True)


@BOTH_WAYS
def test_under_watch_work_outlasts_a_database_that_is_down_for_longer_than_a_lease(tmp_path, mode):
    with Server() as server, Project(tmp_path / "p") as project:
        database = f'database = "{server.url}?connect_timeout=1"\n'
        project.configure(database + agent(project, "w", WRITE + "wait_for('go')"))
        project.tracker().add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}])
        project.commit()
        dispatcher = project.start("dispatch", "--agent", "w", "--watch", "--lease", "2s", *mode)
        eventually(lambda: started(project))
        server.crash()
        (folder(project) / "go").touch()
        assert any("Trying again in 4 s" in line for line in dispatcher.stderr)
        server.start()
        eventually(lambda: project.json("show", "b")["state"] == "done")
        assert started(project) == [("w", "a"), ("w", "b")]


@BOTH_WAYS
def test_the_prompt_has_the_rules_and_a_commands_last_words_reach_the_tasks_that_build_on_it(project, mode):
    tracker = prepare(project, ["a", "b"], WRITE + "print('noise\\n' * 99 + 'The port is 8123.')")
    tracker.edit("b", blocked_by="a")
    dispatch(project, *mode)
    prompt = noted(project, "start")[1]["prompt"]
    said = ("The port is 8123.", "Do not weaken tests", "stopping to ask is a good outcome", "follow-up work")
    assert [words for words in said if words not in prompt] == []
    assert prompt.count("noise") < 10


def test_the_next_dispatch_starts_with_other_tasks_than_those_that_tripped_the_breaker(project):
    hard = [f"hard{number}" for number in range(8)]
    prepare(project, [*hard[:5], "easy", *hard[5:]], "sys.exit(title != 'easy')")
    arguments = ("--concurrency", "1", "--task-retries", "0")
    assert dispatch(project, *arguments, code=1)["done"] == []
    summary = dispatch(project, *arguments, code=1)
    assert (len(summary["done"]), len(summary["failed"]), summary["stopped_agents"]) == (1, 8, {})


def test_under_watch_a_new_task_is_the_trial_and_the_wait_is_said(project):
    tracker = prepare(project, numbered(5), "sys.exit(title != 'easy')")
    dispatcher = project.start("dispatch", "--agent", "w", "--watch", "--task-retries", "0")
    assert "5 tasks failed alike" in first_warning(dispatcher)
    tracker.add("easy")
    eventually(lambda: len(tracker.list(status="failed")) == 5)
    assert tracker.get("easy").finished


def test_on_a_red_base_in_one_checkout_tasks_wait_for_the_mend(project):
    tracker = prepare(project, ["a", "fix"], check="test -e fix", shared=True)
    dispatch(project, "--no-worktrees", "--red-base", "--concurrency", "1", "--task-retries", "0")
    assert (blames(project, "a"), tracker.get("a").finished) == (["base", None], True)
