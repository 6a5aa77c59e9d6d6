"""How well evidence judges the commits of a real repository.

    python benchmarks/evidence.py PATH CHECK [--commits N]

The repository is copied with its ignored files, so set it up first as its contributors would. It is not changed.
"""

import argparse
import os
import subprocess
import textwrap
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import offers
from harness import PUNCHLIST, QUIET, folder
from landing import git
from proving import Project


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
