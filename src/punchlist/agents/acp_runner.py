"""Running an agent that speaks the Agent Client Protocol."""

import contextlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from threading import Event

from ..execution.executor import Program
from . import equipment
from .acp_permissions import SERVER_NAME, allowed
from .presets import PRESETS, opencode
from .runner import AgentResult, Emit, Invocation

# The user's own values win over these.
_DEFAULTS = {
    # Only opencode's log shows an error that it waits out.
    "OPENCODE_PRINT_LOGS": "1",
    "OPENCODE_LOG_LEVEL": "ERROR",
    # Gemini starts no MCP server in a folder that it does not trust.
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}
_GRANT_OF_OPENCODE_TOOL = {"edit": "edit", "bash": "execute", "webfetch": "fetch"}


class AcpRunner:
    def run(self, invocation: Invocation, emit: Emit, cancel: Event) -> AgentResult:
        import asyncio

        from .acp_conversation import Conversation  # the SDK takes a second to load

        name, *arguments = invocation.agent.acp
        if not (found := invocation.executor.find(name)):
            return AgentResult(
                broken=f"its program {name} was not found. Install it, or correct its acp setting."
            )
        command = [found, *arguments, *invocation.agent.args]
        # An adapter, such as codex-acp, needs what its CLI does.
        preset = PRESETS.get(re.sub(r"(-agent|-code)?-acp$", "", Path(name).stem))
        variables, access = equipment.of(invocation, preset, tuple(command))
        # Through the protocol, Copilot takes only HTTP servers.
        if invocation.server and Path(name).stem == "copilot":
            first, *rest = invocation.server
            server = {"command": first, "args": rest, "timeout": invocation.tool_timeout * 1000}
            command += ["--additional-mcp-config", json.dumps({"mcpServers": {SERVER_NAME: server}})]
        environment = {**invocation.executor.environment, **variables}
        asks = {"OPENCODE_PERMISSION": _opencode_permission(invocation, environment)}
        program = Program(command, _DEFAULTS | asks | environment, access=access)
        with (preset.tidying if preset else contextlib.nullcontext)(_on_host(invocation)):
            return asyncio.run(Conversation(invocation, emit).run(program, cancel))


def _on_host(invocation: Invocation) -> str:
    return invocation.clone or invocation.executor.folder


def _opencode_permission(invocation: Invocation, environment: Mapping[str, str]) -> str:
    """opencode asks for nothing unless told to. Our rule replaces the person's, so it must not undo a denial."""
    has_denials = '"deny"' in opencode.settings_text(environment, _on_host(invocation))
    left = allowed(invocation) if has_denials else ()
    return json.dumps({tool: "ask" for tool, grant in _GRANT_OF_OPENCODE_TOOL.items() if grant not in left})
