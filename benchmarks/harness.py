"""Graphs to measure on, and ways to time things side by side."""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from punchlist import Tracker

PUNCHLIST = str(Path(sys.executable).with_name("punchlist"))
SCRATCH = tempfile.TemporaryDirectory(prefix="punchlist-bench-")
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}


def folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def graph(size):
    """Each task's blocker, by number from 1: a third of them have an earlier task, and the rest None."""
    chance = random.Random(size)
    return {number: chance.randrange(1, number) if number % 3 == 0 else None for number in range(1, size + 1)}


def free_tasks(size):
    return (number for number, blocker in graph(size).items() if not blocker)


def project(size, settings=""):
    root = folder()
    if settings:
        (root / "punchlist.toml").write_text(settings)
    drafts = [
        {"title": f"task {n}", "blocked_by": [f"task {b}"] if b else []} for n, b in graph(size).items()
    ]
    with Tracker(root) as tracker:
        for start in range(0, size, 50_000):
            tracker.add_many(drafts[start : start + 50_000])
    return root


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def running(*command, **options):
    return lambda: subprocess.run(command, check=True, **QUIET, **options)


def in_turn(rounds, measures):
    """Each measure's median. They take turns, so that a slow moment of the machine falls on all alike."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(each[name] for each in taken) for name in measures}


def time_and_memory(*command, **options):
    """Seconds and peak megabytes, from a small parent, since a child starts with its parent's peak."""
    parent = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    return tuple(
        map(float, subprocess.check_output([sys.executable, "-S", "-c", parent, *command], **options).split())
    )


def served(command, calls=(), **options):
    """Seconds from an MCP server's start to its list of tools, and the median of these calls after the first."""

    async def talk():
        began, times = time.perf_counter(), []
        server = StdioServerParameters(command=str(command[0]), args=command[1:], **options)
        with open(os.devnull, "w") as errors:
            async with Client(stdio_client(server, errors), mode="legacy") as client:
                await client.list_tools()
                start = time.perf_counter() - began
                for name, arguments in calls:
                    began = time.perf_counter()
                    result = await client.call_tool(name, arguments)
                    times.append(time.perf_counter() - began)
                    assert not result.is_error, result
        return start, statistics.median(times[1:] or [0])

    return asyncio.run(talk())


def report(work, ours, beside, ratio, target=None, of=None):
    """A row of the table. A target is like "<= 2", and holds for the ratio, or for the figure and unit in `of`."""
    verdict = ""
    if target:
        sign, bound = target.split()
        figure, unit = of or (ratio, "")
        met = figure <= float(bound) if sign == "<=" else figure >= float(bound)
        bound = f"{bound} {unit}".strip().replace(" %", "%")
        verdict = f"{'at most' if sign == '<=' else 'at least'} {bound}: {'met' if met else '**missed**'}"
    print(f"| {work} | {ours} | {beside} | {ratio:.2f} | {verdict} |", flush=True)


def ms(value):
    return f"{value * 1000:,.0f} ms" if value > 0.01 else f"{value * 1000:.1f} ms"
