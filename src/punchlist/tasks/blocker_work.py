"""Whether the caller's checkout has what a task's blockers landed."""

from ..git import merged
from ..git.merged import Place
from ..model.submission import Submission
from ..model.task import Task
from . import subtasks
from .context import Context
from .transactions import reads
from .unit_of_work import UnitOfWork


def missing_here(context: Context, task: Task) -> dict[str, str]:
    """The landed commit of each blocker whose work is only on another branch or was reverted, by the blocker's id."""
    landed = landed_blockers(context.without_board(), task) if task.has_links else {}
    commits = {blocker: each.commit or "" for blocker, each in landed.items()}
    places = merged.places(context.project.worktree, commits.values()) if commits else {}
    return {
        blocker: commit
        for blocker, commit in commits.items()
        if places[commit] in (Place.ELSEWHERE, Place.REVERTED)
    }


def why_not_to_build(landed: dict[str, Submission]) -> str | None:
    """Given a task's landed blockers."""
    reverted = next((blocker for blocker, each in landed.items() if each.is_taken_out), None)
    return reverted and f"you reverted the work of its blocker {reverted}; reopen that, or unlink it"


@reads
def landed_blockers(uow: UnitOfWork, task: Task) -> dict[str, Submission]:
    """The submission with which each task that it waited for went through the merge queue, by id."""
    named = uow.tasks.many([b for each in (task, *subtasks.ancestors(uow, task)) for b in each.blocked_by])
    below = (each for one in (task, *named) for each in subtasks.descendants(uow, one))
    proven = (b for b in (*named, *below) if b.proof and b.proof.kind == "commit")
    latest = (uow.submissions.latest(blocker.id) for blocker in proven)
    return {each.task: each for each in latest if each and each.is_on_branch}
