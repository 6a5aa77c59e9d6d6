"""A notice on the board."""

from typing import NamedTuple


class Notice(NamedTuple):
    """Something typed on the board that was not taken, with the text and the reason."""

    id: int  # the revision that raised it
    key: str  # equal for equal causes, so that one is raised once
    line: int | None
    text: str
    row: str | None = None  # the text of the row that it is about, if that stays on the board
    subject: str | None = None  # the task or the plan that it is about, as the history names them
    field: str | None = None
