"""Noticing landed work that the person has taken out with git, or has put back."""

from collections.abc import Callable, Iterable, Sequence

from .. import git
from ..git import history, merged
from ..git.merged import Place
from ..model.event import Action
from ..model.proof import Verdict
from ..model.submission import Submission
from ..store.tasks import Where
from ..tasks import sessions
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import own_commits
from .branch_settings import DETACHED
from .landing_branch import LandingBranch
from .own_commits import SQUASHED
from .verification import TAKEN_OUT


def note(branch: LandingBranch, last: str | None, head: str) -> None:
    """Mark the tasks whose work the person's new commits take out as decayed, and those whose work is back as sound."""
    root = branch.repository.root
    new = history.log(root, [head, f"^{last}"], "--ignore-missing") if last else []
    squashes = [each for each in new if merged.is_squash(each.message)]
    undone = [commit for each in squashes for commit in merged.reverts_named_in(root, each.message)]
    touched = _paths(each for each in new if not merged.tasks_named_in(each.message))
    touched |= _paths(history.log(root, undone, "--no-walk") if undone else ())
    squashed: dict[str, set[str]] = {}  # the files of each task's squash
    for squash in squashes:
        squashed |= dict.fromkeys(merged.tasks_named_in(squash.message), _paths([squash]))

    def is_suspect(work: Submission) -> bool:
        is_left_out = work.task in squashed and squashed[work.task].isdisjoint(work.files)
        return is_left_out or not touched.isdisjoint(work.files)

    for space in sessions.space_names(branch.context.without_board()) if last else ():
        context = branch.context.in_space(space)
        if suspects := _maybe_reverted(context.without_board(), is_suspect if touched or squashed else None):
            out = _reverted_in(branch, suspects, head)
            # A look from another branch does not undo a revert on the one for which the work was done.
            for source in {each.source for each in suspects} - {branch.source, DETACHED}:
                if source and (theirs := git.commit_of(root, source)):
                    its = [each for each in suspects if each.source == source and each.is_taken_out]
                    out |= _reverted_in(branch, its, theirs)
            _mark_reverted(context, {each.task: each.task in out for each in suspects})


def _paths(commits: Iterable[history.Commit]) -> set[str]:
    return {change.new.path for each in commits for change in each.changes}


def _reverted_in(branch: LandingBranch, landed: Sequence[Submission], head: str) -> set[str]:
    """The tasks whose landed commits this history had, and took out. It may have had only a replay's copy of one."""
    repository = branch.repository
    tasks = {each.commit: each.task for each in landed if each.commit}
    originals = {each.identity: tasks[each.commit] for each in own_commits.named(repository, tasks)}
    if not originals:
        return set()
    for tip in filter(None, (f"--glob={SQUASHED}*", repository.tip(branch.name))):
        copies = (each for each in own_commits.between(repository, tip, head) if each.identity in originals)
        tasks |= {each.commit: originals[each.identity] for each in copies}
    places = merged.places(repository.root, list(tasks), head)
    return {tasks[commit] for commit, place in places.items() if place == Place.REVERTED}


@reads
def _maybe_reverted(uow: UnitOfWork, is_suspect: Callable[[Submission], bool] | None) -> list[Submission]:
    """The landed work of each done task that is suspect, or that has decayed."""
    decayed = {task.id for task in uow.tasks.page(Where("decayed"), "age")}
    landed = uow.submissions.landed() if is_suspect or decayed else []
    found = {each.task: each for each in landed if each.task in decayed or (is_suspect and is_suspect(each))}
    tasks = uow.tasks.many(list(found), Where("completed"))
    return [found[task.id] for task in tasks if task.proof and task.proof.value == found[task.id].commit]


@writes()
def _mark_reverted(uow: UnitOfWork, is_reverted: dict[str, bool]) -> None:
    for task in uow.tasks.many(list(is_reverted), Where("completed")):
        latest = uow.submissions.latest(task.id)
        if task.proof and latest and latest.is_taken_out != is_reverted[task.id]:
            uow.submissions.put(latest._replace(is_taken_out=is_reverted[task.id]), latest)
            sound: Verdict = "checked" if task.proof.exit_code == 0 else "found"
            proof = task.proof._replace(verdict="decayed" if is_reverted[task.id] else sound)
            uow.save(
                task,
                task._replace(proof=proof),
                Action.VERIFIED,
                reason=TAKEN_OUT if is_reverted[task.id] else None,
            )
