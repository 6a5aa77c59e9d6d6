"""The command `reopen`."""

from ...model.errors import quote
from ...model.task import as_id
from ...tasks import actions, queries
from ...tasks.queries import Filter, Page
from .command import Call, UsageError, command, named, option, warn
from .filters import FILTERS, wanted


def _is_answer(call: Call, word: str) -> bool:
    """Whether the second of two arguments is an answer. It is, unless it is a task's id."""
    if queries.by_ids(call.context, [as_id(word) or ""]):
        return False
    if any(task.state == "blocked" for task in queries.titled(call.context, word)):
        warn(f"{quote(word)} is taken as an answer. To reopen the task of that title too, give its id.")
    return True


@command(
    'T-4K2P9X "Use PostgreSQL"',
    option("reference", metavar="REF", nargs="?", help="the task's id or its exact title"),
    option("words", metavar="MORE", nargs="*", help="an answer, or more tasks"),
    option(
        "-m", "--note", metavar="TEXT", help="an answer, added to the notes with the question that it answers"
    ),
    option("--to", metavar="S", help="the stage to go to; else the one that it was blocked in, or pending"),
    option(
        "--status", metavar="S", help="without REF, all tasks with this status; with REF, the same as --to"
    ),
    *(each for each in FILTERS if "--status" not in each.flags),
)
def reopen_(call: Call) -> None:
    """Put blocked, failed, done or cancelled tasks back to work.

    Name the tasks, or pick them with a filter such as `--status failed`. All are reopened, or none.
    The second of two arguments is an answer, unless it is a task's id.
    """
    args, which = call.args, wanted(call)
    references, answer = [] if args.reference is None else [args.reference, *args.words], args.note or ""
    if not references:
        if not any((which.status, which.tags, which.plan, which.assignee)):
            raise UsageError(
                "Name a task, or give a filter like --status failed. See `punchlist reopen --help`."
            )
        tasks = actions.matching(call.context, which, answer, args.to)
    elif which._replace(status=None) != Filter() or (args.status and args.to):
        raise UsageError("Name tasks or give a filter, but not both. See `punchlist reopen --help`.")
    else:
        stage = args.to or args.status
        if len(references) == 2 and not answer and _is_answer(call, references[1]):
            references, answer = references[:1], references[1]
        if len(references) == 1:
            call.report("Reopened", actions.reopen(call.context, references[0], answer, stage))
            return
        tasks = actions.named(call.context, references, answer, stage)
    lines = [f"Reopened {named(task)}" for task in tasks] or ["No task matches, so none was reopened."]
    call.answer(Page(tasks, len(tasks)).to_json(), *lines)
