"""Reading each agent CLI's events. Only its own error fields count as errors, never the model's words."""

import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

_LONGEST_LINE = 4 << 20  # bytes; a longer one is a tool's output
ANSWER_KEPT = 32_000  # characters
Event = dict[str, Any]


@dataclass
class Transcript:
    started: bool = False  # whether the CLI got as far as an event
    succeeded: bool = False
    answer: str = ""
    error: str = ""
    status: int | None = None  # of the error, in HTTP's terms
    resets_in: float | None = None  # seconds
    tokens: int | None = None
    cost: float | None = None

    def fail(self, error: object, status: int | None = None) -> None:
        self.succeeded, self.error, self.status = False, str(error or "an error")[:2000], status

    def count(self, *tokens: int | None) -> None:
        self.tokens = (self.tokens or 0) + sum(filter(None, tokens))


def _claude(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": at}}:
            seen.resets_in = at - time.time()
        case {"type": "result"}:
            usage = event.get("usage") or {}
            seen.count(*(number for name, number in usage.items() if name.endswith("_tokens")))
            seen.cost = event.get("total_cost_usd")
            if event.get("is_error"):
                seen.fail(event.get("result") or event.get("subtype"), event.get("api_error_status"))
            else:
                seen.succeeded, seen.answer = True, event.get("result") or ""


def _codex(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            seen.answer = text
        case {"type": "turn.completed"}:
            seen.succeeded = True
            seen.count(event["usage"]["input_tokens"], event["usage"]["output_tokens"])
        case {"type": "turn.failed", "error": {"message": message}}:
            seen.fail(message)


def _gemini(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            seen.answer = (seen.answer + text)[-ANSWER_KEPT:]
        case {"type": "tool_use"}:
            seen.answer = ""
        case {"type": "result", "status": status}:
            seen.succeeded = status == "success"
            if not seen.succeeded:
                seen.fail(event.get("error", {}).get("message"))
            seen.count(event["stats"]["total_tokens"])


def _copilot(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "assistant.message", "data": {"content": str(text)}} if text:
            seen.answer = text
        case {"type": "session.error", "data": data}:
            status = {"rate_limit": 429, "quota": 429, "authentication": 401}.get(data.get("errorType"))
            seen.fail(data.get("message"), status or data.get("statusCode"))
        case {"type": "result", "exitCode": code}:
            seen.succeeded = code == 0


def _opencode(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "text", "part": {"text": str(text)}}:
            seen.answer = text
        case {"type": "step_finish", "part": step}:
            seen.succeeded = step.get("reason") == "stop"
            seen.cost = (seen.cost or 0) + step["cost"]
            seen.count(step["tokens"]["total"])
        case {"type": "error", "error": {"name": name, "data": data}}:
            seen.fail(data.get("message"), 401 if name == "ProviderAuthError" else data.get("statusCode"))
            seen.resets_in = float(data["responseHeaders"]["retry-after"])


_READERS: dict[str, Callable[[Event, Transcript], None]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
    "opencode": _opencode,
}
# Gemini exits with the HTTP status, of which only a byte arrives, or with 41 when it has no login.
_STATUS_OF_EXIT = {("gemini", 173): 429, ("gemini", 145): 401, ("gemini", 41): 401}


def read(preset: str, log: IO[bytes], exit_code: int | None) -> Transcript:
    """Go through the log a line at a time, from where it stands."""
    seen = Transcript()
    while line := log.readline(_LONGEST_LINE):
        if line.startswith(b"{"):
            # What is not an event, or lacks a figure, tells us nothing more.
            with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                event = json.loads(line)
                seen.started = True
                _READERS[preset](event, seen)
    if status := _STATUS_OF_EXIT.get((preset, exit_code or 0)):
        seen.fail(seen.error or f"it exited with {exit_code}", status)
    seen.answer = seen.answer[-ANSWER_KEPT:]
    return seen
