"""The commands `list`, `show`, `next` and `log`."""

import argparse
from datetime import UTC, datetime

from ...model import times
from ...model.errors import InvalidInput
from ...model.task import Task
from ...tasks import queries
from .command import REF, Call, command, count, named, option
from .filters import FILTERS, nothing_ready, wanted
from .output import print_page, print_rows, remark


@command(
    '--view ready --tags "bug and (frontend or not backend)"',
    option("--view", choices=queries.VIEW_NAMES, help="current (unfinished tasks) unless you give --status"),
    *FILTERS,
    option("--grep", metavar="REGEX", help="only tasks with a match in their text, in any letter case"),
    option("--limit", metavar="N", type=count, default=50, help="show at most N (50); 0 shows all"),
)
def list_(call: Call) -> None:
    """List tasks: active ones first, then ready, then waiting, each by priority and age.

    A terminal shows subtasks under their parent.
    """
    args = call.args
    which = wanted(call)._replace(view=args.view or ("all" if args.status else "current"), grep=args.grep)
    print_page(call, queries.page(call.context, which, args.limit))


def _with_status(task: Task) -> str:
    return f"{named(task)} ({task.status}{task.progress and f', {task.progress} done'})"


@command("T-4K2P9X", REF)
def show_(call: Call) -> None:
    """Show a task in full, and why it is not ready."""
    from ...reports import task_text, task_view

    view = task_view.show(call.context, call.args.reference)
    details, attempts, comments, found, submission = view
    task = details.task
    facts = task_text.facts(details)
    facts += [("subtask", _with_status(other)) for other in details.children]
    facts += [("blocked by", _with_status(other)) for other in details.blockers]
    facts += [("blocks", _with_status(other)) for other in details.dependents]
    facts += [("run", f"{run.agent}, {run.outcome}: {run.log}") for run in attempts]
    if view.spending.cost is not None or view.spending.tokens is not None:
        facts.append(("cost", task_text.spending_text(view.spending)))
    if submission:
        facts += task_text.submission_facts(submission)
    if task.work:
        facts.append(("unlanded work", f"git show {task.work[:12]}"))
    facts += [("found during it", _with_status(other)) for other in found]
    facts += [("comment", comment.summary) for comment in comments]
    if call.on_terminal:
        from . import terminal

        terminal.sheet(task, facts)
        return
    more = {
        "why_not_ready": details.why_not_ready,
        "dependents": [t.id for t in details.dependents],
        "children": [t.id for t in details.children],
        "found": [t.id for t in found],
        "runs": [run.to_json() for run in attempts],
        "submission": submission and submission.to_json(),
        "comments": [comment.to_json() for comment in comments],
        **view.spending.to_json(),
    }
    call.answer(
        task.to_json() | more, named(task), *(f"{n}: " + text.replace("\n", "\n  ") for n, text in facts)
    )


@command("--tags frontend", *FILTERS)
def next_(call: Call) -> None:
    """Show the task that `claim` would take, and any reminders that have come due.

    Exits with 3 when no task is ready.
    """
    which = wanted(call)
    due = queries.page(call.context, which._replace(view="due"), 10)
    task = queries.next_task(call.context.without_board(), which)
    if not task:
        raise nothing_ready(call)
    document = task.to_json() | {"due": [other.id for other in due.tasks]}
    call.answer(
        document, named(task), *(f"Due since {other.not_before}: {named(other)}" for other in due.tasks)
    )


def _revision_or_time(text: str) -> int | str:
    if text.isdecimal():
        return count(text)
    try:
        return times.parse_past(text, times.moment(datetime.now(UTC)))
    except InvalidInput as error:
        raise argparse.ArgumentTypeError(
            error.message.replace("a time", "a revision or a time")[:-1]
        ) from None


@command(
    "T-4K2P9X",
    option("reference", metavar="REF", nargs="?", help="a task, also a deleted one, or a plan"),
    option("--limit", metavar="N", type=count, default=50, help="show at most N events (50); 0 shows all"),
    option(
        "--since",
        metavar="WHEN",
        type=_revision_or_time,
        help="show the first events after a revision, or a time like 12h or 2027-03-01T09:00",
    ),
)
def log_(call: Call) -> None:
    """Show the history: who changed what, and when."""
    from ...reports import task_text

    args = call.args
    events = queries.log(call.context, args.reference, args.limit or None, args.since)
    if args.json:
        call.answer({"events": [event.to_json() for event in events]})
        return
    rows = [
        [str(e.revision), e.at[:19] + "Z", e.actor, e.action, e.subject, task_text.event_text(e)]
        for e in events
    ]
    print_rows(call, ("#", "When", "Who", "Did", "To", "Change"), rows, "Change")
    if isinstance(args.since, str) and len(events) == args.limit > 0:
        remark(call, f"These are the first {args.limit:,}; --limit 0 shows all.")
