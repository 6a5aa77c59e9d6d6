"""Making the commit that takes landed work out."""

from ..model.errors import Code, Refused, some
from ..model.submission import Submission
from ..model.task import label
from .landing_branch import LandingBranch
from .reverts import Revert


def draft(branch: LandingBranch, revert: Revert, why: str, actor: str) -> Submission:
    task, repository, tip = revert.task, branch.repository, branch.tip()
    with branch.folders.borrowed("merge") as folder:
        folder.checkout.reset(tip)
        for landed in revert.landed:
            commit = landed.commit or ""
            if not repository.has(commit):
                raise Refused(
                    Code.CANNOT_REVERT,
                    f"This repository no longer has the commit {commit[:12]} of {landed.task}.",
                )
            if conflicts := folder.checkout.undo(commit).conflicts:
                raise Refused(
                    Code.CANNOT_REVERT,
                    f"Later work on {branch.name} has changed the lines of {landed.task} in {some(conflicts)}, so "
                    f"{label(task)} cannot be taken out. Revert that work first, or use `punchlist reject`.",
                )
        tree = folder.checkout.tree()
    files = repository.changed_files(tip, tree)
    return Submission(
        id=0,
        task=task.id,
        run=None,
        agent=actor,
        branch=branch.name,
        base=tip,
        head=repository.commit(tree, "Revert", tip) if files else tip,
        files=tuple(files),
        note=why,
        subjects=tuple(f"This reverts commit {each.commit} of {each.task}." for each in revert.landed),
        reverts=tuple(each.id for each in revert.landed),
    )
