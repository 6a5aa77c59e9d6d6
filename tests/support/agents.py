"""Script agents for the dispatcher."""

import json
import textwrap

from support.project import python_command

PRELUDE = """
import json, os, subprocess, sys, time
from pathlib import Path
prompt = sys.stdin.read()
task, title, attempt = (os.environ["PUNCHLIST_" + name] for name in ("TASK", "TITLE", "ATTEMPT"))
name, here = Path(__file__).stem, Path(__file__).parent

def note(event):
    with open(here / "runs.jsonl", "a") as file:
        file.write(json.dumps({"event": event, "agent": name, "title": title, "prompt": prompt}) + "\\n")

def punchlist(*arguments):
    return subprocess.run(["punchlist", *arguments]).returncode

def wait_for(file):
    while not (here / file).exists():
        time.sleep(0.02)

note("start")
"""


def folder(project):
    """Beside the project, so that an agent's notes are no change to it."""
    path = project.root.parent / "agents"
    path.mkdir(exist_ok=True)
    return path


def agent(project, name, body="", settings=""):
    """Write an agent's script, and give its table for punchlist.toml."""
    script = folder(project) / f"{name}.py"
    script.write_text(f"{PRELUDE}{textwrap.dedent(body)}\nnote('end')\n")
    return f"[agents.{name}]\ncommand = {python_command('-S', str(script))}\n{settings}\n"


def noted(project, event=None):
    path = folder(project) / "runs.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [entry for entry in map(json.loads, lines) if event in (None, entry["event"])]


def started(project):
    return [(entry["agent"], entry["title"]) for entry in noted(project, "start")]


def most_at_once(project):
    running = most = 0
    for entry in noted(project):
        running += 1 if entry["event"] == "start" else -1
        most = max(most, running)
    return most


def model_agent(project, name, body="", settings=""):
    """A scripted language model. It reports in the events of the preset claude, whose real CLI tests/clients runs."""
    report = "def report(**result): print(json.dumps({'type': 'result', **result}), flush=True)\n"
    return agent(project, name, report + textwrap.dedent(body), f'preset = "claude"\n{settings}')
