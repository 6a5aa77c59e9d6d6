"""A project in a scratch folder, with every interface."""

import contextlib
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from punchlist import PunchlistError, Tracker
from support.internals import clones_of

REPOSITORY = Path(__file__).parents[2]
PUNCHLIST = str(Path(sys.executable).with_name("punchlist.exe" if sys.platform == "win32" else "punchlist"))
PYTHON = sys.executable


def eventually(condition, seconds=60):
    """The first true value of `condition`. The time is a guard against hanging, not a measure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


@contextlib.contextmanager
def refused(code, saying=None):
    with pytest.raises(PunchlistError, match=saying) as caught:
        yield
    assert caught.value.code == code, caught.value.message


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def first_warning(dispatcher):
    """After the line with which every dispatch in these tests starts."""
    assert "with no sandbox" in dispatcher.stderr.readline()
    return dispatcher.stderr.readline()


def titles(tasks):
    return [task.title for task in tasks]


class Project:
    def __init__(self, root, base_settings=""):
        self.root = root
        self.board = root / "AGENT_TASKS.md"
        self._base_settings = base_settings
        self._trackers = []
        self._processes = []
        root.mkdir(parents=True, exist_ok=True)
        if not (root / "punchlist.toml").exists():
            self.configure("")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for tracker in self._trackers:
            tracker.close()
        for process in self._processes:
            process.kill()
            process.wait()

    def configure(self, settings):
        self.write("punchlist.toml", self._base_settings + textwrap.dedent(settings))

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).encode())
        return path

    def read(self, name="AGENT_TASKS.md"):
        return (self.root / name).read_bytes().decode()

    def tracker(self, actor="ann", **options):
        self._trackers.append(Tracker(self.root, actor=actor, **options))
        return self._trackers[-1]

    def clones(self):
        """The folder, outside the project, in which agents and checks get their clones."""
        return clones_of(self.tracker())

    def spawn(self, *command, env=None, cwd=None, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd or self.root,
            env={**os.environ, **(env or {})},
            encoding="utf-8",
            **streams | options,
        )
        self._processes.append(process)
        return process

    def start(self, *arguments, **options):
        return self.spawn(PUNCHLIST, *arguments, **options)

    def script(self, source, *arguments, **options):
        return self.spawn(PYTHON, "-c", textwrap.dedent(source), *arguments, **options)

    def run(self, *arguments, code=0, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate()
        assert process.returncode == code, out + err
        assert "Punchlist has a fault" not in out + err
        assert not err.startswith("Traceback")
        return subprocess.CompletedProcess(arguments, code, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run("--json", *arguments, **options).stdout)

    def git(self, *arguments, cwd=None, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        result = subprocess.run(
            ["git", *identity, *map(str, arguments)],
            cwd=cwd or self.root,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result.stdout.strip()

    def commit(self, message="Work"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def python_line(script):
    """A TOML string for a shell line that runs this script."""
    return json.dumps(f'"{PYTHON}" {script}')


def python_command(*arguments):
    """A TOML array for an agent that runs Python."""
    return json.dumps([PYTHON, *arguments])
