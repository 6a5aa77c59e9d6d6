"""The one-time upgrade of what older releases left in `.punchlist` on this host.

The files themselves say what is left to do, since another host may have migrated a shared store already.
"""

import os

from ...config.project import Project

WORKTREES = "worktrees"
PASSED = "passed"  # where 0.2.0 noted the tree on which each shared check last passed
QUEUE = "queue"  # the worktree in which 0.1.0 ran checks
LEFT = ".left"  # ends the name of the marker beside a worktree that is saved, and stays for a person


def is_due(project: Project) -> bool:
    return bool(old_worktrees(project) or clones_in_checkout(project)) or os.path.isdir(
        project.in_folder(PASSED)
    )


def old_worktrees(project: Project) -> set[str]:
    """The names of 0.1.0's worktrees of which a folder or a marker is still to be dealt with."""
    listed = _listed(project)
    names = {name.partition(".")[0] for name in listed if name.startswith("T-") or name == QUEUE}
    return {name for name in names if name + LEFT not in listed}


def clones_in_checkout(project: Project) -> set[str]:
    """The names of 0.2.0's clones."""
    names = (name.partition(".")[0] for name in _listed(project))
    return {name for name in names if name.rstrip("0123456789") in ("run-", "check-", "merge-", "review-")}


def _listed(project: Project) -> list[str]:
    try:
        return os.listdir(project.in_folder(WORKTREES))
    except OSError:
        return []
