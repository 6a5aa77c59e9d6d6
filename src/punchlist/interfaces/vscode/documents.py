"""What the editor opens for a task: its diff, its log, and its row of the board."""

from typing import Any

from ...board import columns
from ...board.document import Document
from ...landing import diffs
from ...model.display import visible
from ...model.errors import Code, NotFound, StoreError
from ...model.policy import ClaimMode
from ...model.task import as_id, label, title_key
from ...tasks import queries
from ...tasks.context import Context
from ...workers import transcripts
from ..text import diffs as diff_lines
from ..text import transcript


def diff(context: Context, key: str) -> dict[str, Any]:
    """`head` is what a verdict on this text is bound to. It is None if the work waits for none."""
    found = diffs.of_task(context, key)
    lines = [text for _, text in diff_lines.whole(found)]
    if found.task and found.task.acceptance:
        lines.insert(1, "Acceptance: " + visible(found.task.acceptance).replace("\n", "\n    "))
    waiting = found.submission if found.task and found.task.hold == ClaimMode.REVIEW else None
    return {"text": "\n".join(lines) + "\n", "head": waiting and waiting.head}


def log(context: Context, key: str) -> dict[str, Any]:
    task, run, is_alive = transcripts.latest(context, key)
    if not run:
        raise NotFound(Code.NOT_FOUND, f"No agent has run on {label(task)}, so it has no log.")
    follower = transcripts.Follower(run)
    entries = follower.read(run, is_alive)
    lines = [
        label(task),
        transcript.heading(run),
        *filter(None, [transcript.SOURCES.get(follower.source)]),
        "",
        *(transcript.entry_text(entry, follower.source) for entry in entries),
    ]
    if not is_alive:
        lines += ["", transcript.ending(run), visible(run.reason or "")]
    return {"text": "\n".join(lines).rstrip() + "\n", "alive": is_alive}


def row(context: Context, key: str, text: str) -> int | None:
    """The task's line in the board's text, as the editor has it. A row with no id is known by its name."""
    task, column = queries.get(context, key), columns.COLUMNS["tasks"]
    try:
        tables = Document(text).tables("tasks")
    except StoreError:  # conflict markers, which the person is about to see
        return None
    named = None
    for table in tables:
        for entry in table.entries():
            cells = table.cells(entry)
            row_id = as_id(cells.get("id", "").strip("` "))
            if row_id == task.id:
                return entry.line
            if not (row_id or named) and title_key(column["title"].read(cells.get("title", ""))) == title_key(
                task.title
            ):
                named = entry.line
    return named
