"""The branch that a pull request is made from: the landing branch, or a part of it that is checked again."""

from collections.abc import Sequence
from threading import Event

from ..landing import own_commits
from ..landing.checking import with_reruns
from ..landing.landing_site import LandingSite
from ..landing.own_commits import OwnCommit
from ..model.errors import Code, Refused, some
from ..model.task import Task
from ..tasks.context import Context


def missing_from(site: LandingSite, tip: str, other: str) -> list[OwnCommit]:
    """The commits of `tip` whose work the other commit has in no form, oldest first."""
    return own_commits.not_taken(site.repository, own_commits.between(site.repository, tip, other), other)


def part(context: Context, site: LandingSite, start: str, tasks: Sequence[Task]) -> str:
    """`start`, with the landed commits of these tasks that it lacks."""
    ids = {task.id for task in tasks}
    wanted = [
        each
        for each in missing_from(site, site.branch.tip(), start)
        if each.task in ids or each.reverts in ids
    ]
    top = start
    with site.folders.borrowed("merge") as folder:
        folder.checkout.reset(start)
        tree = folder.checkout.tree()
        for each in wanted:
            if conflicts := folder.checkout.apply(each.commit):
                raise Refused(
                    Code.MERGE_CONFLICT,
                    f"Without the other landed work, {each.name} conflicts in {some(conflicts)}. Name the tasks that it "
                    "builds on too, or none.",
                )
            before, tree = tree, folder.checkout.tree()
            top = each.copy(site.repository, tree, top) if tree != before else top
    if top != start:
        _require_passing(context, site, top, [task for task in tasks if task.state == "done"])
    return top


def _require_passing(context: Context, site: LandingSite, commit: str, tasks: Sequence[Task]) -> None:
    """A parent that was done by its subtasks had no check to pass."""
    settings, cancel = context.project.settings, context.cancel or Event()
    named = ((settings.check_for(task.check), task) for task in tasks if task.proof and task.proof.check)
    runs = {
        (check, None if settings.check_named(check).shared else task.id): task
        for check, task in named
        if check
    }

    def failure_of(check: str, task: Task) -> str | None:
        return with_reruns(
            lambda: site.checker.run(commit, check, task, cancel, may_land=False), site.settings.reruns
        ).failure

    for (check, _), task in runs.items():
        if failure := failure_of(check, task):
            raise Refused(
                Code.CHECK_FAILED, f"Nothing was pushed. Without the other landed work, the {failure}"
            )
