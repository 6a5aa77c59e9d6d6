"""Looking for the commits and files that proofs name."""

import os

from .. import git
from ..config.project import Project
from ..model.errors import Code, Refused, quote
from ..model.proof import Proof
from ..model.submission import intent_ref, tip_of


def look_up(project: Project, proof: Proof, clone: str | None = None) -> Proof:
    """The proof as `found`, or refused, where it names something that can be looked for.

    Git is not asked about a run's `clone`, whose settings are the agent's. The commit that lands is that task's proof.
    """
    folder = clone or project.worktree
    if proof.kind == "file":
        path = os.path.realpath(os.path.join(folder, proof.value))
        inside = os.path.join(os.path.realpath(folder), "")
        if not (path.startswith(inside) and os.path.exists(path)):
            raise Refused(
                Code.PROOF_NOT_FOUND,
                f"There is no file {quote(proof.value)} in the project. Give its path from the project's root.",
            )
        return proof._replace(value=path.removeprefix(inside).replace(os.sep, "/"), verdict="found")
    if proof.kind == "commit" and not clone and git.is_repository(folder):
        commit = git.commit_of(folder, proof.value)
        if not commit:
            raise Refused(
                Code.PROOF_NOT_FOUND,
                f"There is no commit {quote(proof.value)} in this repository. If it was made elsewhere, "
                "it may just not be fetched.",
            )
        if not git.is_ancestor(folder, commit, "HEAD") and not git.is_on_a_ref(folder, commit):
            raise Refused(
                Code.PROOF_NOT_FOUND, f"No branch or tag leads to the commit {commit[:12]}. Put it on one."
            )
        # A name such as HEAD will mean another commit tomorrow.
        value = proof.value if commit.startswith(proof.value.lower()) else commit
        return proof._replace(value=value, verdict="found")
    return proof


def stop_landing(project: Project, branch: str, intent: str) -> bool:
    """Keep the queue from making this move. False if the branch has moved, or is another host's own."""
    tip = tip_of(intent)
    from ..git.remote import of_queue  # looking up a proof needs none of it

    if remote := of_queue(project):
        remote.push({intent_ref(intent): None})
        now = remote.fetch(branch)
        return not (now and git.commit_of(project.root, tip) and git.is_ancestor(project.root, tip, now))
    git.run(project.root, "-c", "core.filesRefLockTimeout=10000", "update-ref", "-d", intent_ref(intent))
    return bool(git.commit_of(project.root, tip)) and not git.is_ancestor(
        project.root, tip, f"refs/heads/{branch}"
    )
