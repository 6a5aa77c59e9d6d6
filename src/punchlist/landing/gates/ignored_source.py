"""Work that leaves a new source file which an ignore rule hides, so that the file does not land."""

from collections.abc import Iterator

from ...model.errors import some
from ...model.submission import Effect, Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    if paths := work.submission.ignored:
        text = (
            f"Git ignores {some(paths, 20)}, so that is not in the work. If it belongs there, narrow the rule in "
            f".gitignore. It is kept under refs/punchlist/dropped/{work.task.id}."
        )
        yield Finding(Flag.IGNORED_SOURCE, text, Effect.NOTE)
