"""Every error that Punchlist reports. A code means the same through every interface."""

from collections.abc import Iterable


class PunchlistError(Exception):
    """An error with a stable `code` for programs and a `message` for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Refused(PunchlistError):
    """The request was turned down, and nothing was changed."""


class InvalidInput(Refused):
    """A value is malformed or past a limit."""


class NotFound(Refused):
    """A reference names nothing."""


class CheckFailed(Refused):
    """The task's check ran and did not pass."""

    cause = ""  # the message without the task's name and the advice, for a run's record
    exit_code: int | None = None


class StoreError(PunchlistError):
    """The store or the board cannot be used."""


def invalid(message: str) -> InvalidInput:
    return InvalidInput("invalid_input", message)


def past_limit(message: str) -> InvalidInput:
    return InvalidInput("limit_exceeded", message)


def quote(text: object, width: int = 60) -> str:
    """Someone's text for use in a message: short, on one line, with control codes spelled out."""
    shown = str(text)
    return repr(shown if len(shown) <= width else shown[: width - 1] + "…")


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def suggestion(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest known word, or nothing."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=likeness)
    return f" Did you mean {quote(nearest[0])}?" if nearest else ""
