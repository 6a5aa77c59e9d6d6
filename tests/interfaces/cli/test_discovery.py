import pytest

from support.project import python_line


def test_reading_creates_nothing(project, tmp_path):
    empty = tmp_path / "empty"
    empty.mkdir()
    for command in (["list"], ["log"], ["prime"], ["route", "list"], ["dispatch"]):
        project.run(*command, cwd=empty)
    project.run("claim", cwd=empty, code=3)
    assert list(empty.iterdir()) == []


def test_the_project_is_found_from_a_sub_folder_a_flag_or_a_variable(project, tmp_path):
    project.configure('storage_folder = ".tasks"')
    project.run("add", "a", cwd=project.write("src/deep/file", "").parent)
    project.run("add", "b", "-C", project.root, cwd=tmp_path)
    project.run("add", "c", cwd=tmp_path, env={"PUNCHLIST_ROOT": str(project.root)})
    project.run("add", "d", cwd=project.root / ".tasks")
    assert project.read(".tasks/AGENT_TASKS.md").count("pending") == 4


@pytest.fixture
def linked(project, tmp_path):
    project.write("check.py", "open('made here')")
    project.configure(f'check = "here"\n[checks]\nhere = {python_line("check.py")}')
    project.run("add", "a")
    project.commit()
    project.git("worktree", "add", tmp_path / "linked")
    return tmp_path / "linked"


def test_a_claim_in_one_worktree_shows_in_another_at_once(project, linked):
    project.run("claim", "--as", "bob", cwd=linked)
    assert project.json("show", "a")["owner"] == "bob"
    assert "bob" in project.read()
    assert not (linked / ".punchlist").exists()


def test_a_check_runs_in_the_callers_worktree_but_comes_from_the_main_one(project, linked):
    (linked / "punchlist.toml").write_text("")
    project.run("done", "a", cwd=linked, code=1)
    (linked / "made here").touch()
    assert project.json("done", "a", cwd=linked)["proof"]["verdict"] == "checked"


def test_an_edit_to_a_worktrees_own_board_gets_a_warning(project, linked):
    (linked / "AGENT_TASKS.md").write_text("| b |\n")
    assert str(project.board) in project.run("list", cwd=linked).stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("check = 'pytest -q'", "must be a name under [checks]"),
        ("[checks]\ntests = 'pytest'\ncheck = 'tests'", "Move it to the top"),
        ("board = 'no'", "true or false"),
        ("storage_folder = '../x'", "inside the project"),
        ("[checks", "line 1"),
    ],
)
def test_bad_settings_name_the_cause(project, settings, cause):
    project.configure(settings + "\n")
    assert cause in project.run("list", code=1).stderr
