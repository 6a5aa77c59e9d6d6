"""The command that hands tasks to agents."""

import argparse
import re
import signal
from typing import TYPE_CHECKING, Any

from ..model import times
from .command import FILTERS, Call, command, flag, option, visible
from .working import wanted

if TYPE_CHECKING:
    from ..dispatch.loop import Dispatcher


def _limit(text: str) -> int:
    if not re.fullmatch(r"-1|\d{1,9}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, or -1 for no limit")
    return int(text)


_LIMITS = {
    "concurrency": "runs at once",
    "task_retries": "retries of one task",
    "total_retries": "retries in all",
}


@command(
    "--agent coder --tags backend",
    option("--agent", metavar="NAME", help="send every task to this agent, whatever its route"),
    *FILTERS,
    *(
        option(
            f"--{name.replace('_', '-')}", metavar="N", type=_limit, help=f"the most {what}; -1 is unlimited"
        )
        for name, what in _LIMITS.items()
    ),
    option("--lease", metavar="TIME", default="2m", help="how long claims outlive the dispatcher (2m)"),
    flag("--watch", help="wait for new work instead of ending"),
)
def dispatch_(call: Call) -> int:
    """Run agents on the ready tasks, until none is left.

    A task goes to --agent, else its assignee, else its first matching route. Exits with 1 if a task failed.
    """
    from ..dispatch import agents, words
    from ..dispatch.job import Order
    from ..dispatch.loop import Dispatcher, Options

    args = call.args
    given = {name: value for name in _LIMITS if (value := getattr(args, name)) is not None}
    limits = agents.limits(
        call.desk.project.settings._replace(dispatch={**call.desk.project.settings.dispatch, **given})
    )

    def emit(event: dict[str, Any]) -> None:
        if not args.json:
            print(visible(words.event_line(event)), flush=True)

    options = Options(limits, args.watch, lease=times.duration(args.lease))
    dispatcher = Dispatcher(call.desk, Order(wanted(call), args.agent), options, emit)
    _stop_on_signals(dispatcher)
    summary = dispatcher.run()
    call.answer(summary.to_json(), *words.summary_lines(summary.to_json()))
    return summary.exit_code


def _stop_on_signals(dispatcher: "Dispatcher") -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda *_: dispatcher.stop.set())
