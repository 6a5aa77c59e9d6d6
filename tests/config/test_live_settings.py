"""The settings are one schema, which every long-lived process reads as it is now."""

import pytest

from punchlist.config import settings
from support.mcp_client import connect
from support.project import python_line, refused


def with_check(project, name, more=""):
    project.write("passes.py", "")
    project.write("fails.py", "raise SystemExit(1)")
    project.configure(f'check = "test"\n{more}\n[checks]\ntest = {python_line(f"{name}.py")}')


@pytest.fixture
def personal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    path = tmp_path / "config/punchlist/settings.toml"
    path.parent.mkdir(parents=True)
    return path


@pytest.mark.parametrize(
    ("text", "unknown", "nearest"),
    [
        ("chekc = 'x'", "chekc", "check"),
        ("[review]\nwehn = 'always'", "review.wehn", "when"),
        ("[agents.claude]\ntimeuot = 5", "agents.claude.timeuot", "timeout"),
    ],
)
def test_an_unknown_key_is_a_warning_that_names_the_nearest(project, text, unknown, nearest):
    project.configure(text)
    said = project.run("add", "a").stderr
    assert said.count(f"'{unknown}' is not a setting") == 1
    assert f"Did you mean '{nearest}'?" in said


def test_a_fault_keeps_the_last_good_settings_and_is_told_once(project):
    project.configure("check_timeout = 5")
    warnings = []
    live = settings.LiveSettings(str(project.root), settings.load(str(project.root)), warnings.append)
    project.configure("check_timeout = ")
    assert [live.current().check_timeout for _ in range(2)] == [5, 5]
    assert len(warnings) == 1
    assert "last good settings" in warnings[0]
    project.configure("check_timeout = 70")
    assert live.current().check_timeout == 70
    assert live.fault is None


def test_a_new_process_refuses_a_file_with_a_fault(project):
    project.configure("check_timeout = ")
    assert project.json("list", code=1)["error"]["code"] == "invalid_settings"


def test_a_tracker_obeys_a_stricter_check_and_keeps_it_through_a_typo(project):
    with_check(project, "passes")
    tracker = project.tracker()
    tracker.add_many([{"title": "a"}, {"title": "b"}])
    tracker.complete("a")
    with_check(project, "fails")
    with refused("check_failed"):
        tracker.complete("b")
    with_check(project, "passes", "board = ")
    with pytest.warns(match="last good settings"), refused("check_failed"):
        tracker.complete("b")


def test_a_running_server_obeys_a_stricter_check_and_keeps_it_through_a_typo(project):
    with_check(project, "passes")
    project.tracker().add_many([{"title": "a"}, {"title": "b"}])
    with connect(project) as server:
        server.say("complete_task", task="a")
        with_check(project, "fails")
        assert "check_failed" in server.start("complete_task", task="b").result().content[0].text
        with_check(project, "passes", "board = ")
        assert "check_failed" in server.start("complete_task", task="b").result().content[0].text
        with_check(project, "passes")
        server.say("complete_task", task="b")


def test_a_persons_agents_add_to_the_projects(project, personal):
    project.configure("[agents.claude]\nargs = ['--a']\n[agents.ours]\ncommand = ['ours']")
    personal.write_text("[agents.claude]\nargs = ['--b']\n[agents.mine]\ncommand = ['mine']")
    agents = settings.load(str(project.root)).agents
    assert set(agents) == {"claude", "ours", "mine"}
    assert agents["claude"].args == ("--a", "--b")


def test_a_persons_file_sets_no_check_and_its_faults_name_it(project, personal):
    personal.write_text("[checks]\nmine = 'true'")
    found = settings.load(str(project.root))
    assert not found.checks
    assert str(personal) in found.warnings[0]
    personal.write_text("[agents.claude]\ntimeout = 'soon'")
    with refused("invalid_settings", "settings.toml, agents.claude.timeout must be a number"):
        settings.load(str(project.root))
