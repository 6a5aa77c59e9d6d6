"""Starting opencode, and reading its events."""

import json

from ...config import jsonc
from .preset import Event, Launch, Preset, Start, Transcript


def start(launch: Launch) -> Start:
    settings = jsonc.load(launch.environment.get("OPENCODE_CONFIG_CONTENT", ""))
    if launch.server:
        server = {"type": "local", "command": list(launch.server), "timeout": launch.tool_timeout * 1000}
        settings["mcp"] = settings.get("mcp", {}) | {"punchlist": server}
    if "--auto" not in launch.arguments:  # it allows everything unless told otherwise
        settings["permission"] = {
            "edit": "allow" if launch.server else "deny",
            "bash": "deny",
            "webfetch": "deny",
        }
    arguments = ["run", "--pure", "--format", "json", *launch.arguments]
    return Start(arguments, {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)})


def read(event: Event, seen: Transcript) -> None:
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
        case {"type": "step_start", "sessionID": str(session)}:
            seen.session = session


PRESET = Preset(start, read)
