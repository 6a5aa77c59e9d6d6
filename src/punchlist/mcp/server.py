"""The MCP server: a translation between the SDK's types and a `Service`."""

from collections.abc import Callable
from typing import Any

import anyio.to_thread
import mcp.types as wire
from mcp.server import Server, ServerRequestContext
from mcp.shared.exceptions import MCPError

from .. import __version__
from ..tools.service import Service

PROMPT = "AgentTask"
RequestContext = ServerRequestContext[Any]


def build(service: Service, caller: Callable[[], str] | None = None) -> Server[Any]:
    """`caller` names who makes the call in progress, where callers are remote."""

    async def list_tools(_context: RequestContext, _params: object) -> wire.ListToolsResult:
        tools = [
            wire.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=wire.ToolAnnotations(
                    read_only_hint=tool.read_only, destructive_hint=tool.destructive
                ),
            )
            for tool in service.tools.values()
        ]
        return wire.ListToolsResult(tools=tools)

    async def call_tool(_context: RequestContext, params: wire.CallToolRequestParams) -> wire.CallToolResult:
        # In a thread, so that a long check holds up no other call.
        text, refused = await anyio.to_thread.run_sync(
            service.call,
            params.name,
            params.arguments or {},
            caller() if caller else None,
            abandon_on_cancel=True,
        )
        return wire.CallToolResult(content=[wire.TextContent(type="text", text=text)], is_error=refused)

    async def list_prompts(_context: RequestContext, _params: object) -> wire.ListPromptsResult:
        return wire.ListPromptsResult(
            prompts=[wire.Prompt(name=PROMPT, description="How to work from the task list")]
        )

    async def get_prompt(
        _context: RequestContext, params: wire.GetPromptRequestParams
    ) -> wire.GetPromptResult:
        if params.name != PROMPT:
            raise MCPError(wire.INVALID_PARAMS, f"The only prompt is {PROMPT}.")
        content = wire.TextContent(type="text", text=service.instructions)
        return wire.GetPromptResult(messages=[wire.PromptMessage(role="user", content=content)])

    return Server(
        "punchlist",
        version=__version__,
        instructions=service.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
