"""Dispatching from the editor's chat. The dispatcher drives, and asks the editor to start each sub-agent."""

import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ..dispatch import agents, request, words
from ..dispatch.job import Job, Order, Report
from ..dispatch.loop import Dispatcher, Options
from ..model.display import one_line
from ..tracker import queries, routes
from ..tracker.desk import Desk
from ..tracker.unit import Unit

# runSubagent does not fail: it answers with one of these.
_FAILURES = ("Error invoking subagent:", "Agent error:")
_LISTED = 100


class Chats:
    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._stops: dict[int, threading.Event] = {}
        self._running: dict[str, tuple[Job, queue.SimpleQueue[Report]]] = {}  # by the path of the log

    @staticmethod
    def agent_names(unit: Unit) -> list[str]:
        return list(dict.fromkeys([*unit.settings.agents, *(route.agent for route in routes.current(unit))]))

    def tokens(self) -> list[str]:
        return [job.task.token for job, _ in list(self._running.values()) if job.task.token]

    def dispatch(self, desk: Desk, run: int, answer: str | None, limits: dict[str, int]) -> list[str]:
        """`answer` is the model's reading of a request. Gives the closing lines."""
        stop = self._stops.setdefault(run, threading.Event())
        order, lists = (
            (Order(), False) if answer is None else request.read(answer, desk.read(self.agent_names))
        )
        if answer is not None:
            self._send("progress", run=run, kind="order", line=words.order_line(order))
        if lists:
            tasks, total = desk.read(lambda unit: queries.page(unit, order.wanted, _LISTED))
            heading = f"{len(tasks):,} of {total:,} shown:" if total > len(tasks) else f"{total:,} found."
            return [heading, *(f"  {task.id} {one_line(task.title)} ({task.status})" for task in tasks)]
        options = Options(
            agents.limits({**desk.project.settings.dispatch, **limits}), guest=partial(self._host, run)
        )

        def emit(event: dict[str, Any]) -> None:
            self._send("progress", run=run, kind=event["event"], line=words.event_line(event))

        try:
            return words.summary_lines(Dispatcher(desk, order, options, stop).run(emit).to_json())
        finally:
            desk.close()

    def stop(self, run: int) -> None:
        self._stops.setdefault(run, threading.Event()).set()

    def stop_all(self) -> None:
        for run in list(self._stops):
            self.stop(run)

    def agent_ended(self, job: str, text: str, failed: bool) -> None:
        if running := self._running.get(job):
            running[1].put(Report(text if failed or text.startswith(_FAILURES) else None, text))

    def _host(self, run: int, job: Job, stop: threading.Event) -> Report:
        ended: queue.SimpleQueue[Report] = queue.SimpleQueue()
        self._running[job.log] = job, ended
        title, deadline = one_line(job.task.title)[:60], time.monotonic() + job.agent.timeout
        self._send("runAgent", run=run, job=job.log, agent=job.agent.name, prompt=job.prompt, title=title)
        try:
            while ended.empty() and not stop.wait(0.05) and time.monotonic() < deadline:
                pass
            if ended.empty():
                self._send("cancelAgent", job=job.log)
                ended.put(Report(f"{job.agent.name} did not end in time."))
        finally:
            del self._running[job.log]
        report = ended.get()
        with open(job.log, "w", encoding="utf-8", errors="replace") as log:
            log.write(report.answer)
        return report
