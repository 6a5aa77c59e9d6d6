"""Whatever a person does with git between dispatches, no landed work is lost and no stray commit is offered.

The checker uses only git and what the command prints. To try other seeds: PERSON_SEEDS="7 8 9" pytest THIS_FILE
"""

import json
import os
import random
import re

import pytest

from support.folders import DISPATCH

SEEDS = [int(seed) for seed in os.environ.get("PERSON_SEEDS", "1 5 13").split()]
NIGHTS = 6
# Each task adds a file of its own. One whose title ends in x also rewrites a line that the person may change.
WORK = (
    'T=$PUNCHLIST_TITLE; echo "$T" > "$T.work"; case $T in *x) echo "$T" > disputed;; esac; cat > /dev/null'
)


class Person:
    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.start = project.git("rev-parse", "HEAD")
        self.offers = {}  # for each of the person's branches, the one that its last dispatch said to merge
        self.reverted_on = set()  # the branches with a revert that no dispatch from there has seen
        self.diary = []
        self.made = 0

    @property
    def branch(self):
        return self.project.git("branch", "--show-current")

    def act(self):
        taking = [self.merge, self.merge, self.squash, self.rebase, self.cherry_pick]
        others = [self.commit, self.commit, self.reset, self.reset, self.rewrite, self.revert, self.switch]
        offer = self.offers.pop(self.branch, None)
        if offer and self.random.random() < 0.7:
            self.random.choice(taking)(offer)
        else:
            self.offers |= {self.branch: offer} if offer else {}
            self.random.choice(others)()

    def git(self, *arguments):
        """A person who meets a conflict gives up."""
        self.diary.append(f"git {' '.join(arguments)}")
        said = self.project.spawn("git", *arguments, env={"GIT_EDITOR": "true"})
        said.communicate()
        if said.returncode:
            self.diary[-1] += "  # failed"
            self.project.git(arguments[0], "--abort", check=False)
            self.project.git("reset", "--hard")
        return not said.returncode

    def commits(self, *revisions):
        return self.project.git("rev-list", "--topo-order", *revisions).split()

    def own(self):
        return self.commits("--first-parent", f"{self.start}..HEAD")[:3]

    def commit(self):
        self.made += 1
        name = self.random.choice([f"mine-{self.made}", f"mine-{self.made}", "disputed"])
        self.project.write(name, f"mine {self.made}\n")
        self.git("add", name)
        self.git("commit", "-m", f"Mine {self.made}")

    def merge(self, offer):
        self.git("merge", self.random.choice(["--ff", "--no-ff"]), offer)

    def squash(self, offer):
        if self.git("merge", "--squash", offer):
            self.git("commit", *self.random.choice([["--no-edit"], ["-m", "Take the night's work"]]))

    def rebase(self, offer):
        self.git("rebase", offer)

    def cherry_pick(self, offer):
        if commits := self.commits("--no-merges", f"HEAD..{offer}"):
            self.git("cherry-pick", self.random.choice(commits))

    def reset(self):
        if own := self.own():
            self.git("reset", "--hard", f"{self.random.choice(own)}^")

    def rewrite(self):
        if own := self.own():
            commit = self.random.choice(own)
            dropping = ["--onto", f"{commit}^", commit]
            self.git("rebase", *self.random.choice([dropping, ["--force-rebase", f"{commit}^"], ["main"]]))

    def revert(self):
        if (own := self.own()) and self.git("revert", "--no-edit", "-m", "1", self.random.choice(own)):
            self.reverted_on.add(self.branch)

    def switch(self):
        other = self.random.choice([name for name in ("main", "side", "fix/it") if name != self.branch])
        self.git("switch", *([] if self.project.git("branch", "--list", other) else ["-c"]), other)


def work_on(project, *branches):
    names = (name for branch in branches for name in project.git("ls-tree", "--name-only", branch).split())
    return {name.removesuffix(".work") for name in names if name.endswith(".work")}


def check_nothing_is_lost(project, person, homes):
    landing = project.git("for-each-ref", "--format=%(refname)", "refs/heads/punchlist").split()
    needs = json.dumps(project.json("status")["needs_you"])
    present = {home: work_on(project, home, *landing) for home in set(homes.values())}
    for title, home in homes.items():
        is_named = re.search(rf"\b{title}\b", needs)
        assert title in present[home] or is_named or home in person.reverted_on, f"{title} is lost: {needs}"


def check_only_its_own_work_is_offered(project, offer, here, homes):
    own = {title for title, home in homes.items() if home == here}
    assert set(project.git("log", "--no-merges", "--format=%s", f"HEAD..{offer}").splitlines()) <= own
    changed = set(project.git("diff", "--name-only", "HEAD", offer).split())
    assert changed <= {"disputed", *(f"{title}.work" for title in own)}
    assert work_on(project, "HEAD") <= work_on(project, offer)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_work_is_lost_and_no_commit_of_another_branch_is_offered(project, seed):
    project.configure(f"[agents.w]\ncommand = {json.dumps(['sh', '-c', WORK])}\n")
    project.write(".gitignore", "AGENT_TASKS.md\n")
    project.write("disputed", "at first\n")
    tracker = project.tracker()
    project.commit()
    project.git("config", "user.name", "Ann")
    project.git("config", "user.email", "ann@example.invalid")
    person, homes = Person(project, seed), {}
    try:
        for night in range(NIGHTS):
            here = person.branch
            titles = [f"t{night}a", f"t{night}x"]
            for title in person.random.sample(titles, person.random.choice([1, 1, 2])):
                tracker.add(title)
                homes[title] = here
            result = project.json(*DISPATCH)
            offer = person.offers[here] = result["landing"]["branch"]
            person.reverted_on.discard(here)
            person.diary.append(f"# dispatch from {here}; {offer} has {sorted(work_on(project, offer))}")
            assert result["done"], "the night was lost"
            check_nothing_is_lost(project, person, homes)
            check_only_its_own_work_is_offered(project, offer, here, homes)
            for _ in range(person.random.randint(1, 4)):
                person.act()
    finally:
        graph = project.git("log", "--graph", "--oneline", "--decorate", "--branches")
        print(*person.diary, graph, sep="\n")  # pytest shows it if the test fails
