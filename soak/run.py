"""Run a night, and judge it. docs/soak.md describes it."""

import argparse
import contextlib
import json
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import checker
import disruptions
import planted
import psutil
from night import Night
from person import Person

from support.postgres import Server
from support.project import PUNCHLIST

PATIENCE = 400  # seconds in which no task is finished


def sample(night, seconds, left, *, with_disk):
    memory = 0
    for number, process in list(night.dispatchers.items()):
        if process.poll() is not None and night.dispatchers.get(number) is process:
            night.log("deaths.log", f"the dispatcher of host {number} ended by itself")
            night.start(number)
        with contextlib.suppress(psutil.Error):
            memory = max(memory, psutil.Process(process.pid).memory_info().rss >> 20)
    sizes = (
        max((sizes_on(night, host) for host in night.hosts), key=lambda s: sum(s.values()))
        if with_disk
        else {}
    )
    found = {"seconds": round(seconds), "left": left, "memory": memory, "disk": sum(sizes.values())} | sizes
    for (size,) in night.ask("SELECT pg_database_size(current_database()) >> 20") if with_disk else ():
        found["database"] = size
    night.log("samples.log", json.dumps(found))


def sizes_on(night, host):
    """In MB. `du` counts each file once, so the last has what the others lack."""
    parts = {
        "git": host / ".git",
        "logs": host / ".punchlist",
        "clones": night.state_of(host),
        "checkout": host,
    }
    listed = dict(
        reversed(line.split("\t")) for line in night.run("du", "-sm", *parts.values()).stdout.splitlines()
    )
    return {name: int(listed.get(str(path), 0)) for name, path in parts.items()}


def wait_until_finished(night, person, attending):
    began = changed_at = told_at = time.monotonic()
    left, was_content = night.size, False
    while (left or not was_content) and not attending.done() and time.monotonic() < changed_at + PATIENCE:
        was_content = person.is_content
        time.sleep(2)
        for (count,) in night.ask(
            "SELECT count(*) FROM tasks WHERE status NOT IN ('done', 'failed') OR verdict = 'decayed'"
        ):
            left, changed_at = count, changed_at if count == left else time.monotonic()
        if is_due := time.monotonic() > told_at + 60:
            told_at = time.monotonic()
            print(f"{left:,} tasks are left after {(told_at - began) / 60:.0f} min", flush=True)
        sample(night, time.monotonic() - began, left, with_disk=is_due or not left)


def live(night):
    is_over, person = threading.Event(), Person(night)
    try:
        for number in range(len(night.hosts)):
            night.start(number)
        with ThreadPoolExecutor() as pool:
            actors = [pool.submit(disruptions.disrupt, night, is_over), pool.submit(person.attend, is_over)]
            try:
                wait_until_finished(night, person, actors[-1])
            finally:
                is_over.set()
            for actor in actors:
                actor.result()
    finally:
        for process in night.dispatchers.values():
            process.terminate()
        for process in night.dispatchers.values():
            process.wait()
    # A dispatcher that was killed last may have been ended before it had saved its agents' work.
    for host in night.hosts:
        night.run(PUNCHLIST, "land", cwd=host)
    night.run(PUNCHLIST, "export", "-o", night.logs / "export.jsonl", cwd=night.hosts[0]).check_returncode()
    for host in night.hosts:
        night.log("status.jsonl", night.run(PUNCHLIST, "status", "--json", cwd=host).stdout.strip())


def describe(folder, seconds):
    night = checker.Evidence(folder)
    runs = Counter(each["outcome"] for each in night.export if each.get("type") == "run")
    samples = night.records("samples.log")
    print(f"{len(night.done):,} of {len(night.tasks):,} tasks were done in {seconds / 60:.1f} min")
    print(f"Runs: {dict(runs.most_common())}")
    print(
        f"Disruptions: {len(night.lines('disruptions.log'))}. Passed checks: {len(night.lines('passed.log')):,}"
    )
    print(
        f"At most {max(s['memory'] for s in samples)} MB of memory, and {max(s['disk'] for s in samples)} MB of disk"
    )
    measured = [each for each in samples if each["disk"]]
    for each in (measured[len(measured) // 4], measured[len(measured) // 2], measured[-1]):
        print(", ".join(f"{name} {value:,}" for name, value in each.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=2_000)
    parser.add_argument(
        "--check", choices=("tests", "plain"), default="tests", help="plain gives no outcomes"
    )
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    folder, began = Path(tempfile.mkdtemp(prefix="punchlist-soak-")).resolve(), time.monotonic()
    print(f"The night is in {folder}, which stays if it has a fault", flush=True)
    with Server() as database:
        night = Night(folder, database, given.tasks, given.seed, has_tests=given.check == "tests")
        night.prepare()
        live(night)
    describe(folder, time.monotonic() - began)
    faults = checker.faults(folder) or [
        (name, "its planted fault was missed") for name in planted.missed(folder)
    ]
    for promise, fault in faults[:50]:
        print(f"{promise}: {fault}")
    if faults:
        sys.exit(f"{len(faults):,} faults")
    print(f"All {len(checker.PROMISES)} promises held, and the checker caught a planted fault of each")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
