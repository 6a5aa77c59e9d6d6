"""A write of the board that waits for the typing to stop, while git is used."""

import time
from types import SimpleNamespace

import pytest

from punchlist.board.sync import board_sync
from support.boards import notices, row, save, with_cell, without_row
from support.project import Project, titles

PAUSE = 3_600


@pytest.fixture
def stop_typing(monkeypatch):
    """Every save counts as being typed in until this is called, however slow the machine is."""
    monkeypatch.setattr(board_sync, "TYPING", PAUSE)
    later = SimpleNamespace(time=lambda: time.time() + PAUSE)
    return lambda: monkeypatch.setattr(board_sync, "time", later)


@pytest.fixture
def family(project, tracker):
    tracker.add_many([{"title": "P"}, {"title": "A", "parent": "P"}, {"title": "B", "parent": "P"}])
    project.commit()
    return tracker


def type_in(project, tracker, text):
    save(project, text)
    tracker.list()
    assert project.read() == text


@pytest.mark.parametrize("git", ["unused", "add", "commit"])
def test_a_refused_removal_is_put_back_once_the_typing_stops(project, family, stop_typing, git):
    type_in(project, family, with_cell(project.read(), "P", "Status", "done"))
    type_in(project, family, without_row(project.read(), "P"))
    type_in(project, family, project.read().replace("pending", "done"))
    type_in(project, family, typed := project.read() + "| New | 2 | pending | | | | P |\n")
    if git == "add":
        project.git("add", project.board.name)
    elif git == "commit":
        project.commit()
    family.list()
    assert project.read() == typed

    stop_typing()
    family.list()
    assert "pending" in row(project.read(), "P")
    assert any("was removed, but the task stays" in notice for notice in notices(project.read()))
    project.commit()
    project.git("clone", "-q", ".", project.root.parent / "clone")
    clone = Project(project.root.parent / "clone").tracker("kim")
    assert sorted(titles(clone.list("all"))) == ["A", "B", "New", "P"]


def test_a_half_typed_cell_that_was_committed_gets_its_notice(project, family, stop_typing):
    type_in(project, family, with_cell(project.read(), "A", "Priority", "soon"))
    project.commit()
    stop_typing()
    family.list()
    assert "soon" not in row(project.read(), "A")
    assert any('"soon" was not taken' in notice for notice in notices(project.read()))


def test_a_committed_edit_that_was_taken_whole_is_left_as_it_is(project, family, stop_typing):
    type_in(project, family, typed := with_cell(project.read(), "A", "Priority", "1"))
    project.commit()
    stop_typing()
    assert family.get("A").priority == 1
    assert project.read() == typed


def test_a_board_that_git_put_in_place_of_the_save_is_left_as_it_is(project, family, stop_typing):
    committed = project.read()
    type_in(project, family, without_row(committed, "P"))
    project.git("stash", "-q")
    stop_typing()
    family.list()
    assert project.read() == committed
