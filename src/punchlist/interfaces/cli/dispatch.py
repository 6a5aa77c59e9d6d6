"""The command `dispatch`."""

import argparse
import contextlib
import json
import re
import signal
import sys
import threading

from ...config import settings
from ...dispatch.dispatcher import Dispatcher
from ...dispatch.loop import Options
from ...language_model import request
from ...model import times
from ...model.dispatch import DispatchEvent
from ...model.display import visible
from ...model.errors import Code, Refused
from ...model.submission import DEFAULT_BRANCH
from ...reports import summary_text as dispatch_text
from ...tasks import bulk, queries
from ...tasks.queries import Filter
from ...tasks.routes import DispatchRequest
from ...workers import alerts
from . import for_run
from .command import Call, UsageError, command, confirmed, flag, option
from .filters import FILTERS, wanted
from .output import print_page


def _limit(text: str) -> int:
    if not re.fullmatch(r"-1|\d{1,9}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, or -1 for no limit")
    return int(text)


def _dollars(text: str) -> float:
    if not re.fullmatch(r"\$?\d*\.?\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount, like 5 or 0.50")
    return float(text.lstrip("$"))


INTO = option("--into", metavar="BRANCH", help=f"the branch that work lands on ({DEFAULT_BRANCH})")
_LIMITS = {
    "concurrency": "runs at once",
    "task_retries": "retries of one task",
    "total_retries": "retries in all",
}


@command(
    "--agent claude --tags backend",
    option(
        "request", metavar="REQUEST", nargs="?", help="words, which a language model turns into these filters"
    ),
    option("--agent", metavar="NAME", help="send every task to this agent, whatever its route"),
    *FILTERS,
    option(
        "--name",
        metavar="REGEX",
        help="only the task with this title or id, or else those whose titles match",
    ),
    option("--message", metavar="REGEX", help="only tasks whose message matches"),
    option("--instruction", metavar="TEXT", help="run an errand on each task; the answer goes to its notes"),
    flag("--worktrees", help="give each run a private clone, as a shared check or [review] does by itself"),
    flag("--no-worktrees", help="keep the runs in your checkout"),
    INTO,
    flag("--red-base", help="go on although a shared check fails without any task's work"),
    flag("--dry-run", help="show which agent would get which task, and start nothing"),
    flag("-y", "--yes", help="start on a REQUEST without asking"),
    *(
        option(
            f"--{name.replace('_', '-')}", metavar="N", type=_limit, help=f"the most {what}; -1 is unlimited"
        )
        for name, what in _LIMITS.items()
    ),
    option("--max-cost", metavar="USD", type=_dollars, help="start no run once the agents report this cost"),
    option("--lease", metavar="TIME", default="2m", help="how long claims outlive the dispatcher (2m)"),
    flag("--watch", help="wait for new work instead of ending"),
    flag("--events", help="print each event, and then the summary, as a line of JSON"),
)
def dispatch_(call: Call) -> int:
    """Run agents on the ready tasks, until none is left.

    A task goes to --agent, else its assignee, else its first matching route. Exits with 1 if a task failed.
    """
    args, context = call.args, call.context
    order, lists = _order(call)
    if lists:
        aside(call, dispatch_text.request_line(order))
        print_page(call, queries.page(context, order.wanted))
        return 0
    given = {name: value for name in _LIMITS if (value := getattr(args, name)) is not None}
    if args.concurrency == 0:
        raise UsageError("--concurrency must be 1 or more, or -1 for no limit.")
    context = context.with_settings(settings.overriding(given))
    if args.no_worktrees and (args.worktrees or args.into):
        raise UsageError(
            "--no-worktrees keeps runs in the checkout, so it goes with neither --worktrees nor --into."
        )
    clones = False if args.no_worktrees else args.worktrees or None
    options = Options(
        args.watch, args.max_cost, times.duration(args.lease), clones, args.into, red_base=args.red_base
    )
    with contextlib.nullcontext() if args.dry_run else alerts.noting_refusal(context):
        return _confirm_and_run(call, Dispatcher(context, order, options, for_run.answer), order)


def _confirm_and_run(call: Call, dispatcher: Dispatcher, order: DispatchRequest) -> int:
    args = call.args
    if args.dry_run or args.request is not None:
        preview = dispatcher.preview()
        if args.dry_run:
            call.answer(
                preview.to_json(), dispatch_text.request_line(order), *dispatch_text.preview_lines(preview)
            )
            return 0
        aside(call, "\n".join([dispatch_text.request_line(order), *dispatch_text.preview_lines(preview)]))
        if (preview.runs or args.watch) and not (args.yes or confirmed("Start?")):
            raise Refused(Code.NOT_CONFIRMED, "Nothing was started. --yes starts without asking.")
    return _run(call, dispatcher)


def aside(call: Call, text: str) -> None:
    print(
        visible(text),
        file=sys.stderr if call.args.json or vars(call.args).get("events") else sys.stdout,
        flush=True,
    )


def _order(call: Call) -> tuple[DispatchRequest, bool]:
    """What was asked for, with each flag in place of what the model made of it; and whether only to list."""
    args = call.args
    asked, lists = (
        request.understand(call.context, args.request, args.agent)
        if args.request is not None
        else (DispatchRequest(), False)
    )
    title = args.name and bulk.as_pattern(call.context, args.name)
    flags = wanted(call)._replace(title=title, message=args.message)
    merged = Filter._make(
        flagged or understood for flagged, understood in zip(flags, asked.wanted, strict=True)
    )
    return DispatchRequest(merged, args.agent or asked.agent, args.instruction or asked.instruction), lists


def stop_on_signal(stop: threading.Event) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda *_: stop.set())


def _run(call: Call, dispatcher: Dispatcher) -> int:
    def print_json(document: object) -> None:
        # With --json, stdout is the summary alone.
        print(json.dumps(document), file=sys.stdout if call.args.events else sys.stderr, flush=True)

    def as_json(event: DispatchEvent) -> None:
        print_json(event.to_json())

    def as_line(event: DispatchEvent) -> None:
        print(visible(dispatch_text.event_line(event)), flush=True)

    stop_on_signal(dispatcher.stop)
    with contextlib.ExitStack() as stack:
        emit = as_json if call.args.events or call.args.json else as_line
        if call.on_terminal and not call.args.events:
            from .live import Display

            emit = stack.enter_context(Display(dispatcher.progress, dispatcher.steps)).show
        summary = dispatcher.run(emit)
    with contextlib.suppress(BrokenPipeError):  # the exit code still tells
        if call.args.events:
            print_json({"event": "summary", **summary.to_json()})
        else:
            call.answer(summary.to_json(), *dispatch_text.summary_lines(summary))
    return summary.exit_code
