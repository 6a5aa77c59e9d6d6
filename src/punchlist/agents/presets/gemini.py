"""Starting Gemini CLI, and reading its events."""

import contextlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...config import jsonc
from ...execution.executor import CliFiles
from ...system import files
from .needs import GOOGLE_CLOUD, Needs, folder_of, inside, text_of, values_of
from .preset import ANSWER_KEPT, Event, Launch, Preset, Start, StreamState, server_entry

_VARIABLES = ("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN", "GOOGLE_*_BASE_URL", GOOGLE_CLOUD)
_SETTINGS = (
    "settings.json .env GEMINI.md google_accounts.json gemini-credentials.json installation_id "
    "trustedFolders.json trusted_hooks.json policies commands agents skills extensions hooks"
)
# A server that the project's settings call punchlist would win over one of that name here.
_SERVER = "punchlist-run"


def needs(environment: Mapping[str, str], _arguments: Sequence[str]) -> Needs:
    home = _home(environment)
    return Needs(
        _VARIABLES,
        CliFiles(inside(home, _SETTINGS), inside(home, "oauth_creds.json"), inside(home, "tmp")),
        values_of(r"GOOGLE_\w+_BASE_URL", [text_of(*inside(home, ".env"))]),
    )


def _home(environment: Mapping[str, str]) -> str:
    return os.path.join(folder_of(environment, "GEMINI_CLI_HOME", ""), ".gemini")


def start(launch: Launch) -> Start:
    arguments = ["-o", "stream-json"]
    environment = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_HOME": launch.scratch}
    settings = jsonc.load(text_of(*inside(_home(launch.environment), "settings.json")))
    # With nobody to ask, it would enter its plan mode, approve its own plan, and then have every permission.
    settings.setdefault("general", {}).setdefault("plan", {})["enabled"] = False
    if launch.is_sandboxed:
        environment["GEMINI_SANDBOX"] = "false"  # no container starts inside ours
    if launch.session:
        arguments += [f"--resume={launch.session}"]
    if launch.server:
        server = server_entry(launch, trust=True, timeout=launch.tool_timeout * 1000)
        settings.setdefault("mcpServers", {})[_SERVER] = server
        arguments += [f"--allowed-mcp-server-names={_SERVER}"]
        if not any(given.startswith(("--approval-mode", "--yolo", "-y")) for given in launch.arguments):
            is_free = launch.is_sandboxed and not settings.get("security", {}).get("disableYoloMode")
            arguments += ["--approval-mode", "yolo" if is_free else "auto_edit"]
    _make_home(launch, settings)
    return Start([*arguments, *launch.arguments], environment)


def _make_home(launch: Launch, settings: dict[str, Any]) -> None:
    """Gemini takes servers only from settings, so the run gets a home that links to the user's login."""
    theirs, ours = Path(_home(launch.environment)), Path(launch.scratch, ".gemini")
    ours.mkdir()
    if launch.is_sandboxed:  # the links then lead to the sandbox's own copies
        present = filter(os.path.exists, (*launch.files.settings, *launch.files.logins))
        linked = [Path(path) for path in (*present, *launch.files.sessions)]
    else:
        # It keeps conversations there, and they must outlast this home. Without them it only starts afresh.
        with contextlib.suppress(OSError):
            (theirs / "tmp").mkdir(parents=True, exist_ok=True)
        linked = list(theirs.glob("*"))
    for entry in linked:
        if entry.name != "settings.json":
            files.link(str(entry), str(ours / entry.name))
    (ours / "settings.json").write_text(json.dumps(settings), encoding="utf-8")


def read(event: Event, seen: StreamState) -> None:
    if event["type"] != "message":
        seen.end_words()
    match event:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            seen.answer = (seen.answer + text)[-ANSWER_KEPT:]
            seen.words = (seen.words + text)[-ANSWER_KEPT:]
        case {"type": "tool_use"}:
            seen.answer, tool, given = "", event["tool_name"], event["parameters"]
            path = given.get("file_path") if tool in ("write_file", "replace") else None
            seen.call(event["tool_id"], tool, given, path)
        case {"type": "tool_result", "tool_id": call, "status": status}:
            error = event.get("error") or {}
            refused = error.get("type") == "policy_violation"
            seen.end_call(call, succeeded=status == "success", refused=refused, error=error.get("message"))
        case {"type": "result", "status": status}:
            seen.succeeded = status == "success"
            if not seen.succeeded:
                seen.fail(event.get("error", {}).get("message"))
            seen.count(event["stats"]["total_tokens"])
        case {"type": "init", "session_id": str(session)}:
            seen.session = session


# Gemini exits with the HTTP status, of which only a byte arrives, or with 41 when it has no login.
_STATUSES = (401, 402, 403, 404, 429, 500, 502, 503, 504)
PRESET = Preset(
    start,
    read,
    needs,
    {status % 256: status for status in _STATUSES} | {41: 401},
    forgets_when_asked_to_end=True,
)
