"""Passing over a large board's unchanged rows gives what reading all of them gives."""

import random
import re

import pytest

from punchlist import PunchlistError
from punchlist.board.sync import rows
from support.boards import edit, notices, save, with_cell
from support.project import Project

STATUSES = ["done", "done", "pending", "coding", "cancelled", "blocked"]


@pytest.fixture(autouse=True)
def any_board_is_large(monkeypatch):
    monkeypatch.setattr("punchlist.board.file.SMALLEST_SNAPSHOT", 0)


@pytest.fixture
def read(monkeypatch):
    """The titles of the rows that the reader looked at."""
    titles, entry = [], rows.Entry

    def noting(table, row):
        titles.append((made := entry(table, row)).title)
        return made

    monkeypatch.setattr(rows, "Entry", noting)
    return titles


def drafts(linked):
    for n in range(30):
        draft = {"title": f"job {n}, part" if n % 7 == 3 else f"job {n}"}
        if linked and n % 5 == 4:
            draft["blocked_by"] = ["job 1"]
        if linked and n in (12, 20, 27):
            draft["parent"] = {12: "job 6", 20: "job 12", 27: "job 12"}[n]
        if linked and n % 4 == 0:
            draft |= {"description": f"about {n}", "acceptance": "it works"}
        if linked and n in (15, 22):
            draft["plan"] = "later"
        yield draft


def typed_in(text, chance, cut):
    """The text after one thing that a person may do. `cut` has the rows that they removed."""
    lines = text.split("\n")
    places = [i for i, line in enumerate(lines) if re.match(r"\| (`?job|typed|T-)", line)]
    at, other = chance.choice(places), chance.choice(places)
    cells, its = lines[at].split("|"), lines[other].split("|")
    name, fresh = its[1].strip(" `"), f"typed {chance.randrange(1000)}"
    match chance.choice(
        ["add", "append", "cell", "cell", "status", "rename", "copy", "move", "cut", "paste"]
    ):
        case "add":
            lines.insert(
                at, chance.choice([f"| {fresh} |", f"| {name} |", f"| {name} | Description | new |"])
            )
        case "append":
            lines.insert(-1, f"| {fresh} | 2 | pending |")
        case "cell":
            column = chance.randrange(1, len(cells) - 1)
            cells[column] = chance.choice([fresh, name, "job 10, part", "", "1", *its[column : column + 1]])
        case "status":
            cells[3:4] = [chance.choice(STATUSES)]
        case "rename":
            cells[1] = f" {fresh} "
        case "copy":
            lines.insert(other, lines[at].replace("pending", chance.choice(STATUSES)))
        case "move":
            lines.insert(other, lines.pop(at))
        case "cut":
            cut.append(lines.pop(at))
        case "paste":
            lines[at:at] = cut[-1:]
    if cells != text.split("\n")[at].split("|"):
        lines[at] = "|".join(cells)
    return "\n".join(lines)


def story(project, seed, *, whole):
    """The board, the history and the tasks after each step."""
    chance, tracker, cut = random.Random(seed), project.tracker(), []
    tracker.add_many(drafts(linked=seed % 3))
    buffer = project.read()
    store = re.search(r"store=\w+", buffer)[0]
    for step in range(14):
        if whole:
            (project.root / ".punchlist" / "AGENT_TASKS.snapshot").unlink(missing_ok=True)
        if chance.random() < 0.6:
            buffer = project.read()
        if chance.random() < 0.8:
            for _ in range(chance.choice([0, 1, 1, 2, 3])):
                buffer = typed_in(buffer, chance, cut)
            save(project, buffer)
        some, refusal = f"job {chance.randrange(30)}", None
        try:
            match chance.randrange(8):
                case 0:
                    tracker.add(f"job new {step}")
                case 1:
                    tracker.edit(some, message=f"step {step}")
                case 2:
                    tracker.edit(some, assignee="bob")
                case 3:
                    tracker.delete(some)
        except PunchlistError as error:
            refusal = error.code
        tasks = [(t.id, t.title, t.status, t.parent, t.blocked_by, t.description) for t in tracker.list()]
        events = [(e.action, e.subject, e.detail.get("text")) for e in tracker.history()]
        yield project.read().replace(store, ""), events, tasks, refusal


@pytest.mark.parametrize("seed", range(9))
def test_the_short_read_and_the_full_read_give_the_same_store_notices_and_file(tmp_path, read, seed):
    with Project(tmp_path / "short") as short, Project(tmp_path / "full") as full:
        told = list(story(short, seed, whole=False))
        rows_read = len(read)
        for ours, expected in zip(told, story(full, seed, whole=True), strict=True):
            assert ours == expected
        assert rows_read < len(read) - rows_read


def test_only_the_rows_at_the_ends_and_beside_an_edit_are_read(project, tracker, read):
    tracker.add_many({"title": f"job {n}"} for n in range(30))
    edit(project, "job 9", "Message", "typed")
    assert tracker.get("job 9").message == "typed"
    assert read == [f"job {n}" for n in (0, 8, 9, 10, 29)]


def test_a_half_typed_cell_that_a_write_kept_is_read_again(project, tracker):
    tracker.add_many({"title": f"job {n}"} for n in range(30))
    save(project, with_cell(project.read(), "job 9", "Priority", "soon"), seconds_ago=1)
    tracker.add("another")
    save(project, project.read() + "\n")
    assert tracker.get("job 9").priority == 2
    assert '"soon" was not taken' in notices(project.read())[0]


def test_a_damaged_snapshot_is_not_used(project, tracker):
    tracker.add_many({"title": f"job {n}"} for n in range(30))
    kept = project.root / ".punchlist" / "AGENT_TASKS.snapshot"
    kept.write_bytes(with_cell(kept.read_bytes().decode(), "job 9", "Message", "typed").encode())
    edit(project, "job 9", "Message", "typed")
    assert tracker.get("job 9").message == "typed"


def test_a_row_whose_name_is_an_id_does_not_take_that_tasks_details(project, tracker):
    task = tracker.add("lexer", description="Tokens")
    save(project, project.read().replace("| `lexer` |", f"| {task.id} | soon |\n| `lexer` |"))
    tracker.add("parser")
    assert project.read().count("| Description | Tokens |") == 1
