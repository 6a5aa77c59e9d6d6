"""Who may use the web app. It can start agents, so every request passes through here."""

import hmac
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...system.network import LOOPBACK

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_SECRET = (
    "Open the whole address that `punchlist web` printed. Its secret changes each time that it starts."
)


class Guard:
    def __init__(self, app: ASGIApp, secret: str, port: int, allowed: Collection[str]) -> None:
        """`allowed` has the names under which a proxy serves it."""
        self._app = app
        self._secret = secret
        self._cookie = f"punchlist_{port}"  # a browser shares its cookies among all ports of a host
        self._allowed = {name.lower() for name in allowed}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        await (self._own_answer(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if _without_port(host) not in LOOPBACK and not self._is_allowed(host):
            return PlainTextResponse("This is not a name of the server. --allow-host adds one.", 421)
        if not self._is_own_origin(request, host):
            return PlainTextResponse("A page of another origin cannot use this server.", 403)
        if request.method == "GET" and self._is_secret(request.query_params.get("secret")):
            return self._signed_in(request)
        if not self._is_secret(request.cookies.get(self._cookie)):
            return PlainTextResponse(_NO_SECRET, 401)
        return None

    def _is_allowed(self, host: str) -> bool:
        return not self._allowed.isdisjoint((host, _without_port(host)))

    def _is_own_origin(self, request: Request, host: str) -> bool:
        """The cookie also comes with requests from other ports of this host, so the port must match too."""
        if (origin := request.headers.get("origin")) is None:
            return request.method in ("GET", "HEAD")
        source = origin.lower().partition("://")[2]
        return source == host or source in self._allowed

    def _is_secret(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), self._secret.encode())

    def _signed_in(self, request: Request) -> Response:
        """The secret moves into a cookie, and out of the address."""
        query = urlsplit(str(request.url.remove_query_params("secret"))).query
        path = "/" + request.url.path.lstrip("/\\")  # two slashes would name another host
        response = RedirectResponse(path + (f"?{query}" if query else ""), 303)
        is_tls = request.headers.get("x-forwarded-proto") == "https"
        response.set_cookie(self._cookie, self._secret, httponly=True, samesite="strict", secure=is_tls)
        return response


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host
