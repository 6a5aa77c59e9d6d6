"""The worktrees that outlast their runs."""

import os
import re
from typing import Any, NamedTuple

from .. import git
from ..config.project import worktree_name
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..model.task import Task
from ..tracker import runs, sessions, transactions
from ..tracker.context import Context
from ..tracker.unit_of_work import UnitOfWork

SWEEP = "sweep"  # the lock under which a worktree is judged unused and removed


class Leftover(NamedTuple):
    worktree: Worktree
    task_id: str
    task: Task | None
    has_work: bool

    def to_json(self) -> dict[str, Any]:
        title = self.task.title if self.task else "(deleted)"
        where = {"path": self.worktree.path, "branch": self.worktree.branch}
        return {"id": self.task_id, "title": title, **where, "unlanded": self.has_work}


def repository_of(context: Context) -> Repository:
    return Repository(context.project, sessions.workspaces(context))


def _idle(context: Context, repository: Repository, tip: str) -> list[Leftover]:
    """This space's worktrees that no run is using. Needs the sweep lock."""

    def look(uow: UnitOfWork) -> list[tuple[str, Task | None]]:
        ids = [name[:8] for name in repository.names() if name == worktree_name(context.space, name[:8])]
        tasks = [(task_id, uow.tasks.get(task_id)) for task_id in ids if re.fullmatch(r"T-\w{6}", task_id)]
        return [(task_id, task) for task_id, task in tasks if not (task and runs.is_running(uow, task.id))]

    found = []
    for task_id, task in transactions.read(context, look):
        worktree = Worktree(repository, worktree_name(context.space, task_id))
        landed = task.proof.value if task and task.proof and task.proof.kind == "commit" else None
        found.append(Leftover(worktree, task_id, task, worktree.has_work(tip, landed)))
    return found


def sweep(context: Context, repository: Repository, tip: str) -> list[Leftover]:
    """Remove the idle worktrees that have nothing unlanded, and give the others."""
    with repository.locked(SWEEP):
        found = _idle(context, repository, tip)
        for leftover in found:
            if not leftover.has_work:
                leftover.worktree.remove()
    return [leftover for leftover in found if leftover.has_work]


def listed(context: Context, branch: str) -> list[Leftover]:
    if not os.path.isdir(context.project.worktrees):
        return []
    repository = repository_of(context)
    with repository.locked(SWEEP):
        return _idle(
            context, repository, repository.tip(branch) or git.run(repository.root, "rev-parse", "HEAD")
        )


def remove(context: Context, leftover: Leftover) -> str | None:
    """Remove it unless a run has taken it up since. Gives its last commit, from which git can bring it back."""
    repository = repository_of(context)
    with repository.locked(SWEEP):
        if transactions.read(
            context, lambda uow: (task := uow.tasks.get(leftover.task_id)) and runs.is_running(uow, task.id)
        ):
            return None
        last = repository.tip(leftover.worktree.branch)
        leftover.worktree.remove()
    return last or ""
