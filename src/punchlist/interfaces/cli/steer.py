"""The commands `tail`, `comment`, `stop`, `pause` and `resume`."""

import argparse
import re
import sys
import time

from ...dispatch import steering
from ...model.run import TranscriptEntry
from ...workers import transcripts
from ..text import transcript
from ..text.steering import delivery_text
from .command import REF, Call, command, flag, named, option


def _place(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(.+):([1-9]\d{0,8})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a file and a line, like src/parser.py:12")
    return found[1], int(found[2])


@command(
    'T-4K2P9X "Keep the old name as an alias" --at src/parser.py:12',
    REF,
    option("text", metavar="TEXT"),
    option("--at", metavar="PATH:LINE", type=_place, default=(None, None), help="the line that it is about"),
    flag("--now", help="interrupt the running agent, which then goes on with it in the same folder"),
)
def comment_(call: Call) -> None:
    """Add a comment to a task. A running agent gets it as soon as its kind allows."""
    args = call.args
    sent = steering.comment(call.context, args.reference, args.text, *args.at, now=args.now)
    document = {"task": sent.comment.task, **sent.comment.to_json(), "delivery": sent.delivery}
    call.answer(document, f"Commented on {sent.comment.task}. {delivery_text(sent)}")


@command("T-4K2P9X", REF, option("reason", metavar="WHY", nargs="?", default=""))
def stop_(call: Call) -> None:
    """End the agent that is running on a task, keep its work, and block the task.

    No retry is spent. `reopen` lets the work go on.
    """
    call.report("Stopped", steering.stop(call.context, call.args.reference, call.args.reason))


@command("")
def pause_(call: Call) -> None:
    """Have no dispatcher of the project start a run, until `resume`. Runs in progress go on."""
    pause = steering.pause(call.context)
    call.answer(
        {"paused": pause._asdict()}, "Paused: no run starts until `punchlist resume`. Runs in progress go on."
    )


@command("")
def resume_(call: Call) -> None:
    """Let the dispatchers start runs again."""
    call.answer({"paused": None}, "Resumed." if steering.resume(call.context) else "Dispatch was not paused.")


_POLL = 0.2  # seconds


@command(
    "T-4K2P9X --follow",
    REF,
    flag("-f", "--follow", help="go on until the run ends; if the task is open, wait for its next run"),
)
def tail_(call: Call) -> None:
    """Show what the agent of a task's latest run says, calls and edits."""

    def say(*lines: str) -> None:
        if not call.args.json:
            call.answer(None, *lines)
            sys.stdout.flush()

    task, run, is_alive = _find(call)
    if not run:
        document: dict[str, object] = {"task": task.id, "run": None, "source": None, "entries": []}
        call.answer(document, f"No agent has run on {named(task)}.")
        return
    say(f"{named(task)} ({transcript.heading(run)})")
    follower = transcripts.Follower(run)
    entries: list[TranscriptEntry] = []
    while True:
        # The store is read before the file, so that a run's last entries are not missed.
        source, new = follower.source, follower.read(run, is_alive)
        if follower.source != source:
            say(transcript.SOURCES[follower.source])
        say(*(transcript.entry_text(entry, follower.source) for entry in new))
        entries += new if call.args.json else []
        if not (is_alive and call.args.follow):
            break
        time.sleep(_POLL)
        _, current, is_alive = transcripts.latest(call.context.without_board(), task.id, run.id)
        run = current or run
    call.answer(
        {
            "task": task.id,
            "run": run.to_json(),
            "source": follower.source,
            "entries": [entry.to_json() for entry in entries],
        },
        *([] if is_alive else [transcript.ending(run)]),
    )


def _find(call: Call) -> transcripts.Latest:
    found = first = transcripts.latest(call.context, call.args.reference)

    def must_wait() -> bool:
        is_new = found.run and found.run.id != (first.run and first.run.id)
        return call.args.follow and found.task.state == "open" and not found.is_alive and not is_new

    if must_wait():
        print(f"Waiting for a dispatcher to start a run on {named(found.task)}.", file=sys.stderr, flush=True)
    while must_wait():
        time.sleep(_POLL)
        found = transcripts.latest(call.context, found.task.id)
    return found
