"""Work that adds a private key, a token of a known shape, a `.env`, or the value of a secret variable."""

from collections.abc import Iterator

from ...git import leaks
from ...model.errors import some
from ...model.submission import Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    if found := leaks.added(work.repository.top, work.submission.base, work.changes):
        text = f"It adds a secret: {some((f'{path} ({kind})' for path, kind in found.items()), 20)}."
        yield work.return_then_hold(
            Flag.SECRET, text, "Take that out. If it is a dummy that must stay, say so and finish again."
        )
