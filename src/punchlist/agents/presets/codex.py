"""Starting Codex, and reading its events."""

import json
from typing import Any

from .preset import PATIENCE, Event, Launch, Preset, Start, Transcript, server_entry


def start(launch: Launch) -> Start:
    settings: dict[str, Any] = {"sandbox_mode": "workspace-write" if launch.server else "read-only"}
    if launch.server:
        server = server_entry(
            launch,
            required=True,
            default_tools_approval_mode="approve",
            startup_timeout_sec=60,
            tool_timeout_sec=launch.tool_timeout,
            env_vars=list(launch.environment),  # or a check would run with almost none
        )
        settings |= {f"mcp_servers.punchlist.{key}": value for key, value in server.items()}
    options = [
        part for key, v in settings.items() for part in ("-c", f"{key}={json.dumps(v, ensure_ascii=False)}")
    ]
    return Start(["exec", "--json", "--skip-git-repo-check", *options, *launch.arguments, "-"], {})


def read(event: Event, seen: Transcript) -> None:
    if event["type"].startswith("item.") and event["item"]["type"] != "error":
        seen.has_worked, seen.wait = True, None
    match event:
        case {"type": "error", "message": str(message)} if "waiting for network" in message:
            seen.end_wait_in(PATIENCE if seen.has_worked else 0, message)  # it would wait for good
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            seen.answer = text
        case {"type": "turn.completed"}:
            seen.succeeded, seen.wait = True, None
            seen.count(event["usage"]["input_tokens"], event["usage"]["output_tokens"])
        case {"type": "turn.failed", "error": {"message": message}}:
            seen.fail(message)
        case {"type": "thread.started", "thread_id": str(session)}:
            seen.session = session


PRESET = Preset(start, read)
