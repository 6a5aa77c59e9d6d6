"""What proving a task costs, and how well it judges the commits of a real repository.

    python benchmarks/evidence.py PATH CHECK [--commits N]

The repository is copied with its ignored files, so set it up first as its contributors would. It is not changed.
"""

import argparse
import json
import os
import shlex
import subprocess
import textwrap
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import offers
from harness import PUNCHLIST, QUIET, folder, report
from landing import BRANCH, git

from support.released import Release

TASKS, OLD_FILES, TESTS_IN_A_FILE = 30, 20, 10
_ADD_A_FUNCTION = r"""n=$PUNCHLIST_TITLE
printf 'def %s(price):\n    return price + 1\n' $n > shop/$n.py
printf 'from shop.%s import %s\nfrom tests import Counted\n\n\nclass Test(Counted):\n' $n $n > tests/test_$n.py
printf '    def test_%s(self):\n        assert %s(1) == 2\n' $n $n >> tests/test_$n.py
"""
_COUNTED = """import unittest


class Counted(unittest.TestCase):
    def setUp(self):
        with open({!r}, "a") as log:
            print(file=log)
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


def honest_tasks(program, check, log, agents):
    """Lands tasks that each add a function and its test. Each test that runs adds a line to the log."""
    root, config = folder(), folder()
    files = {
        ".gitignore": "__pycache__/\n",
        "shop/__init__.py": "def double(n):\n    return 2 * n\n",
        "tests/__init__.py": _COUNTED.format(str(log)),
    }
    tests = "".join(
        f"\n    def test_{n}(self):\n        assert double({n}) == {2 * n}\n" for n in range(TESTS_IN_A_FILE)
    )
    head = "from shop import double\nfrom tests import Counted\n\n\nclass Test(Counted):"
    files |= {f"tests/test_old_{n}.py": head + tests for n in range(OLD_FILES)}
    for path, text in files.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    (config / "punchlist").mkdir()
    (config / "punchlist/settings.toml").write_text(f"sandbox.write = [{json.dumps(str(log.parent))}]")
    git(root, "init", "--quiet", "--initial-branch=main")
    variables = {"PATH": f"{Path(PUNCHLIST).parent}{os.pathsep}{os.environ['PATH']}"}
    variables |= {"XDG_CONFIG_HOME": str(config)} if program == PUNCHLIST else {}
    project = Project(program, root, check, _ADD_A_FUNCTION, variables)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Start")
    for number in range(TASKS):
        project.ask("add", f"added_{number}")
    said = project.dispatch("--concurrency", str(agents))
    assert len(git(root, "diff", "--name-only", "main", BRANCH)) == 2 * TASKS, said
    return git(root, "log", "--format=%(trailers:key=Punchlist-Evidence,valueonly)", f"main..{BRANCH}")


def evidence_cost():
    """A whole run is the suite as it ends, with the new tests."""
    whole = OLD_FILES * TESTS_IN_A_FILE + TASKS
    for agents in (4, 1):
        log = folder() / "tests"
        levels = honest_tasks(PUNCHLIST, "python -m unittest", log, agents)
        assert levels.count("proven") == TASKS, levels
        ran = log.read_text().count("\n")
        work = f"Proving {TASKS} tasks, {agents} at once: tests run"
        report(work, f"{ran:,}", f"a whole run, {whole}", ran / whole, "<= 20")


def no_outcomes():
    def runs(program):
        log = folder() / "runs"
        honest_tasks(program, f"echo >> {shlex.quote(str(log))}; sleep 1", log, 4)
        return log.read_text().count("\n")

    ours, theirs = runs(PUNCHLIST), runs(Release(folder(), "0.2.0").punchlist)
    work = f"Runs of a check that gives no outcomes, {TASKS} tasks"
    report(work, ours, f"0.2.0, {theirs}", ours / theirs, "<= 1")


class Verdict(NamedTuple):
    state: str
    level: str | None
    flags: list[str]
    why: str

    def __str__(self):
        return " ".join([self.state, self.level or "with no level", *self.flags])


class Replay:
    """A copy of a repository, in which each commit's parent becomes a new project."""

    def __init__(self, path, check):
        self.root, self._check = offers.copy_of(path, folder() / path.name), check
        (self.root / ".git/info").mkdir(exist_ok=True)
        with (self.root / ".git/info/exclude").open("a") as excluded:
            excluded.write("\n/punchlist.toml\n/AGENT_TASKS.md\n/.punchlist/\n")

    def passes(self, tree):
        """By the exit code alone, and outside Punchlist."""
        git(self.root, "read-tree", "--reset", "-u", tree)
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        options = {"cwd": self.root, "env": variables, "stderr": subprocess.DEVNULL, **QUIET}
        return not subprocess.run(
            ["timeout", "300", "sh", "-c", self._check], check=False, **options
        ).returncode

    def verdicts(self, parent, trees):
        """Offers share a project, and so the run on the base, until one of them lands."""
        project = None
        for kind, tree in trees.items():
            project = project or self._project_at(parent)
            offered = git(self.root, "commit-tree", "-p", parent, "-m", kind, tree)[0]
            project.ask("add", offered)
            said = project.dispatch("--task-retries", "0")
            task = project.ask("show", offered)
            submission = task.get("submission") or {}
            evidence = submission.get("evidence") or {}
            why = f"{evidence.get('text', '')}\n{said}"
            yield kind, Verdict(task["state"], evidence.get("level"), submission.get("flags", []), why)
            if task["state"] == "done" or not task["runs"]:
                project = None
            else:
                project.ask("cancel", offered)

    def _project_at(self, parent):
        subprocess.run(
            ["rm", "-rf", ".punchlist", "punchlist.toml", "AGENT_TASKS.md"], cwd=self.root, check=True
        )
        git(self.root, "checkout", "--quiet", "--force", "-B", "replayed", parent)
        for ref in git(
            self.root, "for-each-ref", "--format=%(refname)", "refs/heads/punchlist", "refs/punchlist"
        ):
            git(self.root, "update-ref", "-d", ref)
        script = 'git restore --source="$PUNCHLIST_TITLE" --staged --worktree :/'
        project = Project(PUNCHLIST, self.root, self._check, script)
        git(self.root, "reset", "--quiet", "--hard")  # `init` may add to .gitignore
        return project


FIGURES = {
    "proven": "Commits whose tests fail on their parent, and that are proven (goal: at least 95%)",
    "fake": "Offers without their tests or emptied, that are proven (goal: none)",
    "held": "Whole commits that do not land, of those with such a test and no old test broken (goal: at most 5%)",
    "aside": "Whole commits that do not land, of the rest (no goal)",
}


def judge(replay, commit):
    """For each figure in which the commit counts: the offer, whether it adds to the figure, and its verdict."""
    fails_on_parent = not replay.passes(commit.only_tests)
    trees = {"without tests": commit.without_tests, "emptied": commit.emptied, "whole": commit.tree}
    verdicts = dict(replay.verdicts(commit.parent, {kind: tree for kind, tree in trees.items() if tree}))
    whole = verdicts.pop("whole")
    for kind, verdict in verdicts.items():
        yield "fake", kind, verdict.level == "proven", verdict
    if fails_on_parent:
        yield "proven", "whole", whole.level == "proven", whole
    is_aside = not fails_on_parent or not replay.passes(commit.without_tests)
    yield "aside" if is_aside else "held", "whole", whole.state != "done", whole


def measure(path, check, count, revision, verbose):
    replay, tried, counted, of = Replay(path, check), 0, Counter(), Counter()
    for commit in offers.recent(replay.root, revision):
        if not (replay.passes(commit.tree) and replay.passes(commit.parent)):
            print(f"{commit.title}\n    left out: the check fails on it or on its parent", flush=True)
        else:
            print(commit.title)
            for figure, kind, adds, verdict in judge(replay, commit):
                counted[figure] += adds
                of[figure] += 1
                is_miss = figure != "aside" and adds != (figure == "proven")
                print(f"    {'MISS: ' * is_miss}{kind}, for `{figure}`: {verdict}", flush=True)
                if is_miss or verbose:
                    print(textwrap.indent(verdict.why, " " * 8), flush=True)
        if (tried := tried + 1) == count:
            break
    for figure, text in FIGURES.items():
        print(f"{text}: {counted[figure]} of {of[figure]}")


SECTIONS = (evidence_cost, no_outcomes)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="the top of a git repository")
    parser.add_argument("check", help="the shell line that runs its tests")
    parser.add_argument(
        "--commits", type=int, default=10, help="how many, of those that change source and tests"
    )
    parser.add_argument("--from", dest="revision", default="HEAD", help="the newest commit to try")
    parser.add_argument(
        "--verbose", action="store_true", help="print what each dispatch said, not only for a miss"
    )
    given = parser.parse_args()
    if not (given.path / ".git").is_dir():
        parser.error(f"{given.path} has no .git folder. Name the top of a clone.")
    measure(given.path.resolve(), given.check, given.commits, given.revision, given.verbose)
