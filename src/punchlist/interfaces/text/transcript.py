"""A run's transcript and its latest step, as a person reads them."""

from datetime import datetime

from ...model.display import one_line, visible
from ...model.run import EntryKind, Outcome, Progress, Run, TranscriptEntry
from ...model.spending import Spending
from ...reports.task_text import usage_text

SOURCES = {
    "log": "This run has no transcript, so this is the end of its log.",
    "store": "Its transcript is not on this host: it is on the one that made the run, unless `clean` removed it.",
}
STYLES = {
    EntryKind.TOOL: "cyan",
    EntryKind.EDIT: "green",
    EntryKind.REFUSED: "red",
    EntryKind.FAILED: "red",
    EntryKind.COMMENT: "yellow",
    EntryKind.COST: "dim",
    EntryKind.NOTE: "dim",
}


def heading(run: Run) -> str:
    return one_line(f"{run.agent}, attempt {run.attempt}: {run.outcome}")


def ending(run: Run) -> str:
    """For a run that is no longer alive."""
    if run.outcome == Outcome.RUNNING:
        return "Its dispatcher is gone. The next `dispatch` takes the task up."
    spent = usage_text(Spending(0, run.tokens, run.cost))
    return f"Ended: {run.outcome}" + (f" ({spent})" if spent else "")


def entry_text(entry: TranscriptEntry, source: str = "transcript", *, timed: bool = True) -> str:
    """Further lines are indented, so that an agent's words cannot pass for another entry."""
    text = visible(entry.text).rstrip("\n")
    if source != "transcript":
        return text if source == "log" else f"Latest step: {text}"
    lead = f"{entry.kind:<7} "
    if timed:
        lead = f"{datetime.fromisoformat(entry.at).astimezone():%H:%M:%S} {lead}"
    return lead + text.replace("\n", "\n" + " " * len(lead))


def step_text(progress: Progress | Run) -> str:
    """Like: $0.42  edit: src/lexer.py"""
    cost = usage_text(Spending(0, None, progress.cost))
    return one_line("  ".join(filter(None, (cost, progress.step))))
