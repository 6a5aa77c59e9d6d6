"""Print a table of ratios, each taken side by side in this run. Name sections to run only those."""

import compileall
import itertools
import json
import multiprocessing
import os
import statistics
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import bernstein_peer
import floors
import landing
import peers
import proving
import psycopg
import sandbox
from harness import (
    PUNCHLIST,
    folder,
    free_tasks,
    graph,
    in_turn,
    ms,
    project,
    report,
    running,
    seconds,
    served,
    time_and_memory,
)
from scale import scale
from web import web

import punchlist
from punchlist import Tracker
from support.postgres import Server
from support.released import Release

WITH_PEERS = "--peers" in sys.argv


def commands():
    for size, bound in ((1_000, 2), (10_000, 2.5)):
        commands_at(size, bound)


def commands_at(size, bound):
    root, numbers = project(size), itertools.count()

    def timed(*arguments):
        return seconds(running(PUNCHLIST, *arguments, cwd=root))

    def claim():
        return timed("claim", "--as", f"worker {next(numbers)}")

    def complete():
        with Tracker(root) as tracker:
            [task] = tracker.list("active")
        return timed("done", task.id, "--as", task.owner)

    measures = {"add": lambda: timed("add", f"new {next(numbers)}"), "next": lambda: timed("next")}
    measures |= {"claim": claim, "done": complete, "floor": lambda: seconds(running(*floors.PYTHON_START))}
    times = in_turn(31, measures)
    floor = times.pop("floor")
    for name, took in times.items():
        report(
            f"`{name}`, {size:,} tasks", ms(took), f"Python's start, {ms(floor)}", took / floor, f"<= {bound}"
        )
    if size == 10_000:
        peak = time_and_memory(PUNCHLIST, "claim", cwd=root)[1]
        report(f"`claim`, {size:,} tasks: memory", f"{peak:.0f} MB", "40 MB", peak / 40, "<= 1")
    for kind in (peers.Hermes, peers.Backlog, peers.TaskMaster) if WITH_PEERS else ():
        ours, theirs = in_turn(
            31 if size == 1_000 else 5, {"ours": claim, "theirs": kind(size).claim}
        ).values()
        target = ">= 6" if size == 1_000 else None
        report(
            f"`claim`, {size:,} tasks: speed", ms(ours), f"{kind.name}, {ms(theirs)}", theirs / ours, target
        )


def beside_release():
    """Each command in turn with the last release's, in projects of 1,000 tasks that each made for itself."""
    programs, numbers = (
        {"ours": PUNCHLIST, "released": Release(folder(), "0.2.0").punchlist},
        itertools.count(),
    )
    rows = "".join(f"| task {n} | pending | {f'task {b}' if b else ''} |\n" for n, b in graph(1_000).items())
    roots = {side: folder() for side in programs}
    for root in roots.values():
        (root / "AGENT_TASKS.md").write_text("| Task Name | Status | Blocked By |\n|-|-|-|\n" + rows)
    free = {side: free_tasks(1_000) for side in programs}
    commands = {
        "add": lambda _side: [f"new {next(numbers)}"],
        "next": lambda _side: [],
        "claim": lambda side: [f"task {next(free[side])}", "--as", f"worker {next(numbers)}"],
        "done": lambda side: [f"task {next(free[side])}"],
    }

    def timed(side, name):
        return seconds(running(programs[side], name, *commands[name](side), cwd=roots[side]))

    for name in commands:
        ours, released = in_turn(61, {side: partial(timed, side, name) for side in programs}).values()
        report(f"`{name}`, 1,000 tasks", ms(ours), f"0.2.0, {ms(released)}", ours / released, "<= 1")


def cycle_of(root, actor="bench"):
    tracker = Tracker(root, actor=actor)
    return lambda: tracker.complete(tracker.claim().id)


def rates_of(cycles):
    return in_turn(31, {name: partial(floors.rate, cycle, 30) for name, cycle in cycles.items()})


def python_api():
    cycles = {"bare": floors.sqlite_cycle(1_000), "small": cycle_of(project(1_000, "board = false"))}
    rates = rates_of(cycles)
    work, bare = "Claim and complete from Python", f"a bare SQL loop, {rates['bare']:,.0f}/s"
    report(
        f"{work}, 1,000, no board", f"{rates['small']:,.0f}/s", bare, rates["small"] / rates["bare"], ">= 0.4"
    )
    if WITH_PEERS:
        ours = partial(floors.rate, cycle_of(project(10_000)), 40)
        rates = in_turn(5, {"ours": ours, "theirs": peers.Hermes(10_000).cycles_a_second})
        theirs = f"Hermes Kanban with no board, {rates['theirs']:,.0f}/s"
        report(
            f"{work}, 10,000, board on",
            f"{rates['ours']:,.0f}/s",
            theirs,
            rates["ours"] / rates["theirs"],
            ">= 2",
        )


def million():
    cycles = {size: cycle_of(project(size, "board = false")) for size in (1_000, 1_000_000)}
    small, large = rates_of(cycles).values()
    report(
        "Claim and complete, 1,000,000: slowdown",
        f"{large:,.0f}/s",
        f"1,000 tasks, {small:,.0f}/s",
        small / large,
        "<= 1.5",
    )


def mcp():
    ours = partial(served, [PUNCHLIST, "mcp"], cwd=project(1_000))
    starts = in_turn(9, {"ours": lambda: ours()[0], "bare": lambda: served(floors.SDK_SERVER)[0]})
    bare = f"a bare SDK server, {ms(starts['bare'])}"
    report("MCP, start to tool list", ms(starts["ours"]), bare, starts["ours"] / starts["bare"], "<= 1.15")
    free = free_tasks(1_000)

    def update():
        return ours(
            [
                ("update_task", {"task": f"task {next(free)}", "status": "coding"})
                for _ in range(peers.UPDATES)
            ]
        )[1]

    for kind, target in ((peers.TaskMaster, ">= 3"), (peers.Backlog, None)) if WITH_PEERS else ():
        peer = kind(1_000)
        both = in_turn(15 if target else 3, {"ours": update, "theirs": lambda peer=peer: peer.served()[1]})
        theirs = f"{kind.name}, {ms(both['theirs'])}"
        report(
            "A warm MCP update, 1,000: speed", ms(both["ours"]), theirs, both["theirs"] / both["ours"], target
        )


def dispatch():
    depth = {None: 0}
    for number, blocker in graph(200).items():
        depth[number] = depth[blocker] + 1
    ideal = 0.5 * max(*depth.values(), 200 / 8)
    roots = [project(200, '[agents.nap]\ncommand = ["sleep", "0.5"]') for _ in range(3)]
    command = (PUNCHLIST, "dispatch", "--agent", "nap", "--concurrency", "8")
    took = statistics.median(seconds(running(*command, cwd=root)) for root in roots)
    report(
        "Dispatch 200 tasks of 0.5 s, 8 at once",
        f"{took:.2f} s",
        f"the ideal, {ideal:.2f} s",
        took / ideal,
        "<= 1.1",
    )


def together(make_cycle, processes=8, times=150):
    """Cycles a second of several processes, which connect first and then start at once."""
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(processes + 1)

    def work(number):
        cycle = make_cycle(number)
        floors.rate(cycle, 10)
        barrier.wait()
        floors.rate(cycle, times)
        barrier.wait()

    workers = [context.Process(target=work, args=(number,), daemon=True) for number in range(processes)]
    for worker in workers:
        worker.start()
    barrier.wait(120)
    took = seconds(partial(barrier.wait, 120))
    for worker in workers:
        worker.join()
    return processes * times / took


def postgres():
    with Server() as server:
        root = project(10_000, server.settings() + "board = false")
        with psycopg.connect(server.url) as connection:
            connection.execute(floors.TABLE.format(10_000) + "; ANALYZE")
        loops = {
            "ours": lambda n: cycle_of(root, str(n)),
            "bare": lambda _: floors.postgres_cycle(server.url),
        }
        ours, bare = in_turn(5, {name: partial(together, loop) for name, loop in loops.items()}).values()
    beside = f"a bare `SKIP LOCKED` loop, {bare:,.0f}/s"
    report("Claim and complete on PostgreSQL, 8 processes", f"{ours:,.0f}/s", beside, ours / bare, ">= 0.4")


def reading_files(size):
    root, rows = (
        folder(),
        (f"| task {n} | 2 | pending | {f'task {b}' if b else ''} |\n" for n, b in graph(size).items()),
    )
    board = root / "AGENT_TASKS.md"
    board.write_text("| Task Name | Priority | Status | Blocked By |\n|-|-|-|-|\n" + "".join(rows))
    yield "Adopting a board", time_and_memory(PUNCHLIST, "next", cwd=root)
    board.write_text(board.read_text().replace("| task 7 | 2", "| task 7 | 0"))
    yield "Reading a hand edit", time_and_memory(PUNCHLIST, "next", cwd=root)
    issues = [
        {"id": f"b-{n}", "title": f"task {n}", "dependencies": [{"depends_on_id": f"b-{b}"}] if b else []}
        for n, b in graph(size).items()
    ]
    (root / "issues.jsonl").write_text("\n".join(map(json.dumps, issues)))
    yield "Importing", time_and_memory(PUNCHLIST, "import", root / "issues.jsonl", cwd=folder())


def growth():
    taken = defaultdict(list)
    for _ in range(3):
        for (work, small), (_, large) in zip(reading_files(10_000), reading_files(100_000), strict=True):
            taken[work, "time", "{:.2f} s"].append((small[0], large[0]))
            taken[work, "memory", "{:.0f} MB"].append((small[1], large[1]))
    for (work, what, unit), pairs in taken.items():
        few, many = map(statistics.median, zip(*pairs, strict=True))
        report(
            f"{work}, 100,000: {what}",
            unit.format(many),
            f"10,000 tasks, {unit.format(few)}",
            many / few,
            "<= 10",
        )


SECTIONS = {
    work.__name__: work
    for work in (
        commands,
        beside_release,
        python_api,
        million,
        mcp,
        dispatch,
        postgres,
        growth,
        scale,
        web,
        *landing.SECTIONS,
        *sandbox.SECTIONS,
        *proving.SECTIONS,
        *(bernstein_peer.SECTIONS if WITH_PEERS else ()),
    )
}

if __name__ == "__main__":
    compileall.compile_dir(Path(punchlist.__file__).parent, quiet=1)  # as an installation does
    # The older sections count runs through files outside the project. Those on the sandbox and evidence turn it on.
    os.environ.update(XDG_STATE_HOME=str(folder()), PUNCHLIST_SANDBOX="off")
    print("| Work | Punchlist | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for name in [name for name in sys.argv[1:] if name != "--peers"] or SECTIONS:
        SECTIONS[name]()
