"""Work whose own agent says that it does not meet a criterion."""

from collections.abc import Iterator

from ...model.submission import Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    if unmet := [each for each in work.submission.criteria if each.state == "unmet"]:
        lines = (
            f"Criterion {each.number} is not met, {work.submission.agent} says: {each.why}" for each in unmet
        )
        yield Finding(Flag.UNMET, "\n".join(lines))
