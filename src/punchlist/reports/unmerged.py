"""The landed work that the person's checkout lacks."""

from typing import Any, NamedTuple

from .. import git
from ..git.repository import Repository
from ..landing import own_commits, ownership
from ..model.evidence import Level
from ..model.forge import PullRequest
from ..model.submission import Submission
from ..model.task import Task
from ..tasks.context import Context
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork


class Unmerged(NamedTuple):
    task: Task
    submission: Submission
    commit: str  # as the branch now has it
    branch: str
    pull_request: PullRequest | None = None  # an open one that offers it

    def to_json(self) -> dict[str, Any]:
        work = self.submission
        named = {"task": self.task.id, "title": self.task.title, "commit": self.commit, "branch": self.branch}
        return named | {
            "level": work.level,
            "note": work.note,
            "files": list(work.files),
            "evidence": work.evidence_lines,
            "pull_request": self.pull_request and self.pull_request.url,
        }


def of(context: Context, last_branch: str) -> list[Unmerged]:
    """The least proven comes first. `last_branch` is where work last landed."""
    project = context.project
    if not (head := git.commit_of(project.worktree)):
        return []
    repository, usual, found = Repository(project, ()), ownership.usual_name(context), list[Unmerged]()
    for branch in dict.fromkeys([usual] if last_branch.startswith("punchlist") else [usual, last_branch]):
        own = own_commits.between(repository, tip, head) if (tip := repository.tip(branch)) else []
        lacking = own_commits.not_taken(repository, own, head) if own else []
        found += _with_work(
            context.without_board(), [(each.task, each.commit) for each in lacking if each.task], branch
        )
    return sorted(found, key=lambda each: list(Level).index(each.submission.level))


@reads
def _with_work(uow: UnitOfWork, commits: list[tuple[str, str]], branch: str) -> list[Unmerged]:
    """A commit that was replayed has another id than its submission names. A task's commits are in the same order."""
    tasks = {task.id: task for task in uow.tasks.many([task_id for task_id, _ in commits])}
    landed = {
        task_id: [each for each in uow.submissions.of_task(task_id) if each.is_on_branch] for task_id in tasks
    }
    pulls = [pull for pull in uow.forge.pull_requests() if pull.state == "open" and pull.url]
    offered = {task_id: pull for pull in pulls for task_id in (pull.tasks if pull.trunk else pull.carries)}
    found = [
        Unmerged(tasks[task_id], landed[task_id].pop(), commit, branch, offered.get(task_id))
        for task_id, commit in reversed(commits)
        if landed.get(task_id)
    ]
    return found[::-1]
