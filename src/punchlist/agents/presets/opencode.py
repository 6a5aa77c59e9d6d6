"""Starting opencode, and reading its events."""

import json
import re
from datetime import datetime

from ...config import jsonc
from ...model.run import EntryKind
from .. import errors
from ..errors import seconds_to_reset
from .preset import LONGEST_WAIT, Event, Launch, Preset, Start, StreamState

_REFUSAL = r"The user (rejected permission|has specified a rule)"
_STREAM_ERROR = (
    r'timestamp=\S+ level=ERROR \S+ message="stream error" .*? small=false .*?mode=(\w+) error\S*?=(".*|\S+)'
)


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
    if launch.session:
        arguments += [f"--session={launch.session}"]
    # An error that it waits out shows in its log alone.
    if "--print-logs" not in arguments:
        arguments += ["--print-logs"]
    if not any(given.startswith("--log-level") for given in arguments):
        arguments += ["--log-level", "ERROR"]
    return Start(arguments, {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)})


def read(event: Event, seen: StreamState) -> None:
    seen.wait = None
    match event:
        case {"type": "text", "part": {"text": str(text)}}:
            seen.answer = text
            seen.add(EntryKind.SAID, text)
        case {"type": "tool_use", "part": {"tool": tool, "callID": call, "state": state}}:
            given = state["input"]
            seen.call(call, tool, given, given.get("filePath") if tool in ("write", "edit") else None)
            refused = bool(re.match(_REFUSAL, state.get("error", "")))
            seen.end_call(
                call, succeeded=state["status"] == "completed", refused=refused, error=state.get("error")
            )
            if tool == "apply_patch":
                for file in state["metadata"]["files"]:
                    seen.add(EntryKind.EDIT, file["filePath"])
        case {"type": "step_finish", "part": step}:
            seen.succeeded = step.get("reason") == "stop"
            seen.cost = (seen.cost or 0) + step["cost"]
            seen.count(step["tokens"]["total"])
        case {"type": "error", "error": {"name": name, "data": data}}:
            status = {"ProviderAuthError": 401, "ProviderModelNotFoundError": 404}.get(name)
            seen.fail(data.get("message") or name, status or data.get("statusCode"))
            seen.resets_in = float(data["responseHeaders"]["retry-after"])
        case {"type": "step_start", "sessionID": str(session)}:
            seen.session = session


def read_log(line: str, seen: StreamState) -> None:
    """opencode waits in silence for as long as a Retry-After header says. It logs the error, but not that header."""
    if not (found := re.match(_STREAM_ERROR, line)):
        return
    error = json.JSONDecoder().raw_decode(found[2])[0] if found[2].startswith('"') else found[2]
    error = error.removeprefix("AI_APICallError: ")
    stated = seconds_to_reset(error, datetime.now())
    is_limit = errors.cause_of(None, error) in (errors.LIMIT, errors.CREDIT)
    if stated > LONGEST_WAIT or (is_limit and not stated):
        seen.end_wait_in(0, error)
    elif found[1] != "subagent":  # a sub-agent prints no event that would show it has recovered
        seen.end_wait_in(LONGEST_WAIT + stated, error)


PRESET = Preset(start, read, read_log=read_log)
