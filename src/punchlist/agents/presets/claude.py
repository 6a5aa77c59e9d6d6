"""Starting Claude Code, and reading its events."""

import json
import time

from .. import errors
from .preset import PATIENCE, Event, Launch, Preset, Start, Transcript, server_entry


def start(launch: Launch) -> Start:
    arguments = ["-p", "--output-format", "stream-json", "--verbose"]
    if launch.server:
        servers = json.dumps({"mcpServers": {"punchlist": server_entry(launch)}})
        arguments += [
            "--mcp-config",
            servers,
            "--allowedTools",
            "mcp__punchlist",
            "--permission-mode",
            "acceptEdits",
        ]
    # On a busy machine it would otherwise begin before our tools are there.
    waits = {"MCP_CONNECTION_NONBLOCKING": "false", "MCP_CONNECT_TIMEOUT_MS": "60000"}
    return Start([*arguments, *launch.arguments], waits)


def read(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": at}}:
            seen.resets_in = at - time.time()
        case {"type": "result"}:
            usage = event.get("usage") or {}
            seen.count(*(number for name, number in usage.items() if name.endswith("_tokens")))
            seen.cost = event.get("total_cost_usd")
            if event.get("is_error"):
                _fail(event, seen)
            else:
                seen.succeeded, seen.answer = True, event.get("result") or ""
        case {"type": "system", "subtype": "api_retry", "retry_delay_ms": delay} if delay > PATIENCE * 1000:
            seen.end_wait_in(0, str(event.get("error")), event.get("error_status"), delay / 1000)
        case {"type": "system", "session_id": str(session)}:
            seen.session = session


def _fail(event: Event, seen: Transcript) -> None:
    subtype, status = str(event.get("subtype") or ""), event.get("api_error_status")
    if (
        subtype.startswith("error_") and not status
    ):  # such as a turn limit, where a result is the model's words
        seen.fail(" ".join(event.get("errors") or [subtype]))
    else:
        seen.fail(event.get("result") or subtype, status)
    if errors.cause_of(status, seen.error) not in (errors.LIMIT, errors.CREDIT):
        seen.resets_in = None  # it went on past that limit, on extra usage


PRESET = Preset(start, read)
