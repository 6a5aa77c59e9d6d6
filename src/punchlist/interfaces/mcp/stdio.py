"""MCP on stdin and stdout, until stdin closes."""

from collections.abc import Callable

import anyio
from mcp.server.stdio import stdio_server

from ...tasks.context import Context
from ..tools.service import Service
from .server import build


def serve(service: Service, open_project: Callable[[str], Context]) -> None:
    async def run() -> None:
        server = build(service, open_project=open_project)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with service.running():
        anyio.run(run)
