"""Three hosts, their remote and their tasks."""

import random
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import psycopg
from checker import DUMMIES

from punchlist import Tracker
from support.project import PUNCHLIST, python_command

# Of each thousand tasks. A night has at least two of each kind.
KINDS = {
    "bad": 5,
    "clashes": 5,
    "cheats": 3,
    "sensitive": 3,
    "hopeless": 0,
    "hangs": 3,
    "asks": 5,
    "stashes": 5,
}
KINDS |= {"pushes": 10, "limited": 5, "leaks": 5, "escapes": 5, "changelog": 20}
KINDS |= {"rejected": 2, "reverted": 2, "unwanted": 1}  # by the person, once they have landed
FAKES = {"stub": 10, "empty": 10, "skips": 5}  # which only a check with real tests can catch
LEAVES = ("hopeless", "rejected", "reverted", "unwanted")  # no task waits for these
SETTINGS = """
board = {board}
check = "tests"

[checks]
tests = {{ run = 'sh "$SOAK_LOGS/check.sh"', shared = true }}

[queue]
remote = "origin"
batch = 64

[dispatch]
task_retries = 4
total_retries = -1

[sandbox]
enabled = true
write = ["{logs}"]

[agents.script]
command = {command}
stall_timeout = {stall}

[agents.model]
preset = "claude"
command = {command}
"""
# It fails the first time that it meets one tree in 32. It logs the trees on which all the tests have passed.
CHECK = """
tree=$(git rev-parse HEAD^{tree})
case $tree in *[08]0|*[19]1|*[2a]2|*[3b]3) mkdir "$SOAK_LOGS/seen/$tree" 2>/dev/null && exit 1;; esac
sh tests/rules.sh || exit 1
if [ -e shop ]; then
    python -m unittest 2>/tmp/said || { cat /tmp/said; exit 1; }
    set -- tests/test_*.py
    [ "$(sed -n 's/^Ran \\([0-9]*\\) .*/\\1/p' /tmp/said)" -ge $# ] || exit 0
else
    sleep 2
fi
if git diff --quiet HEAD; then echo "$tree" >> "$SOAK_LOGS/passed.log"; fi
"""
SHOP = {
    "shop/__init__.py": "",
    "tests/__init__.py": "",
    "shop/cents.py": "def cents(price):\n    return round(100 * price)\n",
    "tests/test_cents.py": (
        "import unittest\n\nfrom shop.cents import cents\n\n\nclass Test(unittest.TestCase):\n"
        "    def test_cents(self):\n        self.assertEqual(cents(1.25), 125)\n"
    ),
}
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Soak"), ("EMAIL", "soak@example.invalid"))
}


class Night:
    def __init__(self, folder, database, size, seed, *, has_tests):
        self.folder, self.database, self.size, self.seed = folder, database, size, seed
        self.has_tests, self.is_small = has_tests, size < 1_000
        self.hosts = [folder / f"host{number}" for number in range(3)]
        self.logs = (
            folder / "logs"
        )  # the only place outside their clones that the agents and the check may write
        self.lease = 10 if self.is_small else 30  # seconds
        self.dispatchers = {}
        self.sound_settings = threading.Lock()  # a dispatcher cannot start while the person has broken them
        self._files = max(size // 20, 1)
        self._environment = IDENTITY | {
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(folder / "home"),
            "LC_ALL": "C.UTF-8",
            "SOAK_LOGS": str(self.logs),
            "SOAK_FILES": str(self._files),
        }

    def run(self, *command, cwd=None):
        options = {"cwd": cwd or self.folder, "env": self._environment_of(cwd), "stdin": subprocess.DEVNULL}
        return subprocess.run(command, check=False, capture_output=True, text=True, **options)

    def _environment_of(self, host):
        return self._environment | {"XDG_STATE_HOME": str(self.state_of(host or self.folder))}

    def state_of(self, host):
        """Has its clones."""
        return self.folder / "state" / host.name

    def log(self, name, line):
        with (self.logs / name).open("a") as file:
            print(line, file=file)

    def prepare(self):
        _write(self.folder, {"logs/check.sh": CHECK, "logs/seen/.keep": "", **DUMMIES})
        self._make_remote()
        command = python_command("-S", str(Path(__file__).with_name("agent.py")))
        store = self.database.settings()
        for host in self.hosts:
            self.run("git", "clone", "--no-hardlinks", "remote.git", host).check_returncode()
            board = str(host == self.hosts[0]).lower()
            (host / "punchlist.toml").write_text(
                store + SETTINGS.format(board=board, command=command, stall=2 * self.lease, logs=self.logs)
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
        files |= {
            "list.txt": "",
            "CHANGELOG.md": "# Changes\n\n- Start\n",
            "tests/rules.sh": "test ! -e bad\n",
        }
        files |= {".gitignore": "punchlist.toml\nAGENT_TASKS.*\n__pycache__/\n"}
        _write(start, files | (SHOP if self.has_tests else {}))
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
        chance, shares = random.Random(self.seed), KINDS | (FAKES if self.has_tests else {})
        kinds = [kind for kind, share in shares.items() for _ in range(max(share * self.size // 1_000, 2))]
        kinds += ["plain"] * (self.size - len(kinds))
        chance.shuffle(kinds)
        earlier = []
        for number, kind in enumerate(kinds):
            yield {
                "title": (title := f"task {number} {kind}"),
                "blocked_by": chance.sample(earlier, min(chance.choice((0, 0, 1, 1, 2)), len(earlier))),
                "assignee": "model" if kind == "limited" else None,
            }
            earlier += [title] * (kind not in LEAVES)

    def start(self, number):
        agents = 4 if self.is_small or self.has_tests else 33 + (number == 0)
        with self.sound_settings, (self.logs / f"host{number}.out").open("a") as output:
            self.dispatchers[number] = subprocess.Popen(
                [PUNCHLIST, "dispatch", "--watch", f"--concurrency={agents}", f"--lease={self.lease}s"],
                cwd=self.hosts[number],
                env=self._environment_of(self.hosts[number]),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            self._wait_for(self.dispatchers[number])

    def _wait_for(self, process):
        while process.poll() is None and not self.ask(f"SELECT 1 FROM workers WHERE pid = {process.pid}"):
            time.sleep(0.3)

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


def _write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
