"""Starting Copilot CLI, and reading its events."""

import json
import os
import uuid
from collections.abc import Mapping, Sequence

from ...execution.executor import CliFiles
from ...model.run import EntryKind
from .needs import Needs, folder_of, inside
from .preset import Event, Launch, Preset, Start, StreamState, server_entry

# Its login is in config.json. That needs no refreshing, and can hold hooks, so it is not saved.
_SETTINGS = (
    "settings.json config.json mcp-config.json lsp-config.json permissions-config.json "
    "copilot-instructions.md instructions agents skills hooks installed-plugins"
)


def needs(environment: Mapping[str, str], _arguments: Sequence[str]) -> Needs:
    """It also reads GH_TOKEN. That one can usually push, so the person must grant it."""
    home = folder_of(environment, "COPILOT_HOME", ".copilot")
    unpacked = os.path.join(folder_of(environment, "XDG_CACHE_HOME", ".cache"), "copilot", "pkg")
    return Needs(
        ["COPILOT_*"], CliFiles([*inside(home, _SETTINGS), unpacked], sessions=inside(home, "session-state"))
    )


def start(launch: Launch) -> Start:
    arguments = ["--output-format", "json", "--no-ask-user"]
    if launch.server:
        servers = {
            "punchlist": server_entry(launch, type="local", tools=["*"], timeout=launch.tool_timeout * 1000)
        }
        arguments += ["--additional-mcp-config", json.dumps({"mcpServers": servers})]
        arguments += [
            "--allow-tool=punchlist",
            "--allow-all" if launch.is_sandboxed else "--allow-tool=write",
        ]
    session = None
    if launch.session:
        arguments += [f"--resume={launch.session}"]
    elif not any(given.startswith(("--session-id", "--resume", "--continue")) for given in launch.arguments):
        session = str(uuid.uuid4())  # it would name its own only as it ends
        arguments += [f"--session-id={session}"]
    return Start([*arguments, *launch.arguments], {}, session)


def read(event: Event, seen: StreamState) -> None:
    match event:
        case {"type": "assistant.message", "data": {"content": str(text)}} if text:
            seen.answer = text
            seen.add(EntryKind.SAID, text)
        case {"type": "tool.execution_start", "data": data}:
            seen.call(data["toolCallId"], data["toolName"], data.get("arguments"))
        case {"type": "tool.execution_complete", "data": data}:
            error = data.get("error") or {}
            seen.end_call(
                data["toolCallId"], refused=error.get("code") == "denied", error=error.get("message")
            )
            for edit in data.get("fileEdits", ()):
                seen.add(EntryKind.EDIT, edit["path"])
        case {"type": "session.error", "data": data}:
            status = {"rate_limit": 429, "quota": 402, "authentication": 401}.get(data.get("errorType"))
            seen.fail(data.get("message"), data.get("statusCode") or status)
        case {"type": "result", "exitCode": code}:
            seen.succeeded = code == 0
            seen.session = event["sessionId"]


PRESET = Preset(start, read, needs)
