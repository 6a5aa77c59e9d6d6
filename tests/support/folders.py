"""What a dispatch under --worktrees has landed and kept."""

from punchlist.merge_queue.folders import occupant_of

LANDED = "punchlist/landed"
DISPATCH = ("dispatch", "--worktrees", "--agent", "w")


def landed(project, branch=LANDED):
    """The commits that the branch has beyond main, by task."""
    lines = project.git(
        "log", "--format=%(trailers:key=Punchlist-Task,valueonly,separator=) %H", f"main..{branch}"
    )
    pairs = [tuple(line.split()) for line in lines.splitlines() if len(line.split()) == 2]
    assert len(dict(pairs)) == len(pairs), "a task landed twice"
    return dict(pairs)


def is_tidy(project):
    """Whether no ref and no folder is held for a task's work."""
    occupants = (occupant_of(str(top)) for top in project.root.glob(".punchlist/worktrees/run-*[0-9]"))
    is_held = any(each and (each.kept or not each.saved) for each in occupants)
    return not is_held and not project.git("for-each-ref", "refs/punchlist/work", "refs/heads/punchlist/task")
