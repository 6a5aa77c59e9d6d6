"""The worktrees that outlast their runs."""

import os
import re
import zlib
from typing import Any, NamedTuple

from ..host import git
from ..host.project import DEFAULT_WORKSPACE
from ..model.task import Task
from ..tracker import runs
from ..tracker.desk import SESSION, Desk
from ..tracker.unit import Unit
from .repository import Repository, Worktree

QUEUE = "queue"  # the worktree in which a landing is checked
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


def repository_of(desk: Desk) -> Repository:
    stored = desk.read(lambda unit: unit.shelf.space_names())
    spaces = dict.fromkeys((DEFAULT_WORKSPACE, desk.space, *stored))
    return Repository(desk.project, [space for space in spaces if not space.startswith(SESSION)])


def name_of(space: str, task_id: str) -> str:
    """For a folder and a branch. No user's text goes into it."""
    return task_id if space == DEFAULT_WORKSPACE else f"{task_id}-{zlib.crc32(space.encode()):08x}"


def exists(desk: Desk, task: Task) -> bool:
    return os.path.isdir(os.path.join(desk.project.folder, "worktrees", name_of(desk.space, task.id)))


def idle(desk: Desk, repository: Repository, tip: str) -> list[Leftover]:
    """This space's worktrees that no run is using. Needs the sweep lock."""

    def look(unit: Unit) -> list[tuple[str, Task | None]]:
        ids = [name[:8] for name in repository.names() if name == name_of(desk.space, name[:8])]
        tasks = [(task_id, unit.tasks.get(task_id)) for task_id in ids if re.fullmatch(r"T-\w{6}", task_id)]
        return [(task_id, task) for task_id, task in tasks if not (task and runs.is_running(unit, task))]

    found = []
    for task_id, task in desk.read(look):
        worktree = Worktree(repository, name_of(desk.space, task_id))
        landed = task.proof.value if task and task.proof and task.proof.kind == "commit" else None
        found.append(Leftover(worktree, task_id, task, worktree.has_work(tip, landed)))
    return found


def sweep(desk: Desk, repository: Repository, tip: str) -> list[Leftover]:
    """Remove the idle worktrees that have nothing unlanded, and give the others."""
    with repository.locked(SWEEP):
        found = idle(desk, repository, tip)
        for leftover in found:
            if not leftover.has_work:
                leftover.worktree.remove()
    return [leftover for leftover in found if leftover.has_work]


def listed(desk: Desk, branch: str) -> list[Leftover]:
    if not os.path.isdir(os.path.join(desk.project.folder, "worktrees")):
        return []
    repository = repository_of(desk)
    with repository.locked(SWEEP):
        return idle(desk, repository, repository.tip(branch) or git.run(repository.root, "rev-parse", "HEAD"))


def remove(desk: Desk, leftover: Leftover) -> str | None:
    """Remove it unless a run has taken it up since. Gives its last commit, from which git can bring it back."""
    repository = repository_of(desk)
    with repository.locked(SWEEP):
        if desk.read(lambda unit: (task := unit.tasks.get(leftover.task_id)) and runs.is_running(unit, task)):
            return None
        last = repository.tip(leftover.worktree.branch)
        leftover.worktree.remove()
    return last or ""
