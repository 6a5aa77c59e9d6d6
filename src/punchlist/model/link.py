"""The kinds of link between two tasks. A link leads from its source to its target."""

from enum import StrEnum


class LinkKind(StrEnum):
    BLOCKS = "blocks"  # the target waits for the source
    FOUND_IN = "found_in"  # a run on the source added the target
