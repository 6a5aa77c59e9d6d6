"""The commit that lands has a message for a maintainer, and is made as the repository asks."""

import shutil

import pytest

from support.folders import DISPATCH, LANDED, prepare
from support.project import Project
from support.queued_work import Queue

TOKEN = "ghp_" + "a1B2c3" * 6  # a dummy
VALUE = "dummy-value-of-a-variable"
WORK = "echo mine >> $T; git add $T"
DATED = "GIT_COMMITTER_DATE={0}-01-01T00:00:00 GIT_AUTHOR_DATE={0}-01-01T00:00:00 git commit -qm {1}"
# What the agent does in each attempt, and the message less our trailers.
MESSAGES = {
    "own": ([f"{WORK}; git commit -qm 'fix: a key' -m Why.; echo Anything else?"], "fix: a key\n\nWhy."),
    "printed": ([f"{WORK}; echo 3 passed; echo {TOKEN} {VALUE}"], "printed"),
    "noted": ([f'{WORK}; punchlist done "$PUNCHLIST_TASK" --note "Why, {TOKEN}."'], "noted\n\nWhy, ***."),
    "several": (
        [f"{WORK}; {DATED.format(2021, 'First')}; {WORK}; {DATED.format(2020, 'Second')}"],
        "several\n\n- First\n- Second",
    ),
    "unsafe": (
        [f"{WORK}; git commit -qm \"$(printf 'Use \\033[1m{VALUE}\\033[0m.[skip ci]')\""],
        "Use ***.",
    ),
    "forged": (
        [f"{WORK}; git commit -qm Mine -m 'Punchlist-Task: T-OTHER1'"],
        "Mine\n\n> Punchlist-Task: T-OTHER1",
    ),
    "refused": ([f"{WORK}; git commit -qnm WIP", "git commit -q --allow-empty -m Better"], "Better"),
}


@pytest.fixture(scope="module")
def dispatched(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("messages") / "my project") as project:
        prepare(project, {title: lines for title, (lines, _) in MESSAGES.items()})
        project.write(".git/hooks/commit-msg", '#!/bin/sh\n! grep -q WIP "$1"\n').chmod(0o755)
        project.start(*DISPATCH, "--concurrency", "2", env={"SERVICE_TOKEN": VALUE}).communicate()
        yield project


@pytest.mark.parametrize("title", MESSAGES)
def test_the_message_is_the_agents_own_or_else_the_title_and_its_note(dispatched, title):
    task = dispatched.tracker().get(title)
    assert task.proof, task.blocked_reason
    text, _, trailers = dispatched.git("log", "-1", "--format=%B", task.proof.value).rpartition("\n\n")
    assert text == MESSAGES[title][1]
    assert trailers == f"Punchlist-Agent: w\nPunchlist-Evidence: no_code\nPunchlist-Task: {task.id}"


def test_a_secret_that_an_agent_printed_is_in_no_message_board_or_log(dispatched):
    logs = [path.read_text() for path in dispatched.root.glob(".punchlist/logs/*/*.log")]
    assert any("3 passed" in log for log in logs)
    for text in (dispatched.git("log", LANDED), dispatched.read(), *logs):
        assert TOKEN not in text
        assert VALUE not in text


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="It signs with an SSH key.")
def test_landed_and_replayed_commits_are_signed_as_git_is_set_to(project):
    key = project.root.parent / "dummy-key"
    project.spawn("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).communicate()
    queue = Queue(project)
    for name, value in {"gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true"}.items():
        project.git("config", name, value)
    queue.submit("a")
    project.run("land")
    assert "\ngpgsig " in project.git("cat-file", "commit", LANDED)
    project.git("commit", "--amend", "-m", "Reworded")
    queue.submit("b")
    project.run("land")
    commits = project.git("rev-list", f"main..{LANDED}").split()
    assert ["\ngpgsig " in project.git("cat-file", "commit", each) for each in commits] == [True, True]
