from punchlist import Route
from support.agents import agent, most_at_once, noted, started
from support.project import python_line


def test_the_first_matching_route_takes_a_task_and_blockers_go_first(project, tracker):
    project.configure(agent(project, "web") + agent(project, "rest"))
    tracker.set_routes([Route("", "frontend and not docs", "web"), Route("pending", "", "rest")])
    tracker.add("api")
    tracker.add("page", tags="frontend", blocked_by=["api"])
    tracker.add("guide", tags="frontend, docs", blocked_by=["page"])
    tracker.add("idea", status="someday")
    summary = project.json("dispatch")
    assert started(project) == [("rest", "api"), ("web", "page"), ("rest", "guide")]
    assert tracker.get("api").proof[:3] == ("text", "rest exited with 0", "attested")
    assert [entry["reason"] for entry in summary["not_run"]] == [
        "no route matches the status 'someday' without tags"
    ]


def test_a_failed_check_is_retried_with_the_failure_in_the_prompt(project, tracker):
    project.write("check.py", "import os, sys; os.path.exists('made') or sys.exit('the file is missing')")
    worker = agent(project, "worker", "if 'the file is missing' in prompt: Path('made').touch()")
    project.configure(f'check = "made"\n[checks]\nmade = {python_line("check.py")}\n{worker}')
    tracker.add("a")
    summary = project.json("dispatch", "--agent", "worker")
    assert (summary["runs"], summary["retries"]) == (2, 1)
    assert tracker.get("a").proof.verdict == "checked"


def test_out_of_retries_a_task_fails_with_the_reason(project, tracker):
    project.configure("[dispatch]\ntask_retries = 1\n" + agent(project, "worker", "sys.exit('no luck')"))
    tracker.add("a", message="Mine")
    tracker.add("b", blocked_by=["a"])
    assert "1 failed, 1 still waiting" in project.run("dispatch", "--agent", "worker", code=1).stdout
    task = tracker.get("a")
    assert (task.status, task.message, len(noted(project))) == ("failed", "Mine", 2)
    assert "no luck" in task.blocked_reason


def test_when_the_retry_budget_is_spent_first_attempts_go_on(project, tracker):
    project.configure(agent(project, "worker", "sys.exit(1)"))
    tracker.add_many({"title": title} for title in "abcd")
    summary = project.json("dispatch", "--agent", "worker", "--total-retries", "1", code=1)
    assert (summary["runs"], len(summary["failed"])) == (5, 4)


def test_concurrency_is_used_and_never_passed(project, tracker):
    waits_for_company = """
        while len((here / "runs.jsonl").read_text().splitlines()) < int(os.environ["COMPANY"]):
            time.sleep(0.02)
    """
    project.configure(agent(project, "worker", waits_for_company))
    tracker.add_many({"title": title} for title in "abcdefg")
    project.run("dispatch", "--agent", "worker", env={"COMPANY": "3"})
    assert most_at_once(project) == 3
    tracker.add_many({"title": title} for title in "hijkl")
    project.run("dispatch", "--agent", "worker", "--concurrency", "-1", env={"COMPANY": "19"})
    assert most_at_once(project) == 5
