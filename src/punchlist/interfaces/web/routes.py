"""Declaring pages and actions. A page only reads. An action is a POST, and answers the page's script in JSON."""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from ...model.errors import Code, NotFound, PunchlistError, StoreError, invalid, past_limit
from ...system import log
from ...tasks.actions import Clash
from . import templates, wording
from .visit import Form, Visit

_MAX_FORM = 8 * 1024 * 1024  # bytes


class Done(NamedTuple):
    message: str = ""
    location: str | None = None  # the page to go on to
    html: str | None = None  # to show in the form, which then keeps its text


Page = Callable[[Visit], str | dict[str, Any] | Response]
Action = Callable[[Visit], Done]


class Routes:
    def __init__(self) -> None:
        self.all: list[Route] = []

    def page(self, path: str) -> Callable[[Page], Page]:
        def declare(handler: Page) -> Page:
            def endpoint(request: Request) -> Response:
                return _show(handler, Visit(request))

            self.all.append(Route(path, endpoint))
            return handler

        return declare

    def action(self, path: str) -> Callable[[Action], Action]:
        def declare(handler: Action) -> Action:
            async def endpoint(request: Request) -> Response:
                try:
                    done = await run_in_threadpool(_act, handler, Visit(request, await _form(request)))
                except PunchlistError as error:
                    return _error_document(error)
                return JSONResponse(done._replace(message=wording.message(done.message))._asdict())

            self.all.append(Route(path, endpoint, methods=["POST"]))
            return handler

        return declare


def not_found(request: Request, _error: Exception) -> Response:
    return _error_page(Visit(request), NotFound(Code.NOT_FOUND, "There is no page at this address."))


def crashed(request: Request, cause: Exception) -> Response:
    error = PunchlistError(Code.INTERNAL_ERROR, log.crash(cause))
    response = _error_document(error) if request.method == "POST" else _error_page(Visit(request), error)
    response.headers["Connection"] = "close"  # uvicorn drops the connection after a crash
    return response


def _show(handler: Page, visit: Visit) -> Response:
    try:
        visit.enter()
        result = handler(visit)
    except PunchlistError as error:
        return _error_page(visit, error)
    if isinstance(result, Response):
        return result
    return HTMLResponse(result) if isinstance(result, str) else JSONResponse(result)


def _act(handler: Action, visit: Visit) -> Done:
    server, request_id = visit.server, visit.request.headers.get("x-request", "")
    visit.enter()
    with server.cancellable(visit.context) as context:
        visit.context = context._replace(on_check=lambda check: server.checks.update({request_id: check}))
        try:
            return handler(visit)
        finally:
            server.checks.pop(request_id, None)


async def _form(request: Request) -> Form:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > _MAX_FORM:
            raise past_limit("The form is past the limit of 8 MB.")
    try:
        pairs = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=2_000)
    except ValueError as error:
        raise invalid(f"The form cannot be read: {error}.") from None
    return Form([(name, value.replace("\r\n", "\n")) for name, value in pairs])


def _error_page(visit: Visit, error: PunchlistError) -> Response:
    return HTMLResponse(templates.fragment("error.html", visit, error=error), _status(error))


def _error_document(error: PunchlistError) -> Response:
    theirs = error.theirs if isinstance(error, Clash) else {}
    about = {"code": error.code, "message": wording.message(error.message), "theirs": theirs}
    return JSONResponse({"error": about}, _status(error))


def _status(error: PunchlistError) -> int:
    if error.code == Code.INTERNAL_ERROR:
        return 500
    return 503 if isinstance(error, StoreError) else 404 if isinstance(error, NotFound) else 422
