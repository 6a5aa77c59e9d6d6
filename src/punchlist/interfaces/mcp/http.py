"""MCP over streamable HTTP. Every request needs a bearer token, which says who is calling."""

from collections.abc import Callable, Sequence

import anyio.to_thread
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...model.errors import StoreError
from ...system import network
from ...tasks import api_keys
from ...tasks.context import Context
from ..tools.service import Service
from .server import build

MAX_REQUEST = 4 * 1024 * 1024
_PEEK = 64 * 1024  # bytes; no longer request is read before its token is


class _Verifier:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def verify_token(self, token: str) -> AccessToken | None:
        actor = await anyio.to_thread.run_sync(api_keys.actor_of, self._context, token)
        return AccessToken(token=token, client_id=actor, scopes=[]) if actor else None


def _caller() -> str:
    access = get_access_token()
    assert access, "the SDK lets no call through without a token"
    return access.client_id


def _application(service: Service, hosts: Sequence[str]) -> ASGIApp:
    def health(_request: Request) -> JSONResponse:
        api_keys.actor_of(service.context, "")  # asks the store
        return JSONResponse({"status": "ok"})

    names = [form for host in hosts for form in (host, f"{host}:*")]
    origins = [f"{scheme}://{name}" for scheme in ("http", "https") for name in names]
    server = build(service, _caller)

    def answering(*, in_json: bool) -> Starlette:
        application = server.streamable_http_app(
            stateless_http=True,
            json_response=in_json,
            json_cancel_on_disconnect=in_json,
            max_request_body_size=MAX_REQUEST,
            transport_security=TransportSecuritySettings(allowed_hosts=names, allowed_origins=origins),
            # The SDK wants an issuer. With no resource URL, it tells no client of it.
            auth=AuthSettings(issuer_url=AnyHttpUrl("http://localhost"), resource_server_url=None),
            token_verifier=_Verifier(service.context),
            custom_starlette_routes=[Route("/health", health)],
        )
        application.add_middleware(_WhileStoreIsDown, warn=service.context.engine.warn)
        return application

    return _StreamingForProgress(answering(in_json=True), answering(in_json=False))


class _StreamingForProgress:
    """Answers in plain JSON, which any caller can read, unless a request asks for progress and takes a stream."""

    def __init__(self, plain: Starlette, streaming: Starlette) -> None:
        self._plain = plain
        self._streaming = streaming

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            async with self._streaming.router.lifespan_context(self._streaming):
                return await self._plain(scope, receive, send)
        read: list[Message] = []
        body = b""
        headers = Headers(scope=scope)
        is_short = int(headers.get("content-length", _PEEK)) < _PEEK
        more = is_short and "text/event-stream" in headers.get("accept", "")
        while more:
            read.append(await receive())
            body += read[-1].get("body", b"")
            more = read[-1].get("more_body", False)

        async def replay() -> Message:
            return read.pop(0) if read else await receive()

        await (self._streaming if b'"progressToken"' in body else self._plain)(scope, replay, send)


class _WhileStoreIsDown:
    """Tokens are looked up outside Starlette's exception handlers, so this goes around its whole stack."""

    def __init__(self, app: ASGIApp, warn: Callable[[str], None]) -> None:
        self._app = app
        self._warn = warn

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except StoreError as error:
            self._warn(error.message)
            await JSONResponse({"status": "unavailable"}, 503)(scope, receive, send)


def serve(
    service: Service, host: str, port: int, allowed: Sequence[str], ready: Callable[[str], None]
) -> None:
    listener = network.listen(host, port)
    name = f"[{host}]" if ":" in host else host
    application = _application(service, [*network.LOOPBACK, name, *allowed])
    config = uvicorn.Config(application, log_level="warning", timeout_graceful_shutdown=5)
    with listener, service.running():
        ready(f"http://{name}:{listener.getsockname()[1]}/mcp")
        uvicorn.Server(config).run([listener])
