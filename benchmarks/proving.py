"""What proving a task costs, under the settings that `init` writes."""

import json
import os
import shlex
import subprocess
from functools import partial
from pathlib import Path

from harness import PUNCHLIST, folder, report, seconds
from landing import BRANCH, cpu_of, git, repository
from sandbox import with_orphans

from support.released import Release

TESTS_IN_A_FILE = 10
_ADD_A_FUNCTION = r"""n=$PUNCHLIST_TITLE
printf 'def %s(price):\n    return price + 1\n' $n > shop/$n.py
printf 'from shop.%s import %s\nfrom tests import Counted\n\n\nclass Test(Counted):\n' $n $n > tests/test_$n.py
printf '    def test_%s(self):\n        assert %s(1) == 2\n' $n $n >> tests/test_$n.py
"""
_COUNTED = """import atexit
import time
import unittest


def log(name, text):
    with open(f"{logs}/{{name}}", "a") as file:
        print(text, file=file)


class Counted(unittest.TestCase):
    def setUp(self):
        log("tests", "")
        time.sleep({pause})


atexit.register(lambda: log("cpu", time.process_time()))
"""


class Project:
    """A repository with the settings that `init` writes, and an agent that is a shell script."""

    def __init__(self, program, root, check, script, variables=None):
        self._program, self._root = program, root
        self._variables = (
            os.environ | {"XDG_STATE_HOME": str(folder()), "PUNCHLIST_SANDBOX": ""} | (variables or {})
        )
        self.ask("init", "--check", check)
        with (root / "punchlist.toml").open("a") as settings:
            settings.write(f"\n[agents.script]\ncommand = {json.dumps(['sh', '-c', script])}\n")

    def ask(self, *arguments):
        return json.loads(self._run("--json", *arguments, check=True).stdout)

    def dispatch(self, *options):
        ran = self._run("dispatch", "--worktrees", "--agent", "script", *options, check=False)
        return ran.stdout + ran.stderr

    def _run(self, *arguments, check):
        options = {"cwd": self._root, "env": self._variables, "stdin": subprocess.DEVNULL}
        return subprocess.run(
            [self._program, *arguments], capture_output=True, text=True, check=check, **options
        )


class HonestTasks:
    """Tasks that each add a function and its test. The suite logs each test that runs, and the CPU of each run."""

    def __init__(self, program, count, *, check="python -m unittest", tests=200, pause=0, files=0):
        self.logs, self._root, self._count, config = folder(), repository(files), count, folder()
        head = "from shop import double\nfrom tests import Counted\n\n\nclass Test(Counted):"
        body = "".join(
            f"\n    def test_{n}(self):\n        assert double({n}) == {2 * n}\n"
            for n in range(TESTS_IN_A_FILE)
        )
        sources = {
            ".gitignore": "__pycache__/\n",
            "shop/__init__.py": "def double(n):\n    return 2 * n\n",
            "tests/__init__.py": _COUNTED.format(logs=self.logs, pause=pause),
        } | {f"tests/test_old_{n}.py": head + body for n in range(tests // TESTS_IN_A_FILE)}
        for path, text in sources.items():
            (self._root / path).parent.mkdir(exist_ok=True)
            (self._root / path).write_text(text)
        (config / "punchlist").mkdir()
        (config / "punchlist/settings.toml").write_text(f"sandbox.write = [{json.dumps(str(self.logs))}]")
        variables = {"PATH": f"{Path(PUNCHLIST).parent}{os.pathsep}{os.environ['PATH']}"}
        variables |= {"XDG_CONFIG_HOME": str(config)} if program == PUNCHLIST else {}
        check = check.format(logs=shlex.quote(str(self.logs)))
        self._project = Project(program, self._root, check, _ADD_A_FUNCTION, variables)
        git(self._root, "add", "--all")
        git(self._root, "commit", "--quiet", "--message=Start")
        (config / "plan.md").write_text("".join(f"- [ ] added_{number}\n" for number in range(count)))
        self._project.ask("import", config / "plan.md")

    def land(self, agents=3):
        said = self._project.dispatch("--concurrency", str(agents))
        assert len(git(self._root, "diff", "--name-only", "main", BRANCH)) == 2 * self._count, said

    def prove(self, agents=3):
        self.land(agents)
        levels = git(
            self._root, "log", "--format=%(trailers:key=Punchlist-Evidence,valueonly)", f"main..{BRANCH}"
        )
        assert levels == ["proven"] * self._count, levels

    def logged(self, name):
        return (self.logs / name).read_text().splitlines()


def evidence_cost():
    """A whole run is the suite as it ends, with the new tests."""
    for agents in (4, 1):
        tasks = HonestTasks(PUNCHLIST, 30)
        tasks.prove(agents)
        ran = len(tasks.logged("tests"))
        report(
            f"Proving 30 tasks, {agents} at once: tests run",
            f"{ran:,}",
            "a whole run, 230",
            ran / 230,
            "<= 20",
        )


def slow_suite():
    """A whole run is the suite as it begins."""
    tasks = HonestTasks(PUNCHLIST, 100, tests=1_000, pause=0.03)
    took = seconds(tasks.prove)
    ran, work = len(tasks.logged("tests")), "Proving 100 tasks under a suite of 30 s"
    report(f"{work}: tests run", f"{ran:,}", "a whole run, 1,000", ran / 1_000, "<= 40")
    report(f"{work}: time", f"{took:.0f} s", "a whole run, 30 s", took / 30)


def proof_cpu():
    """All the CPU of a dispatch and of what it starts, less the suite's."""

    def for_each(program, land):
        tasks = HonestTasks(program, 60, tests=10, files=5_000)
        return (
            cpu_of(partial(with_orphans, partial(land, tasks))) - sum(map(float, tasks.logged("cpu")))
        ) / 60

    ours = for_each(PUNCHLIST, HonestTasks.prove)
    theirs = for_each(Release(folder(), "0.2.0").punchlist, HonestTasks.land)
    beside = f"0.2.0, which proves nothing, {theirs:.2f} s"
    report(
        "Own CPU for a proven task, 5,000 files",
        f"{ours:.2f} s",
        beside,
        ours / theirs,
        "<= 0.5",
        of=(ours, "s"),
    )


def no_outcomes():
    def runs(program):
        tasks = HonestTasks(program, 30, check="echo >> {logs}/runs; sleep 1")
        tasks.land(4)
        return len(tasks.logged("runs"))

    ours, theirs = runs(PUNCHLIST), runs(Release(folder(), "0.2.0").punchlist)
    report(
        "Runs of a check that gives no outcomes, 30 tasks", ours, f"0.2.0, {theirs}", ours / theirs, "<= 1"
    )


SECTIONS = (evidence_cost, slow_suite, proof_cpu, no_outcomes)
