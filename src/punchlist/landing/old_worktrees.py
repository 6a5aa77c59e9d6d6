"""Taking over the linked worktrees in which release 0.1.0 kept unlanded work."""

import json
import os
import shutil

from .. import git
from ..config.git_layout import text_of
from ..config.project import worktree_name
from ..execution import submodules
from ..execution.agent_work import SAVED, work_ref
from ..execution.folders import Assignment, Folders
from ..git import clones
from ..git.repository import Repository
from ..model import lifecycle
from ..model.event import Action, Event
from ..model.run import UNCOUNTED, Outcome
from ..model.status import IN_PROGRESS
from ..model.submission import Submission, SubmissionState
from ..system.files import remove_tree
from ..tasks import queries, transitions
from ..tasks.context import Context
from ..tasks.transactions import writes
from ..tasks.unit_of_work import UnitOfWork
from ..workers import runs
from . import submissions
from .run_folders import RunFolders

_BRANCHES = "refs/heads/punchlist/task/"
_AFTER_EVERY_RUN = 2**62


def adopt(context: Context, repository: Repository, folders: Folders, branch: str) -> None:
    """Save each one's work as its task's, and queue it again if 0.1.0 had queued it."""
    home = context.project.worktrees
    names = {ref.removeprefix(_BRANCHES) for ref in repository.refs_under(_BRANCHES)}
    names.update(os.listdir(home) if os.path.isdir(home) else ())
    for name in sorted(names):
        task_id, top = name[:8], os.path.join(home, name)
        if not name.startswith("T-") or name != worktree_name(context.space, task_id):
            continue
        # A branch with no folder may belong to another project in this repository.
        is_ours = os.path.isdir(top) or queries.by_ids(context, [task_id])
        if is_ours and not runs.is_running(context, task_id):
            with context.engine.lock:  # against another dispatcher that is starting
                _adopt(context, repository, folders, branch, task_id, top)
    if os.path.isdir(checked_in := os.path.join(home, "queue")):
        _remove(repository, checked_in)


def _adopt(
    context: Context, repository: Repository, folders: Folders, branch: str, task_id: str, top: str
) -> None:
    old_branch = _BRANCHES + os.path.basename(top)
    has_files = os.path.isdir(top) and os.path.exists(f"{top}.ready")
    tip = repository.tip(branch) or git.run(repository.root, "rev-parse", "HEAD")
    start = git.commit_of(repository.root, old_branch)
    if has_files and not start:  # the agent has renamed its branch
        start = git.attempt(top, "--git-dir=.git", "rev-parse", "--verify", "-q", "HEAD").stdout.strip()
        if not start:
            return  # with nothing to compare its files with, it is left as it is
    if start:
        base = repository.git("merge-base", tip, start)
        assignment = Assignment(context.space, task_id, _AFTER_EVERY_RUN, base, start)
        if has_files:
            _save_files(context, folders, assignment, top)
        else:
            _save_branch(context, repository, assignment)
        head = assignment.work or base
        queued = _last_queued(queries.log(context, task_id)) if queries.by_ids(context, [task_id]) else None
        if queued and not assignment.kept:
            _queue_again(context, repository, queued, base, head)
        # After a crash with the folder half removed, the branch alone is adopted, so it must have it all.
        repository.update_refs(f"update {old_branch} {head}")
    _remove(repository, top)
    repository.update_refs(f"delete {old_branch}")


def _save_branch(context: Context, repository: Repository, assignment: Assignment) -> None:
    if repository.changed_files(assignment.base, assignment.start):
        head = assignment.work = repository.commit(f"{assignment.start}^{{tree}}", SAVED, assignment.base)
        repository.update_refs(f"update {work_ref(context.space, assignment.task, head)} {head}")
    submissions.keep_work(context, assignment.task, None, assignment.work)


def _save_files(context: Context, folders: Folders, assignment: Assignment, top: str) -> None:
    """Copy the worktree's files into a folder of ours, and save them as any run's."""
    with folders.borrowed("run") as folder:
        folder.check_out(assignment.start)
        remove_tree(folder.top)
        shutil.copytree(top, folder.top, symlinks=True)
        branches = {f"punchlist/task/{assignment.task}": assignment.start}
        clones.make(folder.top, folder.repository, folder.checkout.index, branches)
        for path, commit in folder.checkout.submodules().items():
            # Its repository goes with the old worktree. If it was changed, its files stay, and so does the folder.
            old = os.path.join(top, path)
            remove_tree(os.path.join(folder.top, path, ".git"))
            if (
                os.path.exists(os.path.join(old, ".git"))
                and not submodules.status(old)
                and git.commit_of(old) == commit
            ):
                clones.fill_submodules(folder.top, folder.repository.top, {path: commit})
        assignment.made = json.loads(text_of(f"{top}.ready") or "[]")
        folder.record(assignment)
        RunFolders(context, folders).save(folder)


def _last_queued(events: list[Event]) -> Event | None:
    """0.1.0's last step in landing finished work, if nothing came of it."""
    moves = (Action.QUEUED, Action.COMPLETED, Action.MOVED, Action.BLOCKED, Action.CANCELLED, Action.REOPENED)

    def is_judged(event: Event) -> bool:
        return event.action == Action.RUN_ENDED and event.detail["outcome"] not in (*UNCOUNTED, Outcome.LOST)

    steps = [event for event in events if event.action in moves or is_judged(event)]
    return steps[-1] if steps and steps[-1].action == Action.QUEUED else None


def _queue_again(context: Context, repository: Repository, queued: Event, base: str, head: str) -> None:
    branch, commit = queued.detail["branch"], queued.detail.get("commit")
    files = tuple(repository.changed_files(base, head))
    agent = queued.actor.rpartition("#")[0]
    draft = Submission(
        0, queued.subject, None, agent, branch, base, head, files, queued.detail.get("note", "")
    )
    if commit and repository.contains(f"refs/heads/{branch}", commit):
        draft = draft._replace(commit=commit, intent=commit)  # it had landed, and the queue records that
    elif context.project.settings.asks_for_review:
        draft = draft._replace(state=SubmissionState.CHECKING)
    _submit_without_run(context.as_actor(queued.actor), draft)


def _remove(repository: Repository, top: str) -> None:
    """In a project that was moved or copied, git's record of the worktree names the old place."""
    record = os.path.basename(text_of(top, ".git"))
    if not os.path.isdir(top):
        git.attempt(repository.root, "worktree", "remove", "--force", top)
    remove_tree(f"{top}.ready")
    remove_tree(top)
    if record:
        remove_tree(os.path.join(repository.git_folder, "worktrees", record))


@writes()
def _submit_without_run(uow: UnitOfWork, draft: Submission) -> None:
    if (task := uow.tasks.get(draft.task)) and task.ready:
        task = transitions.change(uow, task, {"status": IN_PROGRESS})
        submission = uow.submissions.put(draft._replace(id=uow.submissions.next_id(), created_at=uow.now))
        held = lifecycle.submit(task)._replace(work=None if draft.head == draft.base else draft.head)
        uow.save(task, held, Action.QUEUED, submission=submission.id, branch=draft.branch, note=draft.note)
