"""MCP on stdin and stdout, until stdin closes."""

import anyio
from mcp.server.stdio import stdio_server

from ..tools.service import Service
from .server import build


def serve(service: Service) -> None:
    async def run() -> None:
        server = build(service)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with service.running():
        anyio.run(run)
