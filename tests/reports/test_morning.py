"""What needs me, what should I read before I merge, and how do I merge."""

import shlex

from support.queued_work import Queue
from support.shop import HONEST, Shop, append


def test_unmerged_work_is_listed_least_proven_first_until_it_is_merged(project):
    shop = Shop(project)
    shop.add("proven", HONEST)
    shop.add(
        "tidy",
        append("other.py", "LIMIT = 3\n")
        + "finish --no-test 'Nothing uses it yet.' --note 'Mind the limit.'",
    )
    shop.dispatch()
    first, second = project.json("status")["unmerged"]
    assert (first["title"], first["level"], first["note"], first["files"]) == (
        "tidy",
        "unproven",
        "Mind the limit.",
        ["other.py"],
    )
    assert second["commit"] == shop.tracker.get("proven").proof.value
    said = project.run("status").stdout
    assert (
        said.index("Nothing uses it yet.")
        < said.index("Mind the limit.")
        < said.index("proven (by test_discount)")
    )
    assert "To merge: git merge punchlist/landed" in said
    project.git("cherry-pick", first["commit"])
    assert [each["title"] for each in project.json("status")["unmerged"]] == ["proven"]


def test_a_need_says_what_it_holds_up_and_its_command_works_in_its_workspace(project):
    tracker = project.tracker(workspace="my board")
    tracker.add_many(
        [
            {"title": "a"},
            {"title": "b", "blocked_by": "a"},
            {"title": "c", "blocked_by": "b"},
            {"title": "later", "status": "on-hold"},
        ]
    )
    tracker.block("a", "Which salt?")
    needs = {each["title"]: each for each in project.json("--workspace", "my board", "status")["needs_you"]}
    assert [(each["kind"], each["holds_up"]) for each in (needs["a"], needs["later"])] == [
        ("question", 2),
        ("held", 0),
    ]
    project.run(*shlex.split(needs["a"]["command"])[1:])
    assert tracker.get("a").ready


def test_work_that_was_left_in_the_queue_comes_with_the_command_that_lands_it(project):
    Queue(project).submit("a")
    [need] = project.json("status")["needs_you"]
    assert (need["kind"], need["command"]) == ("queue", "punchlist land")
    project.run("land")
    assert project.json("status")["needs_you"] == []


def test_the_command_that_merges_checks_the_work_beside_new_commits_and_on_its_own_branch(project):
    def command():
        return project.run("status").stdout.partition("To merge: ")[2].splitlines()[0]

    shop = Shop(project, check="true")
    shop.add("a", HONEST)
    shop.dispatch()
    project.git("commit", "--allow-empty", "-m", "Mine")
    assert command() == "punchlist land && git merge punchlist/landed"
    project.run("land")
    project.git("switch", "-c", "side")
    assert command() == "git switch main && git merge punchlist/landed"


def test_work_for_another_branch_is_listed_too(project):
    shop = Shop(project, check="true", files={".gitignore": "AGENT_TASKS.md\n"})
    for branch in ("one", "two"):
        project.git("switch", "-c", branch, "main")
        shop.add(branch, HONEST)
        shop.dispatch()
    project.git("switch", "one")
    found = {each["title"]: each["branch"] for each in project.json("status")["unmerged"]}
    assert found == {"one": "punchlist/landed", "two": "punchlist/for/two"}
    assert "To merge: git switch two && git merge punchlist/for/two" in project.run("status").stdout


def test_rejected_work_and_the_revert_of_merged_work_come_first_among_what_is_to_merge(project):
    def unmerged():
        return [(each["title"], each["caution"]) for each in project.json("status")["unmerged"]]

    project.write(".gitignore", "AGENT_TASKS.md\n")
    queue = Queue(project)
    queue.submit("merged")
    project.run("land")
    project.git("merge", "punchlist/landed")
    queue.submit("good", "rejected", "gone")
    project.run("land")
    project.run("--as", "ann", "reject", "rejected", "Too slow")
    for title in ("gone", "merged"):
        project.run("revert", title, "No")
    assert unmerged() == [
        ("rejected", "ann rejected it after it had landed: Too slow"),
        ("merged", "This takes out work that you have merged."),
        ("good", None),
    ]


def test_a_squash_that_the_checkout_lacks_shows_each_of_its_tasks(project):
    """So it is on one host, after a person has squashed and pushed from another."""
    Queue(project).submit("a", "b")
    project.run("land")
    messages = project.git("log", "--format=%B", "HEAD..punchlist/landed")
    squash = project.git("commit-tree", "punchlist/landed^{tree}", "-p", "HEAD", "-m", messages)
    project.git("update-ref", "refs/heads/punchlist/landed", squash)
    assert sorted(each["title"] for each in project.json("status")["unmerged"]) == ["a", "b"]
