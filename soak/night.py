"""Three hosts, their remote and their tasks."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg

from punchlist import Tracker
from support.project import PUNCHLIST, python_command

CONCURRENCY = (34, 33, 33)
# Of each thousand tasks. A night has at least two of each kind.
KINDS = {"bad": 5, "clashes": 5, "cheats": 3, "sensitive": 3, "hopeless": 0}
KINDS |= {"hangs": 3, "asks": 5, "stashes": 5, "pushes": 10, "limited": 5}
SETTINGS = """
board = {board}
check = "tests"

[checks]
tests = {{ run = 'sh "$SOAK_NIGHT/check.sh"', shared = true }}

[queue]
remote = "origin"
batch = 64

[review]
when = "flagged"

[dispatch]
task_retries = 4
total_retries = -1

[agents.script]
command = {command}
stall_timeout = {stall}

[agents.model]
preset = "claude"
command = {command}
"""
# It fails the first time that it meets one tree in 32.
CHECK = """
sleep 2
tree=$(git rev-parse HEAD^{tree})
case $tree in *[08]0|*[19]1|*[2a]2|*[3b]3) mkdir "$SOAK_NIGHT/seen/$tree" 2>/dev/null && exit 1;; esac
sh tests/rules.sh || exit 1
if git diff --quiet HEAD; then echo "$tree" >> "$SOAK_NIGHT/passed.log"; fi
"""
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Soak"), ("EMAIL", "soak@example.invalid"))
}


class Night:
    def __init__(self, folder, database, size, seed):
        self.folder, self.database, self.size, self.seed = folder, database, size, seed
        self.hosts = [folder / f"host{number}" for number in range(len(CONCURRENCY))]
        self.lease = 10 if size < 1_000 else 30  # seconds
        self.dispatchers = {}
        self._files = max(size // 20, 1)
        own = {"SOAK_NIGHT": str(folder), "SOAK_FILES": str(self._files), "GIT_CONFIG_GLOBAL": os.devnull}
        # The agents and the check keep their logs in the night's folder, as the checker's record.
        self._environment = os.environ | IDENTITY | own | {"PUNCHLIST_SANDBOX": "off"}

    def run(self, *command, cwd=None):
        options = {
            "cwd": cwd or self.folder,
            "env": self._environment_of(cwd),
            "capture_output": True,
            "text": True,
        }
        return subprocess.run(command, check=False, **options)

    def _environment_of(self, host):
        return self._environment | {"XDG_STATE_HOME": str(self.state_of(host or self.folder))}

    def state_of(self, host):
        """Has its clones."""
        return self.folder / "state" / host.name

    def log(self, name, line):
        with (self.folder / name).open("a") as file:
            print(line, file=file)

    def prepare(self):
        (self.folder / "seen").mkdir()
        (self.folder / "check.sh").write_text(CHECK)
        self._make_remote()
        command = python_command("-S", str(Path(__file__).with_name("agent.py")))
        store = self.database.settings()
        for host in self.hosts:
            self.run("git", "clone", "--no-hardlinks", "remote.git", host).check_returncode()
            board = str(host == self.hosts[0]).lower()
            (host / "punchlist.toml").write_text(
                store + SETTINGS.format(board=board, command=command, stall=2 * self.lease)
            )
        with Tracker(self.hosts[0], actor="planner") as tracker:
            tracker.add_many(list(self._tasks()))
        self.run(PUNCHLIST, "route", "add", "script", cwd=self.hosts[0]).check_returncode()

    def _make_remote(self):
        start = self.folder / "start"
        files = {
            f"work/{file}": "".join(f"{number}:\n-\n" for number in range(file, self.size, self._files))
            for file in range(self._files)
        }
        files |= {"list.txt": "", "tests/rules.sh": "test ! -e bad\n", ".gitignore": "punchlist.toml\n*.md\n"}
        for name, text in files.items():
            (start / name).parent.mkdir(parents=True, exist_ok=True)
            (start / name).write_text(text)
        for command in (
            "init --initial-branch=main",
            "add .",
            "commit --message=Start",
            # Cruft packs are the default from git 2.41. Without them, deleted refs' objects stop the remote's gc.
            "clone --bare --config=core.logAllRefUpdates=true --config=gc.cruftPacks=true . ../remote.git",
        ):
            self.run("git", *command.split(), cwd=start).check_returncode()
        shutil.rmtree(start)

    def _tasks(self):
        chance = random.Random(self.seed)
        kinds = [kind for kind, share in KINDS.items() for _ in range(max(share * self.size // 1_000, 2))]
        kinds += ["plain"] * (self.size - len(kinds))
        chance.shuffle(kinds)
        earlier = []
        for number, kind in enumerate(kinds):
            yield {
                "title": (title := f"task {number} {kind}"),
                "blocked_by": chance.sample(earlier, min(chance.choice((0, 0, 1, 1, 2)), len(earlier))),
                "assignee": "model" if kind == "limited" else None,
            }
            earlier += [title] * (kind != "hopeless")

    def start(self, number):
        options = ("--watch", "--worktrees", f"--concurrency={CONCURRENCY[number]}", f"--lease={self.lease}s")
        with (self.folder / f"host{number}.out").open("a") as output:
            self.dispatchers[number] = subprocess.Popen(
                [PUNCHLIST, "dispatch", *options],
                cwd=self.hosts[number],
                env=self._environment_of(self.hosts[number])
                | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def ask(self, query):
        """Only for driving the night, and never for judging it. Gives no rows while the database is down."""
        try:
            with psycopg.connect(self.database.url) as connection:
                [(schema,)] = connection.execute(
                    "SELECT schemaname FROM pg_tables WHERE tablename = 'workers'"
                )
                connection.execute(f'SET search_path = "{schema}"')
                return connection.execute(query).fetchall()
        except psycopg.OperationalError:
            return []
