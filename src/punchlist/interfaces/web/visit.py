"""One request, as a screen's handlers see it."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request

from ...model.errors import invalid, quote
from ...tasks.context import ClaimTokens, Context, space_of
from .state import ServerState

Form = ImmutableMultiDict[str, str]


class Visit:
    def __init__(self, request: Request, form: Form | None = None) -> None:
        self.server: ServerState = request.app.state.server
        self.request = request
        self.query: Mapping[str, str] = request.query_params
        self.form = form or Form()
        home = self.server.context
        # As on the command line, a claim is held by name and no token is remembered.
        self.context: Context = home._replace(tokens=ClaimTokens(home.tokens.given, {}))

    def enter(self) -> None:
        if workspace := self.query.get("workspace"):
            self.context = self.context.in_space(space_of(workspace, None))

    @property
    def task(self) -> str:
        return str(self.request.path_params["task"])

    def text(self, name: str) -> str:
        """A field of the form."""
        return self.form.get(name, "")

    def number(self, name: str) -> int:
        """From the form, or else from the address."""
        given = (self.text(name) or self.query.get(name, "")).strip()
        if given and not (given.isascii() and given.isdigit() and len(given) < 10):
            raise invalid(f"The {name} must be a whole number, not {quote(given)}.")
        return int(given) if given else 0

    def url(self, path: str, /, **query: Any) -> str:
        """An address in this workspace."""
        is_home = self.context.space == self.server.context.space
        query = {"workspace": None if is_home else self.context.space} | query
        given = urlencode({name: value for name, value in query.items() if value})
        return path + (f"?{given}" if given else "")

    def here(self, /, **changes: Any) -> str:
        return self.url(self.request.url.path, **{**self.query, **changes})

    def has(self, key: str) -> bool:
        """Whether the page that asks to be brought up to date has the part with this key already."""
        return key in self.request.headers.get("x-known", "").split()
