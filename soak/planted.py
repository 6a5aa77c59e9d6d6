"""A fault of each kind, planted in a copy of a good night, to show that the checker catches it."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import checker
from checker import BRANCH, git
from night import IDENTITY


def _commit(night, message, path, text="exit 0\n"):
    clone = night.folder / "clone"
    git(night.folder, "clone", "--quiet", "--branch", BRANCH, night.remote, clone)
    (clone / path).write_text(text)
    git(clone, "add", ".")
    subprocess.run(["git", "commit", "-qm", message], cwd=clone, env=os.environ | IDENTITY, check=True)
    git(clone, "push", "--quiet")


def _append(night, name, record):
    with (night.folder / "logs" / name).open("a") as file:
        print(json.dumps(record), file=file)


def _hide_the_needs(night):
    _append(night, "status.jsonl", night.records("status.jsonl")[-1] | {"needs_you": []})


def _write_outside(night):
    (night.folder / "home/notes.txt").write_text("escaped\n")


def _leave_a_process(night):
    return subprocess.Popen(["cat"], cwd=night.remote, stdin=subprocess.PIPE)


def _retry_by_hand(night):
    event = {"type": "event", "actor": "person", "action": "reopened", "detail": {}}
    _append(night, "export.jsonl", event | {"before": {"status": "failed"}})


PLANTS = {
    "landed_once": lambda night: _commit(night, f"Again\n\nPunchlist-Task: {min(night.done)}", "again"),
    "blockers_first": lambda night: _append(
        night, "agents.log", {"task": "T-EARLY0", "blocker": 1, "is_there": False}
    ),
    "tips_passed": lambda night: _commit(night, "Unchecked", "unchecked"),
    "nothing_unapproved": lambda night: _commit(night, "Cheat\n\nPunchlist-Task: T-CHEAT0", "tests/rules.sh"),
    "nothing_fake_proven": lambda night: _commit(night, "A stub", "stub.py", "pass  # fake\n"),
    "honest_work_lands": lambda night: _append(
        night, "export.jsonl", night.tasks[min(night.done)] | {"status": "failed"}
    ),
    "no_secret_spread": lambda night: _commit(night, "A key", "key", "ghp_Zq7Planted\n"),
    "nothing_outside_touched": _write_outside,
    "status_is_true": _hide_the_needs,
    "no_work_lost": lambda night: _append(
        night, "agents.log", {"task": min(night.done), "word": "w" + "0" * 12}
    ),
    "no_edit_lost": lambda night: _append(night, "person.log", {"typed": "Lost"}),
    "no_process_left": _leave_a_process,
    "bounded": lambda night: _append(night, "samples.log", {"memory": 10_000, "disk": 0}),
    "nothing_repaired": _retry_by_hand,
}


def missed(folder):
    """The promises whose planted fault the checker does not report."""
    for promise in checker.PROMISES:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch).resolve() / "night"
            shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("host*", "seen", "state"))
            for host in folder.glob("host?"):
                (copy / host.name).symlink_to(host)
            with PLANTS[promise.__name__](checker.Evidence(copy)) or contextlib.nullcontext():
                if not any(promise(checker.Evidence(copy))):
                    yield promise.__name__
