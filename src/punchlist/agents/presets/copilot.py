"""Starting Copilot CLI, and reading its events."""

import json

from .preset import Event, Launch, Preset, Start, Transcript, server_entry


def start(launch: Launch) -> Start:
    arguments = ["--output-format", "json", "--no-ask-user"]
    if launch.server:
        servers = {
            "punchlist": server_entry(launch, type="local", tools=["*"], timeout=launch.tool_timeout * 1000)
        }
        arguments += ["--additional-mcp-config", json.dumps({"mcpServers": servers})]
        arguments += ["--allow-tool=punchlist", "--allow-tool=write"]
    return Start([*arguments, *launch.arguments], {})


def read(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "assistant.message", "data": {"content": str(text)}} if text:
            seen.answer = text
        case {"type": "session.error", "data": data}:
            status = {"rate_limit": 429, "quota": 402, "authentication": 401}.get(data.get("errorType"))
            seen.fail(data.get("message"), data.get("statusCode") or status)
        case {"type": "result", "exitCode": code}:
            seen.succeeded = code == 0
            seen.session = event["sessionId"]


PRESET = Preset(start, read)
