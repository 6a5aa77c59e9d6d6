"""A landing branch belongs to the person's branch from which it was begun."""

import pytest

from support.folders import DISPATCH, prepare
from support.project import Project


@pytest.fixture
def night(project):
    """Dispatches one new task. Gives the branch that the person is told to merge, and what that would change."""
    project.write(".gitignore", "AGENT_TASKS.md\n")
    tracker = prepare(project, {})

    def run(title):
        (project.root.parent / "agents" / f"{title}.1.sh").write_text('echo work > "$T"')
        tracker.add(title)
        branch = project.run(*DISPATCH).stdout.partition("git merge ")[2].split()[0]
        return branch, project.git("diff", "--name-only", "HEAD", branch).split()

    return run


def begin_side(project):
    project.git("switch", "-c", "side")
    project.write("private", "")
    project.commit()


def test_a_dispatch_from_a_side_branch_leaves_the_unmerged_work_of_main_alone(project, night):
    assert night("a") == ("punchlist/landed", ["a"])
    begin_side(project)
    assert night("b") == ("punchlist/for/side", ["b"])
    project.git("switch", "main")
    assert night("c") == ("punchlist/landed", ["a", "c"])


def test_the_summary_does_not_have_the_work_merged_into_another_branch(project, night):
    night("a")
    begin_side(project)
    said = project.run(*DISPATCH, "--into", "punchlist/landed").stdout
    assert "git switch main && git merge punchlist/landed" in said


def test_a_branch_whose_work_was_merged_passes_on_without_the_commits_of_its_owner(project, night):
    begin_side(project)
    project.git("merge", night("a")[0])
    project.git("switch", "main")
    assert night("b") == ("punchlist/landed", ["b"])


def test_a_dispatch_from_a_detached_look_at_the_branch_takes_nothing_off_it(project, night):
    night("a")
    project.git("switch", "--detach", "punchlist/landed")
    project.run(*DISPATCH)
    project.git("switch", "main")
    assert night("b") == ("punchlist/landed", ["a", "b"])


def test_a_renamed_branch_keeps_its_landing_branch(project, night):
    night("a")
    project.git("branch", "-m", "trunk")
    assert night("b") == ("punchlist/landed", ["a", "b"])


def test_a_branch_named_punchlist_is_not_in_the_way(project, night):
    project.git("branch", "punchlist")
    assert night("a") == ("punchlist-landed", ["a"])


def test_status_names_work_that_another_branch_has_lost(project, night):
    project.git("merge", night("a")[0])
    begin_side(project)
    night("b")
    project.git("branch", "-f", "main", "main^")
    project.run(*DISPATCH)
    assert "main no longer has the work of" in str(project.json("status")["needs_you"])
    project.git("switch", "main")
    assert night("c")[1] == ["a", "c"]


def test_a_task_whose_clone_was_kept_goes_on_after_the_project_is_renamed(project):
    stash = "echo mine > a; git stash -qu"
    tracker = prepare(project, {"a": [stash]})
    project.start(*DISPATCH).communicate()
    tracker.close()
    for attempt in (1, 2, 3):
        (project.root.parent / "agents" / f"a.{attempt}.sh").write_text("git stash pop -q")
    with Project(project.root.rename(project.root.with_name("renamed"))) as renamed:
        renamed.run("reopen", "a")
        renamed.run(*DISPATCH)
        assert renamed.git("show", "punchlist/landed:a") == "mine"
