"""Editors as they really save: in pieces, at the worst moment, and after every few keys."""

import ctypes
import os
import random
import re
import struct
import sys
import threading
import time

import pytest

from punchlist.board import file as board_file
from punchlist.system import files
from support.agents import agent, started
from support.boards import apply_notices, edit, notices, rendered_tables, row, save, with_cell, without_row
from support.project import python_line, titles


def type_on(project, tracker, text):
    """A save under auto save, which a server reads at once. The file must stay as it was saved."""
    save(project, text, seconds_ago=1)
    tracker.list()
    assert project.read() == text


def below(text, title, line):
    return text.replace(row(text, title), f"{row(text, title)}\n{line}")


def stop_typing(monkeypatch):
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 10)


def test_no_part_of_an_old_buffer_undoes_anything(project, three):
    three.edit("docs", message="old words")
    buffer = with_cell(project.read(), "lexer", "Status", "coding")
    three.complete("lexer")
    three.edit("docs", title="manual", message="new words")
    three.delete("parser")
    expected = [task.to_json() for task in three.list()]
    for size in [*range(0, buffer.index("<!--") + 20, 7), len(buffer)]:
        save(project, buffer[:size])
        assert [task.to_json() for task in three.list()] == expected, buffer[:size]
    (notice,) = notices(project.read())
    assert "coding" in notice


def test_a_call_waits_for_a_save_that_is_under_way(project, three):
    text = with_cell(project.read(), "docs", "Message", "typed").encode()

    def finish(file):
        with file:
            file.write(text[100:])

    file = project.board.open("wb", buffering=0)
    file.write(text[:100])
    threading.Timer(0.05, finish, [file]).start()
    three.add("more")
    assert (three.get("docs").message, len(three.list())) == ("typed", 4)


def test_a_save_that_goes_on_in_a_file_that_we_replaced_is_not_lost(project, three):
    text = (
        with_cell(project.read(), "docs", "Message", "typed").replace("# Agent Tasks", "# Our tasks").encode()
    )
    with project.board.open("wb", buffering=0) as file:
        file.write(text[:100])
        three.add_many({"title": f"more {number}"} for number in range(2))
        for number in range(12):
            three.edit("lexer", message=str(number))
        file.write(text[100:])
    assert three.get("docs").message == "typed"
    assert project.read().startswith("# Our tasks")
    assert (len(three.list()), notices(project.read())) == (5, [])


@pytest.mark.parametrize("by_rename", [False, True])
def test_a_save_between_our_last_look_and_our_swap_is_not_lost(project, three, monkeypatch, by_rename):
    texts, exchange = [with_cell(project.read(), "docs", "Message", "typed")], files._exchange

    def save_first(*paths):
        if texts and by_rename:
            project.write("draft", texts.pop()).replace(project.board)
        elif texts:
            save(project, texts.pop())
        return exchange(*paths)

    monkeypatch.setattr(files, "_exchange", save_first)
    three.complete("lexer")
    assert ("typed" in row(project.read(), "docs"), "done" in row(project.read(), "lexer")) == (True, True)


WORKER = """
import sys, warnings
from punchlist import Tracker
warnings.simplefilter("ignore")
with Tracker(actor=sys.argv[1]) as tracker:
    while task := tracker.claim(tags="work"):
        tracker.complete(task.id)
"""


def test_workers_and_an_editor_that_saves_in_pieces_lose_and_reopen_nothing(project, tracker):
    tracker.add_many({"title": f"task {number}", "tags": "work"} for number in range(150))
    tracker.add_many({"title": f"mine {number}"} for number in range(12))
    workers, chance = [project.script(WORKER, f"w{number}") for number in range(4)], random.Random(1)
    for number in range(12):
        text = with_cell(project.read(), f"mine {number}", "Message", f"saved {number}").encode()
        with project.board.open("wb", buffering=0) as file:
            for start in range(0, len(text), 2_000):
                file.write(text[start : start + 2_000])
                time.sleep(chance.choice([0, 0.002, 0.002, 0.02]))
        time.sleep(chance.choice([0.05, 0.3, 0.35]))
    assert [worker.wait() for worker in workers] == [0] * 4
    assert [tracker.get(f"mine {number}").message for number in range(12)] == [
        f"saved {n}" for n in range(12)
    ]
    actions = [event.action for event in tracker.history()]
    assert (actions.count("completed"), actions.count("reopened"), actions.count("deleted")) == (150, 0, 0)


GROWING = [
    ["| Gift", " cards |", " 1", " | pend", "ing |", " ui |"],
    ["|", " `G", "ift cards` | hi", "gh | ", "pending | u", "i | |"],
    ["| Gift ca", "rds | 1 | pending | ui"],
]


@pytest.mark.parametrize("pieces", GROWING)
@pytest.mark.parametrize("meanwhile", ["nothing", "agents write", "a fresh clone"])
def test_a_row_that_grows_from_save_to_save_is_one_task(project, three, tmp_path, pieces, meanwhile):
    three.edit("parser", blocked_by="lexer")
    buffer, typed = project.read(), ""
    with type(project)(tmp_path / "clone") as clone:
        if meanwhile == "a fresh clone":
            save(clone, buffer)
            clone.commit()
            project, three = clone, clone.tracker()
            three.list()
        for piece in pieces:
            typed += piece
            type_on(project, three, below(buffer, "lexer", typed))
            if meanwhile == "agents write":
                three.edit("docs", message=typed)
                assert not notices(project.read())
        task = three.get("Gift cards")
        assert (task.priority, task.status, task.tags, len(three.list())) == (1, "pending", ("ui",), 4)


def test_an_accepted_edit_never_makes_a_read_rewrite_the_file(project, three):
    text = with_cell(below(project.read(), "docs", "|typed|P1"), "lexer", "Status", "Done")
    save(project, text)
    assert (three.get("typed").priority, three.get("lexer").state, project.read()) == (1, "done", text)


@pytest.mark.parametrize("agents_write", [False, True])
def test_an_old_copy_undoes_nothing_until_its_notices_are_applied(project, three, agents_write):
    def shown():
        return [(task.title, task.status, task.tags) for task in sorted(three.list(), key=lambda t: t.title)]

    three.edit("docs", plan="v1", tags="a, b")
    before, first = project.read(), shown()
    typed = with_cell(with_cell(before, "lexer", "Status", "blocked"), "docs", "Tags", "c")
    typed = re.sub(r"(?m)^(\| `?v1`? \|) *", r"\1 Launch ", below(typed, "docs", "| typed |"))
    save(project, re.sub(r"(-\|\n)", r"\1| coding | | w |\n", typed, count=1))
    second = shown()
    if agents_write:
        three.edit("parser", priority=0)
    save(project, before)
    assert (shown(), three.plans()[0].title, "| coding |" in project.read().split("Notices")[0]) == (
        second,
        "Launch",
        True,
    )
    apply_notices(project)
    # After a rewrite, nothing says that the copy was meant to lack the new row.
    assert shown() == first + [("typed", "pending", ())] * agents_write
    assert (three.plans()[0].title, "coding" in project.read(), notices(project.read())) == ("", False, [])


def test_status_gives_the_command_that_applies_a_notice_in_its_workspace(project):
    project.run("--workspace", "ui", "add", "a")
    before = project.read("ui.md")
    for text in (with_cell(before, "a", "Priority", "0"), before):
        project.write("ui.md", text)
        status = project.json("--workspace", "ui", "status")
    (need,) = status["needs_you"]
    assert f"`{need['command']}`" in need["text"]
    project.run(*need["command"].split()[1:])
    assert project.json("--workspace", "ui", "show", "a")["priority"] == 2


def test_only_a_notice_that_holds_a_change_back_can_be_applied(project, three):
    edit(project, "docs", "Priority", "soon")
    three.list()
    (number,) = re.findall(r"<!-- notice (\d+)", project.read())
    assert "nothing to apply" in project.run("apply", number, code=1).stderr
    assert "no notice 99" in project.run("apply", "99", code=1).stderr


def test_a_notice_goes_when_its_cell_is_mended_to_the_old_value(project, three):
    before = project.read()
    for text, count in ((with_cell(before, "docs", "Priority", "soon"), 1), (before, 0)):
        save(project, text)
        three.list()
        assert len(notices(project.read())) == count


def test_a_pause_in_a_new_name_adds_no_task_and_loses_no_edit(project, three):
    save(project, paused := below(with_cell(project.read(), "lexer", "Priority", "0"), "docs", "| Wri"))
    assert (len(three.list()), project.read()) == (3, paused)
    three.edit("docs", message="meanwhile")
    assert (len(three.list()), three.get("lexer").priority) == (3, 0)
    save(project, project.read().replace("\n| Wri\n", "\n| Write it | 1 |\n"))
    assert (three.get("Write it").priority, len(three.list()), notices(project.read())) == (1, 4, [])


@pytest.mark.parametrize("wanted", [{}, {"status": "pending"}])
def test_a_row_is_claimed_only_once_it_is_still(project, tracker, monkeypatch, wanted):
    monkeypatch.setattr("punchlist.tasks.queries.TYPING", 3_600)
    tracker.add("first")
    save(project, below(project.read(), "first", "| Delete the data | 0 |"), seconds_ago=1)
    assert (tracker.next(**wanted).title, tracker.claim(**wanted).title) == ("first", "first")
    tracker.complete("first")
    assert tracker.claim(**wanted) is None
    monkeypatch.setattr("punchlist.tasks.queries.TYPING", 0.5)
    assert tracker.claim(**wanted).title == "Delete the data"


@pytest.mark.skipif(sys.platform != "linux", reason="It uses inotify.")
def test_the_last_that_a_watcher_hears_of_a_write_is_that_the_board_arrived(project, three):
    moved_from, moved_to, library = 0x40, 0x80, ctypes.CDLL(None)
    with open(library.inotify_init(), "rb", buffering=0) as watcher:
        library.inotify_add_watch(watcher.fileno(), bytes(project.root), moved_from | moved_to)
        three.add("more")
        heard = watcher.read(4096)
    name = heard.rindex(b"\0AGENT_TASKS.md\0") + 1
    assert struct.unpack("iIII", heard[name - 16 : name])[1] == moved_to


def test_one_replaced_copy_of_a_large_board_is_kept(project, three, monkeypatch):
    monkeypatch.setattr(board_file, "_KEPT_BYTES", len(project.read()))
    for number in range(4):
        three.edit("docs", message=str(number))
    assert len(os.listdir(project.root / ".punchlist/replaced/AGENT_TASKS")) == 1


def test_a_board_past_the_limit_is_rendered_again_only_once_it_may_fit(project, three, monkeypatch):
    monkeypatch.setattr("punchlist.board.sync.board_sync.MAX_BOARD", 2_000)
    with pytest.warns(UserWarning, match="past the limit"):
        three.add("long", description="word " * 1_000)
    with monkeypatch.context() as patch:
        patch.setattr(board_file, "parse", None)
        three.complete("lexer")
        assert len(three.list()) == 4
    edit(project, "docs", "Message", "typed")
    assert three.get("docs").message == "typed"
    three.delete("long")
    assert "done" in row(project.read(), "lexer")


def test_a_second_editor_does_not_undo_the_first(project, three):
    before = project.read()
    save(project, below(with_cell(before, "lexer", "Status", "done"), "docs", "| first |"))
    three.list()
    save(project, with_cell(before, "docs", "Message", "second"))
    assert (three.get("lexer").state, three.get("docs").message, len(three.list())) == ("done", "second", 4)


def test_a_title_that_is_cleared_and_typed_again_is_a_rename(project, three):
    task_id, before = three.get("parser").id, project.read()
    for title in ("", "the", "the parser"):
        type_on(project, three, with_cell(before, "parser", "Task Name", title))
    assert (three.get("the parser").id, len(three.list())) == (task_id, 3)


def test_a_plans_name_typed_slowly_starts_one_plan(project, three):
    three.edit("lexer", plan="v1")
    before = project.read()
    for name in ("la", "laun", "launch"):
        type_on(project, three, with_cell(before, "docs", "Plan", name))
    assert [plan.name for plan in three.plans()] == ["v1", "launch"]


@pytest.mark.parametrize("agents_write", [False, True])
def test_a_half_typed_cell_gets_its_notice_only_once_it_is_still(project, three, monkeypatch, agents_write):
    type_on(project, three, below(with_cell(project.read(), "docs", "Priority", "hi"), "docs", "| new | lo"))
    if agents_write:
        three.edit("docs", message="meanwhile")
        assert "| hi |" in row(project.read(), "docs")
    assert not notices(project.read())
    stop_typing(monkeypatch)
    three.list()
    assert sorted("'hi'" in notice for notice in notices(project.read())) == [False, True]
    assert "| 2 |" in row(project.read(), "docs")


def test_a_stale_buffer_is_brought_up_to_date_once_the_typing_stops(project, three, monkeypatch):
    buffer = with_cell(project.read(), "docs", "Message", "typed")
    three.complete("lexer")
    type_on(project, three, buffer)
    stop_typing(monkeypatch)
    three.list()
    assert "done" in row(project.read(), "lexer")


def test_a_row_is_dispatched_only_once_it_is_still(project, tracker):
    project.configure(agent(project, "w"))
    tracker.add("first")
    save(project, below(project.read(), "first", "| typed | 0 |"), seconds_ago=1)
    saved = project.board.stat().st_mtime
    project.run("dispatch", "--agent", "w")
    (run,) = project.json("show", "typed")["runs"]
    assert sorted(started(project)) == [("w", "first"), ("w", "typed")]
    assert os.stat(run["log"]).st_mtime > saved + 4.9


@pytest.mark.parametrize("agents_write", [False, True])
@pytest.mark.parametrize("title", ["lexer", "parser"])
def test_cutting_a_row_and_pasting_it_elsewhere_is_a_move(project, three, title, agents_write):
    three.edit("parser", blocked_by="lexer", description="Reads the grammar")
    before, text = [task.to_json() | {"updated_at": 0} for task in three.list()], project.read()
    type_on(project, three, without_row(text, title))
    if agents_write:
        three.delete(three.add("passing").id)
    save(project, below(without_row(text, title), "docs", row(text, title)))
    assert [task.to_json() | {"updated_at": 0} for task in three.list()] == before
    three.edit("docs", priority=0)
    assert (rendered_tables(project.read())[1][-1][0], notices(project.read())) == (title, [])


def test_a_notice_follows_its_row_and_goes_once_the_cell_is_mended(project, three):
    def pointed_at():
        lines = project.read().split("\n")
        return [
            lines[int(notice.split(":")[0].removeprefix("Line ")) - 1] for notice in notices(project.read())
        ]

    save(project, below(with_cell(project.read(), "docs", "Priority", "soon"), "docs", "| vague | later |"))
    three.delete("lexer")
    assert pointed_at() == ["| vague | later |", row(project.read(), "docs")]
    three.delete("parser")
    save(project, "Read me.\n\n" + project.read())
    three.list()
    assert pointed_at() == ["| vague | later |", row(project.read(), "docs")]
    edit(project, "docs", "Priority", "1")
    three.list()
    assert pointed_at() == ["| vague | later |"]


def test_a_checklist_item_under_the_table_gets_a_hint(project, three):
    save(project, below(project.read(), "docs", "- [ ] Gift cards"))
    assert len(three.list()) == 3
    (notice,) = notices(project.read())
    assert notice.startswith("Line 13: A checklist item is not a task")
    save(project, project.read().replace("- [ ] Gift cards\n", "| Gift cards |\n", 1))
    assert (len(three.list()), notices(project.read())) == (4, [])


def test_a_file_of_other_tables_gets_a_hint(project):
    save(project, "| Task | Owner |\n|-|-|\n| Gift cards | kim |\n")
    assert "is not read as tasks" in project.run("list").stderr
    project.run("init")
    assert "is not read as tasks" in notices(project.read())[0]
    project.run("add", "a")
    assert not notices(project.read())


def test_long_and_rare_fields_stand_below_a_narrow_table(project, tmp_path):
    project.configure(f"[checks]\nok = {python_line('-V')}")
    tracker = project.tracker()
    long = {name: f"{name} " * 30 for name in ("description", "acceptance", "notes")}
    tracker.add("a", plan="v1", check="ok", paths="src, docs", assignee="kim", **long)
    tracker.add("b", blocked_by="a", not_before="2099-01-01", every="1d")
    tracker.complete(tracker.claim().id)
    tracker.block("b", "Which one? " * 20)
    header, *rows = next(table for table in rendered_tables(project.read()) if table[0][0] == "Task Name")
    assert sorted(header[5:]) == ["Blocked By", "Check", "ID", "Owner", "Plan"]
    assert max(len(row(project.read(), cells[0])) for cells in rows) < 80

    save(
        project,
        project.read()
        .replace("| Assignee | kim |", "| Assignee | lee |")
        .replace("| Every | 1d |", "| Every | |"),
    )
    assert (tracker.get("a").assignee, tracker.get("b").every) == ("lee", None)
    save(
        project,
        project.read().replace("\n\n<!--", "\n| b | description | Typed |\n| b | Colour | red |\n\n<!--"),
    )
    assert tracker.get("b").description == "Typed"
    assert "no field 'Colour'" in notices(project.read())[0]
    tracker.delete("b")
    assert "Typed" not in project.read()


def test_a_board_keeps_the_columns_that_it_has(project, tracker):
    save(project, "| Task Name | Status | Description | Proof |\n|-|-|-|-|\n| a | pending | Words | |\n")
    tracker.edit("a", description="Other words")
    tracker.complete("a", "text:it flies")
    (table,) = rendered_tables(project.read())
    assert (titles(tracker.list()), table[1]) == (
        ["a"],
        ["a", "done", "Other words", "text: it flies (attested)"],
    )


def test_a_second_editor_that_adds_prose_undoes_nothing(project, three):
    before = project.read()
    save(project, with_cell(before, "lexer", "Status", "done"))
    three.list()
    save(project, "Read me.\n" + before)
    assert (three.get("lexer").state, len(notices(project.read()))) == ("done", 1)


def test_two_new_rows_in_one_place_are_two_tasks_unless_one_mends_the_other(project, three):
    before = project.read()
    for line in ("| Gitf cards |", "| Gift cards |", "| From script |"):
        save(project, below(before, "docs", line))
        three.list()
    assert sorted(titles(three.list())) == ["From script", "Gift cards", "docs", "lexer", "parser"]


def test_an_old_copy_does_not_bring_back_a_row_that_was_removed(project, three):
    before = project.read()
    save(project, without_row(before, "parser"))
    three.add("meanwhile")
    save(project, with_cell(before, "docs", "Message", "typed"))
    assert titles(three.list()) == ["lexer", "docs", "meanwhile"]
    assert "was deleted" in notices(project.read())[0]


def test_a_row_that_is_pasted_after_a_reload_gets_its_details_back(project, three):
    three.edit("parser", description="Reads the grammar")
    line = row(project.read(), "parser")
    save(project, without_row(project.read(), "parser"))
    three.add("meanwhile")
    save(project, below(project.read(), "docs", line))
    assert three.get("parser").description == "Reads the grammar"
    assert "Reads the grammar" in project.read()


def test_typing_on_after_going_back_is_no_clash(project, three):
    before = project.read()
    for message in ("m abc", "m", "m d"):
        save(project, with_cell(before, "docs", "Message", message))
        three.edit("lexer", message=message)
    assert three.get("docs").message == "m d"


@pytest.mark.parametrize("removed", [["docs"], ["lexer", "parser"]])
@pytest.mark.parametrize("typing", ["in the row", "in another row", "a row above", "prose"])
def test_a_second_editor_does_not_bring_back_rows_that_the_first_removed(project, three, removed, typing):
    text = before = project.read()
    for title in removed:
        save(project, text := without_row(text, title))
        kept = titles(three.list())
    line = row(before, removed[-1])
    stale = {
        "in the row": with_cell(before, removed[-1], "Status", "typed"),
        "in another row": with_cell(before, kept[0], "Status", "typed"),
        "a row above": before.replace(line, f"| typed |\n{line}"),
        "prose": "typed\n\n" + before,
    }[typing]
    for _ in range(2):
        save(project, stale := stale + "\n", seconds_ago=1)
        assert not set(removed) & set(titles(three.list()))
    three.add("more")
    assert "typed" in project.read()
    assert ["was deleted" in notice for notice in notices(project.read())] == [True] * len(removed)


def test_the_removal_of_a_blockers_row_is_refused_and_its_return_changes_nothing(project, three):
    three.edit("parser", blocked_by="lexer")
    before, lexer = project.read(), three.get("lexer").id
    type_on(project, three, without_row(before, "lexer"))
    type_on(project, three, before)
    assert (three.get("parser").blocked_by, len(three.list())) == ((lexer,), 3)


def test_rows_that_are_cut_together_and_pasted_elsewhere_are_all_moved(project, three):
    before = project.read()
    cut = without_row(without_row(before, "lexer"), "parser")
    type_on(project, three, cut)
    three.edit("docs", message="meanwhile")
    save(project, below(cut, "docs", f"{row(before, 'lexer')}\n{row(before, 'parser')}"))
    assert (len(three.list()), notices(project.read())) == (3, [])


def test_an_old_copy_with_typing_in_a_deleted_tasks_row_undoes_nothing(project, three):
    before = project.read()
    type_on(project, three, without_row(with_cell(before, "lexer", "Status", "done"), "docs"))
    save(project, with_cell(before, "docs", "Message", "typed"))
    assert (three.get("lexer").state, len(three.list()), len(notices(project.read()))) == ("done", 2, 2)


def test_an_old_copy_does_not_remove_a_row_that_was_put_back(project, three):
    before = project.read()
    type_on(project, three, without_row(before, "docs"))
    type_on(project, three, below(without_row(before, "docs"), "lexer", row(before, "docs")))
    save(project, with_cell(without_row(before, "docs"), "lexer", "Message", "typed"))
    assert (len(three.list()), three.get("lexer").message) == (3, "typed")
    assert "may come from an old copy" in notices(project.read())[0]
    save(project, without_row(project.read(), "docs"))
    assert titles(three.list()) == ["lexer", "parser"]


def test_typing_in_an_old_copy_of_the_only_row_does_not_bring_it_back(project, three):
    three.delete("lexer")
    three.delete("parser")
    before = project.read()
    save(project, without_row(before, "docs"))
    assert three.list() == []
    save(project, with_cell(before, "docs", "Status", "typed"))
    assert three.list() == []
    assert "typed" in notices(project.read())[0]
