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
    return bool(old_worktrees(project)) or os.path.isdir(project.in_folder(PASSED))


def old_worktrees(project: Project) -> set[str]:
    """The names of 0.1.0's worktrees of which a folder or a marker is still to be dealt with."""
    try:
        listed = os.listdir(project.in_folder(WORKTREES))
    except OSError:
        return set()
    names = {name.partition(".")[0] for name in listed if name.startswith("T-") or name == QUEUE}
    return {name for name in names if name + LEFT not in listed}
