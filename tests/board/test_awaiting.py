"""Work and new tasks that wait for a person, on the board and in other clones."""

import pytest

from support.boards import edit, notices, rendered_tables, row, save, with_cell, without_row
from support.held_work import dispatch, hold_work
from support.project import Project, titles

COLUMN = "Awaiting Approval"
BOTH = {"parser": "finished work", "found": "new task"}


def awaiting(project):
    header, *rows = next(table for table in rendered_tables(project.read()) if table[0][0] == "Task Name")
    return {cells[0]: cells[header.index(COLUMN)] for cells in rows if cells[header.index(COLUMN)]}


def pull(project, other):
    other.commit()
    project.git("pull", "--ff-only", other.root, "main")


@pytest.fixture
def held(project):
    return hold_work(project)


def test_the_board_shows_what_waits_until_it_is_answered(project, held):
    assert awaiting(project) == BOTH
    edit(project, "parser", "Priority", "1")
    edit(project, "parser", "Message", "Looks fine")
    edit(project, "found", "Tags", "later")
    edit(project, "parser", "Task Name", "`reader`")
    assert (held.get("reader").priority, held.get("found").tags) == (1, ("later",))
    assert held.submission("reader").state == "review"

    found = row(project.read(), "found")
    save(project, without_row(project.read(), "found"))
    held.list()
    save(project, project.read().replace("| `reader` |", f"{found}\n| `reader` |"))
    held.edit("reader", message="")
    assert awaiting(project) == {"reader": "finished work", "found": "new task"}

    held.approve("found")
    assert awaiting(project) == {"reader": "finished work"}
    held.approve("reader")
    assert awaiting(project) == {}
    assert notices(project.read()) == []


def test_nothing_typed_approves_work_and_only_a_plain_status_withdraws_it(project, held):
    for column, typed in (("Status", "approved"), ("Status", "done"), ("Status", ""), (COLUMN, "yes")):
        edit(project, "parser", column, typed)
        assert held.submission("parser").state == "review"
        assert f"punchlist approve {held.get('parser').id}" in notices(project.read())[-1]
    edit(project, "parser", COLUMN, "")
    held.list()
    assert awaiting(project) == BOTH
    save(project, without_row(project.read(), "parser"))
    assert held.submission("parser").state == "review"
    assert "Cancel the task" in notices(project.read())[-1]

    save(project, with_cell(project.read(), "parser", "Status", "canc"), seconds_ago=1)
    assert held.submission("parser").state == "review"
    edit(project, "parser", "Status", "cancelled")
    assert held.submission("parser").state == "withdrawn"
    assert awaiting(project) == {"found": "new task"}


@pytest.mark.parametrize("answer", ["approve", "reject"])
def test_a_fresh_clone_shows_what_waits_and_follows_the_answer(project, held, answer):
    project.commit()
    project.git("clone", "-q", ".", project.root.parent / "mate")
    with Project(project.root.parent / "mate") as clone:
        theirs = clone.tracker("kim")
        assert theirs.list("ready") == []
        assert "parser" in titles(theirs.list("review"))
        assert "parser" in clone.run("status").stdout
        clone.run("approve", "parser", code=1)
        theirs.edit("parser", message="Seen")
        assert awaiting(clone) == BOTH
        theirs.approve("found")

        pull(project, clone)
        assert (held.get("parser").message, held.submission("parser").state) == ("Seen", "review")
        assert held.get("found").ready
        held.reject("parser", "Once more")
        held.block("found", "Not yet")
        dispatch(project)
        pull(clone, project)
        assert theirs.get("parser").owner == held.get("parser").owner
        assert titles(theirs.list("review")) == ["parser"]

        held.approve("parser") if answer == "approve" else held.reject("parser", "Too slow")
        pull(clone, project)
        assert theirs.get("parser").state == ("done" if answer == "approve" else "open")
        assert theirs.list("review") == []
        assert awaiting(clone) == {}
