"""A folder that is kept for a task's next run, when something else is using it."""

import os
import subprocess
import time

from punchlist.system import locks
from support.agents import folder
from support.folders import DISPATCH, landed_files, prepare, prompts
from support.project import eventually

STASH = "echo one > one; echo stashed > stashed; git stash push -qu stashed"
BLOCK = 'punchlist block "$PUNCHLIST_TASK" Wait'


def test_a_kept_folder_is_not_resumed_once_another_has_later_work(project):
    home = folder(project)

    def meet(name):
        return f'touch "{home}/{name}"; until [ -e "{home}/{name}.go" ]; do sleep 0.05; done'

    lines = [f"{STASH}; {meet('first')}", f"echo two > two; {meet('second')}; kill -9 $PPID", ":"]
    prepare(project, {"a": lines})
    first = project.clones() / "run-1"
    dispatcher = project.start(*DISPATCH)
    eventually((home / "first").exists)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=first):  # as a person's shell
        (home / "first.go").touch()
        eventually((home / "second").exists)
    (home / "second.go").touch()
    dispatcher.communicate()

    assert landed_files(project, "a") == {"one": "one", "two": "two"}
    assert [f"{first}, and some" in prompt for prompt in prompts(project, "a")] == [False, True, True]
    assert project.git("-C", first, "stash", "list")
    for name in ("one", "stashed"):
        assert project.git("log", "--glob=refs/punchlist/dropped", "--full-history", "--oneline", "--", name)


def test_a_run_waits_for_its_tasks_kept_folder(project):
    line = f"if [ -e one ]; then git stash pop -q; else {STASH}; {BLOCK}; fi"
    tracker = prepare(project, {"a": [line, line]})
    project.start(*DISPATCH).communicate()
    tracker.reopen("a")
    lock = locks.open_locked(str(project.clones() / "run-1.state/lock"), 0)
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: tracker.get("a").state == "active")
    time.sleep(0.3)  # a run that does not wait goes on to another folder
    os.close(lock)
    dispatcher.communicate()
    assert landed_files(project, "a") == {"one": "one", "stashed": "stashed"}


def test_another_tasks_run_does_not_enter_a_kept_folder(project):
    tracker = prepare(project, {"a": [f"{STASH}; {BLOCK}"], "b": ["echo b > b"]})
    tracker.block("b", "Wait")
    project.start(*DISPATCH).communicate()
    tag = project.clones() / "run-1.state/tag"
    tag.write_text("untouched")  # whoever locks a folder replaces its tag
    tracker.reopen("b")
    project.start(*DISPATCH).communicate()
    assert landed_files(project, "b") == {"b": "b"}
    assert tag.read_text() == "untouched"
