"""The lease that lets one worker at a time land on a branch."""

import contextlib
from collections.abc import Iterator

from ..execution.folders import queue_tag
from ..system import process
from ..workers import registry
from .landing_branch import LandingBranch


def take(branch: LandingBranch, *, force: bool = False) -> bool:
    """False if a living worker has it. The checks that a silent one left running are ended."""
    silent = registry.lead_queue(branch.context.without_board(), branch.worker, branch.name, force=force)
    for other in silent or ():
        process.end_tagged(queue_tag(other))
    return silent is not None


@contextlib.contextmanager
def seized(branch: LandingBranch) -> Iterator[None]:
    """Keep others from landing. The leader drops its batches, which a move of the branch outdates anyway."""
    context = branch.context.without_board()
    had_it = registry.leads_queue(context, branch.worker)
    take(branch, force=True)
    try:
        yield
    finally:
        if not had_it:
            registry.leave_queue(context, branch.worker)
