"""Saving what an agent leaves in its folder as one commit, under a ref of ours."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from .. import git
from ..git.agent_git import AgentGit
from ..git.checkout import Checkout
from ..git.repository import Repository
from ..model.errors import Refused, some
from . import conflict_markers, ignored_source, setup_files, submodules, unsaved_work
from .agent_work import OUR_MARKER, SAVED, dropped_refs, work_ref
from .folders import Assignment, Folder


class Saved(NamedTuple):
    base: str
    head: str | None  # a commit on the base, or None if nothing was changed
    files: Sequence[str] = ()
    messages: Sequence[str] = ()  # of the commits that the agent made in this run, oldest first
    is_whole: bool = False  # whether those commits are all that stand on the base
    ignored: Sequence[str] = ()  # new source files that an ignore rule has kept out of the work
    problem: str | None = None  # why it cannot land as it is, in words for the agent


def save(folder: Folder) -> Saved:
    """Commit the folder's files, less the boards and what `setup` did, and put a ref of ours on that commit."""
    assignment, checkout, repository = folder.assignment, folder.checkout, folder.repository
    assert assignment
    if folder.is_gone:
        assignment.kept, assignment.work = False, assignment.work or assignment.earlier
        return Saved(
            assignment.base, assignment.work, problem="The folder was removed, with what was done in it."
        )
    agent = AgentGit(repository, folder.top)
    used_git = agent.exists and agent.signature() != assignment.clone
    folder.disarm()
    if used_git := used_git and agent.exists:
        agent.recover()

    edited, unsure = setup_files.changed(checkout, assignment)
    if unsure and used_git:
        with contextlib.suppress(Refused):  # a damaged clone is reported below
            edited |= unsure & agent.staged_blobs().keys()
    made = set(assignment.made) - edited
    problems, ignored = _stage_files(folder, assignment, made)
    if unsure := unsure and unsure.intersection(checkout.status().new):
        problems.append(
            f"Files that the setup command made were written again: {some(sorted(unsure))}. "
            "Use `git add` on those that belong to the task, and delete the others."
        )
    messages, has_merged, is_whole = list[str](), False, not assignment.earlier
    if used_git:
        try:
            _follow_agents_index(folder, agent, made)
            problems += unsaved_work.find(repository, agent, assignment, checkout.tree())
            messages, has_merged = agent.messages(assignment.start), agent.has_merged()
            is_whole = is_whole or not agent.contains("HEAD", assignment.start)
        except Refused as refusal:
            problems.append(f"This folder's .git cannot be read. Mend it, or remove it. {refusal.message}")

    tree = checkout.tree()
    files = repository.changed_files(assignment.base, tree)
    # The new commit leads to the earlier one, unless pushing it would then push a secret.
    parents = [each for each in (assignment.earlier,) if each and not repository.has_secret(each)]
    head = repository.commit(tree, SAVED, assignment.base, *parents) if files else None
    _move_refs(repository, assignment, head, has_earlier=bool(head and parents))
    hidden = ignored_source.keep(
        folder, [path for path in ignored if path not in files], dropped_refs(assignment)
    )

    marker = conflict_markers.ANY if has_merged else OUR_MARKER if assignment.earlier else None
    marked = conflict_markers.added(repository, assignment.base, head, marker) if head and marker else []
    # Only this clone tells that markers of the agent's own are no test's fixture, so it is kept for them too.
    assignment.kept, assignment.work = bool(problems or (marked and has_merged)), head
    if marked:
        problems.append(f"Conflict markers are left. Resolve the conflicts in: {some(marked, 50)}")
    return Saved(assignment.base, head, files, messages, is_whole, hidden, "\n".join(problems) or None)


def delete_duplicate_refs(repository: Repository, assignment: Assignment) -> None:
    """A save that a crash cut short may have left a ref on another commit of the same files."""
    if head := assignment.work:
        refs = repository.refs_under(work_ref(assignment.space, assignment.task, ""))
        others = {ref: commit for ref, commit in refs.items() if commit != head}
        same = (ref for ref, commit in others.items() if not repository.changed_files(commit, head))
        repository.update_refs(*(f"delete {ref}" for ref in same))


def rescue(folder: Folder) -> None:
    """Before a kept folder is removed or passed over, put the agent's own commits and stashes under refs of ours."""
    folder.disarm()
    agent = AgentGit(folder.repository, folder.top)
    if folder.assignment and agent.exists:
        with contextlib.suppress(Refused):  # a damaged clone must not stop its removal, or the task's run
            commits = {*agent.branches(), *agent.stashes(), *filter(None, [agent.head()])}
            own = [commit for commit in commits if not folder.repository.has(commit)]
            agent.copy_out(own, dropped_refs(folder.assignment))


def _stage_files(folder: Folder, assignment: Assignment, made: set[str]) -> tuple[list[str], list[str]]:
    """Gives the reasons why some cannot land, and the paths that git ignores."""
    checkout = folder.checkout
    if assignment.saved or assignment.kept:
        checkout.git("read-tree", "--reset", assignment.start)  # an earlier save staged its files
    submodules.unstage_replaced(checkout)
    changed, new, ignored = checkout.status()
    new = [path for path in new if "__pycache__/" not in path]  # running the check leaves these
    paths = [path for path in (*changed, *new) if path not in made and not folder.repository.is_own(path)]
    repositories = [path for path in paths if path.endswith("/")]
    checkout.stage([path for path in paths if not path.endswith("/") and path not in assignment.rewritten])
    for path in assignment.rewritten.keys() & set(paths):
        _stage_without_setup(checkout, path, assignment.rewritten[path])
    return submodules.stage(checkout, assignment.submodules, repositories), ignored


def _stage_without_setup(checkout: Checkout, path: str, by_setup: str) -> None:
    """Stage the agent's change to a tracked file that `setup` rewrote. Where the two overlap, the agent's file is taken."""
    if (now := checkout.store_file(path)) == by_setup:
        return
    entries = checkout.listed("ls-files", "--stage", "--", path)
    checkout.stage([path])
    if not (now and by_setup and entries):
        return
    mode, original = checkout.listed("ls-files", "--stage", "--", path)[0].split()[0], entries[0].split()[1]
    with tempfile.TemporaryDirectory() as scratch:
        names = [os.path.join(scratch, name) for name in ("agent", "setup", "original")]
        for name, blob in zip(names, (now, by_setup, original), strict=True):
            shutil.move(os.path.join(checkout.top, checkout.git("unpack-file", blob)), name)
        if not git.attempt(scratch, "merge-file", "--quiet", "--ours", *names).returncode:
            merged = checkout.git("hash-object", "-w", "--no-filters", names[0])
            checkout.stage_objects([(mode, merged, path)])


def _follow_agents_index(folder: Folder, agent: AgentGit, made: set[str]) -> None:
    """Ignored files are in the work if the agent added them by force, and out of it if it untracked them."""
    ours = set(folder.checkout.listed("ls-files", "--cached", "--ignored", "--exclude-standard"))
    if (theirs := agent.tracked_though_ignored()) is None:
        return
    added = (path for path in sorted(theirs - ours - made) if not folder.repository.is_own(path))
    folder.checkout.stage([path for path in added if not os.path.isdir(os.path.join(folder.top, path))])
    folder.checkout.stage(sorted(ours - theirs), remove=True)


def _move_refs(
    repository: Repository, assignment: Assignment, head: str | None, *, has_earlier: bool
) -> None:
    """Earlier work to which the new commit does not lead stays under a ref of its own."""
    space, task = assignment.space, assignment.task
    old = {commit for commit in (assignment.earlier, assignment.work) if commit and commit != head}
    dropped = set() if has_earlier else old & {assignment.earlier or ""} if head else old
    updates = [f"update {work_ref(space, task, head)} {head}"] if head else []
    updates += [f"update {dropped_refs(assignment)}{commit[:12]} {commit}" for commit in dropped]
    if updates:
        repository.update_refs(*updates, *(f"delete {work_ref(space, task, commit)}" for commit in old))
