"""The work in 0.1.0's linked worktrees lands whole, in whatever state they were left."""

import shutil

from upgrade.history import LANDED

from support.agents import agent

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
