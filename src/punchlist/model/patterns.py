"""Users' regular expressions, which may be wrong or may never finish."""

import time
from collections.abc import Callable

from .errors import InvalidInput, past_limit, quote
from .fields import text

SECONDS = 1.0
_MOST_REPEATS = 100_000


def searcher(pattern: str, *, ignore_case: bool = False) -> Callable[[str], bool]:
    """A test of whether text has a match. All its uses share one second of matching."""
    import regex

    # The library unrolls counted repeats while compiling, where its timeout does not apply.
    unrolled = 1
    for count in regex.findall(r"(?<=\)|\\[^{]|[^\\])\{(\d{1,18})[,}]", text("pattern", pattern)):
        unrolled *= max(int(count), 1)
    if unrolled > _MOST_REPEATS:
        raise past_limit(f"The counted repeats in {quote(pattern)} are past the limit of 100,000.")
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError) as error:
        raise InvalidInput(
            "invalid_pattern", f"{quote(pattern)} is not a regular expression: {error}."
        ) from None
    left = SECONDS

    def search(subject: str) -> bool:
        nonlocal left
        # A match that is quick is free, so that the limit is on patterns and not on tasks.
        started = time.perf_counter() + 50e-6
        try:
            return compiled.search(subject, timeout=max(left, 1e-3)) is not None
        except TimeoutError:
            raise past_limit(
                f"Matching {quote(pattern)} is past the limit of one second. Simplify the pattern."
            ) from None
        finally:
            left -= max(time.perf_counter() - started, 0)

    return search
