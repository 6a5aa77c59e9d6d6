"""Work that changes nothing. Where a task has no check, an answer in its notes may be all that was asked for."""

from collections.abc import Iterator

from ...model.submission import Effect, Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    if not work.submission.files:
        yield Finding(Flag.NO_CHANGE, "It changes nothing.", Effect.REVIEW if work.check else Effect.NOTE)
