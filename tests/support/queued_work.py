"""Filling the merge queue without agents, and holding its check or its git at a chosen moment."""

import json
import os
import shlex
import shutil
import subprocess

from punchlist.dispatch.decisions import as_queue
from punchlist.landing import submissions
from punchlist.model.run import Run, RunClaim
from punchlist.model.submission import Submission
from punchlist.workers import runs
from support.agents import folder
from support.internals import context_of
from support.project import eventually, python_line

LANDED = "punchlist/landed"
MOVE = f"update refs/heads/{LANDED}*delete"  # what git is told when the queue moves the branch
# It logs what it sees. It waits while a file named hold is beside it, fails on a file named bad-*,
# and fails the first time that it meets a file named flaky-*.
_CHECK = """
import json, os, sys, time
here = os.path.dirname(__file__)
files = sorted(name.removesuffix(".work") for name in os.listdir() if name.endswith(".work"))
told = [os.environ.get("PUNCHLIST_" + name) for name in ("TASK", "TITLE")]
holds = files and os.path.exists(here + "/hold")
with open(here + "/checks.jsonl", "a") as log:
    log.write(json.dumps({"files": files, "told": told, "pid": os.getpid()}) + "\\n")
while holds and os.path.exists(here + "/hold"):
    time.sleep(0.02)
for name in files:
    if name.startswith("bad"):
        sys.exit(name + " is broken")
    if name.startswith("flaky") and not os.path.exists(here + "/" + name):
        open(here + "/" + name, "w").close()
        sys.exit("bad luck")
"""
_HELD_GIT = """#!/bin/sh
case "$*" in *update-ref*--stdin*) given=$(cat);; *{pattern}*) given=;; *) exec {git} "$@";; esac
hold() {{
    case "$* $given" in *{pattern}*) ;; *) return;; esac
    n=1; while [ -e {gate}/at-$n ]; do n=$((n + 1)); done
    touch {gate}/at-$n
    while [ ! -e {gate}/go-$n ] && [ ! -e {gate}/open ]; do sleep 0.02; done
}}
{before}
printf '%s' "${{given:+$given
}}" | {git} "$@"; code=$?
{after}
touch {gate}/ran-$n
exit $code
"""


class Queue:
    """A committed project with one check, `all`. A task's work is a file with its title, unless it is given."""

    def __init__(self, project, *, shared=True, settings=""):
        self.project = project
        self.hold = folder(project) / "hold"
        script = folder(project) / "check.py"
        script.write_text(_CHECK)
        run = python_line(f'-S "{script}"')
        project.configure(
            f'check = "all"\n[checks]\nall = {{ run = {run}, shared = {json.dumps(shared)} }}\n{settings}'
        )
        self.tracker = project.tracker()
        project.commit()

    def submit(self, *titles, files=None, base="HEAD", **fields):
        """Record a run for each new task, as a dispatcher does. Call it while none is running."""
        base, context = self.project.git("rev-parse", base), as_queue(context_of(self.tracker))
        for title in titles:
            task, work = self.tracker.add(title, **fields), files or {f"{title}.work": f"{title}\n"}
            stream = (
                f"commit refs/test/{task.id}\ncommitter T <t@example.invalid> 0 +0000\ndata 0\nfrom {base}\n"
            )
            stream += "".join(
                f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in work.items()
            )
            importer = self.project.spawn("git", "fast-import", "--quiet", stdin=subprocess.PIPE)
            importer.communicate(stream)
            head = self.project.git("rev-parse", f"refs/test/{task.id}")
            _, run = runs.start(context, task, Run(0, task.id, "gone", "w", 1, "", "", claim=RunClaim.HELD))
            draft = Submission(0, task.id, run.id, "w", LANDED, base, head, tuple(work))
            assert submissions.submit(context, run, draft)

    def checks(self, *, with_work=True):
        """The runs of the check on some work, or else those on a base that has none."""
        log = folder(self.project) / "checks.jsonl"
        logged = map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else [])
        return [run for run in logged if bool(run["files"]) == with_work]

    def checked(self):
        """The work that each run of the check saw."""
        return [" ".join(run["files"]) for run in self.checks()]

    def landed(self):
        """The titles on the landing branch, oldest first."""
        return self.project.git("log", "--reverse", "--format=%s", "--grep=^Punchlist-Task:", LANDED).split()

    def done(self):
        return sorted(task.title for task in self.tracker.list("completed"))

    def submission(self, title):
        return self.project.json("show", title)["submission"]


class HeldGit:
    """Under `environment`, each git call that matches the shell pattern waits, before or after it runs."""

    def __init__(self, project, name, pattern, *, after=False):
        self._gate = folder(project) / name
        self._gate.mkdir()
        script, hold = self._gate / "git", 'hold "$@"'
        script.write_text(
            _HELD_GIT.format(
                git=shlex.quote(shutil.which("git")),
                gate=shlex.quote(str(self._gate)),
                pattern=pattern.replace(" ", r"\ "),
                before="" if after else hold,
                after=hold if after else "",
            )
        )
        script.chmod(0o755)
        self.environment = {"PATH": f"{self._gate}{os.pathsep}{os.environ['PATH']}"}

    def reached(self, call=1):
        eventually((self._gate / f"at-{call}").exists)

    def release(self, call=1):
        (self._gate / f"go-{call}").touch()
        eventually((self._gate / f"ran-{call}").exists)

    def open(self):
        (self._gate / "open").touch()
