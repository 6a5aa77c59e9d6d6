"""What follows from a field's declaration."""

import json
import os
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from punchlist import git
from punchlist.board import columns
from punchlist.bootstrap import open_context
from punchlist.formats import checklist_text
from punchlist.model import fields
from punchlist.model.errors import InvalidInput
from punchlist.model.task import FIELDS, SEARCHED, Fields, Task
from punchlist.tasks import queries
from support import transactions
from support.project import Project, titles

PATHS = ("a,b.txt", "Smith, John.md", "src/{a,b}.py", '"quoted"', "plain.py")


def test_the_python_api_types_every_declared_field():
    assert set(Fields.__annotations__) == FIELDS.keys() - {"title", "proof", "owner"}


def test_each_path_option_is_one_path(project, tracker):
    project.run("add", "a", *(f"--path={path}" for path in PATHS))
    assert tracker.get("a").paths == PATHS


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        ("a,b.txt", ("a,b.txt",)),
        ("a.py, b.py,", ("a.py", "b.py")),
        ('"x, y.md", a,b.txt', ("x, y.md", "a,b.txt")),
        ("", ()),
    ],
)
def test_a_comma_and_a_space_separate_paths_in_text(typed, paths):
    assert fields.clean_value("paths", typed) == paths
    assert columns.read("tasks", "paths", typed) == paths


@given(st.lists(st.text('ab, "`|\n-', max_size=6), max_size=4))
def test_any_paths_come_back_from_a_form_and_from_a_cell(given_paths):
    paths = fields.clean_value("paths", given_paths)
    assert fields.clean_value("paths", fields.as_text(Task("", "", paths=paths), "paths")) == paths
    assert columns.read("tasks", "paths", columns.write("tasks", "paths", paths)) == paths


def test_paths_with_commas_survive_a_board_an_export_and_a_list(project, tracker):
    tracker.add("a", paths=PATHS)
    sources = {
        "board.md": (project.root / "AGENT_TASKS.md").read_text(),
        "export.jsonl": project.run("export").stdout,
        "list.json": json.dumps([{"title": "a", "paths": PATHS}]),
        "sheet.csv": 'Title,Files\na,"' + fields.join_paths(PATHS).replace('"', '""') + '"\n',
    }
    for name, content in sources.items():
        with Project(project.root.parent / name) as other:
            other.write(name, content)
            other.run("import", name)
            assert other.tracker().get("a").paths == PATHS, name


def test_a_checklist_keeps_the_comma_of_a_path_in_a_code_span():
    found = checklist_text.guessed_paths("Fix `src/a,b.py`,`src/c.py` and src/d.py,src/e.py")["paths"]
    assert found == ["src/a,b.py", "src/c.py", "src/d.py", "src/e.py"]


@pytest.mark.parametrize("paths", ["a\x1fb", ["a\x1fb"]])
def test_a_path_cannot_have_the_separator_of_the_store(tracker, paths):
    with pytest.raises(InvalidInput, match=r"U\+001F"):
        tracker.add("a", paths=paths)


@pytest.mark.parametrize("name", SEARCHED[1:])
def test_a_pattern_and_plain_words_search_the_same_fields(project, tracker, name):
    tracker.add("other")
    [task], _ = tracker.add_many([{"title": "a", "status": "blocked", "blocked_reason": "x", name: "Needle"}])
    context = open_context(project.root, print)
    for wanted in (queries.Filter(grep="ne+dle"), queries.Filter(words="needle")):
        assert titles(queries.page(context, wanted).tasks) == [task.title]


def test_the_suite_notices_a_process_inside_a_transaction(project, tracker):
    tracker.add("a")
    open_context(project.root, print).engine.database.write(partial(_RUN_GIT, os.fspath(project.root)))
    assert transactions.take_offences()


# Compiled under another file's name, since the watch excuses what a test starts itself.
_RUN_GIT = eval(compile("lambda folder, sql: git.attempt(folder, 'status')", "product", "eval"), {"git": git})
