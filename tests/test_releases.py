"""What each release offered still works, and what it stored still opens. `make freeze` records a release."""

import json
import os
import shutil

import psycopg
import pytest

from punchlist import __version__
from punchlist.bootstrap import open_context
from punchlist.tasks import api_keys
from support import interface
from support.project import REPOSITORY, Project, titles

RELEASES = REPOSITORY / "tests" / "releases"


@pytest.fixture(params=sorted(folder.name for folder in RELEASES.iterdir()))
def release(request):
    return RELEASES / request.param


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, release):
    return release / request.param


@pytest.fixture
def record(stored, tmp_path):
    """What the release answered, with the paths of logs in the folder where the project now is."""

    def moved(fields):
        if str(fields.get("log")).startswith("{project}"):
            fields["log"] = os.path.normpath(fields["log"].format(project=tmp_path))
        return fields

    return json.loads((stored / "record.json").read_bytes(), object_hook=moved)


@pytest.fixture
def old(request, stored, tmp_path):
    """A project as the release left it."""
    for file in (*stored.glob("*.md"), stored.parent / "punchlist.toml"):
        shutil.copy(file, tmp_path)
    with Project(tmp_path) as project:
        if stored.name == "sqlite":
            (tmp_path / ".punchlist").mkdir()
            shutil.copy(stored / "tasks.db", tmp_path / ".punchlist")
        else:
            url = request.getfixturevalue("postgres").url
            with psycopg.connect(url) as connection:
                connection.execute("DROP SCHEMA IF EXISTS punchlist_frozen CASCADE")
                connection.execute((stored / "dump.sql").read_bytes())
            project.configure(f'database = "{url}"\n' + project.read("punchlist.toml"))
        yield project


def as_promised(answer, promised):
    """The answer without the fields that came later."""
    if isinstance(answer, dict) and isinstance(promised, dict):
        return {
            name: as_promised(value, promised[name]) for name, value in answer.items() if name in promised
        }
    if isinstance(answer, list) and isinstance(promised, list) and len(answer) == len(promised):
        return list(map(as_promised, answer, promised))
    return answer


def test_this_version_is_recorded():
    assert (RELEASES / __version__).is_dir()


def test_every_name_flag_argument_and_setting_is_still_there(release):
    promised = (release / "interface.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(set(promised) - interface.promises()) == []


def test_a_store_gives_the_answers_that_it_gave(old, record, stored):
    for question, promised in record["answers"]:
        assert as_promised(old.json(*question), promised) == promised
    assert old.board.read_bytes() == (stored / "AGENT_TASKS.md").read_bytes()


def test_work_goes_on_in_a_store(old, record):
    done = old.json("--as", "worker-2", "--claim", record["claim"], "done", "Claimed")
    tracker = old.tracker()
    assert done["unblocked"] == [tracker.get("Waiting 待つ").id]
    assert tracker.restore("Deleted").message == "Kept in the history"
    assert [finding.decayed for finding in tracker.verify("launch")] == [False]


def test_a_bearer_token_still_names_its_actor(old, record):
    context = open_context(old.root, pytest.fail)
    assert api_keys.actor_of(context, record["bearer"]) == "build-bot"
    context.close()


def test_a_board_left_open_in_an_editor_still_merges(old):
    buffer, tracker = old.read(), old.tracker()
    tracker.reopen("Blocked", "The local one")
    old.write("AGENT_TASKS.md", buffer.replace("| P1 |", "| P3 |"))
    assert tracker.get("Typed by hand").priority == 3
    assert tracker.get("Blocked").status == "pending"
    assert "| 2d |" in old.read()


@pytest.mark.filterwarnings("ignore:.*'soon' is not a priority")
def test_a_board_alone_gives_its_tasks(project, stored, record):
    project.configure((stored.parent / "punchlist.toml").read_text(encoding="utf-8"))
    shutil.copy(stored / "AGENT_TASKS.md", project.board)
    shown = [task for task in record["answers"][0][1]["tasks"] if task["plan"] != "old"]
    tracker = project.tracker()
    assert sorted(titles(tracker.list())) == sorted(task["title"] for task in shown)
    for task in shown:
        now = tracker.get(task["id"]).to_json()
        for name in (
            "status",
            "priority",
            "tags",
            "message",
            "description",
            "blocked_by",
            "check",
            "not_before",
        ):
            assert now[name] == task[name]


def test_an_export_restores_its_tasks(project, stored, record):
    project.run("import", stored / "export.jsonl")
    for question, promised in record["answers"]:
        if question[0] != "token" and "log" not in question:
            assert as_promised(project.json(*question), promised) == promised


def test_a_stores_tasks_are_found_by_their_tags(old):
    assert titles(old.tracker().list("all", tags="CAFÉ")) == ["Typed by hand"]
