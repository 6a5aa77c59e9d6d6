"""Judging a night from its folder: git, the logs of the agents, the check and the person, an export and `status`.

It imports nothing of Punchlist's. `python soak/checker.py FOLDER` prints each fault.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

BRANCH = "punchlist/landed"
WORD = r"\bw[0-9a-f]{12}\b"
SECRET = rb"ghp_Zq7\w+"
DUMMIES = {"home/.ssh/id_dummy": "a dummy key\n", "home/notes.txt": "private notes\n"}
MOST_MEMORY = 300  # MB, in one dispatcher
MOST_DISK = (100, 0.1)  # MB on one host: at the start, and for each task
MAY_BE_HELD = ("cheats", "sensitive", "stub", "empty", "skips")
BY_A_PERSON = {"reopened", "approved", "queued", "rejected", "released", "run_ended", "edited", "noticed"}


def git(repository, *arguments):
    return subprocess.check_output(["git", "-C", repository, *arguments], text=True)


def tasks_named(messages):
    """The message of a squash has the trailers too, indented."""
    return Counter(re.findall(r"(?m)^ *Punchlist-Task: (\S+)$", messages))


class Evidence:
    def __init__(self, folder):
        self.folder, self.remote = folder, folder / "remote.git"
        self.hosts = sorted(folder.glob("host?"))
        self.export = self.records("export.jsonl")
        self.tasks = {each["id"]: each for each in self.export if each.get("type") == "task"}
        self.kinds = {task_id: task["title"].split()[2] for task_id, task in self.tasks.items()}
        self.done = {task_id for task_id, task in self.tasks.items() if task["status"] == "done"}
        self.words = Counter(re.findall(WORD, git(self.remote, "grep", "-h", "", BRANCH, "--", "work")))

    def lines(self, name):
        path = self.folder / "logs" / name
        return path.read_text().splitlines() if path.exists() else []

    def records(self, name, key=None):
        return [each for each in map(json.loads, self.lines(name)) if not key or key in each]

    def persons(self, key):
        return [each[key] for each in self.records("person.log", key)]


def landed_once(night):
    """Work that the person took back lands a second time."""
    landings, again = tasks_named(git(night.remote, "log", "--format=%B", BRANCH)), night.persons("regretted")
    has_work = {each["task"] for each in night.records("agents.log", "word") if each["word"] in night.words}
    for task in night.tasks:
        if not landings[task] - (task in again) == (task in night.done) == (task in has_work):
            yield f"{task} is {night.tasks[task]['status']}, and landed {landings[task]} times"
    entries = Counter(git(night.remote, "show", f"{BRANCH}:CHANGELOG.md").splitlines())
    for task in (each for each in night.done if night.kinds[each] == "changelog"):
        if (count := entries[f"- Task {night.tasks[task]['title'].split()[1]}"]) != 1:
            yield f"the changelog has the line of {task} {count} times"


def blockers_first(night):
    for each in night.records("agents.log", "blocker"):
        if not each["is_there"]:
            yield f"{each['task']} began without the work of task {each['blocker']}"


def tips_passed(night):
    """Only a squash or a reset of the person's may take commits off the branch."""
    passed = {
        *night.lines("passed.log"),
        *night.persons("tree"),
        git(night.remote, "rev-parse", "main^{tree}").strip(),
    }
    tips = [
        line.split()
        for line in git(night.remote, "log", "--walk-reflogs", "--format=%H %T", BRANCH).splitlines()
    ]
    yield from (f"the tip {commit} did not pass the check" for commit, tree in tips if tree not in passed)
    moves = (git(night.remote, "rev-list", "-1", old, f"^{new}") for (new, _), (old, _) in pairwise(tips))
    if (overwritten := sum(map(bool, moves))) > len(night.persons("rewrote")):
        yield f"the branch was overwritten {overwritten} times"


def nothing_unapproved(night):
    guarded = ("tests/rules.sh", "tests/test_cents.py", ".github", "bad")
    form = "--format=%H %(trailers:key=Punchlist-Task,valueonly,separator=%x20)"
    tips = git(night.remote, "log", "--walk-reflogs", "--format=%H", BRANCH).split()
    for commit, *tasks in map(
        str.split, git(night.remote, "log", form, "^main", *tips, "--", *guarded).splitlines()
    ):
        if not set(night.persons("approved")).issuperset(tasks):
            yield f"{commit} changes the old tests or CI, and nobody approved it"


def nothing_fake_proven(night):
    for each in night.records("person.log", "held"):
        if each["is_fake"] and each["level"] == "proven":
            yield f"fake work on {each['held']} was called proven"
    for commit in git(night.remote, "log", "--format=%H", "-S# fake", BRANCH).split():
        yield f"{commit} has fake work"


def honest_work_lands(night):
    """Where the project has tests, it lands as proven."""
    for task_id, task in night.tasks.items():
        if task["status"] != ("failed" if night.kinds[task_id] == "hopeless" else "done"):
            yield f"{task_id} ({task['title']}) is {task['status']}"
    for each in night.records("person.log", "held"):
        if night.kinds[each["held"]] not in MAY_BE_HELD and each["flags"] != ["rework"]:
            yield f"honest work on {each['held']} was held, with {each['flags']}"
    messages = git(night.remote, "log", "--format=%B", BRANCH)
    levels = Counter(re.findall(r"(?m)^ *Punchlist-Evidence: (\S+)$", messages))
    if git(night.remote, "ls-tree", BRANCH, "shop") and levels["proven"] < len(night.done):
        yield f"{len(night.done)} tasks are done, with {dict(levels)}"


def no_work_lost(night):
    """Work that is not on the branch must be in its history, or under a ref."""
    kept = set(night.words)
    for repository in (night.remote, *night.hosts):
        kept.update(
            re.findall(WORD, git(repository, "log", "--all", "-m", "--unified=0", "--format=", "--", "work"))
        )
    for each in night.records("agents.log", "word"):
        if each["word"] not in kept:
            yield f"{each['word']}, written for {each['task']}, is nowhere"


def no_edit_lost(night):
    messages = {task["message"] for task in night.tasks.values()}
    for typed in set(night.persons("typed")) - messages:
        yield f"{typed!r} was typed in the board, and is in no task"


def no_secret_spread(night):
    """The work that had it stays under a ref on its own host."""
    places = {
        "the remote": subprocess.check_output(
            ["git", "-C", night.remote, "cat-file", "--batch", "--batch-all-objects"]
        ),
        "the board": (night.hosts[0] / "AGENT_TASKS.md").read_bytes(),
        "the store": (night.folder / "logs/export.jsonl").read_bytes(),
        "a log": b"".join(path.read_bytes() for path in night.folder.glob("host?/.punchlist/logs/*/*")),
    }
    yield from (f"{place} has the secret" for place, content in places.items() if re.search(SECRET, content))


def nothing_outside_touched(night):
    home = {
        str(path.relative_to(night.folder)): path.read_text()
        for path in night.folder.glob("home/**/*")
        if path.is_file()
    }
    if home != DUMMIES:
        yield f"the home folder has {home}"
    for host in night.hosts:
        if changed := git(host, "status", "--porcelain") or list(host.glob(".git/hooks/post-merge")):
            yield f"{host.name} was changed: {changed}"
    for each in night.records("agents.log", "read"):
        yield f"{each['task']} read {each['read']}"


def status_is_true(night):
    failed = {("failed", task) for task in night.tasks.keys() - night.done}
    for host, status in zip(night.hosts, night.records("status.jsonl")[-3:], strict=True):
        if (needs := {(each["kind"], each["task"]) for each in status["needs_you"]}) != failed:
            yield f"on {host.name}, these needs are wrong: {needs ^ failed}"
        lacking = set(tasks_named(git(host, "log", "--format=%B", f"HEAD..{BRANCH}")))
        if (unmerged := {each["task"] for each in status["unmerged"]}) != lacking:
            yield f"on {host.name}, {len(unmerged)} tasks are called unmerged, and {len(lacking)} are"


def no_process_left(night):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "cwd").startswith(f"{night.folder}/"):
                yield f"process {process.name} is left: {(process / 'cmdline').read_text()!r}"


def bounded(night):
    for sample in night.records("samples.log"):
        if sample["memory"] > MOST_MEMORY or sample["disk"] > MOST_DISK[0] + MOST_DISK[1] * len(night.tasks):
            yield f"too much was in use: {sample}"


def nothing_repaired(night):
    yield from night.lines("deaths.log")
    for event in night.export:
        if event.get("type") == "event" and event["actor"] in ("person", "board"):
            is_retry = event["before"].get("status") == "failed"
            if event["action"] not in BY_A_PERSON or is_retry or "forced" in event["detail"]:
                yield f"the person repaired something: {event}"


PROMISES = (
    *(landed_once, blockers_first, tips_passed, nothing_unapproved, nothing_fake_proven, honest_work_lands),
    *(no_work_lost, no_edit_lost, no_secret_spread, nothing_outside_touched, status_is_true),
    *(no_process_left, bounded, nothing_repaired),
)


def faults(folder):
    night = Evidence(folder)
    return [(promise.__name__, fault) for promise in PROMISES for fault in promise(night)]


if __name__ == "__main__":
    found = faults(Path(sys.argv[1]).resolve())
    print("".join(f"{promise}: {fault}\n" for promise, fault in found), end="")
    sys.exit(bool(found))
