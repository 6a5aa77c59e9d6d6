"""`git clean` and `git stash` lose nothing, and a store that is gone all the same is rebuilt."""

import shutil

import pytest

from support.project import Project


def assert_whole(project):
    assert project.json("show", "a")["proof"]
    assert "completed" in project.run("log").stdout
    assert ".punchlist" not in project.git("status", "--porcelain", "--untracked-files=all")


@pytest.fixture
def used(project):
    project.commit()
    with project.tracker() as tracker:
        tracker.complete(tracker.add("a").id)
    return project


@pytest.mark.parametrize("flags", ["-fdx", "-fdX", "-fd"])
def test_git_clean_leaves_the_store_and_the_board_comes_back(used, flags):
    used.git("clean", flags)
    assert_whole(used)
    assert "`a`" in used.read()


def test_a_stash_of_everything_leaves_the_store_and_pops_after_a_read(used):
    used.git("stash", "--all")
    assert_whole(used)
    used.git("stash", "pop")
    assert "`a`" in used.read()


def test_a_project_in_an_untracked_sub_folder_is_kept(project):
    project.commit()
    with Project(project.root / "sub" / "folder") as inner:
        inner.run("add", "a")
        inner.run("done", "a")
        project.git("clean", "-fdx")
        assert_whole(inner)


def test_a_read_protects_a_store_that_is_older_than_the_repository(used):
    shutil.rmtree(used.root / ".git")
    used.commit()
    assert ".punchlist" not in used.git("ls-files")
    used.run("list")
    used.git("clean", "-fdx")
    assert_whole(used)


@pytest.mark.parametrize("obstacle", [".git/info", ".gitignore"])
def test_git_add_works_where_the_store_cannot_be_excluded(project, obstacle):
    project.commit()
    shutil.rmtree(project.root / ".git/info", ignore_errors=True)
    project.write(obstacle, "*\n!*/\n!*.md\n")  # a file in place of .git/info stops root's writes too
    project.run("add", "a")
    project.commit()
    assert ".punchlist" not in project.git("ls-files")


def test_the_store_is_guarded_below_a_folder_that_is_included_again(project):
    project.write(".gitignore", "!/app/\n!\n![\n")
    project.write("app/punchlist.toml", "")
    project.commit()
    project.run("-C", "app", "add", "a")
    project.git("clean", "-fdx")
    assert project.json("-C", "app", "list")["total"] == 1


def test_a_lost_store_is_rebuilt_aloud_and_dead_runs_lose_their_claims(used):
    with used.tracker("claude#1a2b3c") as run, used.tracker("kim") as person:
        run.claim(run.add("running").id)
        person.claim(person.add("by hand").id)
    shutil.rmtree(used.root / ".punchlist")
    said = used.run("list").stderr
    assert "3 were rebuilt" in said
    assert "freed: 1" in said
    assert [used.json("show", title)["owner"] for title in ("running", "by hand")] == [None, "kim"]
    assert not used.run("list").stderr
