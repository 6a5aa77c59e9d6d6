import collections

import stop
import words


def tally(text: str) -> list[tuple[str, int]]:
    """
    >>> tally("The plan, the whole plan.")
    [('plan', 2), ('whole', 1)]
    """
    raise NotImplementedError
