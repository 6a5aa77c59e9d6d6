"""Dispatching from the editor's chat. The dispatcher drives, and asks the editor to start each sub-agent."""

import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ..agents import settings as agent_settings
from ..dispatch import request
from ..dispatch.dispatcher import Dispatcher, Options
from ..dispatch.records import AgentResult, DispatchRequest, RunContext
from ..model.display import one_line
from ..present import dispatch as dispatch_text
from ..tracker import queries, routes
from ..tracker.context import Context

# runSubagent does not fail: it answers with one of these.
_FAILURES = ("Error invoking subagent:", "Agent error:")
_LISTED = 100


class Chats:
    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._stops: dict[int, threading.Event] = {}
        self._running: dict[
            str, tuple[RunContext, queue.SimpleQueue[AgentResult]]
        ] = {}  # by the path of the log

    @staticmethod
    def agent_names(context: Context) -> list[str]:
        return list(
            dict.fromkeys(
                [*context.project.settings.agents, *(route.agent for route in routes.current(context))]
            )
        )

    def tokens(self) -> list[str]:
        return [job.task.token for job, _ in list(self._running.values()) if job.task.token]

    def dispatch(self, context: Context, run: int, answer: str | None, limits: dict[str, int]) -> list[str]:
        """`answer` is the model's reading of a request. Gives the closing lines."""
        stop = self._stops.setdefault(run, threading.Event())
        order, lists = (
            (DispatchRequest(), False) if answer is None else request.read(answer, self.agent_names(context))
        )
        if answer is not None:
            self._send("progress", run=run, kind="order", line=dispatch_text.order_line(order))
        if lists:
            tasks, total = queries.page(context, order.wanted, _LISTED)
            heading = f"{len(tasks):,} of {total:,} shown:" if total > len(tasks) else f"{total:,} found."
            return [heading, *(f"  {task.id} {one_line(task.title)} ({task.status})" for task in tasks)]
        options = Options(
            agent_settings.limits({**context.project.settings.dispatch, **limits}),
            external=partial(self._host, run),
        )

        def emit(event: dict[str, Any]) -> None:
            self._send("progress", run=run, kind=event["event"], line=dispatch_text.event_line(event))

        try:
            return dispatch_text.summary_lines(Dispatcher(context, order, options, stop).run(emit).to_json())
        finally:
            context.close()

    def stop(self, run: int) -> None:
        self._stops.setdefault(run, threading.Event()).set()

    def stop_all(self) -> None:
        for run in list(self._stops):
            self.stop(run)

    def agent_ended(self, job: str, text: str, failed: bool) -> None:
        if running := self._running.get(job):
            running[1].put(AgentResult(text if failed or text.startswith(_FAILURES) else None, text))

    def _host(self, run: int, job: RunContext, stop: threading.Event) -> AgentResult:
        ended: queue.SimpleQueue[AgentResult] = queue.SimpleQueue()
        self._running[job.log] = job, ended
        title, deadline = one_line(job.task.title)[:60], time.monotonic() + job.agent.timeout
        self._send("runAgent", run=run, job=job.log, agent=job.agent.name, prompt=job.prompt, title=title)
        try:
            while ended.empty() and not stop.wait(0.05) and time.monotonic() < deadline:
                pass
            if ended.empty():
                self._send("cancelAgent", job=job.log)
                ended.put(AgentResult(f"{job.agent.name} did not end in time."))
        finally:
            del self._running[job.log]
        report = ended.get()
        with open(job.log, "w", encoding="utf-8", errors="replace") as log:
            log.write(report.answer)
        return report
