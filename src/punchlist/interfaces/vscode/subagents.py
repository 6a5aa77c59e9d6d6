"""Running agents as the editor's sub-agents."""

import os
import queue
import time
from collections.abc import Callable
from threading import Event

from ...agents.runner import Activity, AgentResult, Emit, Invocation, Output
from ...model.display import one_line
from ...model.run import EntryKind

# The editor's runSubagent never fails. It answers with text that starts with one of these.
_FAILURES = ("Error invoking subagent:", "Agent error:")


class SubagentRunner:
    """The runner of one chat request. It asks the editor to start each agent, and waits to hear that it ended."""

    def __init__(self, send: Callable[..., None], chat: int) -> None:
        self._send = send
        self._chat = chat
        self._running: dict[str, tuple[Invocation, queue.SimpleQueue[AgentResult]]] = {}

    def claims(self) -> list[str]:
        return [invocation.claim for invocation, _ in list(self._running.values()) if invocation.claim]

    def ended(self, job: str, text: str, failed: bool) -> None:
        if running := self._running.get(job):
            running[1].put(AgentResult(text if failed or text.startswith(_FAILURES) else None, text))

    def run(self, invocation: Invocation, emit: Emit, cancel: Event) -> AgentResult:
        job, agent = os.urandom(8).hex(), invocation.agent
        results: queue.SimpleQueue[AgentResult] = queue.SimpleQueue()
        self._running[job] = invocation, results
        title, deadline = one_line(invocation.title)[:60], time.monotonic() + agent.timeout
        self._send(
            "runAgent", run=self._chat, job=job, agent=agent.name, prompt=invocation.prompt, title=title
        )
        try:
            while results.empty() and not cancel.wait(0.05) and time.monotonic() < deadline:
                pass
            if results.empty():
                self._send("cancelAgent", job=job)
                results.put(AgentResult(f"{agent.name} did not end in time."))
        finally:
            del self._running[job]
        result = results.get()
        emit(Output(result.answer.encode(errors="replace")))
        if result.answer:
            emit(Activity(EntryKind.FAILED if result.failure else EntryKind.SAID, result.answer))
        return result
