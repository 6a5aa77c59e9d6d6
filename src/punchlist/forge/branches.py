"""The branch that a pull request is made from: the landing branch, or a part of it that is checked again."""

from collections.abc import Sequence
from threading import Event

from ..landing import own_commits
from ..landing.landing_branch import LandingBranch
from ..landing.own_commits import OwnCommit
from ..model.check_run import Purpose
from ..model.errors import Code, Refused, some
from ..model.task import Task
from ..tasks.context import Context


def missing_from(landing: LandingBranch, tip: str, other: str) -> list[OwnCommit]:
    """The commits of `tip` whose work the other commit has in no form, oldest first."""
    return own_commits.not_taken(
        landing.repository, own_commits.between(landing.repository, tip, other), other
    )


def part(context: Context, landing: LandingBranch, start: str, tasks: Sequence[Task]) -> str:
    """`start`, with the landed commits of these tasks that it lacks."""
    ids = {task.id for task in tasks}
    wanted = [
        each
        for each in missing_from(landing, landing.tip(), start)
        if each.task in ids or each.reverts in ids
    ]
    if (top := replayed(landing, wanted, start)) != start:
        require_passing(context, landing, top, [task for task in tasks if task.state == "done"])
    return top


def replayed(landing: LandingBranch, commits: Sequence[OwnCommit], start: str) -> str:
    if not commits:
        return start
    with landing.folders.borrowed("merge") as folder:
        done = own_commits.replay(folder, commits, start, {})
    for each in (each for each in commits if each.commit in done.conflicts):
        raise Refused(
            Code.MERGE_CONFLICT,
            f"Without the other landed work, {each.name} conflicts in {some(done.conflicts[each.commit])}. "
            "Name the tasks that it builds on too, and push any commits of yours that it needs.",
        )
    return done.top(start)


def require_passing(context: Context, landing: LandingBranch, commit: str, tasks: Sequence[Task]) -> None:
    """A parent that was done by its subtasks had no check to pass."""
    settings, cancel = landing.context.project.settings, context.cancel or Event()
    named = ((settings.check_for(task.check), task) for task in tasks if task.proof and task.proof.check)
    runs = {
        (check, None if settings.check_named(check).shared else task.id): task
        for check, task in named
        if check
    }

    for (check, _), task in runs.items():
        if (ran := landing.checker.run_until_passed(commit, check, task, Purpose.BRANCH, cancel)).failure:
            raise Refused(
                Code.CHECK_FAILED, f"Nothing was pushed. Without the other landed work, the {ran.report}"
            )
