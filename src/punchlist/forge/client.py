"""A forge's REST API: pages, ETags, rate limits, and errors that name the cause."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable, Mapping
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import httpx2

from ..config.git_layout import text_of
from ..config.schema import ForgeSettings
from ..model.errors import Code, NotFound, Refused
from ..system.files import write_atomically
from ..system.masking import masked
from ..system.retry import retrying

_TIMEOUT = 30.0  # seconds
_TRIES = 4
_LONGEST_WAIT = 3700.0  # seconds. GitHub's main limit starts anew each hour
_MOST_PAGES = 200
_CAUSES = {
    401: "The token was refused. Make a new one.",
    403: "The token may not do that.",
    404: "It does not exist, or the token cannot see it.",
}


class _Page(NamedTuple):
    text: str
    following: str | None
    etag: str | None


class Forbidden(Refused):
    """The token may not do that."""


class _Failure(Exception):
    """One failed try of a request."""

    def __init__(self, cause: str, response: httpx2.Response | None = None) -> None:
        super().__init__(cause)
        self.response = response


class Client:
    """Paths are from the repository's own address."""

    def __init__(
        self, forge: ForgeSettings, token: str, cache: str, warn: Callable[[str], None], cancel: Event
    ) -> None:
        self._api = forge.url
        self.move_to(forge.repo)
        self._size = {"per_page": 100} if forge.kind == "github" else {"limit": 50}
        self._token = token
        self._cache = cache
        self._warn = warn
        self._cancel = cancel
        headers = {"Authorization": f"Bearer {token}", "User-Agent": "punchlist"}
        if forge.kind == "github":
            headers |= {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        self._http = httpx2.Client(headers=headers, timeout=_TIMEOUT)

    def move_to(self, repo: str) -> None:
        self._root = f"{self._api}/repos/{repo}"

    def repository(self, repo: str) -> Any:
        """Any repository's own record. A renamed one answers under its old name too."""
        return self._parsed(self._page(f"{self._api}/repos/{repo}").text)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str) -> Any:
        return self._parsed(self._page(self._root + path).text)

    def text(self, path: str) -> str:
        return self._hidden(self._request("GET", self._root + path).text)

    def all(self, path: str, within: str = "", **query: object) -> list[Any]:
        """The items of every page. `within` names the key under which a page has them."""
        items: list[Any] = []
        url: str | None = f"{self._root}{path}?{urlencode({**query, **self._size})}"
        for _ in range(_MOST_PAGES):
            if not url:
                return items
            page = self._page(url)
            document = self._parsed(page.text)
            listed = (document[within] if within else document) or []
            if page.etag and not page.following and len(listed) in self._size.values():
                # A full last page keeps its ETag when a further one appears.
                with contextlib.suppress(FileNotFoundError):
                    os.remove(self._kept_at(url))
            items, url = items + listed, page.following
        raise Refused(Code.FORGE_FAILED, f"{self._root}{path} has more than {_MOST_PAGES} pages.")

    def send(self, method: str, path: str, document: Mapping[str, Any]) -> Any:
        return self._parsed(self._hidden(self._request(method, self._root + path, document).text))

    def _page(self, url: str) -> _Page:
        """An answer that has not changed costs nothing of GitHub's limit."""
        path = self._kept_at(url)
        kept = _Page(*json.loads(stored)) if (stored := text_of(path)) else None
        response = self._request(
            "GET", url, headers={"If-None-Match": kept.etag} if kept and kept.etag else {}
        )
        if response.status_code == 304 and kept:
            return kept
        page = _Page(self._hidden(response.text), self._following(response), response.headers.get("etag"))
        if page.etag:
            os.makedirs(self._cache, exist_ok=True)
            write_atomically(path, [json.dumps(page).encode()])
        return page

    def _kept_at(self, url: str) -> str:
        return os.path.join(self._cache, hashlib.sha256(url.encode()).hexdigest()[:32])

    def _following(self, response: httpx2.Response) -> str | None:
        """On our own host, whichever the link names, since the token goes with it."""
        if not (link := response.links.get("next", {}).get("url")):
            return None
        ours = urlsplit(self._root)
        return urlsplit(link)._replace(scheme=ours.scheme, netloc=ours.netloc).geturl()

    def _request(
        self, method: str, url: str, document: object = None, headers: Mapping[str, str] = {}
    ) -> httpx2.Response:
        """A POST that may have been carried out is never sent again."""

        def attempt() -> httpx2.Response:
            try:
                response = self._http.request(
                    method, url, json=document, headers=headers, follow_redirects=method == "GET"
                )
            except httpx2.HTTPError as error:
                raise _Failure(f"{type(error).__name__}: {error}") from None
            if response.is_success or response.status_code == 304:
                return response
            raise _Failure(_cause(response), response)

        def pause(failure: _Failure, tries: int) -> float | None:
            response = failure.response
            wait = _wait_for_limit(response, tries) if response else None
            if tries == _TRIES or (wait or 0) > _LONGEST_WAIT:
                return None
            if wait is None and (method == "POST" or (response and not response.is_server_error)):
                return None
            if wait:
                self._warn(f"The forge's rate limit is reached. Waiting {round(wait)} s.")
            return wait or tries / 2

        try:
            return retrying(attempt, _Failure, pause, self._cancel)
        except _Failure as failure:
            if self._cancel.is_set():
                raise Refused(Code.STOPPED, "The call to the forge was stopped.") from None
            status = failure.response.status_code if failure.response else 0
            kind = NotFound if status in (404, 410) else Forbidden if status == 403 else Refused
            message = self._hidden(f"{method} {url.partition('?')[0]} failed. {failure}")
            raise kind(Code.FORGE_FAILED, message[:800]) from None

    def _parsed(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            raise Refused(
                Code.FORGE_FAILED, f"{self._root} does not answer in JSON. Check url under [forge]."
            ) from None

    def _hidden(self, text: str) -> str:
        """CI's output or an error may repeat the token."""
        return masked(text, self._token)


def _wait_for_limit(response: httpx2.Response, tries: int) -> float | None:
    """Seconds, as GitHub asks for its primary and its secondary limit. None if this is no such answer."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return (
        60.0 * 2 ** (tries - 1)
        if response.status_code == 429 or "rate limit" in response.text.lower()
        else None
    )


def _cause(response: httpx2.Response) -> str:
    is_limit = _wait_for_limit(response, 1) is not None
    advice = (
        "Its rate limit is reached. Try again later." if is_limit else _CAUSES.get(response.status_code, "")
    )
    return f"HTTP {response.status_code}. {advice} It said: {' '.join(response.text.split())}"
