"""Work that changes what runs with more rights than the work itself, such as the settings of CI or of an agent."""

from collections.abc import Iterator

from ...model.errors import some
from ...model.submission import Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    if paths := [path for path in work.submission.files if work.kinds.is_sensitive(path)]:
        yield Finding(Flag.SENSITIVE, f"It changes what the project counts as sensitive: {some(paths)}.")
