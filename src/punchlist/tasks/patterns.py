"""Users' regular expressions, which may be wrong, may be huge once compiled, or may never finish."""

import re
import time
from collections.abc import Callable
from functools import lru_cache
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
_FOLDED_PARTS = 300  # under full case folding, a set gains a branch for each letter that folds to several

_SET = r"\[\^?\]?(?:\\.|[^\]\\])*+\]"
_TOKEN = r"\{[\d\s]*+[,}#]|\\.|."
_REPEAT = r"[*+?]|\{[\d\s]*[,}#]"
_ANCHOR = r"[|^$]|\\[AbBGKmMRXzZ]"
# Comments, nested sets and flags in mid-pattern, any of which can hide where a group begins.
_HIDES_GROUPS = r"\(\?#|\(\?[\w-]*x.*#|\[[^\]]*\[|\[\^?\].*\[|\[.*\\\].*\[|.\(\s*\?[\w\s-]*\)"
# A repeated group or reference, a call of a group, or a fuzzy match.
_GROWS = r"(?:[)>]|\\[\dRX])\s*[*+{#]|\(\s*\?\s*(?:[R&\d]|P\s*[>&]|[+-]\s*\d)|(?<!\\[pPN])\{[^}]*[deis]"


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
        from ..system import threads

        wait = self._left + 0.2
        try:
            return threads.start(lambda: self._match(subject)).result(wait)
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
    if _parts(pattern) > MAX_PARTS:
        raise past_limit(f"The repeats in {quote(pattern)} multiply past the limit of {MAX_PARTS:,} parts.")
    import regex

    try:
        compiled = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
    except Exception as error:  # on odd patterns, the library raises errors of many types besides its own
        raise _invalid(
            pattern, "it is nested too deeply" if isinstance(error, RecursionError) else error
        ) from None
    return compiled, bool(re.search(_GROWS, pattern))


def _parts(pattern: str) -> int:
    """An upper bound on the compiled size. The library writes out a repeat's least count, with no timeout.

    Where the start of a group may be hidden, a repeated group counts as all that comes before it.
    """
    is_clear = not re.search(_HIDES_GROUPS, pattern, re.DOTALL)
    folding = _FOLDED_PARTS if re.search(r"\(\s*\?[\w\s-]*(f|V\s*1)", pattern) else 0
    total = last = 0  # the parts so far, and those of the item to which a repeat would apply
    starts: list[int] = []  # the total at the start of each open group
    for token in re.findall(f"{_SET}|{_TOKEN}" if is_clear else _TOKEN, pattern, re.DOTALL):
        if re.fullmatch(_REPEAT, token):
            least = MAX_PARTS if token.endswith("#") else int(re.sub(r"\D", "", token) or token == "+")
            total += last * least + _GROUP_PARTS
            last = 0 if is_clear else last
        elif token == "(":
            starts.append(total)
            last = 0 if is_clear else last
        elif token == ")":
            total += _GROUP_PARTS
            last = total - (starts.pop() if is_clear and starts else 0)
        elif token.isspace():  # under the flag x, a repeat reaches back over spaces and comments
            total += 1
            last = total if token == "\n" and not is_clear else max(last, 1)
        else:
            is_set = token[-1] == "]"
            size = (len(token) if is_clear else len(pattern)) if is_set else 1
            last = (
                _GROUP_PARTS
                if re.fullmatch(_ANCHOR, token)
                else size + folding * (is_set or len(token) > 1 or token == "}")
            )
            total += last
    return total
