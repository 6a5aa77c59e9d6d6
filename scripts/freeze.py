"""Record what this version stores, answers and offers, for later versions to be held to: `make freeze`."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from punchlist import __version__
from support import interface
from support.postgres import Server
from support.project import REPOSITORY, Project

RELEASE = REPOSITORY / "tests" / "releases" / __version__
SETTINGS = """project = "frozen"

[checks]
passes = "exit 0"
fails = "echo 1 failed && exit 1"

[agents.coder]
command = ["git", "--version"]
"""
BOARD = """# Our work

Prose, which stays as it is.

| Task Name | Priority | Status | Tags | Message | Estimate |
|---|---|---|---|---|---|
| Typed by hand | P1 | coding | `ui, café` | a \\| b<br>second line | 2d |
| Ambiguous | soon | pending | | | |
"""
JOB = [
    ["route", "add", "coder", "--status", "coding", "--tags", "ui or api", "--next", "testing"],
    ["dispatch"],
    ["plan", "create", "launch", "Cut the release"],
    [
        "add",
        "Checked",
        "--plan",
        "launch",
        "--check",
        "passes",
        "-d",
        "First\nsecond",
        "--acceptance",
        "Green",
    ],
    ["done", "Checked", "--note", "It holds"],
    ["add", "Archived", "--plan", "old"],
    ["done", "Archived", "--proof", "file:punchlist.toml"],
    ["plan", "archive", "old"],
    ["add", "Claimed", "-p", "0.5", "--after", "Checked", "--path", "src/*.py", "--assignee", "worker-2"],
    ["add", "Waiting 待つ", "-p", "none", "--after", "Claimed", "--after", "Checked"],
    ["add", "Deferred", "--defer", "2999-01-01", "--every", "1d"],
    ["add", "Blocked", "--check", "fails"],
    ["block", "Blocked", "Which database?"],
    ["add", "Cancelled"],
    ["cancel", "Cancelled", "Not needed"],
    ["add", "Deleted", "-m", "Kept in the history"],
    ["rm", "Deleted"],
    ["plan", "edit", "launch", "--spec", "spec.txt"],
    ["add", "Needs no test", "--no-test", "Only a rename", "--path", "docs/a,b.md"],
    ["add", "Parent"],
    ["add", "Subtask", "--parent", "Parent", "--tag", "api"],
    ["comment", "Subtask", "Keep the old name", "--at", "src/api.py:12"],
    ["--workspace", "frontend", "add", "On another board"],
    ["--session", "chat", "add", "In a session"],
]
SPACES = ([], ["--workspace", "frontend"], ["--session", "chat"])
QUESTIONS = [
    *([*space, "list", "--view", "all"] for space in SPACES),
    *([*space, "log", "--limit", "0"] for space in SPACES),
    ["plan", "list", "--status", "all"],
    ["plan", "show", "launch"],
    ["show", "Subtask"],
    ["route", "list"],
    ["session", "list"],
    ["token", "list"],
]


def record(project, folder):
    project.configure(SETTINGS)
    project.write("AGENT_TASKS.md", BOARD)
    project.write("spec.txt", "Ship it.\n\nKeep the old names.\n")
    for command in JOB:
        project.run("--as", "worker-1", *command)
    kept = {
        "claim": project.json("--as", "worker-2", "claim", "Claimed", "--lease", "1s")["token"],
        "bearer": project.json("token", "create", "build-bot")["token"],
    }
    time.sleep(1)  # so that the lease has ended by now, as it will have whenever this is read
    kept["answers"] = [[question, project.json(*question)] for question in QUESTIONS]
    folder.mkdir(parents=True)
    text = json.dumps(kept, ensure_ascii=False).replace(str(project.root), "{project}")
    (folder / "record.json").write_bytes(text.encode() + b"\n")
    project.run("export", "-o", folder / "export.jsonl")
    for board in project.root.glob("*.md"):
        shutil.copy(board, folder)


if __name__ == "__main__":
    RELEASE.mkdir(parents=True)  # a release is recorded once
    (RELEASE / "interface.txt").write_bytes(
        "".join(f"{line}\n" for line in sorted(interface.promises())).encode()
    )
    (RELEASE / "punchlist.toml").write_bytes(SETTINGS.encode())
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        local = Project(Path(scratch, "sqlite"))
        record(local, RELEASE / "sqlite")
        shutil.copy(local.root / ".punchlist" / "tasks.db", RELEASE / "sqlite")
        record(Project(Path(scratch, "postgres"), f'database = "{server.url}"\n'), RELEASE / "postgres")
        dump = subprocess.check_output([server.programs / "pg_dump", "--no-owner", "--inserts", server.url])
        statements = [line for line in dump.splitlines(True) if not line.startswith((b"--", b"\\"))]
        (RELEASE / "postgres" / "dump.sql").write_bytes(b"".join(statements))
