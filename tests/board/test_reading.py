"""Boards as people type them."""

import unicodedata

import pytest

from punchlist import Route
from support.boards import HEADER, ORIGINAL, notices, rendered_tables, row, save
from support.project import refused, titles

CLEAN = HEADER + "| café | 1 | done | a, b | hi |\n| second | | pending | | |\n"
TYPED = {
    "other column order": "| Message | Status | Tags | Task Name | Priority |\n|-|-|-|-|-|\n"
    "| hi | done | a, b | café | 1 |\n| | pending | | second | |\n",
    "case and emphasis": CLEAN.replace("Task Name", "**TASK NAME**").replace("Status", "_status_"),
    "synonyms": "## Tasks Table\n"
    + CLEAN.replace("Task Name", "Title").replace("Tags", "Labels").replace("Message", "Notes"),
    "no outer pipes": "Task Name | Priority | Status | Tags | Message\n---|---|---|---|---\n"
    "café | 1 | done | a, b | hi\nsecond | | pending | |\n",
    "alignment colons": CLEAN.replace("|---|---|---|", "|:--|:-:|--:|", 1),
    "no line of dashes": CLEAN.replace("|---|---|---|---|---|\n", ""),
    "Prettier": "| Task Name | Priority | Status  | Tags | Message |\n"
    "| --------- | -------- | ------- | ---- | ------- |\n"
    "| café      | 1        | done    | a, b | hi      |\n"
    "| second    |          | pending |      |         |\n",
    "a short row": CLEAN.replace("| second | | pending | | |", "| second |"),
    "empty rows": CLEAN.replace("| second", "| | | | | |\n|\n| second"),
    "a blank line": CLEAN.replace("| second", "\n| second"),
    "one span": CLEAN.replace("café", "`café`").replace("a, b", "`a, b`"),
    "a span per tag": CLEAN.replace("a, b", "`a`, `b`"),
    "spans without commas": CLEAN.replace("a, b", "`a` `b`"),
    "no-break spaces": CLEAN.replace("| ", "|\u00a0").replace(" |", "\u00a0|"),
    "an emoji": CLEAN.replace("done", "✅ DONE"),
    "P1": CLEAN.replace("| 1 |", "| P1 |"),
    "high": CLEAN.replace("| 1 |", "| High |"),
    "dashes for nothing": CLEAN.replace("| second | | pending | | |", "| second | — | pending | — | - |"),
    "CRLF and a BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no last line end": CLEAN.rstrip(),
    "indented": CLEAN.replace("\n|", "\n  |").replace("| Task", "  | Task"),
}


def meaning(tracker):
    return [(t.id, t.priority, t.state, t.tags, t.message) for t in sorted(tracker.list())]


def test_the_example_of_the_table_format_is_adopted(project, tracker):
    save(project, ORIGINAL)
    assert [(t.title, t.priority, t.status, t.tags, t.message) for t in tracker.list()] == [
        ("src/utils.ts", None, "in-progress", ("utils", "refactor"), "Refactoring regex"),
        ("src/main.ts", 1, "pending", ("core", "startup"), "Task initialized"),
    ]
    assert tracker.routes()[1] == Route("coding", "frontend or backend", "coder")


@pytest.mark.parametrize("text", TYPED.values(), ids=TYPED)
def test_a_board_means_the_same_however_it_is_typed(project, tracker, tmp_path, text):
    with type(project)(tmp_path / "clean") as clean:
        save(clean, CLEAN)
        expected = meaning(clean.tracker())
    save(project, text)
    assert len(expected) == 2
    assert meaning(tracker) == expected
    assert tracker.get("café").state == "done"

    tracker.edit("second", message="a | b", priority=0)
    assert not notices(project.read())
    with type(project)(tmp_path / "clone") as clone:
        save(clone, project.read())
        assert meaning(clone.tracker()) == meaning(tracker)


def test_blockers_go_by_id_or_title_or_the_tables_own_numbers(project, tracker):
    save(
        project,
        "| ID | Task Name | Status | Depends On |\n|-|-|-|-|\n"
        "| 1 | plan, then act | | |\n| 2 | build | | plan, then act |\n| 3 | ship | | #2, 1 |\n",
    )
    first, second = tracker.get("plan, then act").id, tracker.get("build").id
    assert tracker.get("build").blocked_by == (first,)
    assert tracker.get("ship").blocked_by == (second, first)
    save(project, project.read() + f"| 4 | tell | | {second.lower()} |\n")
    assert tracker.get("tell").blocked_by == (second,)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("| vague | soon | pending | | |", "'soon' is not a priority"),
        ("| piped | 1 | pending | | this | that |", "more cells"),
        ("| café | 3 | pending | | again |", "Another row is named"),
        ("| | 3 | pending | | nameless |", "title cannot be empty"),
    ],
)
def test_an_ambiguous_row_is_kept_with_a_notice_and_the_others_work(project, tracker, typed, cause):
    save(project, CLEAN + typed + "\n")
    assert tracker.claim().title == "second"
    assert typed in project.read().split("\n")
    (notice,) = notices(project.read())
    assert notice.startswith("Line 5: ")
    assert cause in notice
    assert len(tracker.list()) == 2


def test_a_mended_row_is_read_and_its_notice_goes(project, tracker):
    save(project, CLEAN + "| vague | soon | pending | | |\n")
    tracker.list()
    save(project, project.read().replace("| soon |", "| 3 |", 1))
    assert tracker.get("vague").priority == 3
    assert "Notices" not in project.read()


def test_a_broken_tags_condition_loses_only_its_own_route(project, tracker):
    save(project, ORIGINAL.replace("frontend or backend", "frontend or ("))
    assert [route.agent for route in tracker.routes()] == ["plan", "terminal"]
    assert "| coding | frontend or ( | coder |" in project.read()
    assert notices(project.read())[0].startswith("Line 7: ")


@pytest.mark.parametrize(
    "text",
    [
        "# Our process\n\nAsk before you deploy.",
        "| Task | Owner | Status |\n|---|---|---|\n| Theirs | kim | done |\n",
        f"Like this:\n\n```md\n{CLEAN}```\n",
        f"~~~\n{CLEAN}",
        f"<!--\n{CLEAN}-->\n",
        "\ufeff- [ ] one\r\n- [x] two\r\n\r\n\r\n",
        "## Notices\n\nThe office is closed on Friday.\n",
    ],
)
def test_somebody_elses_file_keeps_every_byte_and_gets_our_tables_after_it(project, tracker, text):
    save(project, text)
    assert tracker.list() == []
    assert project.read() == text
    assert not (project.root / ".punchlist").exists()
    tracker.add("ours")
    save(
        project,
        project.read().replace("| pending |", "| coding |", 1) if "```" not in text else project.read(),
    )
    tracker.add("and this")
    assert titles(tracker.list()) == ["ours", "and this"]
    assert project.read().replace("| coding |", "| pending |").startswith(text)
    assert [cells[0] for cells in rendered_tables(project.read())[-1]] == ["Task Name", "ours", "and this"]


def test_one_change_is_one_row_and_the_closing_comment(project, tracker):
    save(
        project,
        "\ufeffIntro\r\n\r\n| Status | Estimate | Task Name |\r\n|:-|-|-|\r\n"
        "|  **todo**|3 days|   b  |\r\n| todo | 1 day | a |\r\n\r\n| x | y |\r\n|-|-|\r\n| 1 | 2 |\r\n",
    )
    tracker.list()
    before = project.read().split("\r\n")
    tracker.edit("a", status="coding")
    after = project.read().split("\r\n")
    changed = [new for old, new in zip(before, after, strict=True) if old != new]
    assert changed == ["| coding | 1 day | a |", after[-2]]
    assert after[0] == "\ufeffIntro"
    assert after[4] == "|  **todo**|3 days|   b  |"


def test_columns_follow_the_first_five_only_when_a_task_needs_them(project, three):
    def header():
        return rendered_tables(project.read())[-1][0]

    assert header() == ["Task Name", "Priority", "Status", "Tags", "Message"]
    three.edit("parser", blocked_by="lexer")
    assert header()[5:] == ["ID", "Blocked By"]
    assert three.get("lexer").id in row(project.read(), "parser")


def test_a_file_that_is_not_utf8_is_neither_read_nor_overwritten(project, three):
    damaged = project.read().replace("docs", "döcs").encode("latin-1")
    project.board.write_bytes(damaged)
    assert "not UTF-8 at line 12" in project.run("add", "more").stderr
    assert project.board.read_bytes() == damaged
    assert len(three.list()) == 4


@pytest.mark.parametrize(
    ("data", "cause"),
    [(CLEAN.encode("utf-16"), "not UTF-8 at line 1"), (CLEAN.replace("\n", "\r").encode(), "CR alone")],
)
def test_with_no_store_an_unreadable_board_is_an_error(project, tracker, data, cause):
    project.board.write_bytes(data)
    with refused("board_unreadable", cause):
        tracker.list()


def test_routes_are_set_from_a_script(project):
    project.run("route", "add", "coder", "--status", "coding", "--tags", "ui or api", "--next", "testing")
    project.run("route", "add", "planner", "--at", "1")
    assert rendered_tables(project.read())[0][1:] == [
        ["", "", "planner", ""],
        ["coding", "ui or api", "coder", "testing"],
    ]
    assert "a tag is missing" in project.run("route", "add", "x", "--tags", "a and", code=1).stderr
    assert "no route 7" in project.run("route", "rm", "7", code=1).stderr
    project.run("route", "rm", "1")
    assert [route["agent"] for route in project.json("route", "list")["routes"]] == ["coder"]
