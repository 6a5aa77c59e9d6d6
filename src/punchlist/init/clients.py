"""Where each client keeps a project's MCP servers, and how it writes one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..config.settings import DATABASE_VARIABLE
from ..system import program
from .file_edits import FileEdits, unreadable

_CODEX = ".codex/config.toml"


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
    "cursor": Client(".cursor/mcp.json", "mcpServers", _in_editor, "Enable the server in Cursor's settings."),
    "vscode": Client(
        ".vscode/mcp.json", "servers", _in_editor, "Open the folder in VS Code, and trust the server."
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


def connect(edits: FileEdits, name: str, sets: Sequence[str] | None) -> None:
    """Add our servers to the client. One that is there changes only if `sets` is given, and keeps its other keys."""
    client = CLIENTS[name]
    file = "opencode.jsonc" if name == "opencode" and edits.exists("opencode.jsonc") else client.file
    for server, arguments in _servers(sets or ["core"]).items():
        entry = client.entry([*program.for_settings(), *arguments])
        if file == _CODEX:
            _put_in_toml(edits, server, entry, replace=bool(sets))
        elif sets or not edits.value(file, (client.key, server)):
            for key, value in entry.items():
                edits.set_value(file, (client.key, server, key), value)
    if name == "claude":
        _add_briefing_hook(edits)


def _put_in_toml(edits: FileEdits, server: str, entry: dict[str, Any], *, replace: bool) -> None:
    import tomlkit

    try:
        document = tomlkit.parse(edits.text(_CODEX))
        servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        if server not in servers:
            # Unless told otherwise, Codex gives a tool a minute, and passes it almost no variables.
            servers[server] = entry | {"tool_timeout_sec": 660, "env_vars": [DATABASE_VARIABLE]}
        elif replace:
            servers[server].update(entry)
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
