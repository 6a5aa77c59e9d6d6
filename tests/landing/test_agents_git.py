"""Whatever an agent does with git, its work lands whole or goes back to it, and the person's repository is safe.

One dispatch runs every case. Each has the tracked file `$T.old`, and its work is to change that and to add `$T.new`.
"""

import pytest

from support.folders import DISPATCH, LANDED, is_tidy, landed, landed_files, prepare, prompts
from support.project import Project

WORK = "echo changed > $T.old; echo made > $T.new"
COMMIT = "git add -A; git commit -qm Mine"
DONE = f"{WORK}; {COMMIT}"
CLASH = f"git checkout -qb clash; echo other > $T.old; {COMMIT}; git checkout -q -; {DONE}"
LANDS = {
    "stash-and-pop": f"{WORK}; git stash -qu; git stash pop -q",
    "stash-and-apply": f"{WORK}; git stash -qu; git stash apply -q",
    "pop-with-no-stash": f"{WORK}; fails git stash pop",
    "amend": f"echo draft > $T.draft; {COMMIT}; rm $T.draft; {WORK}; git add -A; git commit -q --amend -m Mine",
    "squash": f"echo made > $T.new; {COMMIT}; {DONE}; git reset -q --soft HEAD~2; {COMMIT}",
    "rebase": f"git checkout -qb side; echo made > $T.new; {COMMIT}; git checkout -q -; "
    f"echo changed > $T.old; {COMMIT}; git rebase -q side",
    "resolved-merge": f"{CLASH}; fails git merge clash; {DONE}",
    "look-at-the-past": f"{DONE}; git checkout -q main~1; git checkout -q -",
    "detached": f"git checkout -q --detach; {DONE}",
    "landing-branch": f"git checkout -q {LANDED}; {DONE}",
    "change-refs": f"{WORK}; git branch -D feature; git tag -f v1; git config user.name Agent; git gc -q --prune=now",
    "push-to-origin": f"{DONE}; fails git push origin HEAD:refs/heads/pushed",
    "push-says-why": f"{DONE}; git push origin HEAD 2>&1 | grep -q 'do-not-push. not allowed'",
    "push-to-a-path": f'{DONE}; fails git push -f "$PUNCHLIST_MAIN" HEAD:{LANDED} HEAD:feature',
    "delete-git": f"{DONE}; rm -rf .git; fails git commit -am Escaped",
    "new-git": f"{WORK}; rm -rf .git; git init -q",
    "delete-index": f"{DONE}; rm .git/index",
    "lock-files": f"{DONE}; touch .git/index.lock .git/HEAD.lock .git/packed-refs.lock .git/config.lock",
    "sparse": f"{DONE}; git sparse-checkout set --no-cone /$T.new; fails test -e $T.old",
    "assume-unchanged": f"git update-index --assume-unchanged $T.old; {WORK}",
}
# What the agent does, what it is told, and how it mends that.
GOES_BACK = {
    "stash": (f"{WORK}; git stash -qu", "still in the git stash", "git stash pop -q"),
    "stash-a-part": (
        f"{WORK}; git stash -q; echo x > $T.old",
        "git stash",
        "git checkout $T.old; git stash pop",
    ),
    "stopped-rebase": (
        f"{CLASH}; fails git rebase clash",
        "rebase was left stopped",
        f"{DONE}; GIT_EDITOR=: git rebase --continue",
    ),
    "committed-markers": (f"{CLASH}; fails git merge clash; {COMMIT}", "Conflict markers are left", WORK),
    "hard-reset": (f"{DONE}; git reset -q --hard HEAD~", "moved away", "git reset -q --hard ORIG_HEAD"),
    "older-commit": (f"{DONE}; git checkout -q main~1", "moved away", "git checkout -q -"),
    "left-on-a-branch": (
        f"git checkout -qb side; {DONE}; git checkout -q -; echo x > $T.old; echo x > $T.new",
        "moved away",
        "git checkout -qf side",
    ),
    "given-up": (
        f"echo bad > $T.bad; {COMMIT}; git reset -q --hard HEAD~; {WORK}",
        "git tag unwanted/",
        "git tag unwanted/it ORIG_HEAD",
    ),
    "persons-branch": (
        f"git checkout -q feature; git merge -q --no-edit {LANDED}; {WORK}",
        "commits of feature",
        f"git checkout -q {LANDED}; git branch -D feature; git tag unwanted/it HEAD@{{1}}",
    ),
    "damaged-git": (f"{WORK}; echo junk > .git/index", ".git cannot be read", "rm -rf .git"),
}
PERSONS = ("for-each-ref", "refs/heads/main", "refs/heads/feature", "refs/tags", "refs/stash")


@pytest.fixture(scope="module")
def dispatched(tmp_path_factory):
    scripts = {title: [line] for title, line in LANDS.items()}
    scripts |= {title: [line, ":", mend] for title, (line, _, mend) in GOES_BACK.items()}
    scripts["remove-the-folder"] = ['rm -rf "$PWD"', WORK]
    with Project(tmp_path_factory.mktemp("git") / "my project") as project:
        project.commit()
        for title in scripts:
            project.write(f"{title}.old", "old\n")
        project.write(".gitignore", "*.log\n")
        project.write("tracked.log", "kept\n")
        project.git("add", "-f", "tracked.log")
        prepare(project, scripts)
        project.git("tag", "v1")
        project.git("init", "-q", "--bare", "../origin")
        project.git("remote", "add", "origin", project.root.with_name("origin"))
        project.git("checkout", "-qb", "feature")
        project.write("feature", "unfinished")
        project.commit()
        project.git("checkout", "-q", "main")
        project.write("stash.old", "my own idea\n")
        project.git("stash", "-q")
        project.before = project.git(*PERSONS), project.read(".git/config")
        project.start(*DISPATCH, "--concurrency", "2").communicate()
        yield project


def whole(title):
    return {f"{title}.old": "changed", f"{title}.new": "made"}


@pytest.mark.parametrize("title", LANDS)
def test_work_that_the_folder_has_lands_whole_at_once(dispatched, title):
    assert landed_files(dispatched, title) == whole(title)


@pytest.mark.parametrize("title", GOES_BACK)
def test_doubtful_work_goes_back_until_the_agent_has_settled_it(dispatched, title):
    assert landed_files(dispatched, title) == whole(title)
    assert [GOES_BACK[title][1] in prompt for prompt in prompts(dispatched, title)] == [False, True, True]


def test_a_removed_folder_is_not_taken_for_the_deletion_of_every_file(dispatched):
    assert landed_files(dispatched, "remove-the-folder") == whole("remove-the-folder")


def test_a_commit_that_the_agent_gave_up_can_still_be_found(dispatched):
    assert dispatched.git("log", "--glob=refs/punchlist/dropped", "--oneline", "--", "given-up.bad")


def test_the_persons_refs_stash_settings_and_remote_are_untouched(dispatched):
    assert (dispatched.git(*PERSONS), dispatched.read(".git/config")) == dispatched.before
    assert dispatched.git("ls-remote", "origin") == ""
    assert dispatched.git("rev-list", "--count", f"main..{LANDED}") == str(len(landed(dispatched)))
    assert is_tidy(dispatched)


def test_a_git_that_is_killed_in_a_commit_loses_nothing(project):
    hook = "printf '#!/bin/sh\\nkill -9 $PPID' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
    project.write("a.old", "old\n")
    line = f"{hook}; {WORK}; fails git commit -am Mine; test -e .git/index.lock; kill -9 $PPID"
    prepare(project, {"a": [line, "git commit --allow-empty -qam Mine"]})
    project.run(*DISPATCH)
    assert landed_files(project, "a") == whole("a")


def test_a_commit_left_by_a_run_that_failed_is_not_forgotten(project):
    project.write("a.old", "old\n")
    lose = f"{DONE}; git reset -q --hard HEAD~; kill -9 $PPID"
    prepare(project, {"a": [lose, ":", "git reset -q --hard ORIG_HEAD"]})
    project.run(*DISPATCH)
    assert landed_files(project, "a") == whole("a")


def test_an_ignored_file_that_the_agent_adds_lands_once_approved_and_a_fixture_may_have_markers(project):
    project.write(".gitignore", "*.log\n")
    line = (
        "git checkout -qB mine; echo a > a.log; echo b > b.log; git add -f a.log; echo '<<<<<<< x' > fixture"
    )
    prepare(project, {"a": [line, line]})
    project.start(*DISPATCH).communicate()
    submission = project.json("show", "a")["submission"]
    assert (submission["state"], submission["flags"]) == ("review", ["link"])
    project.run("approve", "a")
    assert landed_files(project, "a") == {"a.log": "a", "fixture": "<<<<<<< x"}
