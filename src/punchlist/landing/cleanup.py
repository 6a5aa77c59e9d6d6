"""Finding and removing work that has not landed, spare folders and old logs."""

import os
import time
from collections.abc import Callable, Iterable

from ..config.project import worktree_name
from ..execution import saving
from ..execution.agent_work import WORK_REFS, task_of_ref
from ..execution.folders import Assignment, Folders
from ..git.repository import Repository
from ..model.dispatch import KeptWork
from ..model.policy import SUBMITTED_MODES
from ..model.task import Task
from ..tasks import queries
from ..tasks.context import Context
from ..workers import runs, transcripts
from . import submissions

LOG_DAYS = 30


def kept_work(context: Context, repository: Repository, folders: Folders) -> list[KeptWork]:
    """This space's unlanded work, less any that a run or the queue has."""
    refs = _unlanded_refs(context, repository)
    assignments = {name: each for name, each in folders.assignments().items() if each.space == context.space}
    ids = {
        *(task_of_ref(context.space, ref) or "" for ref in refs),
        *(each.task for each in assignments.values() if each.kept),
    }
    tasks = {task.id: task for task in queries.by_ids(context, sorted(ids))}
    found = []
    for task_id in sorted(ids):
        task = tasks.get(task_id)
        if _is_in_hand(context, task):
            continue
        its = [(ref, commit) for ref, commit in refs.items() if task_of_ref(context.space, ref) == task_id]
        ref, commit = next(
            (each for each in its if task and each[1] == task.work), its[0] if its else (None, None)
        )
        shown = (
            name
            for name, each in assignments.items()
            if each.task == task_id and (each.kept or each.work == commit)
        )
        path = next((os.path.join(folders.root, name) for name in shown), None)
        found.append(KeptWork(task_id, task.title if task else "(deleted)", path, ref, commit))
    return found


def remove(context: Context, repository: Repository, folders: Folders, task_id: str) -> bool:
    """Remove a task's unlanded work and its folder. False if a run or the queue has taken it up since."""
    if _is_in_hand(context, next(iter(queries.by_ids(context, [task_id])), None)):
        return False
    if not _remove_folders(
        folders, folders.names(), lambda each: bool(each and each.is_for(context.space, task_id))
    ):
        return False
    submissions.keep_work(context, task_id, None, None)
    refs = repository.refs_under(f"{WORK_REFS}{worktree_name(context.space, task_id)}/")
    repository.update_refs(*(f"delete {ref}" for ref in refs))
    return True


def remove_spare_folders(folders: Folders, among: Iterable[str]) -> None:
    """Those whose work is under a ref. They are made again when they are needed."""
    _remove_folders(folders, among, lambda each: not each or each.is_spare)


def prune_logs(context: Context) -> int:
    """Remove the logs and transcripts that are past their age. Gives the number of logs."""
    oldest, count = time.time() - LOG_DAYS * 86_400, 0
    logs, steps = (os.walk(context.project.in_folder(name)) for name in ("logs", transcripts.FOLDER))
    for folder, _, names in (*logs, *steps):
        for path in (os.path.join(folder, name) for name in names):
            if os.path.getmtime(path) < oldest:
                os.remove(path)
                count += path.endswith(".log")
        if names and not os.listdir(folder):
            os.rmdir(folder)
    return count


def _unlanded_refs(context: Context, repository: Repository) -> dict[str, str]:
    """This space's work refs and their commits. One that a crash left on landed work is deleted."""
    refs = {
        ref: commit
        for ref, commit in repository.refs_under(WORK_REFS).items()
        if task_of_ref(context.space, ref)
    }
    landed = submissions.heads(
        context.without_board(), {task_of_ref(context.space, ref) or "" for ref in refs}
    )
    if stale := [ref for ref, commit in refs.items() if commit in landed]:
        repository.update_refs(*(f"delete {ref}" for ref in stale))
    return {ref: commit for ref, commit in refs.items() if commit not in landed}


def _is_in_hand(context: Context, task: Task | None) -> bool:
    return bool(task and (task.hold in SUBMITTED_MODES or runs.is_running(context.without_board(), task.id)))


def _remove_folders(
    folders: Folders, among: Iterable[str], is_wanted: Callable[[Assignment | None], bool]
) -> bool:
    """False if one of them is in use."""
    assignments, all_removed = folders.assignments(), True
    for name in among:
        if not is_wanted(assignments.get(name)):
            continue
        if not (folder := folders.try_take(name)):
            all_removed = False
            continue
        try:
            if is_wanted(folder.assignment):
                if folder.assignment and folder.assignment.kept:
                    saving.rescue(folder)
                folder.remove()
        finally:
            folder.release()
    return all_removed
