import json
import os
import pty
import signal
import time

import psutil
import pytest

from support.agents import agent, folder, model_agent, noted, started
from support.project import eventually, is_gone, python_line

DISPATCH = ("dispatch", "--agent", "w")
LIMIT = "report(is_error=True, api_error_status=429, result='Try again in {}'); sys.exit(1)"
LEAVE_A_CHILD = """
child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], start_new_session=True)
(here / 'draft').write_text(str(child.pid)); (here / 'draft').rename(here / 'child')
"""


def events(project, *arguments, code=0):
    return list(
        map(json.loads, project.run(*DISPATCH, "--events", *arguments, code=code).stdout.splitlines())
    )


def child_of_agent(project):
    path = folder(project) / "child"
    eventually(path.exists)
    return int(path.read_text())


@pytest.mark.parametrize("body", ["", "print('done')", "report(result='done')"])
def test_a_model_that_moves_nothing_has_failed_although_the_check_passes(project, tracker, body):
    project.configure(f'check = "ok"\n[checks]\nok = {python_line("-V")}\n' + model_agent(project, "w", body))
    tracker.add("a")
    project.run(*DISPATCH, "--task-retries", "0", code=1)
    assert tracker.get("a").status == "failed"


def test_a_limit_rests_the_agent_until_its_reset_and_spends_no_retry(project, tracker):
    body = f"if not (here / 'once').exists(): (here / 'once').touch(); {LIMIT.format('1.5s')}\npunchlist('done', task)"
    project.configure(model_agent(project, "w", body))
    tracker.add("a")
    _, limited, again, _, summary = events(project, "--task-retries", "0")
    assert (limited["event"], limited["seconds"], again["attempt"], summary["retries"]) == (
        "limited",
        1.5,
        1,
        0,
    )


def test_the_rest_is_bounded_and_the_fallback_takes_over(project, tracker):
    limited = model_agent(project, "w", LIMIT.format("9 days"), 'fallback = "spare"')
    project.configure(limited + agent(project, "spare"))
    tracker.add_many({"title": title} for title in "ab")
    assert events(project, "--concurrency", "1")[1]["seconds"] == 6 * 3600
    assert started(project) == [("w", "a"), ("spare", "a"), ("spare", "b")]


def test_a_good_run_that_quotes_a_limit_causes_no_wait(project, tracker):
    body = "punchlist('done', task); report(result='I handle: 429 rate limit, try again in 2 hours')"
    project.configure(model_agent(project, "w", body))
    tracker.add_many({"title": title} for title in "ab")
    assert [event.get("seconds") for event in events(project, "--concurrency", "1")[:-1]] == [None] * 4


@pytest.mark.parametrize("trouble", ["key", "program"])
def test_a_bad_key_or_a_missing_program_stops_the_agent_and_fails_no_task(project, tracker, trouble):
    bad_key = model_agent(
        project, "w", "report(is_error=True, api_error_status=401, result='No'); sys.exit(1)"
    )
    project.configure(bad_key if trouble == "key" else '[agents.w]\ncommand = ["no-such-program"]')
    tracker.add_many({"title": str(number)} for number in range(9))
    said = project.run(*DISPATCH, code=1).stdout
    assert said.count("was refused" if trouble == "key" else "was not found") == 1
    assert len(tracker.list("ready")) == 9
    assert len(started(project)) <= 3


def test_retries_back_off_and_minus_one_is_unlimited(project, tracker):
    project.configure(
        agent(project, "w", "sys.exit(attempt != '3')") + "[dispatch]\ntask_retries = -1\ntotal_retries = -1"
    )
    tracker.add_many({"title": str(number)} for number in range(6))
    retries = [event for event in events(project) if event["event"] == "retry"]
    assert len({event["seconds"] for event in retries}) == 12
    assert all(event["attempt"] / 2 <= event["seconds"] <= event["attempt"] for event in retries)


def test_an_agent_that_gives_up_fails_the_dispatch_without_a_retry(project, tracker):
    project.configure(agent(project, "w", "punchlist('edit', task, '--status', 'failed')"))
    tracker.add("a")
    assert project.json(*DISPATCH, code=1)["runs"] == 1


def test_a_question_waits_for_a_person_whose_answer_reaches_the_next_run(project, tracker):
    project.configure(
        agent(project, "w", "'Answer: Blue' in prompt or punchlist('block', task, 'Which colour?')")
    )
    tracker.add("a")
    assert "Which colour?" in project.run(*DISPATCH).stdout.split("Needs you")[1]
    assert project.json(*DISPATCH)["runs"] == 0
    project.run("reopen", "a", "Blue")
    assert len(project.json(*DISPATCH)["done"]) == 1


@pytest.mark.parametrize("ending", ["success", "timeout", "Ctrl-C"])
def test_no_child_of_an_agent_outlives_its_run(project, tracker, ending):
    rest = (
        ""
        if ending == "success"
        else "signal = __import__('signal'); signal.signal(15, signal.SIG_IGN); time.sleep(600)"
    )
    project.configure(agent(project, "w", LEAVE_A_CHILD + rest, "timeout = 2" * (ending == "timeout")))
    tracker.add("a", status="coding")
    dispatcher = project.start(*DISPATCH, "--task-retries", "0")
    child = child_of_agent(project)
    if ending == "Ctrl-C":
        dispatcher.send_signal(signal.SIGINT)
    code, status = {"success": (0, "done"), "timeout": (1, "failed"), "Ctrl-C": (130, "coding")}[ending]
    assert (dispatcher.wait(), tracker.get("a").status) == (code, status)
    assert eventually(lambda: is_gone(child))


def test_after_kill_9_the_next_dispatcher_recovers_and_the_old_run_cannot_finish(project, tracker):
    first = "if not (here / 'child').exists():\n" + LEAVE_A_CHILD.replace("\n", "\n  ") + "time.sleep(600)\n"
    project.configure(agent(project, "w", first + "wait_for('go')"))
    tracker.add("a")
    killed = project.start(*DISPATCH)
    child, old = child_of_agent(project), tracker.get("a")
    killed.kill()
    killed.wait()

    following = project.start(*DISPATCH)
    eventually(lambda: len(started(project)) == 2)
    assert eventually(lambda: is_gone(child))
    assert (
        project.json("done", "a", "--claim", old.token, "--as", old.owner, code=1)["error"]["code"]
        == "not_owner"
    )
    (folder(project) / "go").touch()
    assert following.wait() == 0
    assert [run["outcome"] for run in project.json("show", "a")["runs"]] == ["interrupted", "done"]
    events = project.json("log")["events"]
    assert [event["actor"] for event in events if event["action"] == "released"] == ["recovery"]


def test_a_dispatcher_in_another_workspace_recovers_a_dead_ones_claims_too(project, tracker):
    project.configure(agent(project, "w", "if title == 'a': wait_for('never')"))
    tracker.add("a")
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: started(project))
    dispatcher.kill()
    dispatcher.wait()
    project.tracker(workspace="other").add("b")
    project.run(*DISPATCH, "--workspace", "other")
    assert tracker.get("a").ready


def test_a_run_is_ended_once_its_claim_is_taken(project, tracker):
    project.configure(agent(project, "w", "wait_for('never')"))
    tracker.add("a")
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: started(project))
    tracker.cancel("a", force=True)
    assert "someone else ended its claim" in dispatcher.communicate()[0]
    assert tracker.get("a").state == "cancelled"


def test_a_dispatcher_that_nobody_listens_to_stops_and_says_so(project, tracker):
    project.configure(agent(project, "w", "wait_for('never')"))
    tracker.add("a")
    reader, writer = os.pipe()
    os.close(reader)
    assert project.start(*DISPATCH, stdout=writer).wait() == 130
    os.close(writer)
    assert tracker.get("a").ready


def test_two_dispatchers_share_a_project(project, tracker):
    project.configure(agent(project, "w", "wait_for('go')"))
    tracker.add_many({"title": str(n), "blocked_by": [str(n - 8)] * (n >= 8)} for n in range(30))
    both = [project.start(*DISPATCH) for _ in range(2)]
    eventually(lambda: len(started(project)) == 6)
    (folder(project) / "go").touch()
    assert [dispatcher.wait() for dispatcher in both] == [0, 0]
    assert len(started(project)) == len(tracker.list("completed")) == 30


def test_a_gigabyte_of_output_fills_neither_the_log_nor_memory(project, tracker):
    flood = "for _ in range(1024): sys.stdout.write('{' * 2**20)\nprint(); punchlist('done', task); report()"
    project.configure(model_agent(project, "w", flood))
    tracker.add("a")
    dispatcher, peak = psutil.Process(project.start(*DISPATCH).pid), 0
    while not (ended := os.waitpid(dispatcher.pid, os.WNOHANG))[0]:
        peak = max(peak, dispatcher.memory_info().rss)
        time.sleep(0.02)
    log = project.root / project.json("show", "a")["runs"][0]["log"]
    start, cut, end = log.read_bytes().split(b"\n", 2)
    log.unlink()
    assert (ended[1], len(start), len(end), end.endswith(b'{"type": "result"}\n')) == (0, 10**7, 10**7, True)
    assert cut.startswith(b"[1,053,74")
    assert peak < 200_000_000


def test_the_summary_adds_up_the_cost_and_max_cost_stops_new_runs(project, tracker):
    body = "punchlist('done', task); report(total_cost_usd=0.75, usage={'input_tokens': 900, 'output_tokens': 100})"
    project.configure(model_agent(project, "w", body))
    tracker.add_many({"title": title} for title in "abc")
    said = project.run(*DISPATCH, "--concurrency", "1", "--max-cost", "1").stdout
    assert "2,000 tokens, $1.50" in said
    assert "c: the cost limit was reached" in said


def test_watch_waits_for_new_work_and_a_terminal_gets_a_live_display(project, tracker):
    project.configure(agent(project, "w", "wait_for('go')"))
    screen, terminal = pty.openpty()
    dispatcher = project.start(*DISPATCH, "--watch", stdout=terminal, env={"TERM": "xterm", "COLUMNS": "100"})
    shown = bytearray()

    def wait_to_see(*texts):
        eventually(
            lambda: shown.extend(os.read(screen, 65536)) or all(text.encode() in shown for text in texts)
        )

    wait_to_see("0 of 0 done, waiting")
    tracker.add("[red]late[/red]")
    wait_to_see("[red]late[/red]", "attempt 1", "0 of 1 done, 1 running")
    (folder(project) / "go").touch()
    wait_to_see("1 of 1 done")
    dispatcher.terminate()
    wait_to_see("Interrupted: 1 done")
    assert len(noted(project, "end")) == 1
    os.close(screen)
    os.close(terminal)


def test_an_event_with_values_of_the_wrong_kind_harms_nothing(project, tracker):
    body = "punchlist('done', task); report(result=5, total_cost_usd='x', usage={'input_tokens': 1.5})"
    project.configure(model_agent(project, "w", body))
    tracker.add("a")
    summary = project.json(*DISPATCH)
    assert (len(summary["done"]), summary["cost"], summary["tokens"]) == (1, None, 1)
