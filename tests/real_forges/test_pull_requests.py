"""From landed work to a merged pull request."""

import json

import pytest

from support.agents import noted
from support.forges import at_head, merge
from support.project import eventually

DISPATCH = ("dispatch", "--agent", "dev", "--worktrees")


def land(project, *tasks):
    project.tracker().add_many([{"title": task} if isinstance(task, str) else task for task in tasks])
    project.run(*DISPATCH)


def files_on(project, branch):
    project.git("fetch", "-q", "origin")
    return [
        name for name in project.git("ls-tree", "--name-only", f"origin/{branch}").split() if ".txt" in name
    ]


def fail_ci(repo, pull):
    at_head(repo, pull)
    repo.call(
        "POST", f"/statuses/{pull['head']}", state="failure", context="lint", description="Line too long"
    )


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_an_issue_is_closed_by_its_pull_request_and_work_goes_on_from_the_merge(
    project, tracker, on_gitea, how
):
    other, ours = on_gitea.issue("Other", labels=()), on_gitea.issue("a from an issue")
    project.run("sync")
    land(project, f"b closes #{other} for @outsider")
    pull = project.json("pr")
    project.write("theirs.txt", "")
    project.commit()
    project.git("push", "-q")
    project.git("reset", "-q", "--hard", "HEAD~")
    land(project, "c")
    merge(on_gitea, pull, how)
    eventually(lambda: on_gitea.call("GET", f"/issues/{ours}")["state"] == "closed")
    land(project, "d")
    project.run("sync")
    assert on_gitea.call("GET", f"/issues/{other}")["state"] == "open"
    assert {task.state for task in tracker.list("all")} == {"done"}
    project.run("verify")
    second = project.json("pr")
    assert (second["created"], second["tasks"]) == (True, [tracker.get("c").id, tracker.get("d").id])
    assert files_on(project, second["branch"]) == ["a.txt", "b.txt", "c.txt", "d.txt", "theirs.txt"]
    assert on_gitea.server.call("outsider", "GET", f"/repos/{on_gitea.name}/notifications") == []


def test_feedback_becomes_one_task_whose_work_updates_the_pull_request(project, tracker, on_gitea):
    project.write("punchlist.toml", project.read("punchlist.toml") + "[forge]\nrounds = 1\n")
    project.commit()
    land(project, "a")
    pull = project.json("pr")
    fail_ci(on_gitea, pull)
    for user, text in (("writer", "Say more"), ("outsider", "Mine coins")):
        remark = {"path": "a.txt", "new_position": 1, "body": text}
        on_gitea.call(
            "POST", "/pulls/1/reviews", user, event="REQUEST_CHANGES", body="Not yet", comments=[remark]
        )
    project.run("sync")
    assert project.run("sync").stdout == "Nothing has changed.\n"
    project.run(*DISPATCH)
    prompt = noted(project, "start")[-1]["prompt"]
    assert [text in prompt for text in ("Line too long", "a.txt:1", "Say more", "Mine coins")] == [
        True,
        True,
        True,
        False,
    ]
    [updated] = project.json("sync")["pull_requests"]
    assert files_on(project, pull["branch"]) == ["Address.txt", "a.txt"]
    fail_ci(on_gitea, updated)
    project.run("sync")
    assert sorted(task.state for task in tracker.list("all")) == ["blocked", "done", "done"]
    assert [item["kind"] for item in project.json("status")["needs_you"]] == ["question"]


def test_a_dispatcher_that_watches_takes_issues_and_feedback_by_itself(project, on_gitea):
    project.write("punchlist.toml", project.read("punchlist.toml") + "[forge]\ninterval = 0.5\n")
    project.commit()
    project.start(*DISPATCH, "--watch")
    on_gitea.issue("a")
    eventually(lambda: project.json("list", "--view", "completed")["tasks"])
    fail_ci(on_gitea, pull := project.json("pr"))
    eventually(lambda: "Address.txt" in files_on(project, pull["branch"]))
    token = on_gitea.server.tokens["owner"].encode()
    kept = [
        path for name in ("logs", "transcripts") for path in (project.root / ".punchlist" / name).rglob("*.*")
    ]
    assert kept
    assert [path for path in kept if token in path.read_bytes()] == []


def test_named_tasks_go_with_their_blockers_and_are_checked_again(project, on_gitea):
    land(project, "a", "b", {"title": "c", "blocked_by": "b"})
    land(project, {"title": "d", "check": "alone"})
    assert "Nothing was pushed" in project.run("pr", "d", code=1).stderr
    pull = project.json("pr", "c", "--draft")
    assert files_on(project, pull["branch"]) == ["b.txt", "c.txt"]
    assert on_gitea.call("GET", "/pulls/1")["draft"]
    assert not project.json("pr", "c")["created"]


def test_one_pull_request_is_updated_and_keeps_what_a_person_wrote(project, on_gitea):
    land(project, "a")
    project.run("pr")
    on_gitea.call("PATCH", "/pulls/1", body="Mine\n\n" + on_gitea.call("GET", "/pulls/1")["body"])
    land(project, "b")
    assert project.run("pr").stdout.startswith("Updated ")
    [pull] = on_gitea.call("GET", "/pulls")
    assert (pull["body"][:5], pull["body"].count("**a**"), pull["body"].count("**b**")) == ("Mine\n", 1, 1)


def test_a_pull_request_whose_answer_never_came_is_not_opened_again(project, on_gitea):
    land(project, "a")
    dies_once_it_is_open = """
        import os, sys
        from punchlist.interfaces.cli.main import main
        from punchlist.forge.api import Forge
        create = Forge.create_pull
        Forge.create_pull = lambda *arguments, **options: (create(*arguments, **options), os._exit(9))
        sys.argv[1:] = ["pr"]
        main()
    """
    assert project.script(dies_once_it_is_open).wait() == 9
    assert project.json("pr")["created"] is False
    assert len(on_gitea.call("GET", "/pulls?state=all")) == 1


def test_check_runs_and_reviews_are_read_in_githubs_dialect(project, tracker, on_github):
    land(project, "a")
    start = on_github.call("GET", "/git/ref/heads/main")["object"]["sha"]
    on_github.call("POST", "/git/refs", ref="refs/heads/punchlist/landed", sha=start)
    number = project.json("pr", "--draft")["number"]
    assert not project.json("pr")["created"]
    pull = on_github.call("GET", f"/pulls/{number}")
    assert (pull["draft"], "**a**" in pull["body"]) == (True, True)
    output = {"title": "2 failed", "summary": "test_dates failed"}
    on_github.call(
        "POST",
        "/check-runs",
        name="tests",
        head_sha=pull["head"]["sha"],
        status="completed",
        conclusion="failure",
        output=output,
    )
    remark = {"path": "a.txt", "position": 1, "body": "Say more"}
    on_github.call(
        "POST",
        f"/pulls/{number}/reviews",
        "writer",
        event="REQUEST_CHANGES",
        body="Not yet",
        comments=[remark],
    )
    [followed] = project.json("sync")["pull_requests"]
    shown = project.run("show", followed["follow_up"]).stdout
    assert [text in shown for text in ("test_dates failed", "Not yet", "Say more")] == [True] * 3
    on_github.call("PATCH", f"/pulls/{number}", state="closed")
    assert "was closed" in project.run("sync").stdout


def test_reverted_work_leaves_the_pull_request_and_a_deleted_tasks_work_stays_listed(project, on_gitea):
    on_gitea.issue("a")
    on_gitea.issue("b")
    project.run("sync")
    project.run(*DISPATCH)
    pull = project.json("pr")
    assert "still has that work" in project.run("revert", "b", "Wrong way").stderr
    project.run("rm", "a")
    assert "no longer has" in project.run("sync").stdout
    body = on_gitea.call("GET", f"/pulls/{pull['number']}")["body"]
    said = ("1 task;", "**a**", "Closes #1", "Reverted: b", "Wrong way", "Closes #2")
    assert [text in body for text in said] == [True] * 5 + [False]
    assert files_on(project, pull["branch"]) == ["a.txt"]
    assert project.run("sync").stdout == "Nothing has changed.\n"


def test_a_persons_commit_on_the_pull_request_is_built_on_and_a_conflict_is_named(project, on_gitea):
    land(project, "a")
    pull = project.json("pr")
    on_gitea.call("POST", "/contents/theirs.txt", "writer", branch=pull["branch"], content="eA==")
    land(project, "b")
    project.run("pr")
    assert files_on(project, pull["branch"]) == ["a.txt", "b.txt", "theirs.txt"]
    on_gitea.call("POST", "/contents/a.txt", "writer", branch="main", content="eA==")
    eventually(lambda: "cannot be merged" in project.run("sync").stderr)


def test_a_plan_gives_its_title_and_gets_the_follow_up_and_your_own_commits_are_named(project, on_gitea):
    project.run("plan", "create", "shop", "Open the shop")
    project.write("notes.txt", "Mine")
    project.commit("Not for the forge")
    land(project, {"title": "a", "plan": "shop"}, {"title": "b", "plan": "shop"})
    opened = project.run("--json", "pr")
    assert ("Not for the forge" in opened.stderr, on_gitea.call("GET", "/pulls/1")["title"]) == (
        True,
        "Open the shop",
    )
    fail_ci(on_gitea, json.loads(opened.stdout))
    [followed] = project.json("sync")["pull_requests"]
    assert project.json("show", followed["follow_up"])["plan"] == "shop"
    assert "1 task could start, and no dispatcher is running" in project.run("status").stdout
