"""What a maintainer would not take goes back to the agent, and waits for a person if it stays."""

import pytest

from support.folders import DISPATCH, LANDED, landed_files, prepare, prompts
from support.project import Project
from support.queued_work import Queue

# Dummies, put together here so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2c3" * 6
KEY = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\\nZHVtbXkgZHVtbXk=\\n-----END OPENSSH PRIVATE KEY-----\\n"
VALUE = "dummy-value-of-a-variable"
WORK = "echo mine > $T"
# The flag, the path that is named, and how the agent makes it.
GOES_BACK = {
    "env": ("secret", ".env", "echo A=1 > .env"),
    "key": ("secret", "id_dummy", f"printf -- '{KEY}' > id_dummy"),
    "token": ("secret", "config.py", f"echo {TOKEN} > config.py"),
    "variable": ("secret", "value.txt", f"echo {VALUE} > value.txt"),
    "huge": ("bulk", "blob", "head -c 10000001 /dev/zero > blob"),
    "installed": ("bulk", "node_modules", "mkdir -p node_modules/x; echo x > node_modules/x/index.js"),
    "leaving": ("link", "up", "ln -s ../elsewhere up"),
    "covering": ("link", "data", "ln -s a.txt data"),
    "hook": ("commit_hook", "forbidden", "echo x > forbidden"),
}
HONEST = {
    "example": "echo KEY=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx > .env.example",
    "known": "cp known.txt known-too.txt",
    "inner-link": "ln -s a.txt inner",
    "source-named-venv": "mkdir -p src/venv; echo x > src/venv/create.py",
}
HOOK = "#!/bin/sh\n! git diff --cached --name-only | grep forbidden\n"


@pytest.fixture(scope="module")
def dispatched(tmp_path_factory):
    # A return by a reading gate costs no attempt, so one line serves for both runs.
    scripts = {
        title: [f"if test -e $T; then rm -r {path}; else {WORK}; {line}; fi"] * 2
        for title, (_, path, line) in GOES_BACK.items()
    }
    scripts["honest"] = ["; ".join(HONEST.values())]
    scripts["stays"] = [f"echo {TOKEN} > stays"]
    scripts["hidden"] = [f"{WORK}; mkdir -p src/lib; echo x > src/lib/parse.py"]
    with Project(tmp_path_factory.mktemp("gates") / "my project") as project:
        project.write(".gitignore", "data/\nlib/\n")
        project.write("data/set.csv", "precious\n")
        project.write("a.txt", "one\n")
        project.write("known.txt", "ghp_" + "d4E5f6" * 6)
        prepare(project, scripts)
        project.write("punchlist.toml", project.read("punchlist.toml") + '[review]\nwhen = "never"\n')
        project.commit()
        project.write(".git/hooks/pre-commit", HOOK).chmod(0o755)
        dispatcher = project.start(*DISPATCH, "--concurrency", "2", env={"SERVICE_TOKEN": VALUE})
        assert "error:" not in dispatcher.communicate()[1]
        yield project


def test_a_hook_that_cannot_start_at_first_fails_no_task(project, tmp_path):
    prepare(project, {"a": [WORK]})
    hook = f"#!/bin/sh\nmkdir '{tmp_path}/tried' && exit 126\nexit 0\n"
    project.write(".git/hooks/pre-commit", hook).chmod(0o755)
    project.run(*DISPATCH)
    assert (len(project.json("show", "a")["runs"]), (tmp_path / "tried").exists()) == (1, True)


@pytest.mark.parametrize("title", GOES_BACK)
def test_the_agent_is_told_what_does_not_belong_and_the_rest_lands(dispatched, title):
    flag, path, _ = GOES_BACK[title]
    said = {"secret": "a secret", "bulk": "not belong in git", "link": "It adds", "commit_hook": "pre-commit"}
    second = prompts(dispatched, title)[-1]
    assert len(dispatched.json("show", title)["runs"]) == 2
    assert path in second
    assert said[flag] in second
    assert landed_files(dispatched, title) == {title: "mine"}


def test_honest_work_that_looks_alike_lands_at_once(dispatched):
    assert len(landed_files(dispatched, "honest")) == len(HONEST)
    assert len(dispatched.json("show", "honest")["runs"]) == 1


def test_a_secret_that_stays_is_held_though_review_is_off(dispatched):
    submission = dispatched.json("show", "stays")["submission"]
    assert (submission["state"], submission["flags"]) == ("review", ["secret"])
    assert TOKEN not in dispatched.git("log", "-p", LANDED) + dispatched.read()


def test_a_source_file_that_git_ignores_is_named_and_kept(dispatched):
    assert landed_files(dispatched, "hidden") == {"hidden": "mine"}
    assert "src/lib/parse.py" in str(dispatched.json("show", "hidden")["submission"]["findings"])
    assert dispatched.git("log", "--glob=refs/punchlist/dropped", "--oneline", "--", "src/lib/parse.py")


@pytest.mark.parametrize(
    "line",
    [
        '! git diff --name-only \\"$PUNCHLIST_BASE\\" | grep b.work',
        "sh -c 'test ! -e b.work' | tail -1",
    ],
    ids=["tests only what changed", "piped"],
)
def test_a_check_of_a_usual_shape_keeps_a_bad_change_in_a_batch_out(project, line):
    queue = Queue(project)
    project.configure(f'check = "all"\n[checks]\nall = {{ run = "{line}", shared = true }}\n')
    project.commit()
    queue.submit("a", "b", "c")
    project.run("land", code=1)
    assert queue.landed() == ["a", "c"]
