import bars
import count


def render(text: str) -> str:
    """
    >>> print(render("The plan, the whole plan."))
    plan  ##
    whole #
    """
    raise NotImplementedError
