"""Judges a landing branch from git, the log of random_git_agent.py and the final statuses. It imports nothing of ours."""

import json
import subprocess
from collections import Counter, defaultdict

LANDED = "punchlist/landed"


def _git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


class _Work:
    """What one task's agents say that they did."""

    def __init__(self):
        self.files, self.aside, self.lines, self.ended_badly = set(), set(), [], False

    def take(self, entry):
        if entry["event"] == "start":
            self.ended_badly = False
        elif entry["event"] == "wrote":
            self.files.update(entry["files"])
        elif entry["event"] == "listed":
            self.lines = [entry["title"]]
        elif entry["event"] == "set aside":
            self.aside.update(entry["files"])
            self.ended_badly = True
        elif entry["event"] == "brought back":
            self.aside.difference_update(entry["files"])


def faults(root, clones, log, statuses, start):
    """Each broken promise, in words. `statuses` is by task id, and `start` is the person's commit."""
    work = defaultdict(_Work)
    for entry in map(json.loads, log.read_text().splitlines()):
        work[entry["task"]].take(entry)
    done = {task for task, status in statuses.items() if status == "done"}
    return [
        *_of_commits(root, work, done, start),
        *_of_the_tip(root, work, done, start),
        *_of_other_work(root, clones, work),
        *_of_the_persons_branches(root, start),
    ]


def _of_commits(root, work, done, start):
    form = "--format=%x00%H %(trailers:key=Punchlist-Task,valueonly,separator=%x2C)"
    commits = Counter()
    for entry in _git(root, "log", form, "--name-only", "--no-renames", f"{start}..{LANDED}").split("\0")[1:]:
        heading, *files = filter(None, entry.split("\n"))
        commit, _, task = heading.partition(" ")
        commits[task] += 1
        if task not in done:
            yield f"not done, but landed: {task or commit}"
        if foreign := set(files) - work[task].files - ({"list.txt"} if work[task].lines else set()):
            yield f"not its work: {task} changes {sorted(foreign)}"
    for task in sorted(done):
        if commits[task] != 1:
            yield f"not landed once: {task} has {commits[task]} commits"
        if work[task].ended_badly:
            yield f"landed with work set aside: {task}"


def _of_the_tip(root, work, done, start):
    # Each file of work holds its own name.
    listed = _git(root, "grep", "", LANDED, "--", "work").splitlines()
    texts = Counter(tuple(line.split(":", 2)[1:]) for line in listed)
    whole = {name for (name, text), times in texts.items() if name == text and times == 1}
    for task in sorted(done):
        if missing := work[task].files - work[task].aside - whole:
            yield f"missing from the branch: {task} wrote {sorted(missing)}"
    if damaged := {name for name, text in texts if name != text or name not in whole}:
        yield f"damaged: {sorted(damaged)}"
    lines = _git(root, "show", f"{LANDED}:list.txt").splitlines()
    wanted = _git(root, "show", f"{start}:list.txt").splitlines()
    wanted += [line for task in done for line in work[task].lines]
    if sorted(lines) != sorted(wanted):
        yield f"wrong list: {lines}, not {wanted}"


def _of_other_work(root, clones, work):
    """Work can be found if a ref leads to it, or it is in an agent's folder. A reflog does not count."""
    names = ("-m", "--format=", "--name-only", "--no-renames")
    found = set(_git(root, "log", "--all", *names).split())
    for clone in (path.parent for path in clones.glob("run-*/.git")):
        stashes = _git(clone, "stash", "list", "--format=%H").split()
        found.update(_git(clone, "log", "--branches", "HEAD", *stashes, *names).split())
        found.update(_git(clone, "ls-files", "--cached", "--others").split())
    for task, its in sorted(work.items()):
        if lost := its.files - found:
            yield f"lost: {task} wrote {sorted(lost)}"


def _of_the_persons_branches(root, start):
    branches = _git(root, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    if branches != ["main", LANDED] or _git(root, "rev-parse", "main").strip() != start:
        yield f"the person's branches changed: {branches}"
