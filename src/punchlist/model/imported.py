"""What is kept of an import."""

from typing import NamedTuple


class ImportedTask(NamedTuple):
    """The task that an item of an imported file became, so that a second import passes over the item."""

    identity: str
    task: str
