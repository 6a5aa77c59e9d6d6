"""Where each client keeps a project's MCP servers, and how it writes one."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...config.schema import Settings
from ...config.settings import DATABASE_VARIABLE
from ...system import program
from .file_edits import FileEdits, unreadable

_CODEX = ".codex/config.toml"
# Each check has a timeout of its own, and most are declared after `init`, so the client's is only a backstop.
_TIMEOUT = 24 * 3600  # seconds
_TIMEOUT_OF_0_1_0 = 660
# Codex gives a server only the variables that are named to it. These pick a toolchain, and hold no secret.
_TOOLCHAIN = (
    "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_VERSION", "NODE_ENV", "NODE_OPTIONS", "NODE_PATH",
    "JAVA_HOME", "GOPATH", "GOFLAGS", "CARGO_HOME", "RUSTUP_HOME", "GEM_HOME", "GEM_PATH", "LD_LIBRARY_PATH", "CI",
)  # fmt: skip


def _split(command: Sequence[str]) -> dict[str, Any]:
    return {"command": command[0], "args": list(command[1:])}


def _in_editor(command: Sequence[str]) -> dict[str, Any]:
    # An editor does not start its servers in the project's folder.
    return {"type": "stdio", **_split([*command, "-C", "${workspaceFolder}"])}


class Client(NamedTuple):
    file: str
    key: str
    entry: Callable[[Sequence[str]], dict[str, Any]]
    advice: str
    has_timeout: bool = True  # whether its entries take one


CLIENTS = {
    "claude": Client(".mcp.json", "mcpServers", _split, "Start claude here, and approve the server."),
    "codex": Client(_CODEX, "mcp_servers", _split, "Start codex here, and trust the project."),
    "gemini": Client(
        ".gemini/settings.json", "mcpServers", _split, "Start gemini here, and trust the folder."
    ),
    "copilot": Client(".mcp.json", "mcpServers", _split, "Start copilot here, and trust the folder."),
    "opencode": Client(
        "opencode.json",
        "mcp",
        lambda command: {"type": "local", "command": list(command)},
        "Start opencode here.",
    ),
    "cursor": Client(
        ".cursor/mcp.json", "mcpServers", _in_editor, "Enable the server in Cursor's settings.", False
    ),
    "vscode": Client(
        ".vscode/mcp.json", "servers", _in_editor, "Open the folder in VS Code, and trust the server.", False
    ),
}


def _servers(sets: Sequence[str]) -> dict[str, list[str]]:
    """A chat's own graph gets a server of its own, so that the other sets keep the project's backlog."""
    lasting = [name for name in sets if name != "session"]
    servers = {"punchlist": ["mcp", "--tools", ",".join(lasting)]} if lasting else {}
    if "session" in sets:
        servers["punchlist-session" if lasting else "punchlist"] = [
            "mcp",
            "--tools",
            "session",
            "--session",
            "auto",
        ]
    return servers


def connect(edits: FileEdits, name: str, sets: Sequence[str] | None, settings: Settings) -> None:
    """Add our servers to the client. One that is there gains what it lacks, and a new command if `sets` is given."""
    client = CLIENTS[name]
    file = "opencode.jsonc" if name == "opencode" and edits.exists("opencode.jsonc") else client.file
    for server, arguments in _servers(sets or ["core"]).items():
        entry = client.entry([*program.for_settings(), *arguments])
        if file == _CODEX:
            _put_in_toml(edits, server, entry, _variables(settings), replace=bool(sets))
            continue
        if sets or not edits.value(file, (client.key, server)):
            for key, value in entry.items():
                edits.set_value(file, (client.key, server, key), value)
        if client.has_timeout and edits.value(file, timeout := (client.key, server, "timeout")) is None:
            edits.set_value(file, timeout, _TIMEOUT * 1000)
    if name == "claude":
        _add_briefing_hook(edits)


def _variables(settings: Settings) -> list[str]:
    """The names of the variables that checks are known to need."""
    commands = " ".join(check.run for check in settings.checks.values())
    named = re.findall(r"(?:\$\{?|%(?=\w+%))(?!PUNCHLIST_)([A-Z_][A-Z0-9_]*)\b", commands)
    return list(dict.fromkeys([DATABASE_VARIABLE, *_TOOLCHAIN, *named]))


def _put_in_toml(
    edits: FileEdits, server: str, entry: dict[str, Any], variables: Sequence[str], *, replace: bool
) -> None:
    import tomlkit

    try:
        document = tomlkit.parse(edits.text(_CODEX))
        servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        if server not in servers:
            servers[server] = entry
        elif replace:
            servers[server].update(entry)
        ours = servers[server]
        if ours.get("tool_timeout_sec") in (None, _TIMEOUT_OF_0_1_0):
            ours["tool_timeout_sec"] = _TIMEOUT
        if "command" in ours:  # Codex refuses variables for a server that it does not start
            passed = ours.setdefault("env_vars", [])
            passed.extend([name for name in variables if name not in passed])
    except (ValueError, TypeError, AttributeError) as error:
        raise unreadable(_CODEX, error) from None
    edits.set_text(_CODEX, tomlkit.dumps(document))


def _add_briefing_hook(edits: FileEdits) -> None:
    file, path = ".claude/settings.json", ("hooks", "SessionStart")
    hooks = edits.value(file, path) or []
    if not isinstance(hooks, list):
        raise unreadable(file, "SessionStart is not a list")
    if not any("punchlist" in str(hook) and " prime" in str(hook) for hook in hooks):
        command = {"type": "command", "command": program.shell_line("prime")}
        edits.set_value(file, path, [*hooks, {"matcher": "startup|resume|clear|compact", "hooks": [command]}])
