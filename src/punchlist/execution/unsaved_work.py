"""The reasons to think, from what an agent did with git, that its folder's files are not exactly its work."""

import contextlib

from ..git.agent_git import UNWANTED, AgentGit, Change
from ..git.repository import Repository
from ..model.errors import Refused, some
from . import setup_files
from .agent_work import dropped_refs
from .folders import Assignment


def find(repository: Repository, agent: AgentGit, assignment: Assignment, tree: str) -> list[str]:
    """In words for the agent, each with a way to settle it. Commits that the tree lacks get refs of ours."""
    if operation := agent.stopped_operation():
        return [f"A git {operation} was left stopped. Finish it, or abort it."]
    head, base, problems = agent.head(), assignment.base, []
    if not head or not agent.contains(head, base):
        problems.append(
            f"HEAD has moved away from the work: it no longer has {base[:12]}, which the work must stand on."
        )
    elif other := agent.other_branch_under(head, assignment.start):
        problems.append(
            f"HEAD stands on commits of {other}, which are not this task's work. Move the work onto {base[:12]}. "
            "If they are meant to land, bring them in with `git merge --no-ff`."
        )
    if head and (staged := _only_staged(repository, agent, assignment, tree)):
        with contextlib.suppress(Refused):  # an index with conflicts makes no commit, and stays in the folder
            agent.copy_out([agent.commit_index()], dropped_refs(assignment))
        problems.append(
            f"Some work is only in git's index, and not in the files: {some(staged)}. Bring it back with "
            "`git restore` if it belongs to the task, or else drop it with `git restore --staged`."
        )
    problems += [
        f"Some work is uncommitted in the git worktree {top}. Bring over what belongs to the task, and then "
        "remove that worktree with `git worktree remove --force`."
        for top in agent.worktrees_with_changes()
    ]

    stashes = {commit: agent.stashed(commit) for commit in agent.stashes()}
    behind = {
        commit: agent.change(f"{base}...{commit}")
        for commit in agent.commits_left_behind(head, assignment.start, base)
    }
    if not stashes and not behind:
        return problems
    work, unwanted = agent.change(base, tree), agent.unwanted()
    of_setup = {
        commit: {
            *assignment.rewritten,
            *setup_files.as_setup_left(assignment, agent.blobs(commit, commit in stashes)),
        }
        for commit in stashes | behind
    }
    shares = {
        commit: _share_in(
            work, {p: lines for p, lines in change.items() if not repository.is_own(p)}, of_setup[commit]
        )
        for commit, change in (stashes | behind).items()
    }
    agent.copy_out([commit for commit, share in shares.items() if share < 1], dropped_refs(assignment))
    # Work that was taken up again may have been edited since, so only most of it must be there.
    missing = {commit for commit, share in shares.items() if share < 0.5}
    if missing & stashes.keys():
        problems.append(
            "Some work is still in the git stash. Pop it if it belongs to the task, or else drop it."
        )
    if names := sorted(commit[:12] for commit in (missing & behind.keys()) - unwanted):
        problems.append(
            f"HEAD has moved away from work that was committed, in {some(names)}. Bring it back if it belongs to "
            f"the task. If not, say so for each, as in `git tag {UNWANTED}{names[0]} {names[0]}`."
        )
    return problems


def _only_staged(repository: Repository, agent: AgentGit, assignment: Assignment, tree: str) -> list[str]:
    """The files with a staged change that the tree has as HEAD does. One that was edited further does not count."""
    if not (paths := agent.changed_paths("--cached", "--diff-filter=AMT", "HEAD")):
        return []
    blobs = agent.staged_blobs()
    paths -= agent.changed_paths("HEAD", tree) | setup_files.as_setup_left(assignment, blobs)
    own = (path for path in paths if assignment.rewritten.get(path) != blobs[path])
    return sorted(path for path in own if not repository.is_own(path))


def _share_in(work: Change, change: Change, of_setup: set[str]) -> float:
    """How much of the change the work has, from 0 to 1. It is 0 if the work leaves one of its files alone."""
    paths = change.keys() - (of_setup - work.keys())
    if paths - work.keys():
        return 0
    total = sum(len(change[path]) for path in paths)
    return sum(len(change[path] & work[path]) for path in paths) / total if total else 1
