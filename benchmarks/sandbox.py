"""What the sandbox costs. The figures are minimums and CPU times, which other work on the machine changes least."""

import contextlib
import ctypes
import json
import os
import sys
import time
from functools import partial
from unittest import mock

import floors
from harness import PUNCHLIST, folder, ms, report, running, seconds
from landing import FEW, Dispatch, cpu_of, repository

from punchlist.config import project as projects
from punchlist.execution.executor import Host, Program
from punchlist.execution.folders import Folders
from punchlist.git.repository import Repository
from support.released import Release

ROUNDS = 61
_PR_SET_CHILD_SUBREAPER = 36
COMMENTER = """
import json, os, subprocess, sys, time

def seconds(*command):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began

rounds, result, *floor = sys.argv[1:]
comment = ("punchlist", "comment", os.environ["PUNCHLIST_TASK"])
taken = [(seconds(*comment, f"Step {n}"), seconds(*floor)) for n in range(int(rounds))]
with open(result, "w") as file:
    json.dump([min(each) for each in zip(*taken)], file)
"""


def own_home():
    home = folder()
    variables = {f"XDG_{name}_HOME": str(home / name) for name in ("STATE", "CONFIG", "CACHE", "DATA")}
    return mock.patch.dict(os.environ, variables | {"HOME": str(home), "PUNCHLIST_SANDBOX": ""})


def sandbox_start():
    with own_home():
        root = repository(100)
        (root / "punchlist.toml").write_text("sandbox.enabled = true")
        (root / "node_modules").mkdir()
        (root / "node_modules/installed").touch()
        project = projects.find(root)
        with Folders(lambda: project, str(folder()), Repository(project, ()), "bench").borrowed(
            "check"
        ) as clone:
            clone.check_out(clone.repository.tip("main"))

            def start(executor):
                assert executor.run(Program(["true"]), print) == 0

            both = (partial(start, clone.executor()), partial(start, Host(clone.path)))
            first = seconds(both[0])
            ours, bare = map(
                min, zip(*([seconds(each) for each in both] for _ in range(ROUNDS)), strict=True)
            )
            our_cpu, bare_cpu = map(cpu_for_each, both)
    beside = f"with no sandbox, {ms(bare)}"
    report(
        "Running `true` in a sandbox",
        ms(ours),
        beside,
        ours / bare,
        "<= 30",
        of=(1000 * (ours - bare), "ms more"),
    )
    report("The same, when a network must be made for it", ms(first), beside, first / bare)
    more = (1000 * (our_cpu - bare_cpu), "ms more")
    report(
        "CPU for each such start",
        ms(our_cpu),
        f"with no sandbox, {ms(bare_cpu)}",
        our_cpu / bare_cpu,
        "<= 30",
        of=more,
    )


def cpu_for_each(work):
    began = time.process_time()
    in_children = cpu_of(partial(with_orphans, lambda: [work() for _ in range(ROUNDS)]))
    return (in_children + time.process_time() - began) / ROUNDS


def sandbox_comment():
    with own_home():
        root, out = repository(100), folder()
        (out / "agent.py").write_text(COMMENTER)
        agent = [*map(str, (sys.executable, out / "agent.py", ROUNDS, out / "times", *floors.PYTHON_START))]
        settings = (
            f'sandbox = {{ enabled = true, write = ["{out}"] }}\nagents.talk.command = {json.dumps(agent)}'
        )
        (root / "punchlist.toml").write_text(settings)
        running(PUNCHLIST, "add", "talk", cwd=root)()
        running(PUNCHLIST, "dispatch", "--worktrees", "--agent", "talk", cwd=root)()
    ours, floor = json.loads((out / "times").read_text())
    report("A run's `punchlist comment`", ms(ours), f"Python's start, {ms(floor)}", ours / floor, "<= 1.5")


def with_orphans(work):
    """A sandbox's processes, and its network's, can outlive their parents by a moment. Their CPU counts too."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    work()
    prctl(_PR_SET_CHILD_SUBREAPER, 0)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def sandbox_cpu():
    def cpu_for_a_task(program):
        dispatch = Dispatch(program, FEW, "true", agents=3, files=5_000)
        if program == PUNCHLIST:
            with (dispatch.root / "punchlist.toml").open("a") as settings:
                settings.write("\nsandbox.enabled = true")
        return cpu_of(partial(with_orphans, dispatch.run)) / FEW

    with own_home():
        ours, theirs = map(cpu_for_a_task, (PUNCHLIST, Release(folder(), "0.2.0").punchlist))
    work = "CPU for each landed task, 5,000 files, sandboxed"
    report(work, f"{ours:.2f} s", f"0.2.0, {theirs:.2f} s", ours / theirs, "<= 1.3")


SECTIONS = (sandbox_start, sandbox_comment, sandbox_cpu)
