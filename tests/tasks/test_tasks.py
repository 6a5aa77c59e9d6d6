import pytest

from support.project import refused, titles


def test_tasks_come_by_priority_then_age_and_none_is_first(tracker):
    for title, priority in [("low", "low"), ("older", 1), ("newer", 1), ("none", None)]:
        tracker.add(title, priority=priority)
    assert titles(tracker.list()) == ["none", "older", "newer", "low"]
    assert tracker.add("default").priority == 2


def test_a_reference_is_an_id_in_any_case_or_a_title(tracker):
    task = tracker.add("Write the parser")
    assert tracker.get(task.id.lower()).id == tracker.get("Write the parser").id == task.id
    with refused("not_found", f"Did you mean {task.id}"):
        tracker.get("Write the praser")


def test_an_existing_title_is_skipped_within_its_plan_only(tracker):
    tracker.add("Test")
    created, skipped = tracker.add_many([{"title": "Test"}, {"title": "Test", "plan": "launch"}])
    assert [task.plan for task in created] == ["launch"]
    assert [task.plan for task in skipped] == [None]
    with refused("ambiguous"):
        tracker.get("Test")


def test_a_batch_may_refer_to_itself_and_is_all_or_nothing(tracker):
    with refused("unknown_dependency"):
        tracker.add_many([{"title": "a"}, {"title": "b", "blocked_by": ["missing"]}])
    assert tracker.list() == []
    tracker.add_many([{"title": "b", "blocked_by": ["a"]}, {"title": "a"}])
    assert titles(tracker.list("ready")) == ["a"]


def test_a_caller_cannot_choose_an_id(tracker):
    with refused("invalid_input"):
        tracker.add_many([{"title": "a", "id": "../x"}])


def test_a_rename_keeps_the_id(tracker):
    task = tracker.add("old")
    assert tracker.edit("old", title="new").id == task.id
    assert tracker.add("old").id != task.id


def test_filters_combine(tracker):
    tracker.add("a", tags="bug, frontend", status="coding")
    tracker.add("b", tags=["bug", "backend"], message="Flaky")
    tracker.add("c", tags=["bug"])
    assert titles(tracker.list(tags="bug and (frontend or not backend)")) == ["a", "c"]
    assert titles(tracker.list(tags="bug", status="Coding")) == ["a"]
    assert titles(tracker.list(grep="fla.y")) == ["b"]


def test_a_cycle_is_refused_and_shown(tracker):
    a, b = tracker.add("a"), tracker.add("b", blocked_by=["a"])
    with refused("dependency_cycle", f"{a.id} -> {b.id} -> {a.id}"):
        tracker.edit("a", add_blocked_by=["b"])
    with refused("self_dependency"):
        tracker.edit("a", add_blocked_by=["a"])
    with refused("dependency_cycle"):
        tracker.add_many([{"title": "x", "blocked_by": ["y"]}, {"title": "y", "blocked_by": ["x"]}])


def test_a_cancelled_blocker_is_not_done(tracker):
    tracker.add_many([{"title": "a"}, {"title": "b", "blocked_by": ["a"]}])
    tracker.cancel("a")
    assert tracker.get("b").availability == "waiting"


def test_a_blocker_is_not_reopened_under_a_started_dependent(tracker):
    tracker.add_many([{"title": "a"}, {"title": "b", "blocked_by": ["a"]}])
    assert titles(tracker.complete("a").unblocked) == ["b"]
    tracker.claim("b")
    with refused("dependent_started"):
        tracker.reopen("a")
    tracker.release("b")
    tracker.reopen("a")
    assert not tracker.get("b").ready


def test_a_finished_tasks_edges_are_fixed(tracker):
    tracker.add_many([{"title": "a"}, {"title": "b"}])
    tracker.complete("b")
    with refused("terminal_task"):
        tracker.edit("b", add_blocked_by=["a"])


def test_an_answer_reopens_a_task_in_its_stage(tracker):
    tracker.add("a", status="coding")
    tracker.claim()
    tracker.block("a", "Which database?")
    task = tracker.reopen("a", "SQLite")
    assert (task.status, task.blocked_reason) == ("coding", "")
    assert task.notes == "Asked: Which database?\nAnswer: SQLite"


def test_history_has_who_and_both_values(project):
    project.tracker("ann").add("a", priority=1)
    bob = project.tracker("bob")
    bob.edit("a", priority=3)
    last = bob.history("a")[-1]
    assert (last.actor, last.before, last.after) == ("bob", {"priority": 1}, {"priority": 3})


def test_restore_undoes_a_delete(tracker):
    tracker.add("a")
    before = tracker.add("b", blocked_by=["a"], tags=["x"], description="Words")
    with refused("has_dependents", before.id):
        tracker.delete("a")
    tracker.delete("a", "b")
    with refused("unknown_dependency"):
        tracker.restore("b")
    tracker.restore("a")
    assert tracker.restore("b").to_json() | {"updated_at": ""} == before.to_json() | {"updated_at": ""}


def test_workspaces_are_apart(project):
    project.tracker(workspace="frontend").add("a")
    assert project.tracker().list() == []
    assert "`a`" in project.read("frontend.md")


@pytest.mark.parametrize("name", ["../out", "a/b", "C:\\x", ".hidden", "nul"])
def test_a_workspace_cannot_leave_the_storage_folder(project, name):
    with refused("invalid_workspace"):
        project.tracker(workspace=name)


def test_a_workspace_cannot_take_over_another_file(project):
    project.write("README.md", "# Mine\n")
    with refused("invalid_workspace"):
        project.tracker(workspace="README").add("a")
    assert project.read("README.md") == "# Mine\n"


def test_text_stays_text_in_sql(tracker):
    text = "'); DROP TABLE tasks; -- ? :now %s %(x)s"
    tracker.add(text, status=text, assignee=text, plan=text)
    assert titles(tracker.list(status=text, assignee=text, plan=text)) == [text]


def test_a_restored_task_obeys_the_rules_of_a_new_one(tracker):
    tracker.delete(tracker.add("planned", plan="p").id)
    tracker.archive_plan("p")
    with refused("plan_closed"):
        tracker.restore("planned")

    tracker.add("blocker")
    tracker.delete(tracker.add("dependent", blocked_by="blocker").id)
    tracker.edit("blocker", every="1d")
    with refused("repeating_blocker"):
        tracker.restore("dependent")
    tracker.edit("blocker", every=None)
    assert tracker.restore("dependent").created_by == "ann"
