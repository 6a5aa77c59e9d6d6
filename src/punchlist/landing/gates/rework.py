"""Work that answers a person's rejection. Only that person can tell whether it does what they asked for."""

from collections.abc import Iterator

from ...model.submission import Finding, Flag
from ...tasks import rework
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    if work.settings.review.when != "never" and (rejected := rework.by_a_person(work.context, work.task)):
        yield Finding(Flag.REWORK, f"{rejected.judge} rejected the earlier work: {rejected.rejection}")
