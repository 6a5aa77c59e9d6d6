"""Plans, verifying and reminders, from Python and the command line."""

from support.project import eventually, python_line, refused


def verdicts(findings):
    return {finding.task.title: finding.task.proof.verdict for finding in findings}


def test_a_plan_closes_only_when_its_tasks_are_finished(project, tracker):
    tracker.create_plan("v1", "The first")
    tracker.add("theirs", plan="v1", assignee="kim")
    tracker.add("anyone's", plan="v1", priority=0)
    assert tracker.next(plan="v1", assignee="kim").title == "theirs"
    assert project.json("next", "--assignee", "kim", "--include-unassigned")["title"] == "anyone's"
    with refused("plan_unfinished"):
        tracker.close_plan("v1")
    tracker.complete("theirs", "text:did it")
    tracker.cancel("anyone's")
    assert project.run("plan", "show", "v1").stdout.startswith("v1: The first (open, 1 of 2 done)\n")
    assert project.json("plan", "close", "v1")["status"] == "closed"
    assert tracker.archive_plan("v1") == tracker.plans("archived")[0] == tracker.plan("v1")
    assert project.json("plan", "list") == {"plans": [], "total": 0}


def test_verify_marks_what_has_decayed_and_what_holds_again(project):
    project.write("check.py", "open('kept.txt')")
    project.configure(f"[checks]\nkept = {python_line('check.py')}")
    project.write("kept.txt", "")
    tracker = project.tracker()
    for title, proof in (("file", "file:kept.txt"), ("word", "text:trust me"), ("check", None)):
        tracker.complete(tracker.add(title, plan="v1", check=None if proof else "kept").id, proof)
    tracker.complete(tracker.add("apart").id)
    good = {"file": "found", "word": "attested", "check": "checked"}
    assert verdicts(tracker.verify("v1")) == good

    (project.root / "kept.txt").unlink()
    said = project.run("verify", "v1", code=1).stdout
    assert said.count("Decayed: ") == 2
    assert "exited with 1" in said
    assert "(decayed)" in project.read()
    assert tracker.get("check").state == "done"

    project.write("kept.txt", "")
    assert project.json("verify")["total"] == 4
    assert verdicts(tracker.verify("v1")) == good


def test_a_commit_that_no_ref_reaches_any_more_has_decayed(project, tracker):
    project.write(".gitignore", "*.md\n")
    project.commit()
    tracker.complete(tracker.add("a").id, f"commit:{project.commit('Later')}")
    project.git("reset", "-q", "--hard", "HEAD~")
    (finding,) = tracker.verify()
    assert finding.decayed
    assert "No branch or tag" in finding.reason


def test_a_shared_check_runs_once_even_when_it_fails(project):
    project.write("check.py", "open('runs', 'a').write('x'); raise SystemExit(1)")
    project.configure(f'check = "all"\n[checks]\nall = {{ run = {python_line("check.py")}, shared = true }}')
    project.write(
        "AGENT_TASKS.md", "| Task Name | Status |\n|-|-|\n| a | done |\n| b | done |\n| c | done |\n"
    )
    project.commit()
    assert set(verdicts(project.tracker().verify()).values()) == {"decayed"}
    assert project.read("runs") == "x"


def test_a_reminder_is_shown_once_it_is_due_and_comes_round_again(project, tracker):
    project.run("add", "later", "--defer", "2099-01-01")
    project.run("next", code=3)
    project.run("add", "water the plants", "--defer", "0.2s", "--every", "1d")
    eventually(tracker.next)
    assert "Due since" in project.run("next").stdout
    assert "## Due\n- T-" in project.run("prime").stdout
    assert "comes due again" in project.run("done", "water the plants").stdout
    assert tracker.get("water the plants").availability == "deferred"
