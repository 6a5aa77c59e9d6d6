"""Hosts in network namespaces that share PostgreSQL and `git daemon`, and holding one at a chosen moment."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
from itertools import pairwise

from punchlist.workers import runs
from support.agents import agent
from support.internals import context_of
from support.namespaces import SERVERS
from support.project import PUNCHLIST, Project, eventually

LANDED = "punchlist/landed"
PATIENCE = 180  # seconds, as a guard against hanging
DISPATCH = ("dispatch", "--agent", "dev", "--worktrees", "--task-retries", "0", "--concurrency", "1")
# The task "c after a b" needs the work of a and b.
_AGENT = """
    own, *blockers = title.replace(" after", "").split()
    assert all(Path(each + ".work").exists() for each in blockers)
    with open(own + ".work", "a") as file:
        file.write("line\\n")
"""
# The first to come to a gate that is shut says who it is and with which commit, and waits there.
_GATE = """#!/bin/sh
gates={gates}
gate() {{
    mv "$gates/$1.shut" "$gates/$1.held" 2>/dev/null || return 0
    echo "$2 $3" >"$gates/$1.held"
    while [ -e "$gates/$1.held" ]; do sleep 0.05; done
}}
"""
_HOOK = """
name=$(basename "$0")
while read -r old new ref; do
    if [ "$name" = pre-receive ] && [ -e "$gates/rejected" ] && echo "$ref" | grep -q -f "$gates/rejected"; then
        echo "Not today" >&2; exit 1
    fi
    if [ "$ref" = refs/heads/punchlist/landed ] && [ -n "$REMOTE_ADDR" ]; then gate "$name" "$REMOTE_ADDR" "$new"; fi
done
"""
_CHECK = """
commit=$(git rev-parse HEAD)
if [ -e a.work ]; then gate check "$HOST_ADDRESS" "$commit"; fi
git rev-parse "$commit^{tree}" >>"$gates/checked"
"""


class Host(Project):
    """A clone whose processes all run in its namespace."""

    def __init__(self, root, network, database):
        super().__init__(root)
        self.network = network
        self._variables = {"PUNCHLIST_DATABASE": database, "HOST_ADDRESS": network.address}
        self._log = root.with_suffix(".log")
        self.dispatcher = None

    def spawn(self, *command, **options):
        return super().spawn(*self.network.enter, *command, env=self._variables, **options)

    def watch(self):
        with self._log.open("a") as log:
            self.dispatcher = self.spawn(
                PUNCHLIST, *DISPATCH, "--watch", "--lease", "3s", stdout=log, stderr=subprocess.STDOUT
            )

    def said(self):
        return self._log.read_text() if self._log.exists() else ""

    def kill(self):
        self.network.kill_all()
        self.dispatcher = None

    def stop(self):
        if self.dispatcher:
            self.dispatcher.send_signal(signal.SIGINT)
            assert self.dispatcher.wait(PATIENCE) == 130
            assert "Traceback" not in self.said()
            self.dispatcher = None

    def __exit__(self, *_):
        self.kill()
        self.network.heal()
        super().__exit__()
        print(f"--- {self.network.address}\n{self.said()}")  # pytest shows it after a failure


class Site(contextlib.ExitStack):
    """The hosts, their remote, and a person who reaches the store and the remote through files."""

    def __init__(self, folder, hub, spokes, postgres):
        super().__init__()
        self._hub, self._daemon = hub, None
        self._gates, self.remote = folder / "gates", folder / "served/remote.git"
        self._gates.mkdir()
        self.person = person = self.enter_context(Project(folder / "person"))
        check = self._script(folder / "check", _CHECK)
        person.configure(
            f'{postgres.settings()}board = false\ncheck = "all"\n[queue]\nremote = "origin"\n'
            f"[checks.all]\nrun = {json.dumps(shlex.quote(str(check)))}\nshared = true\n"
            + agent(person, "dev", _AGENT)
        )
        self._persons_tips = {person.commit()}
        person.git("clone", "-q", "--bare", "-c", "core.logAllRefUpdates=true", ".", self.remote)
        for name in ("pre-receive", "post-receive"):
            self._script(self.remote / "hooks" / name, _HOOK)
        self.tracker = person.tracker()
        self.hosts = []
        self.callback(self.stop_remote)
        for number, spoke in enumerate(spokes, 1):
            person.git("clone", "-q", self.remote, root := folder / f"host{number}")
            self.hosts.append(host := self.enter_context(Host(root, spoke, postgres.network_url)))
            host.git("remote", "set-url", "origin", f"git://{SERVERS}/remote.git")
        self.start_remote()

    def _script(self, path, body):
        path.parent.mkdir(exist_ok=True)
        path.write_text(_GATE.format(gates=shlex.quote(str(self._gates))) + body)
        path.chmod(0o755)
        return path

    def start_remote(self):
        options = ("--export-all", "--enable=receive-pack", "--reuseaddr", f"--listen={SERVERS}")
        self._daemon = subprocess.Popen(
            [*self._hub.enter, "git", "daemon", *options, f"--base-path={self.remote.parent}"],
            start_new_session=True,
        )
        probe = [*self._hub.enter, "git", "ls-remote", f"git://{SERVERS}/remote.git"]
        eventually(lambda: not subprocess.run(probe, capture_output=True, check=False).returncode)

    def stop_remote(self):
        if self._daemon:
            os.killpg(self._daemon.pid, signal.SIGKILL)
            self._daemon.wait()
            self._daemon = None

    def reject(self, pattern):
        """Have the remote reject each push to a ref that matches, or none."""
        if pattern:
            (self._gates / "rejected").write_text(f"{pattern}\n")
        else:
            (self._gates / "rejected").unlink()

    def is_receiving(self, host):
        """Whether the remote has a connection from this host."""
        command = [*self._hub.enter, "ss", "-Htn", "state", "established", "sport", "9418", "dst"]
        return bool(subprocess.check_output([*command, host.network.address]))

    def git(self, *arguments):
        return self.person.git(*arguments, cwd=self.remote)

    def refs(self):
        return self.git("for-each-ref", "--format=%(refname)").split()

    def push_as_person(self, name):
        person = self.person
        person.git("pull", "-q", "--ff-only", self.remote, LANDED)
        person.write(name, "mine\n")
        person.git("add", name)
        person.git("commit", "-q", "-m", name)
        person.git("push", "-q", self.remote, f"HEAD:{LANDED}")
        self._persons_tips.add(commit := person.git("rev-parse", "HEAD"))
        return commit

    def add(self, *titles):
        for title in titles:
            blockers = title.split()[2:]
            ids = [task.id for task in self.tasks() if task.title.split()[0] in blockers]
            self.tracker.add(title, blocked_by=ids)

    def tasks(self):
        return list(self.tracker.list(view="all"))

    def runs(self, reference):
        return runs.of_task(context_of(self.tracker), self.tracker.get(reference).id)

    def watch(self):
        """Returns once the branch is on the remote, so that the next push to it is a landing."""
        for host in self.hosts:
            host.watch()
        self.until(lambda: all(host.git("branch", "--list", LANDED) for host in self.hosts))

    def until(self, condition):
        def holds():
            assert all(host.dispatcher.poll() is None for host in self.hosts if host.dispatcher)
            return condition()

        return eventually(holds, PATIENCE)

    def shut(self, gate):
        (self._gates / f"{gate}.shut").touch()

    def held_at(self, gate):
        """The host that has come to the gate, and the commit that it means to land."""
        path = self._gates / f"{gate}.held"
        address, commit = self.until(lambda: path.exists() and path.read_text().split())
        return next(host for host in self.hosts if host.network.address == address), commit

    def open(self, gate):
        (self._gates / f"{gate}.held").unlink()

    def wait_until_done(self):
        def are_done():
            statuses = {task.status for task in self.tasks()}
            assert not statuses & {"failed", "blocked"}
            return statuses == {"done"}

        self.until(are_done)

    def landed(self):
        return self.git("rev-list", LANDED).split()

    def assert_each_landed_once(self):
        self.wait_until_done()
        for host in self.hosts:
            host.stop()
        listed = self.git(
            "log", "--format=%H %(trailers:key=Punchlist-Task,valueonly,separator=%x20)", LANDED
        )
        commits = [tuple(line.split()) for line in listed.splitlines() if len(line.split()) > 1]
        assert sorted(commits) == sorted((task.proof.value, task.id) for task in self.tasks())
        for task in self.tasks():
            # A busy machine can let a lease end, and with it a run.
            outcomes = [run.outcome for run in self.runs(task.id)]
            assert [each for each in outcomes if each not in ("interrupted", "lost")] == ["done"]
        tips = self.git("reflog", "--format=%H", LANDED).split()
        trees = {self.git("rev-parse", f"{tip}^{{tree}}") for tip in set(tips) - self._persons_tips}
        assert trees <= set((self._gates / "checked").read_text().split())  # a pass holds for its tree
        for new, old in pairwise(tips):
            self.git("merge-base", "--is-ancestor", old, new)
        assert self.refs() == ["refs/heads/main", f"refs/heads/{LANDED}"]
