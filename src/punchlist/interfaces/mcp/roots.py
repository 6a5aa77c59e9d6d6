"""Finding a project among the folders that a client offers."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mcp.types as wire
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata

from ...config import project as projects

_TIMEOUT = 10  # seconds
_ASKS_BY_RESULT_SINCE = "2026-07-28"


async def offered(
    context: ServerRequestContext[Any], params: wire.CallToolRequestParams
) -> Sequence[wire.Root] | wire.InputRequiredResult:
    """The client's roots, or the result that has it repeat its call with them."""
    session = context.session
    if not session.client_capabilities or session.client_capabilities.roots is None:
        return []
    if context.protocol_version >= _ASKS_BY_RESULT_SINCE:
        if params.input_responses is None:
            return wire.InputRequiredResult(input_requests={"roots": wire.ListRootsRequest()})
        answer = params.input_responses.get("roots")
        return answer.roots if isinstance(answer, wire.ListRootsResult) else []
    related = ServerMessageMetadata(related_request_id=context.request_id)
    try:
        return (
            await session.send_request(wire.ListRootsRequest(), wire.ListRootsResult, _TIMEOUT, related)
        ).roots
    except (MCPError, ValueError):
        return []


def project_folder(roots: Sequence[wire.Root]) -> str | None:
    """The first project that a root is in, else the first root. A home or a whole disk is not made a project."""
    addresses = [urlsplit(str(root.uri)) for root in roots]
    paths = [url2pathname(address.path) for address in addresses if address.netloc in ("", "localhost")]
    folders = [os.path.realpath(path) for path in paths if os.path.isdir(path)]
    home = os.path.realpath(os.path.expanduser("~"))
    plain = [folder for folder in folders if folder not in (home, os.path.dirname(folder))]
    return next(filter(None, [*map(projects.around, folders), *plain]), None)
