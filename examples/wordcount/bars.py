def draw(counts: list[tuple[str, int]]) -> list[str]:
    """
    >>> draw([("plan", 2)])
    ['plan  ##']
    """
    raise NotImplementedError
