"""Work that changes files which its task did not name."""

from collections.abc import Iterator

from ...model.errors import some
from ...model.submission import Finding, Flag
from ..file_kinds import Patterns
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    allowed = Patterns(work.task.stated_paths, anchored=True)
    outside = [path for path in work.submission.files if not allowed.match(work.kinds.in_project(path))]
    if work.task.stated_paths and outside:
        yield Finding(
            Flag.OUTSIDE_PATHS,
            f"It changes {some(outside)}, outside the task's paths ({some(work.task.stated_paths)}).",
        )
