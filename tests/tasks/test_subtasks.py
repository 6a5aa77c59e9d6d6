import json

import pytest

from support.agents import agent, noted, started
from support.project import eventually, python_line, refused, titles


def family(tracker, **parent):
    tracker.add_many(
        [
            {"title": "leaf", "parent": "child"},
            {"title": "parent", **parent},
            {"title": "child", "parent": "parent"},
            {"title": "other", "parent": "parent"},
        ]
    )


def test_a_parent_is_done_with_its_last_subtask_and_reopened_with_any(tracker):
    family(tracker, plan="launch")
    tracker.add("after", blocked_by="parent")
    assert (titles(tracker.list("ready")), tracker.get("leaf").plan) == (["leaf", "other"], "launch")
    with refused("blocked", "subtasks"):
        tracker.claim("parent")
    tracker.cancel("other")
    assert titles(tracker.complete("leaf", "text:done").unblocked) == ["after"]
    parent = tracker.get("parent")
    assert (parent.state, parent.proof.verdict, parent.progress) == ("done", "attested", "1 of 1")

    tracker.reopen("leaf")
    assert titles(tracker.list("ready")) == ["leaf"]
    tracker.complete("leaf", "text:done")
    tracker.claim("after")
    with refused("dependent_started"):
        tracker.reopen("leaf")
    with refused("dependent_started"):
        tracker.add("late", parent="parent")


def test_a_parent_with_a_check_or_with_nothing_done_becomes_ready(project):
    project.configure(f"[checks]\nall = {python_line('-c pass')}\n")
    tracker = project.tracker()
    tracker.add_many([{"title": "checked", "check": "all"}, {"title": "empty"}])
    tracker.complete(tracker.add("a", parent="checked").id)
    tracker.cancel(tracker.add("a", parent="empty").id)
    assert titles(tracker.list("ready")) == ["checked", "empty"]


@pytest.mark.parametrize(
    ("hold", "free"),
    [
        ({"status": "blocked"}, {"status": "pending"}),
        ({"status": "cancelled"}, {"status": "pending"}),
        ({"not_before": "2h"}, {"not_before": ""}),
        ({"blocked_by": "first"}, {"blocked_by": []}),
    ],
)
def test_subtasks_at_any_depth_wait_while_their_parent_is_held_back(tracker, hold, free):
    family(tracker)
    tracker.add("first", status="blocked")
    tracker.edit("parent", **hold)
    assert tracker.list("ready") == []
    assert tracker.claim() is None
    tracker.edit("parent", **free)
    assert titles(tracker.list("ready")) == ["leaf", "other"]


def test_a_parent_may_name_its_own_descendants_as_blockers(tracker):
    family(tracker, blocked_by=["leaf", "other"])
    assert titles(tracker.list("ready")) == ["leaf", "other"]
    tracker.cancel("other")
    assert tracker.status().needs_you == []
    tracker.complete("leaf")
    assert tracker.get("parent").state == "done"


def test_parents_and_blockers_together_form_no_cycle(tracker):
    family(tracker)
    tracker.add("after", blocked_by="parent")
    for change in (
        lambda: tracker.edit("leaf", blocked_by="parent"),
        lambda: tracker.edit("leaf", blocked_by="after"),
        lambda: tracker.edit("parent", parent="leaf"),
        lambda: tracker.edit("parent", parent="parent"),
        lambda: tracker.edit("after", parent="child"),
        lambda: tracker.add("new", parent="child", blocked_by="after"),
        lambda: tracker.add_many([{"title": "x", "parent": "y"}, {"title": "y", "parent": "x"}]),
    ):
        with refused("dependency_cycle"):
            change()


def test_subtasks_go_twenty_deep(tracker):
    tracker.add_many([{"title": "0"}, *({"title": str(n), "parent": str(n - 1)} for n in range(1, 21))])
    with refused("limit_exceeded"):
        tracker.add("21", parent="20")
    with refused("limit_exceeded"):
        tracker.edit("0", parent=tracker.add("top").id)
    tracker.complete("20")
    assert tracker.get("0").state == "done"


def test_a_parent_is_deleted_only_with_its_subtasks_and_restored_before_them(tracker):
    family(tracker)
    with refused("has_dependents"):
        tracker.delete("child")
    tracker.delete("child", "leaf")
    with refused("unknown_dependency"):
        tracker.restore("leaf")
    tracker.restore("child")
    tracker.restore("leaf")
    assert (tracker.get("parent").progress, titles(tracker.list("ready"))) == ("0 of 2", ["leaf", "other"])


def test_a_source_id_names_the_only_task_that_has_it(tracker):
    tracker.add_many(
        [{"title": "a", "source_id": "T014"}, {"title": "b", "blocked_by": "T014", "source_id": "1"}]
    )
    assert tracker.get("t014").title == "a"
    tracker.add("c", source_id="T014")
    with refused("ambiguous"):
        tracker.get("T014")
    assert tracker.get(tracker.add("1").title).title == "1"


@pytest.mark.parametrize("flags", [(), ("--worktrees",)])
def test_an_agent_splits_its_task_and_each_part_gets_the_spec(project, flags):
    body = """
        if title == 'whole':
            for part in ('one', 'two'):
                punchlist('add', part, '--parent', task)
            assert punchlist('done', task, '--proof', 'text:early') == 1
            punchlist('release', task)
        elif title == 'one':
            punchlist('add', 'noticed')
    """
    project.configure(agent(project, "dev", body))
    project.commit()
    tracker = project.tracker()
    tracker.create_plan("launch", "Cut the release", "Use tabs everywhere.")
    tracker.add("whole", plan="launch", description="The whole story")
    summary = project.json("dispatch", "--agent", "dev", "--concurrency", "1", *flags)
    assert [title for _, title in started(project)] == ["whole", "one", "two", "noticed"]
    assert (summary["retries"], tracker.get("whole").state, tracker.get("noticed").plan) == (
        0,
        "done",
        "launch",
    )
    prompt = noted(project, "start")[1]["prompt"]
    assert all(words in prompt for words in ("Cut the release", "Use tabs everywhere.", "The whole story"))


def test_a_parent_whose_holder_is_gone_is_not_offered_while_it_has_subtasks(tracker):
    tracker.add("parent", priority=0)
    tracker.claim("parent", lease=0.01)
    tracker.add("child", parent="parent")
    eventually(lambda: tracker.get("parent").stale)
    assert tracker.next().title == tracker.claim().title == "child"


def test_two_plans_whose_files_have_the_same_ids_and_titles_each_get_their_tasks(project):
    for name in ("a", "b", "b"):
        project.write(
            "plan.json", json.dumps({"plan": {"name": name}, "tasks": [{"id": "1", "title": "Set up"}]})
        )
        project.run("import", "plan.json")
    assert [task.plan for task in project.tracker().list()] == ["a", "b"]


def test_a_new_subtask_in_an_imported_file_reopens_its_finished_parent(project):
    tracker, text = project.tracker(), "- [ ] 1. Auth\n  - [ ] 1.1 Login\n"
    project.run("import", project.write("TODO.md", text))
    tracker.add("Ship", blocked_by="Auth")
    tracker.complete("Login")
    project.run("import", project.write("TODO.md", text + "  - [ ] 1.2 Logout\n"))
    assert titles(tracker.list("ready")) == ["Logout"]


def test_a_checklist_keeps_its_titles_whole_and_brings_the_spec_beside_it(project):
    wrapped = "Decide whether the command should be a part of the workspace or"
    project.write("specs/export/spec.md", "Use tabs.")
    text = f"- [ ] 2.5 GB uploads fail\n- [ ] {wrapped}\n  stand alone\n- [ ] Third\n- [ ] Fourth\n"
    project.run("import", project.write("specs/export/tasks.md", text))
    tracker = project.tracker()
    assert titles(tracker.list())[:2] == ["2.5 GB uploads fail", f"{wrapped} stand alone"]
    assert tracker.plan("export").spec == "Use tabs."
