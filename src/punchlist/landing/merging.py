"""Merging the landing branch into the person's own, at their word."""

from .. import git
from ..model.errors import Code, Refused
from ..tasks.context import Context
from .branch_settings import DETACHED, BranchSettings, checked_out_in


def merge(context: Context, branch: str, seen: str) -> None:
    """Only by a fast-forward to the tip that they were shown, so that they get exactly what was checked."""
    checkout = context.project.worktree
    if git.commit_of(checkout, f"refs/heads/{branch}") != seen:
        raise Refused(
            Code.WORK_CHANGED, f"{branch} has changed meanwhile. Look at its work again, and then merge it."
        )
    wanted = BranchSettings(context.project, branch).source_elsewhere()
    if wanted or checked_out_in(checkout) == DETACHED:
        raise Refused(Code.CANNOT_WORK, f"Switch your checkout to {wanted or 'a branch'} first.")
    if not git.is_ancestor(checkout, "HEAD", seen):
        raise Refused(
            Code.WORK_CHANGED,
            f"You have committed since, so {branch} must first be checked beside your commits.",
        )
    git.run(checkout, "merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", seen)
