"""Dispatching from the editor's chat. The dispatcher drives, and asks the editor to start each sub-agent."""

import threading
from collections.abc import Callable

from ..agents import settings as agent_settings
from ..dispatch import request
from ..dispatch.dispatcher import Dispatcher, Options
from ..model.dispatch import DispatchEvent
from ..model.display import one_line
from ..present import dispatch as dispatch_text
from ..tracker import queries, routes
from ..tracker.context import Context
from ..tracker.scheduling import DispatchRequest
from .subagents import SubagentRunner

_LISTED = 100


class Chats:
    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._stops: dict[int, threading.Event] = {}
        self._runners: dict[int, SubagentRunner] = {}

    @staticmethod
    def agent_names(context: Context) -> list[str]:
        return list(
            dict.fromkeys(
                [*context.project.settings.agents, *(route.agent for route in routes.current(context))]
            )
        )

    def tokens(self) -> list[str]:
        return [token for runner in list(self._runners.values()) for token in runner.claims()]

    def dispatch(self, context: Context, run: int, answer: str | None, limits: dict[str, int]) -> list[str]:
        """`answer` is the model's reading of a request. Gives the closing lines."""
        stop = self._stops.setdefault(run, threading.Event())
        order, lists = (
            (DispatchRequest(), False) if answer is None else request.read(answer, self.agent_names(context))
        )
        if answer is not None:
            self._send("progress", run=run, kind="order", line=dispatch_text.request_line(order))
        if lists:
            tasks, total = queries.page(context, order.wanted, _LISTED)
            heading = f"{len(tasks):,} of {total:,} shown:" if total > len(tasks) else f"{total:,} found."
            return [heading, *(f"  {task.id} {one_line(task.title)} ({task.status})" for task in tasks)]
        runner = self._runners[run] = SubagentRunner(self._send, run)
        options = Options(
            agent_settings.limits({**context.project.settings.dispatch, **limits}),
            external=runner,
        )

        def emit(event: DispatchEvent) -> None:
            self._send("progress", run=run, kind=event.kind, line=dispatch_text.event_line(event))

        try:
            return dispatch_text.summary_lines(
                Dispatcher(context.with_cancel(stop), order, options).run(emit)
            )
        finally:
            del self._runners[run]
            context.close()

    def stop(self, run: int) -> None:
        self._stops.setdefault(run, threading.Event()).set()

    def stop_all(self) -> None:
        for run in list(self._stops):
            self.stop(run)

    def agent_ended(self, job: str, text: str, failed: bool) -> None:
        for runner in list(self._runners.values()):
            runner.ended(job, text, failed)
