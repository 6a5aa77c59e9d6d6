"""The landed work that the person has not merged, and how they can."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import git
from ..git.merged import tasks_named_in
from ..git.repository import Repository
from ..landing import following, own_commits
from ..landing.branch_settings import BranchSettings
from ..landing.landing_branch import LandingBranch
from ..landing.own_commits import OwnCommit
from ..model.errors import Refused
from ..model.evidence import Level
from ..model.forge import PullRequest
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from ..tasks.context import Context
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork


class Merge(NamedTuple):
    """How a landing branch gets into the person's branch."""

    branch: str
    tip: str
    switch_to: str | None  # the person's branch, unless it is checked out
    is_behind: bool  # whether it lacks commits of theirs, beside which its work is yet to be checked

    def command(self, program: str) -> str:
        steps = [
            self.switch_to and f"git switch {shlex.quote(self.switch_to)}",
            self.is_behind and f"{program} land",
            f"git merge {shlex.quote(self.branch)}",
        ]
        return " && ".join(step for step in steps if step)


class Unmerged(NamedTuple):
    task: Task
    submission: Submission
    commit: str  # as the branch now has it
    merge: Merge
    pull_request: PullRequest | None = None  # an open one that offers it
    caution: str = ""  # why the person may not want it, or must not leave it out

    @property
    def is_revert(self) -> bool:
        """Then the commit takes the submission's work out."""
        return self.submission.state == SubmissionState.REVERTED

    @property
    def is_to_be_read(self) -> bool:
        return bool(self.caution) or self.submission.level != Level.PROVEN

    def to_json(self) -> dict[str, Any]:
        work = self.submission
        named = {"task": self.task.id, "title": self.task.title, "commit": self.commit}
        return named | {
            "branch": self.merge.branch,
            "caution": self.caution or None,
            "level": work.level,
            "note": work.note,
            "files": list(work.files),
            "evidence": work.evidence_lines,
            "pull_request": self.pull_request and self.pull_request.url,
        }


def catch_up(context: Context, last: Submission) -> None:
    """Fetch what other hosts have landed, up to this work."""
    if context.project.settings.queue.remote and git.commit_of(context.project.worktree):
        try:
            LandingBranch(context, last.branch, "status").catch_up(last.commit or "")
        except Refused as refusal:
            context.engine.warn(f"{last.branch} may lack what other hosts have landed. {refusal.message}")


def of(context: Context, last: Submission) -> list[Unmerged]:
    """The least proven comes first. `last` is landed work whose branch is to be looked at too."""
    if not (head := git.commit_of(context.project.worktree)):
        return []
    repository = Repository(context.project, ())
    branches = dict.fromkeys([*following.usual_branches(repository), last.branch])
    found = [each for branch in branches for each in _on(context, repository, branch, head)]
    return sorted(found, key=lambda each: (not each.caution, list(Level).index(each.submission.level)))


def _on(context: Context, repository: Repository, branch: str, head: str) -> list[Unmerged]:
    """What neither the checkout has, nor the branch for which the work was done."""
    if not (tip := repository.tip(branch)) or not (own := own_commits.between(repository, tip, head)):
        return []
    lacking = own_commits.not_taken(repository, own, head)
    if switch_to := BranchSettings(context.project, branch).source_elsewhere():
        head = repository.tip(switch_to) or head
        lacking = own_commits.not_taken(repository, lacking, head)
    merge = Merge(branch, tip, switch_to, following.is_usual(branch) and not repository.contains(tip, head))
    return _with_work(context.without_board(), lacking, merge)


@reads
def _with_work(uow: UnitOfWork, commits: list[OwnCommit], merge: Merge) -> list[Unmerged]:
    by_task: dict[str, list[OwnCommit]] = defaultdict(list)
    for each in commits:
        # A squash, which another host's person may have made, holds the work of several tasks.
        for task_id in dict.fromkeys([each.reverts] if each.reverts else tasks_named_in(each.message)):
            by_task[task_id].append(each)
    pulls = [pull for pull in uow.forge.pull_requests() if pull.state == "open" and pull.url]
    offered = {task_id: pull for pull in pulls for task_id in (pull.tasks if pull.trunk else pull.carries)}
    found = [
        Unmerged(task, work, commit, merge, offered.get(task.id), caution)
        for task in uow.tasks.many(list(by_task))
        for commit, work, caution in _paired(by_task[task.id], uow.submissions.of_task(task.id))
    ]
    order = {each.commit: number for number, each in enumerate(commits)}
    return sorted(found, key=lambda each: order[each.commit])


def _paired(commits: list[OwnCommit], offers: list[Submission]) -> Iterator[tuple[str, Submission, str]]:
    """One task's commits, each with its submission and a caution. A replay gives them other ids, in the same order."""
    last_revert = max((at for at, each in enumerate(commits) if each.reverts), default=-1)
    landed = [each for each in offers if each.is_on_branch]
    for each, work in zip(reversed(commits[last_revert + 1 :]), reversed(landed), strict=False):
        is_rejected = work.rejection and work == landed[-1]
        yield (
            each.commit,
            work,
            f"{work.judge} rejected it after it had landed: {work.rejection}" if is_rejected else "",
        )
    reverted = [each for each in offers if each.state == SubmissionState.REVERTED]
    if last_revert >= 0 and len(reverted) > sum(not each.reverts for each in commits[:last_revert]):
        yield commits[last_revert].commit, reverted[-1], "This takes out work that you have merged."
