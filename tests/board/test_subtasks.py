"""Subtasks on the board: typed, cloned and merged."""

import pytest

from support.boards import HEADER, apply_notices, edit, notices, row, save, with_cell, without_row
from support.project import PUNCHLIST, Project, titles

pytestmark = pytest.mark.filterwarnings("ignore:AGENT_TASKS.md")
WITH_PARENT = "| Task Name | Status | Parent |\n|---|---|---|\n"


def tree(tracker):
    names = {task.id: task.title for task in tracker.list()}
    return sorted((task.title, names.get(task.parent, "")) for task in tracker.list())


def said(project, tracker):
    tracker.add("one more write")
    return "\n".join(notices(project.read()))


def with_rows(text, *rows):
    """Each row is a title and a parent, and goes first in the table."""
    first = next(line for line in text.split("\n") if line.startswith("| `api` |"))
    for title, parent in rows:
        text = text.replace(first, f"| `{title}` |{' |' * (first.count('|') - 2)}\n{first}")
        text = with_cell(text, title, "Parent", parent)
    return text


@pytest.fixture
def family(tracker):
    tracker.add_many(
        [
            {"title": "api", "source_id": "T001"},
            {"title": "read", "parent": "api"},
            {"title": "web", "source_id": "T002"},
            {"title": "docs"},
            {"title": "write", "parent": "api"},
        ]
    )
    return tracker


@pytest.fixture
def mate(project, family):
    family.edit("api", blocked_by=["read", "write"])
    project.commit()
    project.git("clone", "-q", ".", project.root.parent / "mate")
    project.git("config", "merge.punchlist.driver", f'"{PUNCHLIST}" merge-driver %O %A %B')
    project.write(".git/info/attributes", "AGENT_TASKS.md merge=punchlist\n")
    with Project(project.root.parent / "mate") as clone:
        yield clone


def pull(project, mate):
    mate.commit()
    if project.git("status", "--porcelain"):
        project.commit()
    project.git("pull", "--no-edit", "--no-rebase", mate.root, "main")


def test_the_column_appears_with_the_first_subtask(project, three):
    assert "Parent" not in project.read()
    three.add("tokens", parent="lexer")
    assert "| ID | Parent |" in project.read()
    assert row(project.read(), "tokens").endswith(f"| {three.get('lexer').id} |")


@pytest.mark.parametrize("by", ["id", "title", "source_id"])
def test_a_parent_is_typed_and_cleared(project, family, by):
    edit(project, "docs", "Parent", getattr(family.get("web"), by))
    assert ("docs", "web") in tree(family)
    assert not said(project, family)
    edit(project, "docs", "Parent", "")
    assert family.get("web").ready


def test_a_new_parent_and_its_subtasks_come_in_one_save(project, tracker):
    rows = "| tests | | api |\n| api | | |\n| web | | |\n| tests | | web |\n"
    save(project, WITH_PARENT + rows)
    assert tree(tracker) == [("api", ""), ("tests", "api"), ("tests", "web"), ("web", "")]
    assert not said(project, tracker)


def test_rows_with_one_title_and_no_id_are_told_apart_by_their_parents(project, family):
    text = project.read()
    one, two = (row(with_rows(text, ("tests", parent)), "tests") + "\n" for parent in ("api", "web"))
    for rows in (one + two, two + one, one + two + "\n"):
        save(project, text.replace(row(text, "api"), rows + row(text, "api")))
        found = {task.id: task.parent for task in family.list() if task.title == "tests"}
        assert set(found.values()) == {family.get("api").id, family.get("web").id}
    assert not said(project, family)


def test_a_half_typed_parent_stays_and_a_wrong_one_gets_a_notice(project, tracker):
    tracker.add_many([{"title": "api"}, {"title": "web"}, {"title": "read", "parent": "api"}])
    save(project, with_cell(project.read(), "read", "Parent", "we"), seconds_ago=0.5)
    tracker.add("meanwhile")
    assert row(project.read(), "read").endswith("| we |")
    assert ("read", "api") in tree(tracker)
    edit(project, "read", "Parent", "web")
    assert ("read", "web") in tree(tracker)
    edit(project, "read", "Parent", "nothing")
    assert '"nothing" was not taken as the Parent' in said(project, tracker)


def test_a_cycle_of_parents_gets_notices_and_the_rest_is_read(project, family):
    text = with_rows(project.read(), ("hen", "egg"), ("egg", "hen"), ("fine", "web"))
    save(project, with_cell(text, "api", "Parent", "read"))
    assert {("fine", "web"), ("api", "")} <= set(tree(family))
    assert said(project, family).count("cycle") == 2
    assert "subtask of itself" in project.read()


def test_the_last_subtask_finishes_its_parents_row(project, family):
    save(project, with_cell(with_cell(project.read(), "read", "Status", "done"), "write", "Status", "done"))
    assert family.get("api").state == "done"
    assert "| done |" in row(project.read(), "api")
    edit(project, "read", "Status", "pending")
    assert family.get("api").state == "open"
    assert not said(project, family)


def test_a_parents_row_goes_only_with_its_subtasks(project, family):
    save(project, without_row(project.read(), "api"))
    assert "has the subtasks" in said(project, family)
    assert family.get("api").subtasks == 2


def test_a_family_is_cut_and_pasted_whole(project, family):
    family.edit("api", blocked_by="write")
    family.complete("read")
    before, text = tree(family), project.read()
    save(project, without_row(without_row(without_row(text, "api"), "read"), "write"))
    assert titles(family.list()) == ["web", "docs"]
    save(project, text)
    assert titles(family.list()) == ["web", "docs"]  # in its old place, it may be an old copy's
    apply_notices(project)
    assert (tree(family), family.get("api").state, family.get("api").progress) == (before, "open", "1 of 2")
    assert not said(project, family)


@pytest.mark.parametrize("other", ["EPIC-7", ""])
def test_a_column_of_ones_own_named_parent_is_kept(project, tracker, other):
    header = HEADER.replace("Message |", "Message | Parent |").replace("---|\n", "---|---|\n")
    save(project, f"{header}| `a` | | pending | | | Ann's team |\n| `b` | | pending | | | {other} |\n")
    tracker.add("c", parent="a")
    assert "| Parent | ID | Subtask Of |" in project.read()
    edit(project, "b", "Subtask Of", "a")
    assert tree(tracker) == [("a", ""), ("b", "a"), ("c", "a")]
    assert not said(project, tracker)
    assert ("| Ann's team |" in row(project.read(), "a"), other in row(project.read(), "b")) == (True, True)


def test_a_fresh_clone_has_the_same_tree_readiness_and_specs(project, family, tmp_path):
    spec = "# Rules\n\n| a | b |\n`code` and \\ *stars*\n"
    family.create_plan("launch", spec=spec)
    family.add_many({"title": "tests", "parent": parent, "plan": "launch"} for parent in ("web", "docs"))
    family.edit("api", blocked_by="read")
    family.edit("web", blocked_by="api")
    family.complete("read")
    with Project(tmp_path / "clone") as clone:
        clone.write("AGENT_TASKS.md", project.read())
        theirs, ours = (
            [(t.id, t.parent, t.source_id, t.blocked_by, t.availability, t.progress) for t in each.list()]
            for each in (clone.tracker(), family)
        )
        assert theirs == ours
        assert [plan.spec for plan in clone.tracker().plans()] == [spec]


def test_a_parent_that_a_teammates_subtasks_finish_and_reopen_follows(project, family, mate):
    theirs = mate.tracker("kim")
    for title in ("read", "write"):
        theirs.complete(title)
    theirs.edit("docs", parent="web")
    pull(project, mate)
    assert (family.get("api").state, tree(family)) == ("done", tree(theirs))
    theirs.reopen("read")
    pull(project, mate)
    assert titles(family.list("ready")) == ["read", "docs"]
    assert not said(project, family)


def test_a_parent_is_done_when_each_side_finished_a_subtask(project, family, mate):
    mate.tracker("kim").complete("read")
    family.complete("write")
    pull(project, mate)
    assert family.get("api").state == "done"
    assert not said(project, family)


def test_a_teammates_new_subtask_reopens_a_parent_that_was_finished_here(project, family, mate):
    family.complete("read")
    family.complete("write")
    mate.tracker("kim").add("delete", parent="api")
    pull(project, mate)
    assert (family.get("api").state, family.get("api").progress) == ("open", "2 of 3")


def test_a_teammate_deletes_a_parent_with_its_subtasks(project, family, mate):
    mate.run("rm", "api", "read", "write")
    pull(project, mate)
    assert titles(family.list()) == ["web", "docs"]
    assert not said(project, family)
