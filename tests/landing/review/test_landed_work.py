import pytest

from support.agents import noted
from support.project import refused, titles

DISPATCH = ("dispatch", "--agent", "dev", "--worktrees")


def landed(project):
    return {
        name for name in project.git("ls-tree", "--name-only", "punchlist/landed").split() if ".txt" in name
    }


def test_a_landed_task_that_is_reopened_with_a_reason_is_not_done_again_unchanged(project, reviewed):
    tracker = reviewed("", "Path('a.txt').write_text('the same')")
    tracker.add("a")
    project.run(*DISPATCH)
    tracker.reopen("a", "You skipped the test")
    project.run(*DISPATCH, "--task-retries", "0", code=1)
    lead = noted(project, "start")[-1]["prompt"].partition("# Task")[0]
    assert "You skipped the test" in lead
    assert "has landed on punchlist/landed" in lead
    assert tracker.get("a").status == "failed"


def test_rejected_work_that_others_built_on_gets_a_follow_up_with_its_comments(project, reviewed):
    tracker = reviewed("")
    tracker.add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}])
    project.run(*DISPATCH)
    assert tracker.reject("b", "Too slow").ready
    project.run(*DISPATCH)
    tracker.comment("a", "This line", path="a.txt", line=1)
    follow_up = tracker.reject("a", "Handle empty input")
    assert (follow_up.title, follow_up.ready, tracker.get("a").state) == ("Rework: a", True, "done")
    project.run(*DISPATCH)
    prompt = noted(project, "start")[-1]["prompt"]
    assert "Handle empty input" in prompt
    assert "a.txt:1: This line" in prompt


def test_a_revert_takes_out_what_was_built_on_it_only_when_told_to(project, reviewed):
    tracker = reviewed('when = "never"')
    tracker.add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}, {"title": "c"}])
    project.run(*DISPATCH)
    with refused("dependent_started", "--cascade"):
        tracker.revert("a", "Wrong approach")
    assert titles(tracker.revert("a", "Wrong approach", cascade=True)) == ["a", "b"]
    assert landed(project) == {"c.txt"}
    assert [(task.title, task.waiting) for task in tracker.list(status="blocked")] == [("a", 0), ("b", 1)]
    assert (tracker.get("a").blocked_reason, tracker.submission("a").state) == ("Wrong approach", "reverted")
    with refused("not_landed"):
        tracker.revert("a", "Again")

    tracker.reopen_many(["a", "b"])
    project.run(*DISPATCH)
    assert "was reverted" in noted(project, "start")[-2]["prompt"]
    assert landed(project) == {"a.txt", "b.txt", "c.txt"}


def test_a_revert_that_conflicts_or_fails_the_check_changes_nothing(project, reviewed):
    body = """
        if title == 'mend':
            os.remove('bad')
        else:
            Path('same.txt').write_text(title)
    """
    tracker = reviewed("", body)
    project.write("bad", "")
    project.commit()
    for title in ("mend", "first", "second"):
        tracker.add(title)
        project.run(*DISPATCH, "--red-base")
    tip = project.git("rev-parse", "punchlist/landed")
    with refused("cannot_revert", "same.txt"):
        tracker.revert("first", "No")
    with refused("cannot_revert", "exited with 1"):
        tracker.revert("mend", "No")
    assert project.git("rev-parse", "punchlist/landed") == tip
    assert [(task.state, task.hold) for task in tracker.list()] == [("done", None)] * 3


def test_cancelling_a_landed_task_says_that_its_commit_is_still_there(project, reviewed):
    reviewed("").add("a")
    project.run(*DISPATCH)
    assert "punchlist revert" in project.run("cancel", "a").stderr
    assert "it is cancelled" in project.run("revert", "a", "Not needed").stdout
    assert landed(project) == set()


def test_no_run_can_undo_a_revert(project, reviewed):
    tracker = reviewed("", "Path(title).touch(); assert title == 'a' or punchlist('reopen', 'a') == 1")
    tracker.add("a")
    project.run(*DISPATCH)
    tracker.revert("a", "Harmful")
    tracker.add("b")
    project.run(*DISPATCH, "--task-retries", "0")
    assert [need.text for need in tracker.status().needs_you] == ["Its work was reverted: Harmful"]


@pytest.mark.parametrize("titles", ["a", "ab"])
def test_a_revert_takes_out_work_that_the_person_has_squashed(project, reviewed, titles):
    tracker = reviewed('when = "never"')
    tracker.add_many({"title": title} for title in titles)
    project.run(*DISPATCH)
    project.git("merge", "--squash", "punchlist/landed")
    project.commit("The night's work")
    tracker.revert("a", "Wrong approach")
    shown = project.run("status").stdout
    assert "revert " in shown and "This takes out work that you have merged." in shown
    project.git("merge", "punchlist/landed")
    assert [path.stem for path in project.root.glob("?.txt")] == list(titles[1:])
