"""A person edits the board while agents work."""

import os
import re

import pytest

from punchlist.board import table
from support.boards import edit, notices, row, save, with_cell, without_row
from support.project import python_line, titles


def by_board(tracker):
    return [(e.action, e.after) for e in tracker.history() if e.actor == "board"]


def test_a_stale_buffer_applies_its_one_edit_and_never_replays_it(project, three):
    buffer = with_cell(project.read(), "docs", "Priority", 0)
    three.claim("lexer")
    three.complete("lexer")
    three.edit("parser", tags="core")
    three.edit("docs", message="from an agent")
    three.add("release")

    save(project, buffer)
    assert (three.get("docs").priority, three.get("docs").message) == (0, "from an agent")
    assert (three.get("lexer").state, three.get("parser").tags) == ("done", ("core",))
    assert "`release`" in project.read()

    three.edit("docs", priority=3)
    save(project, buffer)
    assert three.get("docs").priority == 3
    assert by_board(three) == [("edited", {"priority": 0})]


def test_a_buffer_can_go_on_being_edited_between_saves(project, three):
    buffer = project.read()
    for message in ("first", "second", "third"):
        save(project, with_cell(buffer, "docs", "Message", message))
        assert three.get("docs").message == message
    assert not notices(project.read())


def test_a_new_row_can_be_edited_in_the_buffer_that_added_it(project, three):
    buffer = project.read() + "| `typed` | 1 | pending | | |\n"
    for stage in ("pending", "coding", "testing"):
        save(project, with_cell(buffer, "typed", "Status", stage))
        assert three.get("typed").status == stage


def test_on_a_clash_the_store_wins_and_the_text_is_shown_until_dismissed(project, three):
    buffer = with_cell(project.read(), "docs", "Message", "my words")
    three.edit("docs", message="the agent's")
    save(project, buffer)
    assert three.get("docs").message == "the agent's"
    assert "## Notices" in project.read()
    assert "my words" in notices(project.read())[0]

    three.add("more")
    save(project, re.sub(r"(?m)^- Line .*\n", "", project.read()))
    three.list()
    assert "Notices" not in project.read()
    assert any("my words" in event.detail.get("text", "") for event in three.history())


def test_rows_are_added_in_place_or_after_the_closing_comment(project, three):
    text = project.read()
    save(project, text.replace(row(text, "parser"), "| typed | 1 | | ui |\n" + row(text, "parser")))
    assert three.get("typed").tags == ("ui",)
    save(project, project.read() + "| appended | 0 | pending | | by echo |\n")
    assert three.next().message == "by echo"
    names = re.findall(r"(?m)^\| `?([a-z]+)", project.read())
    assert names == ["lexer", "typed", "parser", "docs", "appended"]
    assert project.read().endswith("-->\n")


def test_a_row_whose_name_alone_changed_is_a_rename(project, three):
    before = three.get("parser").id
    edit(project, "parser", "Task Name", "the parser")
    assert three.get("the parser").id == before
    assert len(three.list()) == 3


def test_moving_rows_changes_nothing_and_their_order_is_kept(project, three):
    text = project.read()
    moved = without_row(text, "lexer").replace(
        row(text, "docs"), f"{row(text, 'docs')}\n{row(text, 'lexer')}"
    )
    save(project, moved)
    three.edit("parser", message="x")
    assert re.findall(r"(?m)^\| `(\w+)`", project.read()) == ["parser", "docs", "lexer"]
    assert by_board(three) == []


def test_a_deleted_row_deletes_its_task_and_restore_brings_it_back(project, three):
    three.edit("parser", message="keep me")
    buffer = without_row(project.read(), "parser")
    save(project, buffer)
    assert titles(three.list()) == ["lexer", "docs"]
    assert three.restore("parser").message == "keep me"
    save(project, buffer)
    assert len(three.list()) == 3


def test_a_row_is_not_deleted_under_somebody_elses_work(project, three):
    buffer = without_row(without_row(project.read(), "lexer"), "parser")
    three.claim("lexer")
    three.edit("docs", blocked_by="parser")
    save(project, buffer)
    assert len(three.list()) == 3
    assert len(notices(project.read())) == 2


def test_no_cut_of_the_file_changes_a_task(project, three):
    three.edit("parser", message="a long message", tags="ab, cd", blocked_by="lexer")
    whole, tasks = project.read(), [task.to_json() for task in three.list()]
    for size in range(len(whole)):
        save(project, whole[:size])
        assert [task.to_json() for task in three.list()] == tasks, whole[:size]
        assert "a long message" in project.read()


def test_a_deleted_file_is_written_again(project, three):
    before = project.read()
    project.board.unlink()
    assert len(three.list()) == 3
    assert project.read() == before


def test_a_touched_file_changes_nothing(project, three):
    before = project.read()
    os.utime(project.board)
    three.list()
    assert (project.read(), by_board(three)) == (before, [])


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(project, three):
    stat = project.board.stat()
    edit(project, "docs", "Priority", 1)
    os.utime(project.board, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert three.get("docs").priority == 1


def test_a_symlink_stays_one(project, three):
    target = project.board.rename(project.root.parent / "elsewhere.md")
    project.board.symlink_to(target)
    three.add("more")
    assert project.board.is_symlink()
    assert "`more`" in target.read_text()


def test_ticking_off_a_task_with_no_check_is_attested(project, three):
    edit(project, "docs", "Status", "✅ Done")
    assert (three.get("docs").status, three.get("docs").proof.verdict) == ("✅ Done", "attested")


@pytest.mark.parametrize(
    ("title", "column", "typed", "cause"),
    [
        ("lexer", "Blocked By", "parser", "cycle"),
        ("docs", "Status", "done", "claimed by ann"),
        ("docs", "Owner", "kim", "claimed by ann"),
        ("lexer", "Status", "done", "the board runs no commands"),
        ("lexer", "Check", "none", "Only a person can change that"),
        ("parser", "Check", "touch pwned", "never a command"),
        ("parser", "Status", "in-progress", "waits for"),
        ("parser", "Priority", "soon", "not a priority"),
    ],
)
def test_an_edit_that_breaks_a_rule_is_refused_with_a_notice(project, title, column, typed, cause):
    project.configure(f"[checks]\nok = {python_line('-V')}")
    tracker = project.tracker()
    tracker.add("lexer", check="ok")
    tracker.add("parser", blocked_by="lexer")
    tracker.claim(tracker.add("docs").id)
    before = row(project.read(), title)
    edit(project, title, column, typed)
    tracker.list()
    (notice,) = notices(project.read())
    assert typed in notice
    assert cause in notice
    assert row(project.read(), title).split() == before.split()


def test_a_refused_cell_does_not_take_the_rows_other_edits_with_it(project, three):
    three.edit("parser", blocked_by="lexer")
    save(project, with_cell(with_cell(project.read(), "parser", "Status", "done"), "parser", "Tags", "ui"))
    assert (three.get("parser").state, three.get("parser").tags) == ("open", ("ui",))


def test_a_change_to_one_task_looks_at_one_row(project, tracker, monkeypatch):
    tracker.add_many({"title": f"task {number}"} for number in range(500))
    tracker.complete(tracker.claim().id)  # the first of each adds its column
    seen = []
    split = table.split
    monkeypatch.setattr(table, "split", lambda line: seen.append(line) or split(line))
    task = tracker.complete(tracker.claim().id).task
    assert seen
    assert all(f"`{task.title}`" in line for line in seen)


def test_a_subheading_between_rows_deletes_nothing(project, three):
    lexer = row(project.read(), "lexer")
    save(project, project.read().replace(lexer, f"{lexer}\n\n### Later\n"))
    three.edit("docs", priority=0)
    assert titles(three.list()) == ["docs", "lexer", "parser"]
    assert f"{lexer}\n\n### Later\n\n| `parser`" in project.read()
