"""The home page, which is the morning's report: what needs a person, what to read, and how to merge."""

from .... import git
from ....board import notices, offers
from ....dispatch import decisions
from ....landing import merging, reviews, set_aside
from ....model import spending
from ....model.errors import Code, Refused, counted
from ....model.need import first_of_each_kind
from ....reports import status
from ....reports.summary_text import landing_summary_lines
from ....tasks import queries
from ....tasks.context import Context
from ....tasks.queries import Filter
from .. import last_visit, templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_NEEDS_SHOWN = 50
_UNMERGED_SHOWN = 50


@ROUTES.page("/")
def inbox(visit: Visit) -> str:
    since, context = visit.query.get("since") or last_visit.note(visit.context), visit.context.without_board()
    found = status.status(visit.context, None if since == "dispatch" else since)
    shows_all = "all" in visit.query
    needs = found.needs_you if shows_all else first_of_each_kind(found.needs_you, _NEEDS_SHOWN)
    tasks = queries.by_ids(context, [need.task for need in needs if need.task])
    unmerged = {each.task.id for each in found.unmerged}
    return templates.page(
        "inbox.html",
        visit,
        status=found,
        needs=needs,
        held=reviews.open_submissions(context, [need.key for need in needs if need.kind == "review"]),
        tasks={task.id: task for task in tasks},
        to_read=[each for each in found.unmerged if each.is_to_be_read],
        proven=[each for each in found.unmerged if not each.is_to_be_read],
        most=None if shows_all else _UNMERGED_SHOWN,
        merges=list(dict.fromkeys(each.merge for each in found.unmerged)),
        pulls=sorted({(pull.number, pull.url) for each in found.unmerged if (pull := each.pull_request)}),
        has_remote=bool(unmerged and git.ask(context.project.root, "remote")),
        done=[task for task in found.done if task.id not in unmerged],
        spent=spending.total(found.by_agent.values()),
        is_empty=not needs and not queries.page(context, Filter(), 1, order="age").total,
    )


@ROUTES.action("/notices/dismiss")
def dismiss(visit: Visit) -> Done:
    notices.dismiss_numbered(visit.context, visit.number("notice"))
    return Done("Dismissed.")


@ROUTES.action("/notices/apply")
def apply(visit: Visit) -> Done:
    offers.apply(visit.context, [visit.number("notice")])
    return Done("Applied.")


@ROUTES.action("/tasks/{task}/taken")
def taken(visit: Visit) -> Done:
    [task] = set_aside.accept(visit.context, [visit.task])
    return Done(f"{task.id} is {task.status}.")


@ROUTES.action("/land")
def land(visit: Visit) -> Done:
    summary = decisions.land(visit.context, visit.text("branch") or None, lambda _: None)
    if summary.halted:
        raise Refused(Code.CANNOT_WORK, summary.halted)
    return Done("Checked beside your commits." if visit.text("branch") else landing_summary_lines(summary)[0])


@ROUTES.action("/merge")
def merge(visit: Visit) -> Done:
    merging.merge(visit.context, visit.text("branch"), visit.text("tip"))
    return Done(f"Merged {visit.text('branch')}.")


@ROUTES.action("/pull-requests")
def open_pull_requests(visit: Visit) -> Done:
    return Done(_published(visit.context, visit.text("branch"), each=bool(visit.text("each"))))


def _published(context: Context, branch: str, *, each: bool) -> str:
    from ....forge import api  # which is slow to load
    from ....forge.pull_requests import PullRequests

    with api.opened(context) as forge:
        if not each:
            done = PullRequests(context, forge).publish(branch, (), None, None, draft=False)
            others = (
                f" It also has {counted(len(done.others), 'commit')} from no task." if done.others else ""
            )
            return f"{'Opened' if done.created else 'Updated'} {done.pull.url}.{others}"
        layers, errors = PullRequests(context, forge).publish_each(branch, None)
    if errors:
        raise Refused(
            Code.FORGE_FAILED, "\n".join([f"{counted(len(layers), 'pull request')} open.", *errors])
        )
    return f"{counted(len(layers), 'pull request')} open."
