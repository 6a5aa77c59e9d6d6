"""What tests need from inside a Tracker, so that one file knows its private names."""

from pathlib import Path


def context_of(tracker):
    """What the terminal UI is built on."""
    return tracker._context


def clones_of(tracker):
    return Path(context_of(tracker).engine.clones)


def set_clock(tracker, clock):
    """Have the tracker's SQLite store take the time, as UTC text, from this function."""
    context_of(tracker).engine.database.clock = clock
