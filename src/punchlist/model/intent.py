"""An intent names one attempt to move the landing branch to a tip."""


def new_intent(tip: str, entropy: bytes) -> str:
    """Work that is stacked again can give the same tip. Having stopped one attempt says nothing of the next."""
    return f"{tip}-{entropy.hex()}"


def tip_of(intent: str) -> str:
    return intent.partition("-")[0]
