"""Taking over the linked worktrees in which release 0.1.0 kept unlanded work."""

import json
import os
import shutil

from .. import git
from ..config.git_layout import text_of
from ..config.project import worktree_name
from ..git.repository import Repository
from ..model.event import Action, Event
from ..model.run import UNCOUNTED, Outcome
from ..model.submission import Submission
from ..system.files import remove_tree
from ..tracker import queries, runs, submissions
from ..tracker.context import Context
from .agent_work import SAVED, work_ref
from .folders import Folders, Occupant
from .run_folders import RunFolders


def adopt(context: Context, repository: Repository, folders: Folders, branch: str) -> None:
    """Save each one's work as its task's, and queue it again if 0.1.0 had queued it."""
    home = context.project.worktrees
    for name in sorted(os.listdir(home)) if os.path.isdir(home) else ():
        task_id, top = name[:8], os.path.join(home, name)
        is_old = (
            name.startswith("T-") and name == worktree_name(context.space, task_id) and os.path.isdir(top)
        )
        if is_old and not runs.is_running(context, task_id):
            with context.engine.lock:  # against another dispatcher that is starting
                if os.path.isdir(top):
                    _adopt(context, repository, folders, branch, task_id, top)
    if os.path.isdir(checked_in := os.path.join(home, "queue")):
        _remove(repository, checked_in)


def _adopt(
    context: Context, repository: Repository, folders: Folders, branch: str, task_id: str, top: str
) -> None:
    old_branch = f"punchlist/task/{os.path.basename(top)}"
    tip = repository.tip(branch) or git.run(repository.root, "rev-parse", "HEAD")
    if start := repository.tip(old_branch):
        base = repository.git("merge-base", tip, start)
        if os.path.exists(f"{top}.ready"):
            head = _save_files(context, folders, Occupant(context.space, task_id, 2**62, base, start), top)
        else:
            head = (
                repository.commit(f"{start}^{{tree}}", SAVED, base)
                if repository.changed_files(base, start)
                else None
            )
            repository.update_refs(
                *([f"update {work_ref(context.space, task_id, head)} {head}"] if head else [])
            )
            submissions.keep_work(context, task_id, None, head)
        if queries.by_ids(context, [task_id]) and (queued := _last_queued(queries.log(context, task_id))):
            _queue_again(context, repository, queued, base, head or base)
    _remove(repository, top)
    repository.update_refs(f"delete refs/heads/{old_branch}")


def _save_files(context: Context, folders: Folders, occupant: Occupant, top: str) -> str | None:
    """Copy the worktree's files into a folder of ours, and save them as any run's."""
    with folders.borrowed("run") as folder:
        folder.check_out(occupant.start)
        remove_tree(folder.top)
        shutil.copytree(top, folder.top, symlinks=True)
        remove_tree(os.path.join(folder.top, ".git"))
        folder.make_clone({f"punchlist/task/{occupant.task}": occupant.start})
        occupant.made = json.loads(text_of(f"{top}.ready") or "[]")
        folder.record(occupant)
        return RunFolders(context, folders).save(folder).head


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
    if commit and repository.contains(
        f"refs/heads/{branch}", commit
    ):  # it had landed, and the queue records that
        draft = draft._replace(commit=commit, intent=commit)
    submissions.submit_without_run(context.as_actor(queued.actor), draft)


def _remove(repository: Repository, top: str) -> None:
    """In a project that was moved or copied, git's record of the worktree names the old place."""
    record = os.path.basename(text_of(top, ".git"))
    remove_tree(f"{top}.ready")
    remove_tree(top)
    if record:
        remove_tree(os.path.join(repository.git_folder, "worktrees", record))
