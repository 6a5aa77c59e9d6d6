"""Any text survives the board, and any mix of writers loses none of it."""

import inspect
import random
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from punchlist.board import columns
from punchlist.board.table import Table
from punchlist.model.task import Task
from support.boards import rendered_tables, row, save, with_cell, without_row
from support.project import Project

TRICKY = [
    *"|`\\\n\r\t*_[]()<>&#;~$!-— \u00a0\u2028\ufeff\x1b\x85é",
    "<br>",
    "``",
    "&amp;",
    "&#124;",
    "-->",
    "\\|",
]
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
TEXTS = st.lists(st.sampled_from(TRICKY) | CHARACTERS, max_size=12).map("".join)
NAMES = TEXTS.map(str.strip).filter(bool)
TAGS = st.lists(NAMES.filter(lambda tag: "," not in tag), max_size=3, unique=True).map(tuple)


def as_shown(text):
    """Renderers put U+FFFD for control codes and non-characters."""
    hidden = (unicodedata.category(c) in ("Cc", "Cn") and c not in "\n\t" for c in text)
    return "".join("\ufffd" if is_hidden else c for c, is_hidden in zip(text, hidden, strict=True))


@given(NAMES, NAMES, TAGS, TEXTS)
@settings(max_examples=1500)
def test_a_row_gives_back_its_text_and_a_renderer_shows_that_text(title, status, tags, message):
    task = Task("", title, status, None, tags, message)
    table = Table.new("tasks", "")
    table.rows.append(table.new_row(task))
    for field, cell in table.cells(table.rows[0]).items():
        assert columns.read("tasks", field, cell) == getattr(task, field)
    ((_, shown),) = rendered_tables("\n".join(table.lines()))
    assert list(map(as_shown, shown)) == list(map(as_shown, (title, "", status, ", ".join(tags), message)))


@given(NAMES, NAMES, TEXTS)
@settings(max_examples=40)
def test_any_text_reaches_a_clone(title, name, text):
    def lasting(task):
        return task.id, task.title, task.plan, task.assignee, task.notes, task.blocked_by, task.proof

    with (
        tempfile.TemporaryDirectory() as folder,
        Project(Path(folder, "a")) as a,
        Project(Path(folder, "b")) as b,
    ):
        tracker = a.tracker()
        first = tracker.add(title, plan=name, assignee=name, notes=text)
        tracker.add(title + "2", blocked_by=first.id)
        tracker.complete(first.id, f"review:{name}")
        save(b, a.read())
        assert list(map(lasting, b.tracker().list())) == list(map(lasting, tracker.list()))


FIELDS = {"Status": "status", "Message": "message"}
ARGUMENTS = {"pick": range(100), "column": list(FIELDS), "editor": (0, 1)}


class Writers:
    """Agents, two editors that never reload by themselves, and git.

    Every value is typed once, so each write by the board can be traced to an edit.
    """

    def __init__(self, project):
        self.project = project
        self.tracker = self.project.tracker()
        self.tracker.add_many({"title": title} for title in ("a", "b", "c"))
        self.commits = [self.project.commit()]
        self.buffers = [self.project.read()] * 2
        self.unsaved = [{}, {}]  # by (title, column): the value, or None for a deleted row
        self.count = 0

    def fresh(self):
        self.count += 1
        return f"v{self.count}x"

    def in_buffer(self, editor, pick):
        rows = rendered_tables(self.buffers[editor])[-1][1:]
        return rows[pick % len(rows)][0] if rows else None

    def agent_edits(self, pick, column):
        if tasks := self.tracker.list():
            self.tracker.edit(tasks[pick % len(tasks)].id, **{FIELDS[column]: self.fresh()})

    def agent_adds(self):
        self.tracker.add(self.fresh())

    def agent_deletes(self, pick):
        if tasks := self.tracker.list():
            self.tracker.delete(tasks[pick % len(tasks)].id)

    def reload(self, editor):
        self.buffers[editor], self.unsaved[editor] = self.project.read(), {}

    def type_in_a_cell(self, editor, pick, column):
        if title := self.in_buffer(editor, pick):
            value = self.unsaved[editor][title, column] = self.fresh()
            self.buffers[editor] = with_cell(self.buffers[editor], title, column, value)

    def type_a_row(self, editor, pick):
        if above := self.in_buffer(editor, pick):
            title, message, line = self.fresh(), self.fresh(), row(self.buffers[editor], above)
            self.unsaved[editor] |= {(title, "Task Name"): title, (title, "Message"): message}
            typed = f"{line}\n| `{title}` | 2 | pending | | {message} |"
            self.buffers[editor] = self.buffers[editor].replace(line, typed)

    def delete_a_row(self, editor, pick):
        if title := self.in_buffer(editor, pick):
            self.buffers[editor] = without_row(self.buffers[editor], title)
            others = {cell: value for cell, value in self.unsaved[editor].items() if cell[0] != title}
            self.unsaved[editor] = others | {(title, "row"): None}

    def writes_after(self, action):
        revision = self.tracker.history()[-1].revision
        names = {task.id: task.title for task in self.tracker.list()}
        action()
        events = self.tracker.history(since=revision)
        return [(names.get(e.subject) or e.after.get("title"), e) for e in events if e.subject != "notices"]

    def save(self, editor):
        typed, self.unsaved[editor] = self.unsaved[editor], {}
        for title, event in self.writes_after(lambda: save(self.project, self.buffers[editor])):
            assert event.action != "restored", event  # these editors paste no rows
            if event.action == "deleted":
                assert (title, "row") in typed, event
            elif event.action == "added":
                assert (title, "Task Name") in typed, event
            else:
                assert event.after.items() <= {
                    (FIELDS.get(c), v) for (t, c), v in typed.items() if t == title
                }
        tasks = {task.title: task for task in self.tracker.list()}
        said = " ".join(event.detail.get("text", "") for event in self.tracker.history())
        for (title, column), value in typed.items():
            if value:
                field = FIELDS.get(column, "title")
                assert getattr(tasks.get(title), field, None) == value or value in said, (title, column)

    def commit(self):
        self.commits.append(self.project.commit())

    def git_restores(self, pick):
        commit = self.commits[pick % len(self.commits)]

        def restore():
            self.project.git("checkout", commit, "--", "AGENT_TASKS.md")
            save(self.project, self.project.read())  # an old file is read alike however soon the call comes

        assert not self.writes_after(restore)


STEPS = [
    Writers.agent_edits,
    Writers.agent_adds,
    Writers.agent_deletes,
    Writers.reload,
    Writers.type_in_a_cell,
    Writers.type_a_row,
    Writers.delete_a_row,
    Writers.save,
    Writers.commit,
    Writers.git_restores,
]


# Hypothesis draws on the constants of whichever modules are loaded, so its steps would vary with the other tests.
@pytest.mark.parametrize("seed", range(40))
def test_no_mix_of_writers_loses_an_edit_or_undoes_one(project, seed):
    writers, chance = Writers(project), random.Random(seed)
    weights = [4 if step is Writers.save else chance.choice([0, 1, 1, 3]) for step in STEPS]
    for step in chance.choices(STEPS, weights, k=40):
        _, *names = inspect.signature(step).parameters
        arguments = {name: chance.choice(ARGUMENTS[name]) for name in names}
        print(step.__name__, arguments)  # shown if the test fails
        step(writers, **arguments)
