"""The command `tail`."""

import sys
import time

from ...model.run import TranscriptEntry
from ...workers import transcripts
from ..text import transcript
from .command import REF, Call, command, flag, named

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
