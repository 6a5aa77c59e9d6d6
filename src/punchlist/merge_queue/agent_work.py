"""Putting a task's earlier work into a folder, and saving what an agent leaves there as one commit."""

import os
import shutil
import tempfile
from pathlib import Path
from threading import Event
from typing import NamedTuple

from .. import git
from ..config.project import worktree_name
from ..git.agent_git import AgentGit
from ..git.checkout import Checkout
from ..model.errors import Refused, some
from .folders import Folder, Occupant

WORK_REFS = "refs/punchlist/work/"
DROPPED_REFS = "refs/punchlist/dropped/"
SAVED = "Save the work so far"
# Git ends a conflict with the subject of the commit that it applied, so ours can be told from a test's fixture.
_OUR_MARKER = rf"^>>>>>>> .*({SAVED}|[0-9a-f]{{40}})"
_ANY_MARKER = "^(<<<<<<<|>>>>>>>) "


class Saved(NamedTuple):
    base: str
    head: str | None  # a commit on the base, or None if nothing was changed
    files: list[str]
    subjects: list[str]  # of the agent's own commits
    problem: str | None  # why it cannot land as it is, in words for the agent


def work_ref(space: str, task_id: str, commit: str) -> str:
    return f"{WORK_REFS}{worktree_name(space, task_id)}/{commit[:12]}"


def begin(folder: Folder, occupant: Occupant, branch: str, setup: str, cancel: Event) -> list[str]:
    """Make the folder ready for a run. Gives what the agent should know of it."""
    checkout, base, remarks = folder.checkout, occupant.base, []
    last = folder.occupant
    folder.record(None)
    folder.check_out(base, clean=not (last and (last.space, last.task) == (occupant.space, occupant.task)))
    if occupant.earlier:
        conflicts = checkout.apply(occupant.earlier)
        checkout.stage([*conflicts, *filter(None, (_note_on(folder.top, path) for path in conflicts))])
        occupant.start = folder.repository.commit(checkout.tree(), SAVED, base)
        checkout.set_head(occupant.start)
        remarks.append("The work of the earlier attempts is here, as the last commit.")
        if marked := _with_markers(folder, base, occupant.start, _OUR_MARKER):
            remarks.append(f"Others' work was merged in. Resolve the conflicts in: {some(marked, 50)}")
    folder.make_clone({f"punchlist/task/{occupant.task}": occupant.start, branch: base})
    if failure := folder.set_up(setup, cancel):
        if not occupant.earlier:
            raise Refused("setup_failed", f"the {failure}")
        remarks.append(f"With that work, the {failure}")

    rewritten, occupant.made = checkout.changes()
    occupant.rewritten = {path: _blob(checkout, path) for path in rewritten}
    if os.path.exists(os.path.join(folder.top, ".gitmodules")):
        occupant.submodules = {
            path: _status(os.path.join(folder.top, path)) for path in checkout.submodules()
        }
    occupant.clone = AgentGit(folder.repository, folder.top).signature()
    folder.record(occupant)
    return remarks


def _note_on(top: str, path: str) -> str | None:
    """Git puts no markers in a binary or deleted file, and one side would win unseen. So they go in a file beside it."""
    file = Path(top, path)
    if file.is_file() and f"({SAVED})".encode() in file.read_bytes():
        return None
    advice = f"Both sides changed or deleted {file.name}. Put that file right, then delete this one."
    file.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{file}.conflict").write_bytes(os.fsencode(f"<<<<<<< HEAD\n{advice}\n>>>>>>> ({SAVED})\n"))
    return f"{path}.conflict"


def save(folder: Folder) -> Saved:
    """Commit the folder's files, less the boards and what `setup` did, and put a ref of ours on that commit."""
    occupant, checkout, repository = folder.occupant, folder.checkout, folder.repository
    assert occupant
    agent = AgentGit(repository, folder.top)
    used_git = agent.exists and agent.signature() != occupant.clone
    if used_git:
        agent.recover()
    if occupant.saved or occupant.kept:
        checkout.git("read-tree", "--reset", occupant.start)  # an earlier save staged its files

    changed, new = checkout.changes()
    made = set(occupant.made)
    new = [path for path in new if path not in made and not repository.is_own(path)]
    changed = [path for path in changed if not repository.is_own(path)]
    checkout.stage(
        [path for path in (*changed, *new) if not path.endswith("/") and path not in occupant.rewritten]
    )
    for path in occupant.rewritten.keys() & set(changed):
        _stage_without_setup(checkout, occupant, path)
    if used_git:
        _follow_agents_index(folder, agent, made)
    doubts = _stage_submodules(folder, occupant, [path for path in new if path.endswith("/")])

    tree = checkout.tree()
    files = repository.changed_files(occupant.base, tree)
    head = repository.commit(tree, SAVED, occupant.base, *filter(None, [occupant.earlier])) if files else None
    subjects, marker = [], _OUR_MARKER if occupant.earlier else None
    if used_git:
        agents_head = agent.head()
        subjects = agent.subjects(agents_head, occupant.start) if agents_head else []
        doubts += _doubts_from_git(occupant, agent, agents_head, files)
        marker = _ANY_MARKER if agent.has_merged() else marker
    marked = _with_markers(folder, occupant.base, head, marker) if head and marker else []

    old = {occupant.earlier, occupant.work} - {None, head}
    if head or old:
        repository.update_refs(
            *([f"update {work_ref(occupant.space, occupant.task, head)} {head}"] if head else []),
            # The new commit leads to the earlier one. Without a new one, the agent has dropped that work.
            *(f"update {_dropped(occupant)}{commit[:12]} {commit}" for commit in old if commit and not head),
            *(f"delete {work_ref(occupant.space, occupant.task, commit)}" for commit in old if commit),
        )
    occupant.kept, occupant.work = bool(doubts), head
    problems = [
        *doubts,
        *([f"Conflict markers are left. Resolve the conflicts in: {some(marked, 50)}"] if marked else []),
    ]
    return Saved(occupant.base, head, files, subjects, "\n".join(problems) or None)


def rescue(folder: Folder) -> None:
    """Before a kept folder is removed, put the agent's own commits and stashes under refs of ours."""
    agent = AgentGit(folder.repository, folder.top)
    if folder.occupant and agent.exists:
        branches = agent.git("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        commits = {*branches, *agent.stashes(), *filter(None, [agent.head()])}
        agent.copy_out(
            [commit for commit in commits if not folder.repository.has(commit)], _dropped(folder.occupant)
        )


def _dropped(occupant: Occupant) -> str:
    return f"{DROPPED_REFS}{worktree_name(occupant.space, occupant.task)}/"


def _with_markers(folder: Folder, base: str, commit: str, marker: str) -> list[str]:
    """The files in which the commit has more of these markers than the base."""
    touched = folder.repository.changed_files(base, commit, f"-G{marker}")

    def counts(revision: str) -> dict[str, int]:
        arguments = (
            "grep",
            "-z",
            "--count",
            "-E",
            marker,
            revision,
            "--",
            *(f":(literal){path}" for path in touched[:500]),
        )
        lines = git.attempt(folder.repository.top, *arguments).stdout.splitlines()
        return {
            name.partition(":")[2]: int(number)
            for name, _, number in (line.rpartition("\0") for line in lines)
        }

    before, after = (counts(base), counts(commit)) if touched else ({}, {})
    return [path for path, number in after.items() if number > before.get(path, 0)]


def _blob(checkout: Checkout, path: str) -> str:
    whole = os.path.join(checkout.top, path)
    return (
        checkout.git("hash-object", "-w", "--", path)
        if os.path.isfile(whole) and not os.path.islink(whole)
        else ""
    )


def _stage_without_setup(checkout: Checkout, occupant: Occupant, path: str) -> None:
    """Stage the agent's change to a tracked file that `setup` rewrote. Where the two overlap, the agent's file is taken."""
    by_setup, now = occupant.rewritten[path], _blob(checkout, path)
    if now == by_setup:
        return
    mode, original, _ = checkout.listed("ls-files", "--stage", "--", path)[0].split(maxsplit=2)
    checkout.stage([path])
    if not (now and by_setup):
        return
    with tempfile.TemporaryDirectory() as scratch:
        names = [os.path.join(scratch, name) for name in ("agent", "setup", "original")]
        for name, blob in zip(names, (now, by_setup, original), strict=True):
            shutil.move(os.path.join(checkout.top, checkout.git("unpack-file", blob)), name)
        if not git.attempt(scratch, "merge-file", "--quiet", "--ours", *names).returncode:
            checkout.stage_objects(
                [(mode, checkout.git("hash-object", "-w", "--no-filters", names[0]), path)]
            )


def _follow_agents_index(folder: Folder, agent: AgentGit, made: set[str]) -> None:
    """Ignored files are in the work if the agent added them by force, and out of it if it untracked them."""
    ours = set(folder.checkout.listed("ls-files", "--cached", "--ignored", "--exclude-standard"))
    theirs = agent.tracked_though_ignored()
    added = (path for path in sorted(theirs - ours - made) if not folder.repository.is_own(path))
    folder.checkout.stage([path for path in added if not os.path.isdir(os.path.join(folder.top, path))])
    folder.checkout.stage(sorted(ours - theirs), remove=True)


def _doubts_from_git(occupant: Occupant, agent: AgentGit, head: str | None, files: list[str]) -> list[str]:
    """The reasons to think that the folder's files are not the agent's whole work."""
    if operation := agent.stopped_operation():
        return [f"A git {operation} was left stopped. Finish it, or abort it."]
    doubts = []
    if not head or not agent.contains(head, occupant.base):
        doubts.append(
            f"HEAD has moved away from the work: it no longer has {occupant.base[:12]}, which the work must stand on."
        )
    stashes = [commit for commit in agent.stashes() if commit not in occupant.reported]
    behind = [
        commit
        for commit in agent.commits_left_behind(head, occupant.start, occupant.base)
        if commit not in occupant.reported
        and not set(agent.files_changed_by(commit, occupant.base)) <= set(files)
    ]
    agent.copy_out([*stashes, *behind], _dropped(occupant))
    occupant.reported += [*stashes, *behind]
    if stashes:
        doubts.append("Some work is still in the git stash. Pop it if it belongs to the task.")
    if behind:
        names = some(commit[:12] for commit in behind)
        doubts.append(
            f"HEAD has moved away from work that was committed, in {names}. Bring it back if it belongs to the task."
        )
    return doubts


def _status(submodule: str) -> str:
    if not os.path.exists(os.path.join(submodule, ".git")):
        return " ".join(sorted(os.listdir(submodule))) if os.path.isdir(submodule) else ""
    return git.attempt(submodule, "status", "--porcelain").stdout


def _stage_submodules(folder: Folder, occupant: Occupant, new_repositories: list[str]) -> list[str]:
    """Stage the submodules that moved to a published commit. Any other change in a repository cannot land."""
    checkout, doubts = folder.checkout, []
    if not occupant.submodules and not new_repositories:
        return []
    listed = git.attempt(
        folder.top, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"
    ).stdout
    declared = {entry.partition("\n")[2] for entry in listed.split("\0")}
    if nested := [path for path in new_repositories if path.rstrip("/") not in declared]:
        doubts.append(
            f"The files in {some(nested)} cannot land, since that is a git repository of its own. "
            "Remove its .git, or make it a submodule."
        )
    recorded = checkout.submodules()
    for path in sorted({*recorded, *(path.rstrip("/") for path in new_repositories if path not in nested)}):
        inner = os.path.join(folder.top, path)
        head = git.commit_of(inner) if os.path.exists(os.path.join(inner, ".git")) else None
        status = _status(inner)
        if not os.path.isdir(inner):
            checkout.stage([path], remove=True)
        elif status and status != occupant.submodules.get(path):
            doubts.append(
                f"The edits in the submodule {path} cannot land. "
                "Undo them, or ask a person to make them in its own repository."
            )
        elif head and head != recorded.get(path):
            if git.run(inner, "for-each-ref", "--count=1", f"--contains={head}", "refs/remotes"):
                checkout.stage_objects([("160000", head, path)])
            else:
                doubts.append(
                    f"The submodule {path} is at {head[:12]}, which only this folder has. Undo that, or ask a person."
                )
    return doubts
