"""`clean` removes only the work that it names, and old logs."""

import os

from punchlist.landing.landing_branch import LandingBranch
from punchlist.landing.run_folders import RunFolders
from support.agents import folder
from support.folders import DISPATCH, LANDED, is_tidy, landed_files, prepare
from support.internals import context_of
from support.project import eventually


def test_one_folder_can_be_removed_and_its_stash_can_still_be_found(project):
    prepare(project, {"a": ["echo a > a; git stash -qu"], "b": ["echo b > b; exit 1"]})
    project.start(*DISPATCH).communicate()
    kept = {each["title"]: each for each in project.json("clean")["worktrees"]}
    project.run("clean", kept["a"]["path"], "--yes")
    assert (os.path.exists(kept["a"]["path"]), project.read(f"{kept['b']['path']}/b")) == (False, "b\n")
    assert project.git("log", "--glob=refs/punchlist/dropped", "--full-history", "--oneline", "--", "a")
    assert "no unlanded work" in project.run("clean", "a", "--yes", code=1).stderr
    project.run("clean", "b", "--yes")
    assert is_tidy(project)


def test_queued_work_is_not_offered_and_only_old_logs_are_pruned(project):
    gate = folder(project)
    check = f"test -e a || exit 0; touch '{gate}/in'; until test -e '{gate}/go'; do sleep 0.05; done"
    prepare(project, {"a": ["echo a > a"]}, check=check)
    dispatcher = project.start(*DISPATCH)
    eventually((gate / "in").exists)
    old, new = (project.write(f".punchlist/logs/T-000000/{name}.log", "x") for name in ("old", "new"))
    os.utime(old, (0, 0))
    answer = project.json("clean", "--yes")
    (gate / "go").touch()
    assert (answer["worktrees"], answer["logs"], old.exists(), new.exists()) == ([], 1, False, True)
    assert (dispatcher.wait(), landed_files(project, "a")) == (0, {"a": "a"})


def test_only_spare_folders_that_others_have_outlasted_are_trimmed(project):
    gate = folder(project)
    meet = (
        f"touch '{gate}'/in-$T; until [ $(ls '{gate}' | grep -c ^in-) = 4 ]; do sleep 0.05; done; echo x > $T"
    )
    scripts = {
        "used": [meet],
        "unused": [meet],
        "failed": [f"{meet}; exit 1"],
        "stashed": [f"{meet}; git stash -qu"],
    }
    tracker = prepare(project, scripts)
    project.start(*DISPATCH, "--concurrency", "4").communicate()
    branch = LandingBranch(context_of(tracker), LANDED, "test")
    names = {tracker.get(each.task).title: name for name, each in branch.folders.assignments().items()}

    def left_after_trimming():
        RunFolders(branch.context, branch.folders).trim()
        return {title for title, name in names.items() if (project.clones() / name).exists()}

    for state in project.clones().glob("run-*.state"):
        os.utime(state, (0, 0))
    assert left_after_trimming() == set(scripts)
    branch.folders.try_take(names["used"]).release()
    assert left_after_trimming() == {"used", "failed", "stashed"}
