"""Importing Markdown that people wrote: checklists, and tables that are no board."""

import random

import pytest

from punchlist.formats import checklist
from punchlist.model.errors import Refused

SPEC_KIT = """\
# Tasks: Garden

- [P] means that no file is shared

## Phase 1: Setup
- [ ] T001 Mark the beds in plan/beds.txt per layout.md
- [X] T002 Buy string
- [ ] T003 [P] Order seeds in `shop/order.txt`
- [ ] **T004**: [P] Mend the fence

## Phase 2: User Story 1 - Grow beans (Priority: P1)
- [ ] T005 [P] [US1] Sow the beans
- [ ] T005a [P] [P3] Water them (depends on T005)
- [ ] T006 Pick them

## Summary
| Phase | Name | Status |
|---|---|---|
| 1 | Setup | open |
"""

KIRO = """\
- [x] 1. Prepare the beds
- [x] 1.1 Dig
  - Use the long spade
  - _Requirements: 1.2_
- [ ]\\* 1.2 Rake
- [-] 2. Sow
  - [ ] 2.1 Beans
  - [ ] 2.1.1 Soak them
  - [ ]* 2.1 Label the rows
"""


def imported(project, text, name="TODO.md"):
    return project.json("import", project.write(f"../{name}", text))


def ready(tracker):
    return sorted(task.title for task in tracker.list("ready"))


def items(text, path="TODO.md"):
    return list(checklist.read(text, path).items.values())


def tree(text):
    source = checklist.read(text, "TODO.md")
    titles = {key: item.fields["title"] for key, item in source.items.items()}
    return {titles[key]: titles.get(item.parent) for key, item in source.items.items()}


@pytest.mark.parametrize(
    "text",
    [
        SPEC_KIT,
        SPEC_KIT.replace("\n", "\r\n"),
        f"\ufeff```markdown\n{SPEC_KIT}```\n",
        SPEC_KIT.replace(" ", "\xa0").replace("\n", "\0\n\x1b[0m"),
    ],
    ids=["plain", "crlf", "fenced", "pasted"],
)
def test_phases_and_marks_give_the_order(text):
    assert {item.key: set(item.blockers) for item in items(text)} == {
        "T001": set(),
        "T002": set(),
        "T003": {"T001"},
        "T004": {"T001"},
        "T005": {"T003", "T004"},
        "T005a": {"T003", "T004", "T005"},
        "T006": {"T005", "T005a"},
    }


def test_a_spec_kit_file_arrives_as_a_plan(project, tracker):
    report = imported(project, SPEC_KIT, "specs/001-garden/tasks.md")
    assert report["total"] == 7
    assert "1 row of tables, since the boxes were read as the tasks." in report["not_carried"]
    assert ready(tracker) == ["Mark the beds in plan/beds.txt per layout.md"]
    sow = tracker.get("T005")
    assert (sow.plan, sow.priority, sow.tags, tracker.get("T005a").priority) == ("001-garden", 1, ("US1",), 3)
    assert (tracker.get("T001").paths, tracker.get("T003").paths) == (("plan/beds.txt",), ("shop/order.txt",))
    assert imported(project, SPEC_KIT, "specs/002-orchard/tasks.md")["total"] == 7


def test_a_wide_stage_keeps_its_order_within_the_limit_on_blockers():
    text = "".join(f"- [ ] T{n} [P] Row {n}\n" for n in range(1200)) + "- [ ] T9999 Rest\n"
    blockers = {item.key: item.blockers for item in items(text)}
    last = blockers["T9999"]
    assert len(last) == 1000
    assert len({*last, *(each for key in last for each in blockers[key])}) == 1200


def test_numbers_give_subtasks_and_nobody_holds_them(project, tracker):
    assert tree(KIRO) == {
        "Prepare the beds": None,
        "Dig": "Prepare the beds",
        "Rake": "Prepare the beds",
        "Sow": None,
        "Beans": "Sow",
        "Soak them": "Beans",
        "Label the rows": "Sow",
    }
    imported(project, KIRO)
    assert ready(tracker) == ["Label the rows", "Soak them"]
    assert tracker.get("1.1").description == "- Use the long spade\n- _Requirements: 1.2_"
    assert (tracker.get("Rake").status, tracker.get("Rake").tags) == ("deferred", ("optional",))
    assert (tracker.get("Sow").status, tracker.get("Sow").owner) == ("pending", None)


@pytest.mark.parametrize("marker", ["-", "*", "+", "1.", "1)", "> -"])
@pytest.mark.parametrize("indent", ["  ", "    ", "        ", "\t"])
def test_any_marker_and_indent_nest(marker, indent):
    quote, _, marker = marker.rpartition(" ")
    lines = [("", "a"), (indent, "b"), (indent * 2, "c"), (indent, "d"), ("", "e")]
    text = "".join(f"{quote}{space}{marker} [ ] {title}\n" for space, title in lines)
    assert tree(text) == {"a": None, "b": "a", "c": "b", "d": "a", "e": None}


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("## ✅ Completed tasks (3)\n### May\n- [ ] a", "done"),
        ("**Blocked:**\n\n- [ ] a", "blocked"),
        ("- Someday\n  - [ ] a", "on-hold"),
        ("## Definition of Done\n- [ ] a", "pending"),
        ("- [ ] ~~a~~", "cancelled"),
        ("- [ ] a (deferred to June)", "on-hold"),
        ("- [ ] [BLOCKED] a", "blocked"),
        ("- [ ] Show blocked users", "pending"),
        ("- [-] a", "on-hold"),
        ("- [✓] a", "done"),
        ("- [] a", "pending"),
    ],
)
def test_what_is_finished_or_held_keeps_that_status(text, status):
    assert [item.fields["status"] for item in items(text)] == [status]


@pytest.mark.parametrize(
    ("words", "source_id", "title", "paths"),
    [
        ("**Mend it** — see docs/hose.md, edit `hose.py`", None, "Mend it", ("hose.py",)),
        ("**T1.2 Mend it**", "T1.2", "Mend it", ()),
        ("3 retries and/or Node.js", None, "3 retries and/or Node.js", ()),
        ("S3 upload to https://a.io/b.html", None, "S3 upload to https://a.io/b.html", ()),
        ("BUG-7: Tidy src/ (a/b.c:12).", "BUG-7", "Tidy src/ (a/b.c:12).", ("src/", "a/b.c")),
    ],
)
def test_a_line_gives_an_id_a_title_and_paths(words, source_id, title, paths):
    fields = items(f"- [ ] {words}")[0].fields
    assert (fields.get("source_id"), fields["title"], fields["paths"]) == (source_id, title, paths)


def test_boxes_that_are_not_read_are_counted():
    source = checklist.read("Intro\n\n- [ ] a\n- [ ]\n```\n- [ ] b\n```\n<!--\n- [ ] c\n-->\n", "TODO.md")
    assert len(source.items) == 1
    assert source.losses()[:2] == ["1 box with no text.", "2 boxes in code blocks or comments."]
    assert checklist.read("- [x](https://example.com)\n- [P] a\n", "TODO.md") is None


def test_importing_again_adds_only_what_is_new(project, tracker):
    imported(project, "## A\n- [ ] 1. Dig\n  - [ ] Check\n- [ ] 2. Sow\n  - [ ] Check\n- [ ] Buy a hose\n")
    grown = (
        "## A\n- [ ] 1. Weed\n  - [ ] Check\n- [ ] 2. Sow\n  - [ ] Check\n  - [ ] Water\n"
        "## Done\n- [x] 3. Dig ✅ (took a day)\n  - [x] Check\n- [x] Buy a hose — 20 m\n"
    )
    added = imported(project, grown)["tasks"]
    assert [task["title"] for task in added] == ["Weed", "Check", "Water"]
    assert [task["parent"] for task in added[1:]] == [added[0]["id"], tracker.get("Sow").id]
    assert imported(project, grown)["total"] == 0
    assert imported(project, "- [ ] 1. Prune\n", "other/TODO.md")["total"] == 1


def test_a_table_takes_its_status_from_its_words_or_its_heading(project, tracker):
    text = (
        "## Doing\n\n| Task | Owner |\n|-|-|\n| a | Kim |\n\n## Shipped\n\n| Task |\n|-|\n| b |\n| c |\n\n"
        "## Rest\n\n| Task | Status |\n|-|-|\n| d | **MERGED** (#4) |\n| e | parked |\n| f | review |\n\n- [ ] g\n"
    )
    report = imported(project, text)
    assert {task.title: task.status for task in tracker.list()} == {
        **dict.fromkeys("bcd", "done"),
        "a": "pending",
        "e": "on-hold",
        "f": "review",
    }
    assert tracker.get("a").assignee is None
    assert [loss for loss in report["not_carried"] if "box" in loss or "checklist" in loss] == [
        "1 box, since the tables were read as the tasks."
    ]


def test_a_row_with_a_cell_too_many_is_listed_when_the_heading_gives_the_status(project, tracker):
    report = imported(project, "## Done\n\n| Task |\n|-|\n| a | b |\n| c |\n")
    assert [(task.title, task.status) for task in tracker.list()] == [("c", "done")]
    assert "Line 5: This row was not read" in report["not_carried"][0]


def test_a_board_is_read_as_a_board_whatever_boxes_it_has(project, tracker):
    imported(project, "## Tasks Table\n\n| Task Name | Status |\n|-|-|\n| a | merged |\n\n- [ ] b\n- [ ] c\n")
    assert [(task.title, task.status) for task in tracker.list()] == [("a", "merged")]


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] a\n" * 10_001,
        "- [ ] a\n" * 501,
        "## A\n" + "- [ ] [P] a\n" * 400 + "## B\n" + "- [ ] [P] b\n" * 400,
    ],
    ids=["boxes", "namesakes", "dependencies"],
)
def test_a_checklist_past_a_limit_is_refused(text):
    with pytest.raises(Refused, match="Split it"):
        checklist.read(text, "TODO.md")


def test_every_box_of_any_text_is_read_or_counted():
    parts = [
        "- [ ] a",
        "  - [x] 1.1 b",
        "- [ ] 1. c",
        "\t\t* [-] T1 [P] d",
        "> - [ ] e",
        "```",
        "# Done",
        "",
        "- f",
    ]
    for seed in range(200):
        lines = random.Random(seed).choices(parts, k=12)
        if source := checklist.read("\n".join(lines), "TODO.md"):
            quoted = sum(int(loss.split()[0]) for loss in source.losses() if "code blocks" in loss)
            assert len(source.items) + quoted == sum("[" in line for line in lines), lines
