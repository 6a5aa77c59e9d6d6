"""Running git, and the repositories and checkouts that Punchlist works in."""

from .commands import (
    ask,
    attempt,
    commit_of,
    file_status,
    is_ancestor,
    is_on_a_ref,
    is_repository,
    is_unmerged,
    run,
)

__all__ = [
    "ask",
    "attempt",
    "commit_of",
    "file_status",
    "is_ancestor",
    "is_on_a_ref",
    "is_repository",
    "is_unmerged",
    "run",
]
