"""The merge queue and `verify`. The agents are shell lines, and the checks only sleep."""

import json
import resource
import signal
import subprocess
import time

import psutil
from harness import PUNCHLIST, QUIET, folder, report, seconds

from support.released import Release

BRANCH = "punchlist/landed"
SLOW_CHECK = "sleep 5; test ! -e bad"
FEW = 32  # tasks, where each has a check of its own, so that the rate does not depend on their number


def git(root, *arguments, given=None):
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")
    return subprocess.check_output(["git", *identity, *arguments], cwd=root, input=given, text=True).split()


def commit(branch, files):
    """One commit, in the language of `git fast-import`."""
    changes = "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"commit refs/heads/{branch}\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n{changes}"


def repository(files):
    root = folder()
    git(root, "init", "--quiet", "--initial-branch=main")
    sources = {f"src/{n // 50}/{n}.txt": f"line of file {n}\n" * 50 for n in range(files)}
    git(root, "fast-import", "--quiet", given=commit("main", sources))
    git(root, "reset", "--quiet", "--hard")
    return root


def cpu_of(work):
    """Seconds of CPU in the processes that the work starts, and in all of theirs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Dispatch:
    """A repository with tasks, each of which adds one file. A bad task's is in the folder `bad`."""

    def __init__(self, program, tasks, check, *, agents=32, bad=0, files=100, shared=False, lanes=1):
        self.program, self.root, self._log = program, repository(files), folder() / "checks"
        self.command = [program, "dispatch", "--worktrees", "--agent", "write", "--concurrency", str(agents)]
        bad_ones = range(tasks // bad // 2, tasks, tasks // bad) if bad else ()
        self._titles = [f"{'bad' if n in bad_ones else 'good'}/{n}" for n in range(tasks)]
        line = json.dumps(f"echo >> '{self._log}'; {check}")
        agent = ["sh", "-c", 'mkdir -p "${PUNCHLIST_TITLE%/*}"; echo "$PUNCHLIST_TASK" > "$PUNCHLIST_TITLE"']
        settings = [
            'check = "tests"',
            f"checks.tests = {{ run = {line}, shared = true }}" if shared else f"checks.tests = {line}",
            f"agents.write.command = {json.dumps(agent)}",
            "dispatch.task_retries = 0",
            f"queue.lanes = {lanes}" if lanes > 1 else "",
        ]
        (self.root / "punchlist.toml").write_text("\n".join(settings))
        listing = folder() / "tasks.md"
        listing.write_text(
            "| Task | Status |\n|-|-|\n" + "".join(f"| {title} | pending |\n" for title in self._titles)
        )
        subprocess.run([program, "import", listing], cwd=self.root, check=True, **QUIET)

    def run(self):
        subprocess.run(self.command, cwd=self.root, check=False, **QUIET)
        landed = git(self.root, "diff", "--name-only", "main", BRANCH)
        assert set(landed) == {title for title in self._titles if title.startswith("good")}, landed

    def tasks_a_minute(self):
        return 60 * len(self._titles) / seconds(self.run)

    def checks_run(self):
        return self._log.read_text().count("\n")

    def count_queued(self):
        log = subprocess.check_output([self.program, "log", "--json", "--limit", "0"], cwd=self.root)
        return len({event["subject"] for event in json.loads(log)["events"] if event["action"] == "queued"})


def report_checks(dispatch, bad, target):
    runs, work = dispatch.checks_run(), f"Runs of the shared check, 200 tasks, {bad or 'none'} bad"
    report(work, runs, "one for each task, 200", runs / 200, target, of=(runs, "runs"))


def batches():
    dispatch = Dispatch(PUNCHLIST, 200, SLOW_CHECK, shared=True)
    rate, work = dispatch.tasks_a_minute(), "Landing 200 tasks, 32 agents, a shared check of 5 s"
    report(work, f"{rate:.0f}/min", "checking one by one, 12/min", rate / 12, ">= 10")
    report_checks(dispatch, 0, "<= 25")


def bad_changes():
    dispatch = Dispatch(PUNCHLIST, 200, SLOW_CHECK, shared=True, bad=10)
    dispatch.run()
    report_checks(dispatch, 10, "<= 100")


def lanes():
    four, one = (Dispatch(PUNCHLIST, FEW, SLOW_CHECK, lanes=n).tasks_a_minute() for n in (4, 1))
    work = "Landing with a check of 5 s for each task, 4 lanes"
    report(work, f"{four:.1f}/min", f"1 lane, {one:.1f}/min", four / one, ">= 3")


def landing_cpu():
    ours, theirs = (
        cpu_of(Dispatch(program, FEW, "true", agents=3, files=5_000).run) / FEW
        for program in (PUNCHLIST, Release(folder()).punchlist)
    )
    work = "CPU for each landed task, 5,000 files"
    report(work, f"{ours:.2f} s", f"0.1.0, {theirs:.2f} s", ours / theirs, "<= 0.25")


def percent_while_waiting():
    """Of one core, in the dispatcher and what it starts, while 100 runs wait behind a check that does not end."""
    dispatch = Dispatch(PUNCHLIST, 100, "sleep 600", agents=100)
    with subprocess.Popen(dispatch.command, cwd=dispatch.root, **QUIET) as process:
        try:
            time.sleep(5)
            while dispatch.count_queued() < 100:
                assert process.poll() is None
                time.sleep(2)
            time.sleep(5)
            times = psutil.Process(process.pid).cpu_times
            before = sum(times()[:4])
            time.sleep(20)
            return 100 * (sum(times()[:4]) - before) / 20
        finally:
            process.send_signal(signal.SIGINT)


def waiting():
    used = percent_while_waiting()
    report("Dispatcher's CPU, 100 runs waiting to land", f"{used:.1f}% of a core", "3%", used / 3, "<= 1")


def verifying(*merge):
    """The seconds and CPU that `verify` takes for 2,000 tasks, each proven by a commit of the merged branch."""
    root = repository(100)
    git(root, "branch", BRANCH)
    commits = [commit(BRANCH, {f"good/{n // 50}/{n}": f"task {n}\n"}) for n in range(2_000)]
    commits[0] = commits[0].replace("data 0\n", "data 0\nfrom refs/heads/main^0\n", 1)
    git(root, "fast-import", "--quiet", given="".join(commits))
    landed = git(root, "rev-list", f"main..{BRANCH}")
    git(root, "merge", "--quiet", *merge, BRANCH)
    git(root, "commit", "--quiet", "--allow-empty", "--message=Merge")
    rows = "".join(f"| task {n} | done | commit:{name} |\n" for n, name in enumerate(landed))
    (root / "AGENT_TASKS.md").write_text("| Task Name | Status | Proof |\n|-|-|-|\n" + rows)
    subprocess.run([PUNCHLIST, "list"], cwd=root, check=True, capture_output=True)
    printed, began = [], time.perf_counter()
    cpu = cpu_of(lambda: printed.append(subprocess.check_output([PUNCHLIST, "verify", "--json"], cwd=root)))
    took = time.perf_counter() - began
    assert [task["proof"]["verdict"] for task in json.loads(printed[0])["tasks"]] == ["found"] * 2_000
    return took, f"{took:.1f} s ({cpu:.1f} s of CPU)"


def verify():
    for how, merge in (("merged", "--ff-only"), ("squashed", "--squash")):
        took, shown = verifying(merge)
        report(f"`verify`, 2,000 commits, {how}", shown, "3 s", took / 3, "<= 1")


SECTIONS = (batches, bad_changes, lanes, landing_cpu, waiting, verify)
