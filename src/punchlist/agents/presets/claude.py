"""Starting Claude Code, and reading its events."""

import json
import time

from .preset import Event, Launch, Preset, Start, Transcript, server_entry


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
                seen.fail(event.get("result") or event.get("subtype"), event.get("api_error_status"))
            else:
                seen.succeeded, seen.answer = True, event.get("result") or ""
        case {"type": "system", "session_id": str(session)}:
            seen.session = session


PRESET = Preset(start, read)
