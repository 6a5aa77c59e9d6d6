"""Running git, and the repositories and checkouts that Punchlist works in."""

from .commands import (
    ask,
    attempt,
    blobs_at,
    commit_of,
    file_status,
    is_ancestor,
    is_on_a_ref,
    is_repository,
    listed,
    merge_blobs,
    merge_texts,
    raw,
    read_blobs,
    require_version,
    run,
)

__all__ = [
    "ask",
    "attempt",
    "blobs_at",
    "commit_of",
    "file_status",
    "is_ancestor",
    "is_on_a_ref",
    "is_repository",
    "listed",
    "merge_blobs",
    "merge_texts",
    "raw",
    "read_blobs",
    "require_version",
    "run",
]
