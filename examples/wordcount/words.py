def split(text: str) -> list[str]:
    """
    >>> split("Plan, then build!")
    ['plan', 'then', 'build']
    """
    raise NotImplementedError
