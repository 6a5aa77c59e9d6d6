"""How each agent CLI is started: unattended, with our tools, and with no more permission than editing takes."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..config import jsonc


class Needs(NamedTuple):
    server: Sequence[str]  # our MCP server's command; none for a run that only answers a question
    tool_seconds: int  # how long one of our tools may take
    arguments: Sequence[str]  # the user's own
    environment: Mapping[str, str]
    scratch: str  # a folder that lasts as long as the run


class Start(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]


def _server(needs: Needs, **more: Any) -> dict[str, Any]:
    return {"command": needs.server[0], "args": list(needs.server[1:]), **more}


def _claude(needs: Needs) -> Start:
    arguments = ["-p", "--output-format", "stream-json", "--verbose"]
    if needs.server:
        servers = json.dumps({"mcpServers": {"punchlist": _server(needs)}})
        arguments += [
            "--mcp-config",
            servers,
            "--allowedTools",
            "mcp__punchlist",
            "--permission-mode",
            "acceptEdits",
        ]
    # On a busy machine it would otherwise begin before our tools are there.
    timeout = {"MCP_CONNECTION_NONBLOCKING": "false", "MCP_CONNECT_TIMEOUT_MS": "60000"}
    return Start([*arguments, *needs.arguments], timeout)


def _codex(needs: Needs) -> Start:
    settings: dict[str, Any] = {"sandbox_mode": "workspace-write" if needs.server else "read-only"}
    if needs.server:
        server = _server(
            needs,
            required=True,
            default_tools_approval_mode="approve",
            startup_timeout_sec=60,
            tool_timeout_sec=needs.tool_seconds,
            env_vars=list(needs.environment),  # or a check would run with almost none
        )
        settings |= {f"mcp_servers.punchlist.{key}": value for key, value in server.items()}
    options = [
        part for key, v in settings.items() for part in ("-c", f"{key}={json.dumps(v, ensure_ascii=False)}")
    ]
    return Start(["exec", "--json", "--skip-git-repo-check", *options, *needs.arguments, "-"], {})


def _gemini(needs: Needs) -> Start:
    arguments, environment = ["-o", "stream-json"], {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    if needs.server:
        # A server that the project's settings call punchlist would win over one of that name here.
        name = "punchlist-run"
        passed = {key: f"${key}" for key in needs.environment if key.startswith("PUNCHLIST_")}
        _gemini_home(needs, {name: _server(needs, trust=True, timeout=needs.tool_seconds * 1000, env=passed)})
        environment["GEMINI_CLI_HOME"] = needs.scratch
        arguments += [f"--allowed-mcp-server-names={name}"]
        if not any(given.startswith(("--approval-mode", "--yolo", "-y")) for given in needs.arguments):
            arguments += ["--approval-mode", "auto_edit"]
    return Start([*arguments, *needs.arguments], environment)


def _gemini_home(needs: Needs, servers: dict[str, Any]) -> None:
    """Gemini takes servers only from settings, so the run gets a home that links to the user's login."""
    theirs = Path(needs.environment.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    ours = Path(needs.scratch, ".gemini")
    ours.mkdir()
    settings = {}
    for entry in theirs.glob("*"):
        if entry.name == "settings.json":
            settings = jsonc.load(entry.read_text(encoding="utf-8-sig"))
        else:
            (ours / entry.name).symlink_to(entry)
    settings["mcpServers"] = settings.get("mcpServers", {}) | servers
    (ours / "settings.json").write_text(json.dumps(settings), encoding="utf-8")


def _copilot(needs: Needs) -> Start:
    arguments = ["--output-format", "json", "--no-ask-user"]
    if needs.server:
        servers = {"punchlist": _server(needs, type="local", tools=["*"], timeout=needs.tool_seconds * 1000)}
        arguments += ["--additional-mcp-config", json.dumps({"mcpServers": servers})]
        arguments += ["--allow-tool=punchlist", "--allow-tool=write"]
    return Start([*arguments, *needs.arguments], {})


def _opencode(needs: Needs) -> Start:
    settings = jsonc.load(needs.environment.get("OPENCODE_CONFIG_CONTENT", ""))
    if needs.server:
        server = {"type": "local", "command": list(needs.server), "timeout": needs.tool_seconds * 1000}
        settings["mcp"] = settings.get("mcp", {}) | {"punchlist": server}
    if "--auto" not in needs.arguments:  # it allows everything unless told otherwise
        settings["permission"] = {
            "edit": "allow" if needs.server else "deny",
            "bash": "deny",
            "webfetch": "deny",
        }
    arguments = ["run", "--pure", "--format", "json", *needs.arguments]
    return Start(arguments, {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)})


PRESETS: dict[str, Callable[[Needs], Start]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
    "opencode": _opencode,
}
