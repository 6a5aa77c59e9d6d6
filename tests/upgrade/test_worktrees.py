"""The work in 0.1.0's linked worktrees lands whole, in whatever state they were left."""

import shutil
from pathlib import Path

from upgrade.history import LANDED

from support.agents import agent
from support.project import Project

DISPATCH = ("dispatch", "--worktrees", "--agent", "w", "--task-retries", "0")


def test_work_is_adopted_from_a_branch_with_no_folder_and_a_folder_with_a_renamed_branch(project, release):
    old = release.on(project)
    old.configure(agent(old, "w", "Path(title).write_text(title); sys.exit(1)"))
    old.run("add", "removed")
    old.run("add", "renamed")
    old.commit()
    kept = {each["title"]: each["path"] for each in old.json(*DISPATCH, code=1)["landing"]["kept"]}
    shutil.rmtree(kept["removed"])
    project.git("branch", "-m", "mine", cwd=kept["renamed"])
    project.write(f"{kept['renamed']}/uncommitted", "uncommitted")

    agent(project, "w")
    for title in kept:
        project.run("reopen", title)
    project.run(*DISPATCH)
    for name in ("removed", "renamed", "uncommitted"):
        assert project.git("show", f"{LANDED}:{name}") == name
    assert project.git("for-each-ref", "refs/heads/punchlist/task") == ""
    assert len(project.git("worktree", "list").splitlines()) == 1


def kept_by_0_1(project, release):
    """The worktree of a failed task, which has one committed and one uncommitted file."""
    old = release.on(project)
    old.configure(agent(old, "w", "Path('made').write_text('made'); sys.exit(1)"))
    old.run("add", "a")
    old.commit()
    (kept,) = old.json(*DISPATCH, code=1)["landing"]["kept"]
    project.write(f"{kept['path']}/uncommitted", "uncommitted")
    return Path(kept["path"])


def saved_files(project):
    (ref,) = project.git("for-each-ref", "--format=%(refname)", "refs/punchlist/work").split()
    return project.git("diff", "--name-only", "HEAD", ref).split()


def test_an_upgrade_that_is_killed_at_each_change_of_a_ref_loses_nothing(project, release, tmp_path):
    top, pid, seen = kept_by_0_1(project, release), tmp_path / "pid", tmp_path / "seen"
    hook = f"""\
        #!/bin/sh
        ref=$(cut -d' ' -f3)
        [ "$1" = committed ] && ! grep -qs "$ref" '{seen}' || exit 0
        echo "$ref" >> '{seen}'; kill -9 "$(cat '{pid}')"
        """
    project.write(".git/hooks/reference-transaction", hook).chmod(0o755)
    codes = []
    while 0 not in codes and len(codes) < 9:
        process = project.start("list")
        pid.write_text(str(process.pid))
        codes.append(process.wait())
    assert (codes[:2], codes[-1]) == ([-9, -9], 0)
    assert (saved_files(project), list(top.parent.iterdir())) == (["made", "uncommitted"], [])
    assert project.json("done", "a", code=1)["error"]["code"] == "unlanded_work"


def test_a_worktree_with_what_no_commit_can_hold_stays_and_is_named_once(project, release):
    top = kept_by_0_1(project, release)
    project.git("init", "--quiet", "inner", cwd=top)
    project.write(top / "inner/file", "precious")
    assert str(top) in project.run("list").stderr
    assert project.run("list").stderr == ""
    assert (saved_files(project), (top / "inner/file").read_text()) == (["made", "uncommitted"], "precious")


def test_a_host_saves_its_work_after_another_has_migrated_the_store(new_site, release, tmp_path):
    site = new_site("postgres")
    with site.open() as project, Project(tmp_path / "other host", site.store.settings) as other:
        top = kept_by_0_1(project, release)
        other.run("list")
        assert (site.store.format(), top.exists()) == (3, True)
        assert project.json("done", "a", code=1)["error"]["code"] == "unlanded_work"
        assert (saved_files(project), top.exists()) == (["made", "uncommitted"], False)
