"""Work in a file that `setup` made, in the index or in another worktree lands or goes back to the agent."""

import pytest

from support.folders import DISPATCH, is_tidy, landed_files, prepare, prompts
from support.project import Project

SETUP = "for f in edit same-size commit stashed; do test -e $f || echo default > $f; done"
SETUP += "; echo x > 'a \"b'; ln -sf old link; echo s >> lock"
WORK = "echo mine > $T"
SIDE = '"$PUNCHLIST_MAIN/../$T"'
LANDS = {
    "edit": WORK,
    "same-size": "echo DEFAULT > $T",
    "commit": f"{WORK}; git add -A; git commit -qm Mine",
    "add-all": f"{WORK}; git add -A",
    "written-again": f"{WORK}; git stash -qu; git stash pop -q",
    "staged-draft": f"echo draft > $T; git add $T; {WORK}",
    "clean-worktree": f"git worktree add -q --detach {SIDE}; {WORK}",
}
BRING_OVER = f"cp {SIDE}/$T .; git worktree remove --force {SIDE}"
# What the agent does, what it is told, and how it mends that.
GOES_BACK = {
    "stashed": (f"{WORK}; git stash -qu", "still in the git stash", "git stash pop -q"),
    "staged": (f"{WORK}; git add $T; git restore -W -s HEAD $T", "only in git's index", "git restore $T"),
    "staged-new": (f"{WORK}; git add $T; rm $T", "only in git's index", "git restore $T"),
    "worktree": (f"git worktree add -q {SIDE}; cd {SIDE}; {WORK}", "in the git worktree", BRING_OVER),
    "detached": (
        f"git worktree add -q --detach {SIDE}; cd {SIDE}; {WORK}; git add $T; git commit -qm Mine",
        "moved away",
        BRING_OVER,
    ),
}


@pytest.fixture(scope="module")
def dispatched(tmp_path_factory):
    scripts = {title: [line] for title, line in LANDS.items()}
    scripts |= {title: [line, ":", mend] for title, (line, _, mend) in GOES_BACK.items()}
    with Project(tmp_path_factory.mktemp("hidden") / "my project") as project:
        for name in ("staged", "lock"):
            project.write(name, "old\n")
        prepare(project, scripts, setup=SETUP)
        project.start(*DISPATCH, "--concurrency", "2").communicate()
        yield project


@pytest.mark.parametrize("title", LANDS)
def test_what_the_agent_changed_lands_at_once_and_the_rest_of_setups_files_stay_out(dispatched, title):
    assert landed_files(dispatched, title) == {title: "DEFAULT" if title == "same-size" else "mine"}


@pytest.mark.parametrize("title", GOES_BACK)
def test_work_that_is_not_in_the_files_goes_back_until_the_agent_has_settled_it(dispatched, title):
    assert landed_files(dispatched, title) == {title: "mine"}
    assert [GOES_BACK[title][1] in prompt for prompt in prompts(dispatched, title)] == [False, True, True]


def test_staged_work_is_kept_under_a_ref_and_no_folder_stays_held(dispatched):
    assert dispatched.git("log", "--glob=refs/punchlist/dropped", "--oneline", "--", "staged-new")
    assert is_tidy(dispatched)


def test_the_agent_is_asked_about_a_rewritten_file_that_is_too_large_to_compare(project):
    lines = ["echo mine > a; touch -t 200001010000 large", "rm large"]
    prepare(project, {"a": lines}, setup="head -c 20000001 /dev/zero > large")
    project.run(*DISPATCH)
    assert landed_files(project, "a") == {"a": "mine"}
    assert "written again: large" in prompts(project, "a")[1]
