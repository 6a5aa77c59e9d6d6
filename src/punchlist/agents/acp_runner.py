"""Running an agent that speaks the Agent Client Protocol."""

import json
from pathlib import Path
from threading import Event

from ..execution.executor import granted
from .acp_permissions import SERVER_NAME
from .runner import AgentResult, Emit, Invocation

# The user's own values win over these.
_DEFAULTS = {
    # opencode asks for nothing unless told to, and only its log shows an error that it waits out.
    "OPENCODE_PERMISSION": json.dumps(dict.fromkeys(("edit", "bash", "webfetch"), "ask")),
    "OPENCODE_PRINT_LOGS": "1",
    "OPENCODE_LOG_LEVEL": "ERROR",
    # Gemini starts no MCP server in a folder that it does not trust.
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}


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
        # Through the protocol, Copilot takes only HTTP servers.
        if invocation.server and Path(name).stem == "copilot":
            first, *rest = invocation.server
            server = {"command": first, "args": rest, "timeout": invocation.tool_timeout * 1000}
            command += ["--additional-mcp-config", json.dumps({"mcpServers": {SERVER_NAME: server}})]
        environment = _DEFAULTS | {
            **invocation.executor.environment,
            **granted(invocation.agent.env),
            **invocation.variables,
        }
        return asyncio.run(Conversation(invocation, emit).run(command, environment, cancel))
