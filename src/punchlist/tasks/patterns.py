"""Users' regular expressions, which may be wrong, may be huge once compiled, or may never finish."""

import re
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any

from ..model.errors import Code, InvalidInput, past_limit, quote
from ..model.fields import text

SECONDS = 1.0
MAX_LENGTH = 500
MAX_PARTS = 100_000

_PLAIN = r"(?:[^\\.^$*+?{\[|()]|\\[^A-Za-z0-9])*+"
_GROUP_PARTS = 15  # what a group, a branch or an anchor counts for: compiling a run of them is quadratic
_FREE = 50e-6  # seconds of each match that are not counted, so that the limit is on patterns, not on tasks
# A repeated group keeps a record of every step, so its memory is bounded through its time on one text.
_SECONDS_WHILE_GROWING = 0.2
_LONG_SEARCH = 20_000  # characters of the text times characters of the pattern


def searcher(pattern: str, *, ignore_case: bool = False) -> Callable[[str], bool]:
    """A test of whether text has a match. All its uses share one second of matching."""
    if not re.fullmatch(_PLAIN, text("pattern", pattern)):
        return _Search(pattern, ignore_case)
    wanted = re.sub(r"(?s)\\(.)", r"\1", pattern)
    if not ignore_case:
        return lambda subject: wanted in subject
    folded = wanted.casefold()
    return lambda subject: folded in subject.casefold()


class _Search:
    def __init__(self, pattern: str, ignore_case: bool) -> None:
        self._pattern = pattern
        self._compiled, grows = _compile(pattern, ignore_case)
        self._longest = _SECONDS_WHILE_GROWING if grows else SECONDS
        self._left = SECONDS

    def __call__(self, subject: str) -> bool:
        long = len(subject) * len(self._pattern) > _LONG_SEARCH
        found = None if self._left <= 0 else self._in_thread(subject) if long else self._match(subject)
        if found is None:
            raise past_limit(
                f"Matching {quote(self._pattern)} is past the limit of one second, "
                "or of its memory. Simplify the pattern."
            )
        return found

    def _match(self, subject: str) -> bool | None:
        """None if the match ran out of time or memory. Other threads run meanwhile."""
        started = time.thread_time()
        try:
            found = self._compiled.search(subject, timeout=min(self._left, self._longest), concurrent=True)
        except (TimeoutError, MemoryError):
            return None
        except RuntimeError as error:  # the library compiles a few odd patterns that it cannot run
            raise _invalid(self._pattern, error) from None
        self._left -= max(time.thread_time() - started - _FREE, 0)
        return found is not None

    def _in_thread(self, subject: str) -> bool | None:
        """The library looks at its clock only between steps, and steps over long text can take seconds."""
        from concurrent.futures import Future

        result: Future[bool | None] = Future()

        def match() -> None:
            try:
                result.set_result(self._match(subject))
            except InvalidInput as error:
                result.set_exception(error)

        wait = self._left + 0.2
        threading.Thread(target=match, daemon=True).start()
        try:
            return result.result(wait)
        except TimeoutError:
            return None


def _invalid(pattern: str, cause: object) -> InvalidInput:
    return InvalidInput(Code.INVALID_PATTERN, f"{quote(pattern)} is not a regular expression: {cause}.")


@lru_cache(maxsize=4)
def _compile(pattern: str, ignore_case: bool) -> tuple[Any, bool]:
    """The compiled pattern, and whether its memory grows as it matches."""
    if len(pattern) > MAX_LENGTH:
        raise past_limit(
            f"The pattern is past the limit of {MAX_LENGTH} characters. Shorten it, or make it plain text "
            r"with a \ before each of . ^ $ * + ? { [ | ( ) and \."
        )
    import regex

    flags = regex.IGNORECASE if ignore_case else 0
    try:
        parts, grows = _measure(_parse(pattern, flags))
        if parts <= MAX_PARTS:
            return regex.compile(pattern, flags, cache_pattern=False), grows
    except Exception as error:  # on odd patterns, the library raises errors of many types besides its own
        raise _invalid(
            pattern, "it is nested too deeply" if isinstance(error, RecursionError) else error
        ) from None
    raise past_limit(f"The repeats in {quote(pattern)} multiply past the limit of {MAX_PARTS:,} parts.")


def _parse(pattern: str, flags: int) -> Any:
    """The library's own syntax tree, since any other reading of a pattern would differ from it somewhere."""
    core = import_module("regex._regex_core")
    while True:
        source = core.Source(pattern)
        info = core.Info(flags, source.char_type, {})
        info.guess_encoding = core.UNICODE
        source.ignore_space = bool(info.flags & core.VERBOSE)
        try:
            return core._parse_pattern(source, info)
        except core._UnscopedFlagSet:  # a flag in the pattern applies to all of it
            flags = info.global_flags


def _measure(node: Any) -> tuple[int, bool]:
    """How many parts the node compiles to, and whether it repeats or calls more than single characters.

    The library writes out a repeat's least count while compiling, where no timeout applies.
    """
    core = import_module("regex._regex_core")
    values = (
        each
        for value in vars(node).values()
        for each in (value if isinstance(value, list | tuple) else [value])
    )
    inner = [_measure(value) for value in values if isinstance(value, core.RegexBase)]
    parts, grows = sum(size for size, _ in inner), any(growing for _, growing in inner)
    if isinstance(node, core.GreedyRepeat):
        flat = _is_single(core, node.subpattern) or node.max_count == 1
        return parts * (node.min_count + 1) + _GROUP_PARTS, grows or not flat
    if getattr(node, "case_flags", 0) & core.FULLCASE and not isinstance(node, core.Character):
        parts += 300  # a set gains a branch for each letter that folds to several
    own = 1 if _is_single(core, node) else _GROUP_PARTS
    return parts + own, grows or isinstance(node, core.CallGroup | core.Fuzzy)


def _is_single(core: Any, node: Any) -> bool:
    return isinstance(node, core.Any | core.Character | core.Property | core.Range | core.SetBase)
