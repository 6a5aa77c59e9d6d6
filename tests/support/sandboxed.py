"""A project whose agents are sandboxed, in a home folder of its own that has only dummy files."""

import json
import os
import re
import shlex

from support.project import PUNCHLIST, Project

WORKS = None
ABSENT = "No such file|nonexistent"
READ_ONLY = "Read-only file system"
LANDED = "punchlist/landed"


class Sandboxed(Project):
    def __init__(self, home, root=None):
        super().__init__(root or home / "my project")
        self.home, self.out = home, home / "out"  # agents report through `out`
        self.out.mkdir(exist_ok=True)
        self.enter = []  # goes before each `punchlist`
        self.write("a.txt", "committed")

    def start(self, *arguments, **options):
        return self.spawn(*self.enter, PUNCHLIST, *arguments, **options)

    def act_as(self, user):
        """Through a user namespace. Any user but 0 is then held to the permissions of files."""
        if os.geteuid() != user:
            self.enter = ["unshare", f"--map-user={user}", f"--map-group={user}"]

    def program(self, name, script):
        path = self.write(self.home / name, f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def prepare(self, script, settings="", *, check="", **sandbox):
        """Commit settings in which the agent `w` is this script. `settings` are lines of dotted keys."""
        sandbox = {"network": False} | sandbox | {"write": ["~/out", *sandbox.get("write", [])]}
        lines = [
            f'check = "tests"\nchecks.tests = {json.dumps(check)}' if check else "",
            'review.when = "never"\nqueue.reruns = 0',
            settings,
            f"agents.w.command = {json.dumps([str(self.program('agent', script))])}",
            *(f"sandbox.{key} = {json.dumps(value)}" for key, value in sandbox.items()),
        ]
        self.configure("\n".join(lines))
        self.commit()

    def dispatch(self, *titles, code=0, where="--worktrees"):
        for title in titles:
            self.run("add", title)
        return self.run("dispatch", where, "--agent", "w", "--task-retries", "0", code=code)

    def expect(self, lines, settings="", *, where="--worktrees", then="echo work > work.txt", **options):
        """An agent runs each shell line, which `WORKS`, or fails with output that matches the pattern."""
        script = "".join(
            f"sh -c {shlex.quote(line)} > ~/out/{number} 2>&1 < /dev/null; echo $? >> ~/out/codes\n"
            for number, line in enumerate(lines)
        )
        self.prepare(f": > ~/out/codes\n{script}{then}", settings, **options)
        dispatched = self.dispatch("own", where=where)
        codes, surprises = (self.out / "codes").read_text().split(), []
        for number, ((line, pattern), code) in enumerate(zip(lines.items(), codes, strict=True)):
            output = (self.out / str(number)).read_text()
            if not (code == "0" if pattern is WORKS else code != "0" and re.search(pattern, output)):
                surprises.append(f"{line}\n  gave {code}: {output[:600]}")
        assert not surprises, "\n".join(surprises)
        return dispatched

    def reason(self, title):
        return self.json("show", title)["runs"][-1]["reason"]

    def landed(self):
        return self.git("diff", "--name-only", "HEAD", LANDED).split()
