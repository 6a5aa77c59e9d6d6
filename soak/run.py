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
import person
import planted
import psutil
from night import Night

from support.postgres import Server
from support.project import PUNCHLIST

PATIENCE = 400  # seconds in which no task is finished


def sample(night, *, with_disk):
    memory = 0
    for number, process in list(night.dispatchers.items()):
        if process.poll() is not None and night.dispatchers.get(number) is process:
            night.log("deaths.log", f"the dispatcher of host {number} ended by itself")
            night.start(number)
        with contextlib.suppress(psutil.Error):
            memory = max(memory, psutil.Process(process.pid).memory_info().rss >> 20)
    totals = (night.run("du", "-smc", host, night.state_of(host)).stdout.split()[-2] for host in night.hosts)
    sizes = list(totals) if with_disk else [0]
    night.log("samples.log", json.dumps({"memory": memory, "disk": max(map(int, sizes))}))


def wait_until_finished(night):
    began = changed_at = told_at = time.monotonic()
    left = night.size
    while left and time.monotonic() < changed_at + PATIENCE:
        time.sleep(2)
        for (count,) in night.ask("SELECT count(*) FROM tasks WHERE status NOT IN ('done', 'failed')"):
            left, changed_at = count, changed_at if count == left else time.monotonic()
        if is_due := time.monotonic() > told_at + 60:
            told_at = time.monotonic()
            print(f"{left:,} tasks are left after {(told_at - began) / 60:.0f} min", flush=True)
        sample(night, with_disk=is_due or not left)


def live(night):
    is_over = threading.Event()
    try:
        for number in range(len(night.hosts)):
            night.start(number)
        with ThreadPoolExecutor() as pool:
            actors = [pool.submit(actor, night, is_over) for actor in (disruptions.disrupt, person.attend)]
            try:
                wait_until_finished(night)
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
    night.run(PUNCHLIST, "export", "-o", night.folder / "export.jsonl", cwd=night.hosts[0]).check_returncode()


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    folder, began = Path(tempfile.mkdtemp(prefix="punchlist-soak-")).resolve(), time.monotonic()
    print(f"The night is in {folder}, which stays if it has a fault", flush=True)
    with Server() as database:
        night = Night(folder, database, given.tasks, given.seed)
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
