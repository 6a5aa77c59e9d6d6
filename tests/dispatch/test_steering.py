import psutil
import pytest

from support.agents import agent, folder, model_agent, noted, started
from support.project import eventually, first_warning, python_line, refused


def running(project, body, *flags, declare=agent, settings=""):
    project.configure(declare(project, "dev", body, settings))
    project.commit()
    tracker = project.tracker()
    tracker.add("a")
    dispatcher = project.start("dispatch", "--agent", "dev", "--task-retries", "0", *flags)
    eventually((folder(project) / "working").exists)
    return tracker, dispatcher


def outcomes(project):
    return [run["outcome"] for run in project.json("show", "a")["runs"]]


WORKS_UNTIL_TOLD = """
    if 'Use tabs' not in prompt:
        Path('half.txt').touch()
        punchlist('comment', task, 'A note to self', '--now')
        (here / 'working').touch()
        time.sleep(600)
    assert Path('half.txt').exists()
"""


@pytest.mark.parametrize("flags", [(), ("--worktrees",)])
def test_a_comment_that_cannot_wait_starts_the_agent_again_in_the_same_run(project, flags):
    _, dispatcher = running(project, WORKS_UNTIL_TOLD, *flags)
    assert project.json("comment", "a", "Mind the docs")["delivery"] == "next_prompt"
    assert len(started(project)) == 1
    assert project.json("comment", "a", "Use tabs", "--now")["delivery"] == "now"
    assert dispatcher.wait() == 0
    assert (outcomes(project), len(started(project))) == (["done"], 2)
    lead = noted(project, "start")[1]["prompt"].partition("# Task")[0]
    assert ("Mind the docs" in lead, "A note to self" in lead) == (True, False)


def test_a_stopped_run_keeps_its_work_and_its_retries(project):
    tracker, dispatcher = running(project, WORKS_UNTIL_TOLD, "--worktrees")
    assert tracker.stop("a", "Wrong way").blocked_reason == "ann stopped its run: Wrong way"
    assert dispatcher.wait() == 0
    with refused("not_running"):
        tracker.stop("a")
    tracker.reopen("a", "Use tabs")
    project.run("dispatch", "--agent", "dev", "--worktrees", "--task-retries", "0")
    assert outcomes(project) == ["stopped", "done"]


def test_no_run_starts_during_a_pause_and_the_one_in_progress_ends_well(project):
    body = "assert punchlist('pause') == 1; (here / 'working').touch(); wait_for('go')"
    tracker, dispatcher = running(project, body, "--concurrency", "1")
    project.run("--workspace", "other", "pause")
    tracker.add("b")
    (folder(project) / "go").touch()
    assert "paused" in first_warning(dispatcher)
    assert (tracker.get("a").state, tracker.get("b").ready) == ("done", True)
    assert "punchlist resume" in project.run("status").stdout
    project.run("--workspace", "other", "resume")
    assert (dispatcher.wait(), tracker.get("b").state) == (0, "done")


def test_a_model_cannot_finish_before_it_has_heard_a_comment(project):
    body = """
        (here / 'working').touch()
        wait_for('go')
        first = subprocess.run(['punchlist', 'done', task], capture_output=True, text=True)
        assert first.returncode == 1 and 'Use tabs' in first.stderr
        assert punchlist('done', task) == 0
        report(result='Done')
    """
    tracker, dispatcher = running(project, body, declare=model_agent)
    assert project.json("comment", "a", "Use tabs")["delivery"] == "next_tool_call"
    (folder(project) / "go").touch()
    assert (dispatcher.wait(), tracker.get("a").state, len(noted(project, "end"))) == (0, "done", 1)


def test_the_cost_of_a_run_in_progress_counts_against_the_dispatch(project):
    body = "report(total_cost_usd=3); (here / 'working').touch(); wait_for('go'); punchlist('done', task)"
    tracker, dispatcher = running(project, body, "--max-cost", "2", declare=model_agent)
    eventually(lambda: [run.cost for run in tracker.status().runs] == [3])
    tracker.add("b")
    project.run("comment", "b", "This makes the dispatcher look once more")
    (folder(project) / "go").touch()
    assert "the cost limit was reached" in dispatcher.communicate()[0]
    assert started(project) == [("dev", "a")]


def test_a_run_is_ended_at_its_agents_max_cost(project):
    body = "(here / 'working').touch(); report(total_cost_usd=3); time.sleep(600)"
    tracker, dispatcher = running(project, body, declare=model_agent, settings="max_cost = 2")
    assert dispatcher.wait() == 1
    assert "max_cost of $2" in tracker.get("a").blocked_reason


WAITING_CHECK = """
    import os, time
    open('checking', 'w')
    while not os.path.exists('go'):
        time.sleep(0.02)
"""


def checking(project):
    project.write("check.py", WAITING_CHECK)
    project.configure(f"[checks]\nslow = {python_line('check.py')}\n" + agent(project, "dev"))
    project.run("add", "a", "--check", "slow")
    dispatcher = project.start("dispatch", "--agent", "dev", "--task-retries", "0")
    eventually((project.root / "checking").exists)
    return dispatcher


def test_a_comment_that_cannot_wait_is_heard_although_the_check_had_begun(project):
    dispatcher = checking(project)
    project.run("comment", "a", "Use tabs", "--now")
    project.write("go", "")
    assert (dispatcher.wait(), outcomes(project)) == (0, ["interrupted", "done"])
    assert "Use tabs" in noted(project, "start")[1]["prompt"]
    assert "only after `reopen`" in project.run("comment", "a", "Too late").stdout


def test_stop_ends_the_check_too(project):
    dispatcher = checking(project)
    project.run("stop", "a")
    assert (dispatcher.wait(), outcomes(project)) == (0, ["stopped"])


def test_the_agent_of_a_killed_dispatcher_is_not_said_to_listen_and_can_be_stopped(project):
    _, dispatcher = running(project, WORKS_UNTIL_TOLD)
    [orphan] = psutil.Process(dispatcher.pid).children()
    dispatcher.kill()
    dispatcher.wait()
    assert project.json("comment", "a", "Use tabs", "--now")["delivery"] == "next_prompt"
    project.run("stop", "a")
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE


def test_a_dry_run_knows_of_a_pause(project):
    project.configure(agent(project, "dev"))
    project.run("add", "a")
    project.run("pause")
    assert "dispatch is paused" in project.run("dispatch", "--agent", "dev", "--dry-run").stdout
