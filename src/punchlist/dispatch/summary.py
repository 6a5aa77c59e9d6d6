"""What a dispatch came to."""

import time
from typing import Any

from ..model.task import Task
from .records import AgentResult, Outcome, RunContext


def entry(task: Task, **more: str) -> dict[str, str]:
    return {"id": task.id, "title": task.title, **more}


class Summary:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._last: dict[str, tuple[RunContext, Outcome]] = {}
        self.runs = 0
        self.retries = 0
        self.tokens: int | None = None
        self.cost: float | None = None
        self.stopped_tasks: list[tuple[Task, str]] = []
        self.not_run: list[tuple[Task, str]] = []
        self.stopped_agents: dict[str, str] = {}
        self.remarks: list[str] = []
        self.landing: dict[str, Any] | None = None
        self.waiting = 0
        self.interrupted = False

    def add(self, job: RunContext, outcome: Outcome, report: AgentResult) -> None:
        self.runs += 1
        if outcome.kind != "answered" or job.task.id not in self._last:
            self._last[job.task.id] = job, outcome
        if report.tokens is not None:
            self.tokens = (self.tokens or 0) + report.tokens
        if report.cost is not None:
            self.cost = (self.cost or 0) + report.cost

    @property
    def finished(self) -> int:
        return sum(outcome.kind in ("done", "answered") for _, outcome in self._last.values())

    def _ended(self, kind: str) -> list[dict[str, str]]:
        return [
            entry(job.task, reason=o.reason, log=job.log) for job, o in self._last.values() if o.kind == kind
        ]

    def to_json(self) -> dict[str, Any]:
        bounced = [entry(task, reason=reason) for task, reason in self.stopped_tasks]
        return {
            "done": self._ended("done"),
            "answered": self._ended("answered"),
            "failed": self._ended("failed") + bounced,
            "blocked": self._ended("blocked"),
            "not_run": [entry(task, reason=reason) for task, reason in self.not_run],
            "stopped_agents": self.stopped_agents,
            "waiting": self.waiting,
            "runs": self.runs,
            "retries": self.retries,
            "seconds": round(time.monotonic() - self._started, 2),
            "tokens": self.tokens,
            "cost": self.cost and round(self.cost, 4),
            "interrupted": self.interrupted,
            "landing": self.landing,
            "remarks": self.remarks,
        }

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        return int(bool(self._ended("failed") or self.stopped_tasks or self.stopped_agents))
