"""Trying the night before it begins, and the checks that a dispatch makes first."""

import pytest

from support.agents import agent, started
from support.shop import HONEST, Shop


def failures(project, *arguments):
    found = project.json("doctor", *arguments, code=1)
    assert not found["ok"]
    return {each["kind"]: each for each in found["findings"] if not each["ok"]}


def test_a_night_that_would_work_runs_no_agent_and_moves_no_branch(project):
    shop = Shop(project)
    shop.add("a", HONEST)
    found = project.json("doctor", "--agent", "w")
    assert [each["kind"] for each in found["findings"]] == [
        "settings",
        "sandbox",
        "git",
        "files",
        "agent",
        "setup",
        "check",
        "outcomes",
    ]
    assert found["ok"] and "outcomes of 1 test" in found["findings"][-1]["text"]
    assert (shop.prompts("a"), project.git("branch", "--format=%(refname:short)")) == ([], "main")


@pytest.mark.parametrize(
    ("settings", "kind", "fix"),
    [
        ("[checks", "settings", "punchlist.toml"),
        ('[dispatch]\nsetup = "exit 3"', "setup", "npm ci"),
        ('check = "c"\n[checks]\nc = { run = "no-such-runner", shared = true }', "check", "npm ci"),
        ('[review]\ntester = "t"\n[agents.t]\ncommand = ["no-such-agent"]', "agent", "Install no-such-agent"),
    ],
)
def test_each_failure_gives_the_line_that_mends_it(project, settings, kind, fix):
    project.write("package.json", '{"scripts": {"test": "jest"}}')
    project.write("package-lock.json", "{}")
    project.configure(f"{settings}\n{agent(project, 'w')}")
    project.commit()
    (failure,) = failures(project, "--agent", "w").values()
    assert failure["kind"] == kind and fix in failure["fix"]


def test_a_dispatch_names_the_uncommitted_files_but_for_those_of_init(project):
    shop = Shop(project)
    shop.add("a", HONEST)
    project.write("AGENTS.md", "")
    project.write("draft.py", "")
    assert "did not see your uncommitted changes to draft.py." in shop.dispatch()


@pytest.mark.parametrize(
    "naming", [{"description": "Follow `docs/design.md`."}, {"paths": ["a.md", "docs/design.md"]}]
)
def test_a_task_that_names_an_uncommitted_file_waits_and_is_a_need(project, naming):
    shop = Shop(project)
    shop.add("a", "cp docs/design.md a.md", **naming)
    shop.add("b", "echo x > b.md")
    project.write("docs/design.md", "Round it")
    assert "git add -- docs/design.md " in failures(project, "--agent", "w")["files"]["fix"]
    shop.dispatch(code=1)
    assert (shop.prompts("a"), shop.tracker.get("b").finished) == ([], True)
    assert "docs/design.md" in project.json("status")["needs_you"][0]["text"]
    project.commit()
    shop.dispatch()
    assert (shop.tracker.get("a").finished, project.json("status")["needs_you"]) == (True, [])


def test_a_refused_dispatch_is_a_need_until_the_next(project, tracker):
    project.configure(agent(project, "w"))
    tracker.add("a")
    project.run("dispatch", "--agent", "nobody", code=1)
    (need,) = project.json("status")["needs_you"]
    assert "nobody" in need["text"] and need["holds_up"] == 1
    project.run("dispatch", "--agent", "w")
    assert (started(project), project.json("status")["needs_you"]) == ([("w", "a")], [])


def test_a_dry_run_starts_only_what_the_paths_let_start(project, tracker):
    project.configure(agent(project, "w"))
    tracker.add_many(
        {"title": title, "paths": [path]}
        for title, path in zip("abc", ("src", "src/b.py", "docs"), strict=True)
    )
    assert [task["title"] for task in project.json("dispatch", "--agent", "w", "--dry-run")["tasks"]] == [
        "a",
        "c",
    ]


def test_an_agent_whose_script_is_not_committed_is_stopped_and_fails_no_task(project):
    shop = Shop(project, settings='[agents.mine]\ncommand = ["sh", "agent.sh"]\n')
    shop.add("a")
    project.write("agent.sh", "echo x > a.md")
    assert "git add -- agent.sh " in failures(project, "--agent", "mine")["agent"]["fix"]
    project.run("dispatch", "--agent", "mine", code=1)
    assert shop.tracker.get("a").ready
    assert "agent.sh, which is not committed" in project.json("status")["needs_you"][0]["text"]
    project.commit()
    project.run("dispatch", "--agent", "mine")
    assert shop.tracker.get("a").finished


def test_the_line_that_commits_files_takes_just_those_whatever_their_names_and_the_folder(project):
    names = [
        "größe.md",
        "my $HOME's `x`.md",
        "-p.md",
        "app/[id]/page.tsx",
        "R&D.md",
        "docs/:a,b.md",
        "st*r.md",
    ]
    Shop(project).add("a", description=f"Follow {', '.join(names)} closely.")
    for name in (*names, "docs/staged.txt", "star.md"):
        project.write(name, "Round it")
    project.git("add", "docs/staged.txt")
    project.git("config", "user.name", "Test")
    project.git("config", "user.email", "test@example.invalid")
    found = project.json("doctor", "--agent", "w", cwd=project.root / "docs", code=1)["findings"]
    [fix] = [each["fix"] for each in found if each["kind"] == "files"]
    assert project.spawn("sh", "-c", fix, cwd=project.root / "docs").wait() == 0
    assert project.git("show", "--format=", "--name-only", "-z").split("\0")[:-1] == sorted(names)
