"""The commands `claim`, `release`, `done`, `block`, `cancel` and `reopen`."""

from ...model import times
from ...model.errors import quote
from ...model.policy import LONG_LEASE
from ...model.task import Task, as_id
from ...tasks import actions, queries
from ...tasks.queries import Filter, Page
from .command import FORCE, NOTE, REF, Call, UsageError, command, named, option, warn
from .filters import FILTERS, nothing_ready, wanted


@command(
    "--tags backend --as worker-1",
    option("reference", metavar="REF", nargs="?", help="a task; without it, the next one that is ready"),
    *FILTERS,
    option(
        "--lease",
        metavar="TIME",
        default=LONG_LEASE,
        help="how long the claim lasts after your last write (1h)",
    ),
    FORCE,
)
def claim_(call: Call) -> None:
    """Take a task, so that nobody else does.

    Exits with 3 when no task is ready.
    """
    from ...reports.task_text import brief

    args = call.args
    context = call.context.with_lease(times.duration(args.lease))
    task = actions.claim(context, args.reference, wanted(call), force=args.force)
    if not task:
        raise nothing_ready(call)
    details = queries.details(context.without_board(), task.id)
    document = task.to_json() | {"token": task.token, "blockers": [b.to_json() for b in details.blockers]}
    call.answer(document, f"Claimed {named(task)}", *brief(details), f"token: {task.token}")


@command('T-4K2P9X --note "Out of time; the lexer works"', REF, NOTE, FORCE)
def release_(call: Call) -> None:
    """Give a task back, to the stage that you took it from."""
    call.report(
        "Released", actions.release(call.context, call.args.reference, call.args.note, force=call.args.force)
    )


def _outcome(task: Task) -> str:
    if task.state == "blocked":
        return f"Blocked {named(task)}, for a person to decide. {task.blocked_reason}"
    if task.state == "active":
        return f"Submitted {named(task)}. It is done once the dispatcher has landed it."
    if task.proof and task.work:
        return f"Done: {named(task)} (attested). Its work is not landed, and is kept: `punchlist clean` lists it."
    if not task.proof:
        return f"Done for now: {named(task)}. It comes due again at {task.not_before}."
    return f"Done: {named(task)} ({task.proof.verdict})"


@command(
    "T-4K2P9X --proof commit:HEAD",
    REF,
    option("--proof", metavar="KIND:VALUE", help="a commit, file, test, review or text that shows the work"),
    option("--no-test", metavar="WHY", default="", help="why no test can show this work"),
    option("--met", metavar="'N: TEST'", action="append", default=[], help="the test that shows criterion N"),
    option(
        "--unmet",
        metavar="'N: WHY'",
        action="append",
        default=[],
        help="why criterion N is not met; a person is then asked",
    ),
    option(
        "--dispute",
        metavar="WHY",
        default="",
        help="why the tester's tests are wrong; a person is then asked",
    ),
    NOTE,
    FORCE,
)
def done_(call: Call) -> None:
    """Run a task's check, and mark the task done if it passes.

    A task that is ready needs no claim first.
    """
    args = call.args
    account = {name: getattr(args, name) for name in ("no_test", "met", "unmet", "dispute")}
    task, unblocked = actions.complete(
        call.context, args.reference, args.proof, args.note, force=args.force, **account
    )
    document = task.to_json() | {"unblocked": [other.id for other in unblocked]}
    call.answer(document, _outcome(task), *(f"Unblocked {named(other)}" for other in unblocked))


_REASON = (
    option("words", metavar="REASON", nargs="?", help="why"),
    option("-m", "--reason", metavar="TEXT", help="the same as REASON"),
)


@command('T-4K2P9X "Which database should this use?"', REF, *_REASON, FORCE)
def block_(call: Call) -> None:
    """Set a task aside until a person answers or helps."""
    if not (reason := call.args.words or call.args.reason):
        raise UsageError("Give the reason, or the question to answer. See `punchlist block --help`.")
    call.report("Blocked", actions.block(call.context, call.args.reference, reason, force=call.args.force))


@command('T-4K2P9X "No longer needed"', REF, *_REASON, FORCE)
def cancel_(call: Call) -> None:
    """Give up on a task. Tasks that wait for it go on waiting."""
    reason = call.args.words or call.args.reason or ""
    call.report("Cancelled", actions.cancel(call.context, call.args.reference, reason, force=call.args.force))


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
