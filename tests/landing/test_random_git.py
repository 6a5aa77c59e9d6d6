"""Agents use git at random while tasks are cancelled and dispatchers are killed. A checker of its own judges the result.

RANDOM_GIT_SEEDS="2 3 4" runs other seeds. A seed fixes the choices, but not how the processes interleave.
"""

import json
import os
import random
import shutil
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from punchlist import PunchlistError
from support import landing_checker
from support.landing_checker import LANDED
from support.project import REPOSITORY, Project, eventually, python_command

AGENT = REPOSITORY / "tests" / "support" / "random_git_agent.py"
DISPATCH = ("dispatch", "--worktrees", "--agent", "w", "--concurrency", "4")
TASKS, KILLS = 24, 5
SETTINGS = """
check = "whole"
[checks]
whole = {{ run = "test ! -e scrap/broken", shared = true }}
[agents.w]
command = {command}
[queue]
lanes = 2
[dispatch]
task_retries = -1
total_retries = -1
"""


class Night(NamedTuple):
    root: Path
    clones: Path
    log: Path
    statuses: dict[str, str]
    start: str


@pytest.fixture(scope="module", params=os.environ.get("RANDOM_GIT_SEEDS", "1").split())
def night(request, tmp_path_factory):
    choices, log = random.Random(request.param), tmp_path_factory.mktemp("night") / "log.jsonl"
    log.touch()
    with Project(log.with_name("my project")) as project:
        project.configure(SETTINGS.format(command=python_command("-S", str(AGENT), str(log), request.param)))
        project.commit("The oldest commit")
        project.write("list.txt", "list\n")
        tracker = project.tracker()
        tracker.add_many({"title": f"t{number}"} for number in range(TASKS))
        start = project.commit()
        project.git("remote", "add", "origin", project.root)
        project.write("list.txt", "the person's own\n")
        project.git("stash")

        for _ in range(KILLS):
            dispatcher = project.start(*DISPATCH, "--watch")
            for _ in range(2):
                let_it_work(dispatcher, tracker, log, choices)
                interfere(tracker, choices)
            let_it_work(dispatcher, tracker, log, choices)
            dispatcher.kill()
            assert dispatcher.wait() == -9, dispatcher.communicate()
        project.run(*DISPATCH)
        assert project.git("show", "stash:list.txt") == "the person's own"
        statuses = {task.id: task.status for task in tracker.list("all")}
        return Night(
            project.root,
            project.clones(),
            log,
            statuses | dict.fromkeys(cancelled_once_done(tracker), "done"),
            start,
        )


def cancelled_once_done(tracker):
    """The tasks that landed just before the person cancelled them. Their work rightly stays on the branch."""
    cancellations = [event for event in tracker.history() if event.action == "cancelled"]
    return {event.subject for event in cancellations if event.before["status"] == "done"}


def let_it_work(dispatcher, tracker, log, choices):
    """Wait for a few more steps of the agents, and then for a random moment."""
    lines = log.read_text().count("\n") + choices.randint(5, 30)
    eventually(
        lambda: (
            log.read_text().count("\n") >= lines
            or dispatcher.poll() is not None
            or all(task.finished for task in tracker.list("all"))
        )
    )
    time.sleep(choices.uniform(0, 0.2))


def interfere(tracker, choices):
    """Cancel a task that is being worked on or queued. Now and then, it is wanted after all."""
    which, reopens = choices.random(), choices.random() < 0.4
    if active := [task for task in tracker.list("all") if task.state == "active"]:
        task = active[int(which * len(active))]
        try:
            tracker.cancel(task.id, force=True)
        except PunchlistError:
            eventually(lambda: tracker.get(task.id).state == "done")  # it has just landed
        else:
            if reopens and task.id not in cancelled_once_done(tracker):
                tracker.reopen(task.id)


def test_done_work_is_on_the_branch_once_nothing_else_is_and_no_work_is_lost(night):
    assert landing_checker.faults(*night) == []
    assert set(night.statuses.values()) == {"done", "cancelled"}
    assert list(night.statuses.values()).count("done") >= TASKS - 2 * KILLS


def test_the_checker_catches_planted_faults(night, tmp_path):
    project = Project(shutil.copytree(night.root, tmp_path / "copy", symlinks=True))
    tip, log = project.git("rev-parse", LANDED), tmp_path / "log.jsonl"
    last = project.git("log", "-1", "--format=%(trailers:key=Punchlist-Task,valueonly)", LANDED)
    its_file = project.git("diff", "--name-only", f"{tip}~", tip, "--", "work").split()[-1]

    def caught(*, statuses=(), said=None, amend=None, git=()):
        project.git("checkout", "--quiet", "--force", "-B", LANDED, tip)
        log.write_text(night.log.read_text() + (json.dumps({"task": last, **said}) if said else ""))
        if amend:
            project.git("add", project.write(*amend))
            project.git("commit", "--amend", "--no-edit")
        if git:
            project.git(*git)
        found = landing_checker.faults(
            project.root, night.clones, log, night.statuses | dict(statuses), night.start
        )
        return {fault.partition(":")[0] for fault in found}

    assert caught() == set()
    assert "not done, but landed" in caught(statuses={last: "cancelled"})
    assert "not done, but landed" in caught(git=("commit", "--allow-empty", "-m", "An agent's own"))
    assert {"not landed once", "missing from the branch"} <= caught(git=("reset", "--hard", "HEAD~"))
    assert caught(git=("commit", "--allow-empty", "-C", tip)) == {"not landed once"}
    assert caught(amend=("scrap/broken", "")) == {"not its work"}
    assert "damaged" in caught(amend=(its_file, "<<<<<<< HEAD\n"))
    assert "wrong list" in caught(amend=("list.txt", "the person's own\n"))
    assert caught(said={"event": "set aside", "files": []}) == {"landed with work set aside"}
    assert caught(said={"task": "T-other", "event": "wrote", "files": ["work/gone"]}) == {"lost"}
    assert caught(git=("branch", "pushed")) == {"the person's branches changed"}
