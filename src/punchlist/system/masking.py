"""Keeping secrets and terminal escapes out of what programs print, since that goes on to logs, prompts and messages."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from ..model import secrets

# An end of the output that more output could turn into a token, an address with a password, a key or an escape.
_UNFINISHED = re.compile(
    r"(?:\b(?:gh[pousr]_|github_pat_|gl\w+-|sk-|xai-|gsk_|hf_|AIza|GOCSPX-|ya29\.|A[KS]IA|xox\w-|[rs]k_live_|npm_|pypi-|SG\.)"
    r"[\w.-]{0,500}|://[^/\s@]{0,700}|\x1b\[?[0-?]{0,40}|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w+/=\s]{0,8000})\Z"
)
_LOOKED_BACK = 8_100  # characters


@lru_cache(maxsize=1)
def _values_in(environment: frozenset[tuple[str, str]]) -> dict[str, str]:
    return secrets.values_in(dict(environment))


def secret_values() -> dict[str, str]:
    """The values of our own secret variables, each with its name."""
    return _values_in(frozenset(os.environ.items()))


def masked(text: str, *more: str) -> str:
    return secrets.masked(text, [*secret_values(), *filter(None, more)])


def scrubbed(text: str) -> str:
    return secrets.scrubbed(text, secret_values()) if text else text


class MaskedStream:
    """Passes output on as it arrives, except for an end that may be the start of a secret."""

    def __init__(self, output: Callable[[bytes], None]) -> None:
        self._output = output
        self._values = [os.fsencode(value).decode("latin-1") for value in secret_values()]
        self._held = ""

    def add(self, data: bytes) -> None:
        text = self._held + data.decode("latin-1")  # which keeps every byte as it is
        for value in self._values:
            text = text.replace(value, secrets.MASK)
        starts = (size for value in self._values for size in range(len(value)) if text.endswith(value[:size]))
        unfinished = _UNFINISHED.search(text, max(len(text) - _LOOKED_BACK, 0))
        end = min(len(text) - max(starts, default=0), unfinished.start() if unfinished else len(text))
        self._held = text[end:]
        self._pass_on(text[:end])

    def flush(self) -> None:
        held, self._held = self._held, ""
        self._pass_on(held)

    def _pass_on(self, text: str) -> None:
        if text:
            self._output(secrets.masked(re.sub(secrets.ESCAPE, "", text), self._values).encode("latin-1"))
