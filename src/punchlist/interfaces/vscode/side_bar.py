"""What a person does from the side bar: act on a row, or open a task's diff, log or row of the board."""

import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...board import columns, notices, offers
from ...board.document import Document
from ...dispatch import decisions, steering
from ...landing import diffs, reviews, set_aside
from ...model.display import visible, without_colours
from ...model.errors import Code, NotFound, StoreError
from ...model.failure import cause
from ...model.policy import ClaimMode
from ...model.task import as_id, label, title_key
from ...reports import review, unmerged
from ...reports.summary_text import landing_summary_lines
from ...tasks import actions, queries
from ...tasks.context import Context
from ...workers import transcripts
from ..text import diffs as diff_lines
from ..text import transcript
from . import wording


def _answer(context: Context, key: str, text: str) -> str:
    task = actions.answer(context, key, text)
    return f"Answered {label(task)}, which is {task.status} again."


def _retry(context: Context, key: str) -> str:
    task = (actions.release if queries.get(context, key).stale else actions.reopen)(context, key)
    return f"{label(task)} is {task.status} again."


def _stop(context: Context, key: str, text: str) -> str:
    task = steering.stop(context, key, text)
    return f"Stopped the run on {label(task)}, which is {task.status}."


def _approve(context: Context, key: str, head: str) -> str:
    """`head` is the commit that the person was shown. It is empty for a new task, and so matches no work."""
    task, submission, _ = decisions.approve(context, [key], head).judged[0]
    if not submission:
        return f"Approved {label(task)}."
    if task.state == "done":
        merges = (each.merge for each in unmerged.of(context, submission) if each.task.id == task.id)
        how = next((f" To merge: {merge.command('punchlist')}" for merge in merges), "")
        return f"Landed {label(task)} on {submission.branch}.{how}"
    if task.hold == ClaimMode.QUEUE:
        return f"Approved {label(task)}, which is in the merge queue."
    return f"Approved {label(task)}, but it has not landed. {(submission.reason or '')[:500]}".strip()


def _reject(context: Context, key: str, head: str, text: str) -> str:
    task = reviews.reject(context, key, text, head, was_open=True).task
    return f"Rejected {label(task)}, which is {task.status}."


def _stop_waiting(context: Context, key: str) -> str:
    cancelled = [each.id for each in queries.details(context, key).blockers if each.state == "cancelled"]
    task = actions.edit(context, key, {"remove_blocked_by": cancelled})
    return f"{label(task)} no longer waits for a cancelled task."


def _dismiss(context: Context, key: str) -> str:
    notices.dismiss_numbered(context, int(key))
    return "Dismissed the notice."


def _apply(context: Context, key: str) -> str:
    offers.apply(context, [int(key)])
    return "Applied the change."


def _taken(context: Context, key: str) -> str:
    [task] = set_aside.accept(context, [key])
    return f"{label(task)} is {task.status}."


def _land(context: Context, _key: str) -> str:
    summary = decisions.land(context, None, lambda _: None)
    return summary.halted or landing_summary_lines(summary)[0]


_ACTIONS: dict[str, Callable[..., str]] = {
    "answer": _answer,
    "retry": _retry,
    "stop": _stop,
    "approve": _approve,
    "reject": _reject,
    "stopWaiting": _stop_waiting,
    "dismiss": _dismiss,
    "apply": _apply,
    "taken": _taken,
    "land": _land,
}


def act(context: Context, action: str, key: str, stamp: int | None = None, **params: str) -> str:
    """An action is bound to the row's stamp, except that a verdict is bound to the commit that was shown."""
    if stamp is not None and "head" not in params:
        actions.require_as_seen(context, key, str(stamp))
    return _ACTIONS[action](context, key, **params)


def pause(context: Context, paused: bool) -> None:
    (steering.pause if paused else steering.resume)(context)


def diff(context: Context, key: str) -> dict[str, Any]:
    """`head` is what a verdict on this text is bound to. It is None if the work waits for none."""
    found, about = diffs.of_task(context, key), review.of_task(context, key)
    found = found._replace(files=[each.diff for each in review.files_of(context, found, found.submission)])
    lead = [text for _, text in (*diff_lines.heading(found), *diff_lines.flags(found))]
    lines = [*map(_wrapped, (*map(wording.message, lead), *map(visible, _background(about)))), ""]
    lines += [text for _, text in diff_lines.changes(found)]
    for _, patch in about.tester.patches if about.tester else ():
        lines += ["", "The tester's tests, which are no part of this work:", visible(patch)]
    waiting = found.submission if about.task.hold == ClaimMode.REVIEW else None
    return {"text": "\n".join(lines) + "\n", "head": waiting and waiting.head}


def _wrapped(text: str) -> str:
    """The editor does not wrap a diff. Indented, no line of this is taken for a line of the patch."""
    wrap = partial(
        textwrap.fill, width=76, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrap, text.splitlines()))


def _background(about: review.Review) -> Iterator[str]:
    if about.task.acceptance:
        yield "Acceptance: " + about.task.acceptance.replace("\n", "\n    ")
    if about.rejected:
        yield f"{about.rejected.work.judge} asked for: {about.rejected.work.rejection}"
        yield from (f"    {each.summary}" for each in about.rejected.comments)
    yield from (f"{run.agent} failed at it first: {cause(run.reason or '')}" for run in about.handed_over)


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
        *(
            transcript.entry_text(entry._replace(text=without_colours(entry.text)), follower.source)
            for entry in entries
        ),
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
