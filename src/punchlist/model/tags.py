"""Boolean expressions over tags, such as `bug and (frontend or not backend)`.

`not` binds tightest, then `and`, then `or`; a comma is an `or`. Words in a row are one tag, and
quotes make a tag of anything. Letter case and Unicode form do not matter.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from .errors import Code, InvalidInput, past_limit, quote
from .fields import text

MAX_DEPTH = 100
MAX_WORDS = 2_000

_Test = Callable[[frozenset[str]], bool]
_OPERATORS = {
    **{word: word for word in ("and", "or", "not", "(", ")")},
    "&&": "and",
    "||": "or",
    ",": "or",
    "!": "not",
}
_TOKEN = r'"([^"]*)"|(&&|\|\||[(),!"]|(?:(?!&&|\|\|)[^\s(),"])+)'


def key(tag: str) -> str:
    return unicodedata.normalize("NFC", tag).casefold()


@lru_cache(maxsize=256)
def matcher(expression: str) -> Callable[[Iterable[str]], bool]:
    """A test of a task's tags. An empty expression matches every task."""
    if not text("tag expression", expression).strip():
        return lambda _tags: True
    parser = _Parser(expression)
    # Many tasks have the same few of the tags that are named, and one answer serves them all.
    test = lru_cache(maxsize=256)(parser.whole())
    named = frozenset(parser.named)
    return lambda tags: test(named.intersection(map(key, tags)))


@lru_cache(maxsize=256)
def one_of(expression: str) -> tuple[str, ...]:
    """Tags of which every matching task has one. There are none if a task without tags matches."""
    if matcher(expression)(()):
        return ()
    parser = _Parser(expression)
    parser.whole()
    return tuple(sorted(parser.named))


class _Parser:
    def __init__(self, expression: str) -> None:
        self._expression = expression
        self.named: set[str] = set()
        self._tokens: list[tuple[str, str]] = []  # (kind, text), last first
        for quoted, word in reversed(re.findall(_TOKEN, expression)):
            if word == '"':
                raise self._error("a quote is not closed")
            self._tokens.append((_OPERATORS.get(word.lower(), "tag"), word or quoted))
        if len(self._tokens) > MAX_WORDS:
            raise past_limit(f"The tag expression is past the limit of {MAX_WORDS:,} words and signs.")

    def whole(self) -> _Test:
        test = self._either(0)
        if self._tokens:
            raise self._error(f"{quote(self._tokens[-1][1])} is not expected there")
        return test

    def _either(self, depth: int) -> _Test:
        tests = [self._both(depth)]
        while self._take("or"):
            tests.append(self._both(depth))
        return tests[0] if len(tests) == 1 else lambda tags: any(test(tags) for test in tests)

    def _both(self, depth: int) -> _Test:
        tests = [self._single(depth)]
        while self._take("and"):
            tests.append(self._single(depth))
        return tests[0] if len(tests) == 1 else lambda tags: all(test(tags) for test in tests)

    def _single(self, depth: int) -> _Test:
        if depth > MAX_DEPTH:
            raise past_limit(f"The tag expression is past the limit of {MAX_DEPTH} levels.")
        if self._take("not"):
            negated = self._single(depth + 1)
            return lambda tags: not negated(tags)
        if self._take("("):
            inner = self._either(depth + 1)
            if not self._take(")"):
                raise self._error("a ( is not closed")
            return inner
        parts = list(iter(lambda: self._take("tag"), None))
        if not parts:
            where = f"before {quote(self._tokens[-1][1])}" if self._tokens else "at the end"
            raise self._error(f"a tag is missing {where}")
        tag = key(" ".join(parts))
        self.named.add(tag)
        return lambda tags: tag in tags

    def _take(self, kind: str) -> str | None:
        return self._tokens.pop()[1] if self._tokens and self._tokens[-1][0] == kind else None

    def _error(self, cause: str) -> InvalidInput:
        return InvalidInput(
            Code.INVALID_TAGS,
            f"In the tag expression {quote(self._expression)}, {cause}. "
            "Write it like: bug and (frontend or not backend)",
        )
