def drop(found: list[str]) -> list[str]:
    """
    >>> drop(["the", "plan"])
    ['plan']
    """
    raise NotImplementedError
