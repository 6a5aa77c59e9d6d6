"""Where the store and the settings are, in each way of laying out a repository."""

import shutil

import pytest

from support.project import python_line


@pytest.fixture
def source(project):
    project.write("check.py", "open('made here')")
    project.configure(f'check = "here"\n[checks]\nhere = {python_line("check.py")}')
    project.commit()
    return project


def bare(source, around, name):
    source.git("clone", "-q", "--bare", ".", around / name)
    if name == ".bare":
        (around / ".git").write_text("gitdir: ./.bare\n")
    source.git("worktree", "add", "-q", around / "feature", cwd=around / name)
    source.git("worktree", "add", "-q", around / "main", "main", cwd=around / name)
    return around / "main", around / "feature", around / name


def submodule(source, around, _):
    source.git("init", "-q", around)
    source.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source.root, "sub", cwd=around)
    source.git("worktree", "add", "-q", around.parent / "feature", cwd=around / "sub")
    return around / "sub", around.parent / "feature", around / ".git/modules/sub"


def separate(source, around, name):
    around.mkdir()
    source.git("clone", "-q", f"--separate-git-dir={around / name}", ".", around / "main")
    source.git("worktree", "add", "-q", around / "feature", cwd=around / "main")
    return around / "main", around / "feature", around / name


LAYOUTS = [(bare, ".bare"), (bare, "repo.git"), (submodule, ""), (bare, ".git"), (separate, "repo.git")]


@pytest.mark.parametrize(("lay_out", "name"), LAYOUTS)
def test_worktrees_share_the_tasks_and_the_committed_check_counts(source, tmp_path, lay_out, name):
    main, feature, git_folder = lay_out(source, tmp_path / "around", name)
    source.run("add", "a", cwd=main)
    source.git("clean", "-fdx", cwd=main)
    assert "check" in source.run("done", "a", cwd=feature, code=1).stderr
    (feature / "made here").touch()
    assert source.json("done", "a", cwd=feature)["proof"]["verdict"] == "checked"
    assert "done" in (main / "AGENT_TASKS.md").read_text()
    assert not (git_folder / ".punchlist").exists()


@pytest.mark.parametrize(("lay_out", "name"), LAYOUTS[:3])
def test_a_store_inside_gits_own_folder_is_still_found(source, tmp_path, lay_out, name):
    main, feature, git_folder = lay_out(source, tmp_path / "around", name)
    source.run("add", "a")
    shutil.move(source.root / ".punchlist", git_folder)
    (git_folder / ".punchlist/.git").unlink()
    for folder in (feature, main):
        assert "check" in source.run("done", "a", cwd=folder, code=1).stderr


def test_a_clone_in_an_agents_folder_belongs_to_the_project(source):
    source.run("add", "a")
    clone = source.root.parent / "state/run-1"
    source.write("../state/run-1.state/checkout", str(source.root))
    source.git("clone", "-q", ".", clone)
    (clone / "made here").touch()
    assert source.git("rev-parse", "--show-toplevel", cwd=clone) == clone.as_posix()
    assert source.json("done", "a", "-C", source.root, cwd=clone)["proof"]["verdict"] == "checked"
    assert source.json("show", "a", cwd=clone)["state"] == "done"
