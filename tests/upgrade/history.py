"""Makes a project in which the released 0.1.0 has done every kind of work, and was then killed."""

import contextlib
import json

import psutil

from support.agents import agent, folder, model_agent
from support.project import eventually, python_line

LANDED = "punchlist/landed"
DISPATCH = ("dispatch", "--worktrees", "--concurrency", "-1", "--task-retries", "1")

# The file `upgraded` tells the scripts that the release's part is over.
MODEL = """
if title == "good":
    punchlist("add", "found", "--status", "triage")
if title == "retried" and attempt == "1":
    report(is_error=True, result="Not yet", total_cost_usd=0.25)
    sys.exit(1)
Path(title).write_text(title)
punchlist("done", task)
report(total_cost_usd=0.75, usage={"input_tokens": 900, "output_tokens": 100})
"""
SCRIPT = """
upgraded = (here / "upgraded").exists()

def work():
    Path(f"{title} committed").write_text(title)
    subprocess.run(["git", "add", "."], check=True)
    subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-qm", "Half"], check=True)
    Path(f"{title} uncommitted").write_text(title)

def hang():
    (here / f"{title} hangs").touch()
    wait_for("never")

if title == "failed" or title == "halfway" and (upgraded or attempt == "1"):
    sys.exit(f"Attempt {attempt} went wrong")
elif title == "halfway":
    hang()
elif title == "asked" and not upgraded:
    if attempt == "1":
        sys.exit("It is unclear")
    work()
    punchlist("block", task, "Which colour?")
elif title == "killed" and not upgraded:
    work()
    hang()
elif title.startswith("queued"):
    if title == "queued second":
        wait_for("checking")
    Path(title).write_text(title)
"""
CHECK = """
import os, sys, time
from pathlib import Path
here = Path(__file__).parent
if os.environ.get("PUNCHLIST_TITLE") == "queued first" and not (here / "upgraded").exists():
    (here / "checking").touch()
    time.sleep(600)
"""
BEADS = [
    {"id": "bd-1", "title": "imported", "status": "closed"},
    {"id": "bd-2", "title": "imported and renamed", "status": "closed"},
    {"id": "bd-3", "title": "imported and deleted", "status": "closed"},
]
FIRST_TASKS = """
from punchlist import Route, Tracker
tracker = Tracker(actor="ann")
tracker.set_routes([Route("triage", "", "nobody", "")])
tracker.set_routes([
    Route("pending", "model", "model", ""),
    Route("pending", "", "script", ""),
    Route("coding", "", "script", ""),
    Route("planning", "ui and not api", "model", "coding"),
    Route("failed", "rescue", "idle", ""),
])
tracker.add("good", tags="model")
# One run of an agent at a time, or the history could not tell which of them added a task.
tracker.add("retried", tags="model", blocked_by="good")
tracker.add("failed", tags="rescue")
tracker.add("asked", status="coding")
tracker.edit("imported and renamed", title="renamed")
tracker.delete("imported and deleted")
"""
LAST_TASKS = """
from punchlist import Tracker
Tracker(actor="bob").add_many({"title": t} for t in ("halfway", "killed", "queued first", "queued second"))
"""
QUESTIONS = (
    ("list", "--view", "all"),
    ("log", "--limit", "0"),
    ("route", "list"),
    *(("show", title) for title in ("retried", "failed", "asked", "halfway", "queued first")),
)


def make(old):
    """`old` is the project as the release runs it. Gives the release's answer to each of `QUESTIONS`."""
    check = folder(old) / "check.py"
    check.write_text(CHECK)
    old.configure(
        f'check = "all"\n[checks]\nall = {python_line(f"-S {check}")}\n'
        + model_agent(old, "model", MODEL)
        + agent(old, "script", SCRIPT)
        + agent(old, "idle", "sys.exit('Beyond rescue')")
    )
    old.write("issues.jsonl", "".join(json.dumps(issue) + "\n" for issue in BEADS))
    old.run("import", "issues.jsonl")
    finish(old.script(FIRST_TASKS))
    old.commit()
    old.run(*DISPATCH, code=1)

    finish(old.script(LAST_TASKS))
    # The long lease keeps the answers the same however late a test asks.
    dispatcher = old.start(*DISPATCH, "--lease", "1d")
    eventually(lambda: all((folder(old) / f"{title} hangs").exists() for title in ("halfway", "killed")))
    eventually(lambda: "queued" in [event["action"] for event in old.json("log", "queued second")["events"]])
    kill_with_children(dispatcher)
    (folder(old) / "upgraded").touch()
    return {question: old.json(*question) for question in QUESTIONS}


def finish(process):
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    return out


def kill_with_children(process):
    """As a power cut does."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


def as_before(answer, before):
    """The answer without the fields that the earlier one did not have."""
    if isinstance(answer, dict) and isinstance(before, dict):
        return {name: as_before(value, before[name]) for name, value in answer.items() if name in before}
    if isinstance(answer, list) and isinstance(before, list) and len(answer) == len(before):
        return list(map(as_before, answer, before))
    return answer


def attempts(task):
    """The number and outcome of each run in the JSON of `show`."""
    return [(run["attempt"], run["outcome"]) for run in task["runs"]]
