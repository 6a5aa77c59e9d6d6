"""Starting opencode, and reading its events."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from ...config import jsonc
from ...execution.executor import CliFiles
from ...model.run import EntryKind
from .. import errors
from ..errors import seconds_to_reset
from .needs import AWS, GOOGLE_CLOUD, Needs, folder_of, inside, text_of, values_of
from .preset import LONGEST_WAIT, Event, Launch, Preset, Start, StreamState

_REFUSAL = r"The user (rejected permission|has specified a rule)"
_STREAM_ERROR = (
    r'timestamp=\S+ level=ERROR \S+ message="stream error" .*? small=false .*?mode=(\w+) error\S*?=(".*|\S+)'
)
_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "google": ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY",),
}
_CLOUDS = {"amazon-bedrock": AWS, "google-vertex": (GOOGLE_CLOUD,)}
_IN_PROJECT = "opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc"
_SCHEMA_LINE = b'\n  "$schema": "https://opencode.ai/config.json",'


def needs(environment: Mapping[str, str], arguments: Sequence[str]) -> Needs:
    """It gets the keys of the providers whose models the person names, or else those of the usual ones."""
    config, cache, data, state = (
        os.path.join(folder_of(environment, f"XDG_{kind}_HOME", usual), "opencode")
        for kind, usual in (
            ("CONFIG", ".config"),
            ("CACHE", ".cache"),
            ("DATA", ".local/share"),
            ("STATE", ".local/state"),
        )
    )
    texts = [settings_text(environment)]
    chosen = re.findall(r"(?:^| )(?:-m|--model)[ =](\S+)", " ".join(arguments))
    providers = {model.partition("/")[0] for model in (*chosen, *values_of("model", texts)) if "/" in model}
    keys = [
        key
        for provider in providers or _KEYS
        for key in (_KEYS | _CLOUDS).get(provider, [re.sub(r"\W", "_", provider).upper() + "_API_KEY"])
    ]
    named = re.findall(r"\{env:(\w+)\}", " ".join(values_of("(?:apiKey|baseURL)", texts)))
    more = filter(os.path.isabs, [environment.get("OPENCODE_CONFIG_DIR", "")])
    return Needs(
        ["OPENCODE_API_KEY", "OPENCODE_CONFIG_CONTENT", *keys, *named],
        CliFiles([config, cache, *inside(state, "model.json"), *more], inside(data, "auth.json"), [data]),
        values_of("baseURL", texts),
        [environment.get("OPENCODE_CONFIG", "")],
    )


def settings_text(environment: Mapping[str, str], project: str | None = None) -> str:
    """The person's settings, and those of this project."""
    folders = [os.path.join(folder_of(environment, "XDG_CONFIG_HOME", ".config"), "opencode")]
    folders += filter(None, [environment.get("OPENCODE_CONFIG_DIR")])
    paths = [
        path for folder in folders for path in inside(folder, "config.json opencode.json opencode.jsonc")
    ]
    paths += [environment.get("OPENCODE_CONFIG", ""), *(inside(project, _IN_PROJECT) if project else ())]
    return f"{text_of(*paths)}\n{environment.get('OPENCODE_CONFIG_CONTENT', '')}"


@contextlib.contextmanager
def tidying(folder: str) -> Iterator[None]:
    """opencode adds a line to each file of settings that lacks it, which would count as the agent's work."""
    paths = [Path(path) for path in inside(os.path.realpath(folder), _IN_PROJECT)]
    lacking = [path for path in paths if (text := text_of(path)) and '"$schema"' not in text]
    try:
        yield
    finally:
        for path in lacking:
            with contextlib.suppress(OSError):
                # The agent may have put a link in its place.
                if os.path.realpath(path) == str(path) and "$schema" in text_of(path):
                    path.write_bytes(path.read_bytes().replace(_SCHEMA_LINE, b"", 1))


def start(launch: Launch) -> Start:
    settings = jsonc.load(launch.environment.get("OPENCODE_CONFIG_CONTENT", ""))
    if launch.server:
        server = {"type": "local", "command": list(launch.server), "timeout": launch.tool_timeout * 1000}
        settings["mcp"] = settings.get("mcp", {}) | {"punchlist": server}
    # A refused call would otherwise end the run, as if it were finished.
    settings["experimental"] = {"continue_loop_on_deny": True} | settings.get("experimental", {})
    arguments = ["run", "--pure", "--format", "json", *launch.arguments]
    # It allows everything unless told otherwise. We only add denials, since our rules replace the person's.
    if "--auto" not in arguments and launch.server and launch.is_sandboxed:
        arguments += ["--auto"]
    elif "--auto" not in arguments:
        theirs = settings.get("permission", {})
        denied = dict.fromkeys(("bash", "webfetch", *(() if launch.server else ("edit",))), "deny")
        settings["permission"] = ({"*": theirs} if isinstance(theirs, str) else theirs) | denied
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


PRESET = Preset(start, read, needs, read_log=read_log, tidying=tidying)
